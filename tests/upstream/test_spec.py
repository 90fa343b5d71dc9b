"""Mistakes in `config`, `upstream` and `http`; what `diff` makes of them; and server.json."""

import datetime
import json
import re

import pytest

from tests.support.specs import contract_of, from_yaml, generate, spec_of
from toolcast.compat import compare
from toolcast.emit.tree import Tree
from toolcast.pipeline import build
from toolcast.spec import InputError, parse_spec

SPEC = """\
format: 1
server: {name: demo, version: '1', token_env: CALLER}
config:
  url: {type: string}
  token: {type: string, secret: true}
upstream:
  url: '{url}/v1'
  headers: {Authorization: 'Bearer {token}'}
  message: error.text
tools:
  it:
    effect: read
    paginate: {items: rows}
    http:
      request: POST /users/{user}/search
      fixed: {body: {kind: note}}
      paging: {page: page, size: query.size}
      errors: {423: FORBIDDEN}
    input:
      user: {type: string}
      words: {type: string, to: query.q}
      tags: {type: array}
    output:
      rows: {type: array, from: data}
"""
MISTAKES = [
    ("{user}/search", "{usr}/search", "unknown-input", "Did you mean user?"),
    ("{user}/search", "{user}/{url}", "unknown-input", "can stand in upstream.url"),
    ("{user}/search", "{user}/{token}", "secret-in-url", "upstream.headers"),
    ("{user}/search", "{user}/{user}", "sent-twice", "an input of its own"),
    ("{user}/search", "{user}?a=b", "conflict", "A query goes in `fixed`"),
    ("user: {type: string}", "user: {type: string, to: query.u}", "sent-twice", "Delete `to`"),
    ("to: query.q", "to: q", "sent-nowhere", "Write query.NAME"),
    ("to: query.q", "to: query.size", "sent-twice", "elsewhere"),
    ("to: query.q", "to: body.kind.a", "sent-twice", "elsewhere"),
    ("to: query.q", "to: header.authorization", "sent-twice", "elsewhere"),
    ("to: query.q", "to: header.Host", "conflict", "Remove it"),
    ("to: query.q", "to: header.a b", "bad-name", "letters"),
    ("to: query.q", "to: query.q, style: comma", "wrong-type", "Delete it"),
    ("to: query.q", "from: q", "misplaced", "an output field"),
    ("{type: array}", "{type: array, style: pipe}", "conflict", "Delete it"),
    ("{type: array}", "{type: array, items: {to: query.t}}", "misplaced", "top-level input"),
    ("from: data", "from: 'data['", "bad-jmespath", "labels[].name"),
    ("from: data", "from: revers(data)", "bad-jmespath", "Did you mean reverse?"),
    ("from: data", "from: 'sort(a, b)'", "bad-jmespath", "It takes 1"),
    ("from: data", "from_header: X-Rows", "conflict", "Delete `from_header`"),
    ("error.text", "error-text", "bad-jmespath", "odd name"),
    ("Bearer {token}", "Bearer {tokn}", "unknown-setting", "Did you mean token?"),
    ("{url}/v1", "{url}/bot{token}", "secret-in-url", "`headers`"),
    ("{url}/v1", "example.com/v1", "bad-value", "{url}/api/v1"),
    ("{url}/v1", "{url}/v1?key=1", "bad-value", "{url}/api/v1"),
    ("kind: note", "kind: '{token}'", "conflict", "under `upstream`"),
    ("kind: note", "kind: '{user}'", "conflict", "with `to`"),
    ("Bearer {token}", "Bearer ${token}", "bad-value", "no $"),
    ("Bearer {token}", "Bearer {{token}}", "bad-value", "one pair of braces"),
    ("Bearer {token}", "Bearer $DEMO_TOKEN", "bad-value", "no $"),
    ("{user}/search", ":user/search", "bad-value", "Write {user}"),
    ("{user}/search", "${user}/search", "bad-value", "Write {user}"),
    ("to: query.q", "to: 'body.q[0]'", "sent-nowhere", "the list's own shape"),
    ("from: data", "from: '&data'", "bad-jmespath", "labels[].name"),
    ("message: error.text", "failed: ok = 1", "bad-jmespath", "labels[].name"),
    ("size: query.size", "size: 50", "bad-value", "The name of the parameter"),
    ("{page: page, size", "{link: Link, size", "conflict", "link: next"),
    ("{page: page, size", "{cursor: page, size", "conflict", "{cursor, next, size}"),
    ("423: FORBIDDEN", "423: FORBIDEN", "unknown-error", "Did you mean FORBIDDEN?"),
    ("423: FORBIDDEN", "204: FORBIDDEN", "bad-name", "400 to 599"),
    ("errors: {423: FORBIDDEN}", "idempotency_header: Key", "conflict", "Add `idempotency"),
    ("secret: true", "secret: true, default: x", "conflict", "optional: true"),
    ("secret: true", "secret: true, env: CALLER", "conflict", "another variable"),
    ("type: string, secret", "type: integer, secret", "conflict", "type: string"),
    ("url: {type: string}", "url: {fields: {a: {secret: true}}}", "misplaced", "of its own"),
    ("  token:", "  db: {type: string}\n  token:", "bad-name", "another name"),
    ("  token:", "  Bad: {type: string}\n  token:", "bad-name", "lower-case"),
]


def problems(text):
    with pytest.raises(InputError) as raised:
        parse_spec(text)
    return raised.value.diagnostics


@pytest.mark.parametrize(("right", "wrong", "id", "hint"), MISTAKES)
def test_a_mistake_is_reported_once_at_its_line_with_a_hint(right, wrong, id, hint):
    (found,) = problems(SPEC.replace(right, wrong, 1))
    assert (found.id, found.place.line) == (id, SPEC[: SPEC.index(right)].count("\n") + 1)
    assert hint in found.hint


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("POST /", "DELETE /", "a DELETE is not a read"),
        ("POST /", "HEAD /", "a HEAD has no body"),
        ("to: query.q", "to: body", "tags has no place: words is the whole body"),
        ("errors: {423: FORBIDDEN}", "body: text", "tags has no place: a text body has no fields"),
        ("user: {type: string}", "user: {type: string, optional: true}", "the path needs user"),
        ("url: {type: string}", "url: {type: string, optional: true}", "the URL needs url"),
        ("upstream:", "x-upstream:", "the spec has no `upstream`"),
        ("    paginate: {items: rows}\n", "", "the tool is not paged"),
        ("    output:", "    output_schema:", "cannot have a raw schema"),
    ],
)
def test_parts_that_contradict_each_other_are_reported(right, wrong, told):
    assert any(
        told in each.message and each.hint for each in problems(SPEC.replace(right, wrong, 1))
    )


def test_deleting_any_line_gives_a_spec_or_a_report():
    lines, reported = SPEC.splitlines(keepends=True), 0
    for number in range(len(lines)):
        try:
            contract_of(parse_spec("".join(lines[:number] + lines[number + 1 :])))
        except InputError:
            reported += 1
    assert 0 < reported < len(lines)


def test_an_upstreams_free_text_must_be_marked_even_in_a_closed_world():
    tool = "{open_world: false, http: {request: GET /a}, output: {text: {type: string}}}"
    audit = build(spec_of({"it": from_yaml(tool)}, upstream={"url": "http://127.0.0.1:1"})).files[
        "AUDIT.md"
    ]
    assert re.search("untrusted-marked.*text is free text", audit)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("  token:", "  team: {type: string}\n  token:", {"setting-narrowed/team": "breaking"}),
        ("  token:", "  team: {default: a}\n  token:", {"setting-added/team": "notice"}),
        (
            "url: {type: string",
            "url: {maxLength: 9, type: string",
            {"setting-narrowed/url": "breaking"},
        ),
        ("secret: true", "secret: true, env: KEY", {"setting-moved/token": "breaking"}),
        ("secret: true", "secret: true, optional: true", {}),
        ("/v1'", "/v2'", {"upstream-changed": "notice"}),
        ("/search", "/find", {"http-changed/it": "notice"}),
        ("query.q", "query.text", {"http-changed/it": "notice"}),
        ("from: data", "from: items", {"http-changed/it": "notice"}),
    ],
)
def test_diff_tells_what_breaks_operators_from_what_breaks_nobody(before, after, expected):
    old, new = parse_spec(SPEC), parse_spec(SPEC.replace(before, after, 1))
    changes = compare(old, new, datetime.date(2026, 1, 1))
    assert {change.id: change.severity for change in changes} == expected


def test_a_setting_that_becomes_a_secret_loses_its_flag():
    old, new = (spec_of({}, config={"a": {"type": "string", "secret": s}}) for s in (False, True))
    (change,) = compare(old, new, datetime.date(2026, 1, 1))
    assert (change.id, change.blocks) == ("setting-secrecy-changed/a", True)


def test_fixed_values_are_sent_as_they_are_written():
    fixed = "{query: {v: 2.10}, body: {query: '{viewer {user}}'}}"
    (tool,) = contract_of(parse_spec(SPEC.replace("{body: {kind: note}}", fixed))).tools
    assert tool.http.fixed == {"query": {"v": "2.10"}, "body": {"query": "{viewer {user}}"}}


def test_the_first_required_setting_breaks_and_so_does_removing_one():
    plain, with_setting = spec_of({}), spec_of({}, config={"url": {"type": "string"}})
    for old, new, id in [(plain, with_setting, "narrowed"), (with_setting, plain, "removed")]:
        (change,) = compare(old, new, datetime.date(2026, 1, 1))
        assert (change.id, change.blocks) == (f"setting-{id}/url", True)


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://www.gitlab.com/a/b.git", "gitlab"),
        ("https://gitlab.com/a/b/c", None),
        ("https://github.com/a/b/tree/main/c", None),
        ("https://codeberg.org/a/b", None),
    ],
)
def test_server_json_names_only_a_repository_that_the_registry_takes(url, source):
    listing = {"name": "com.example/a", "description": "A.", "package": "a", "repository": url}
    entry = json.loads(build(spec_of({}, server={"registry": listing})).files["server.json"])
    expected = ({"url": url, "source": source}, None) if source else (None, url)
    assert (entry.get("repository"), entry.get("websiteUrl")) == expected


def test_server_json_lists_the_settings_and_goes_when_the_spec_no_longer_asks(tmp_path):
    config = from_yaml("""
        token: {type: string, secret: true, description: A token.}
        jobs: {type: integer, enum: [1, 2], default: 2, env: JOBS}
    """)
    listing = {"name": "com.example/demo", "description": "A demo.", "package": "demo-mcp"}
    listing["repository"] = "https://github.com/example/demo"
    folder = generate(spec_of({}, config=config, server={"registry": listing}), tmp_path)
    entry = json.loads((folder / "server.json").read_text())
    assert (entry["name"], entry["repository"]["source"]) == ("com.example/demo", "github")
    token, jobs = entry["packages"][0]["environmentVariables"]
    assert (token["name"], token["isRequired"], token["isSecret"]) == ("DEMO_TOKEN", True, True)
    assert (jobs["name"], jobs["default"], jobs["choices"]) == ("JOBS", "2", ["1", "2"])
    differences = Tree(folder, build(spec_of({}, config=config)).files).differences()
    assert [(each.path.name, each.kind) for each in differences] == [("server.json", "leftover")]
    for version in ("latest", "^1.2", "1.x"):
        with pytest.raises(InputError, match="one exact version"):
            spec_of({}, server={"registry": listing, "version": version})


def test_only_a_handler_can_be_transactional():
    keyed = {"effect": "write", "idempotency": {"key": "required", "transactional": True}}
    with pytest.raises(InputError, match="transaction does not cover what `http` does"):
        spec_of({"t": keyed | {"http": {"request": "POST /a"}}}, upstream={"url": "http://a.test"})
