"""`content`, resources and prompts, from handlers, from an upstream and from the mock."""

import base64
import contextlib
import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import Api, reply
from tests.support.processes import Http, Stdio, call, request
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import Caller, File, Image, Link, Message, Result
from toolcast.runtime.handlers.notes import shortened
from toolcast.runtime.support.uris import UriTemplate
from toolcast.testing import CallError, Client, check_contract

SECRET = {"config": {"token": {"type": "string", "secret": True}}}
IMAGE = "{output: {n: {type: integer}}, content: {image: {mime: [image/png], max_bytes: 4}}}"


@pytest.fixture
def giving():
    """A client of a server whose one tool, resource or prompt returns a value."""
    with contextlib.ExitStack() as stack:

        def client(declared, value, section="tools", settings=None, **more):
            entries = {"tools": {}} | {section: {"it": from_yaml(declared)}}
            contract = contract_of(spec_of(entries.pop("tools"), **entries, **more))
            methods = dict.fromkeys(("it", "resource_it", "prompt_it"), lambda args, ctx: value)
            opened = Client(contract, SimpleNamespace(**methods), config=settings or {})
            return stack.enter_context(opened)

        yield client


@given(st.text(max_size=300), st.integers(70, 200))
def test_a_cut_text_fits_and_says_how_much_is_missing(text, room):
    short = shortened(text, room)
    assert len(short) <= room
    if short != text:
        kept, _, notice = short.rpartition("\n")
        assert text.startswith(kept)
        assert (
            notice == f"[Cut short: {len(text) - len(kept)} of {len(text)} characters are missing.]"
        )


def test_untrusted_text_is_marked_cut_and_hides_nothing(studio):
    with Client(studio.contract) as client:
        family = "\U0001f468\u200d\U0001f469"
        block, notes = client.call("describe", text=f"a\u200b{family}\u200d\u200d\tb\n" + "x" * 999)
    assert block["text"].startswith(f"a[hidden: \\u200b]{family}[hidden: \\u200d\\u200d]\tb\nxx")
    assert len(block["text"]) <= 300 and block["text"].endswith("characters are missing.]")
    assert block["_meta"] == {"toolcast/untrusted": True}
    assert notes["text"] == '{"changed_fields":["content[0]"]}'


def test_texts_share_the_budget_that_the_body_leaves(giving):
    tool = "{max_result_chars: 400, output: {n: {type: integer}}, content: {text: {}}}"
    result = giving(tool, Result({"n": 1}, "a" * 999, "short", "b" * 999)).call("it")
    lengths = [len(block["text"]) for block in result["content"]]
    assert (result["n"], lengths[1], sum(lengths) + len('{"n":1}')) == (1, 5, 400)
    assert result["changed_fields"] == ["content[0]", "content[2]"]


@pytest.mark.parametrize(
    ("tool", "value", "code"),
    [
        (IMAGE, Result({"n": 1}, Image(b"12345", "image/png")), "RESULT_TOO_LARGE"),
        (IMAGE, Result({"n": 1}, Image(b"1", "image/gif")), "INTERNAL_ERROR"),
        (IMAGE, Result({"n": 1}, "text"), "INTERNAL_ERROR"),
        (IMAGE, Result({"n": "1"}, Image(b"1", "image/png")), "INTERNAL_ERROR"),
        (IMAGE, Image(b"1", "image/png"), "INTERNAL_ERROR"),
        ("content: {image: {}}", Image(b"1", "text/html"), "INTERNAL_ERROR"),
        ("content: {text: {}}", {"text": "a"}, "INTERNAL_ERROR"),
        ("content: {text: {}}", [], "INTERNAL_ERROR"),
        ("content: {text: {}}", "\ud800", "INTERNAL_ERROR"),
        ("content: {link: {mime: [text/*]}}", Link("a:b", "b"), "INTERNAL_ERROR"),
        (
            "{content: {file: {}}, max_result_chars: 99}",
            File("a" * 99, "text/csv"),
            "RESULT_TOO_LARGE",
        ),
    ],
)
def test_content_that_breaks_its_declaration_does_not_leave(giving, tool, value, code):
    assert giving(tool, value).error("it")["error"] == code


def test_a_secret_is_masked_before_a_cut_can_split_it_and_inside_a_file(giving):
    token = "s3cret-" * 10
    tool = "{max_result_chars: 250, content: {text: {}, file: {}}}"
    value = ["a" * 100 + token + "b" * 200, File(f"key={token}".encode(), "a/b")]
    text, file, notes = giving(tool, value, settings={"token": token}, **SECRET).call("it")
    assert "s3cret" not in text["text"]
    assert base64.b64decode(file["resource"]["blob"]) == b"key=REDACTED"
    assert json.loads(notes["text"]) == {"changed_fields": ["content[0]", "content[1]"]}


def test_a_replay_has_the_content_too(giving):
    tool = IMAGE[:-1] + ", effect: write, idempotency: {key: required}}"
    client = giving(tool, Result({"n": 1}, Image(b"1", "image/png")))
    first = client.call("it", idempotency_key="k")
    assert first["content"][0]["data"] == "MQ==" and client.call("it", idempotency_key="k") == first


def test_rest_gives_content_beside_the_body_and_handlers_see_no_credentials(studio):
    with Http(*studio.command, env=studio.env) as server:
        drawn = server.client.post("/draw", json={"points": 0}).json()
        assert (drawn["points"], drawn["content"][0]["type"]) == (0, "image")
        sent = {"x-team": "blue", "cookie": "a=b", "X-Api-Key": "k", "x-forwarded": "tok-123"}
        known = json.loads(
            server.post(call("studio_whoami"), "tok-123", **sent).json()["result"]["content"][0][
                "text"
            ]
        )
        assert known["team"] == "blue"
        assert (
            known["headers"]
            .keys()
            .isdisjoint({"authorization", "cookie", "x-api-key", "x-forwarded"})
        )
        refused = server.post(request("resources/read", uri="studio://ledger")).json()["error"]
        assert (refused["code"], refused["data"]["error"]) == (-32602, "FORBIDDEN")


def test_the_mock_serves_examples_files_and_messages(studio):
    with Stdio(*studio.command, "--mock", env=studio.env) as server:
        drawn = server.ask(call("studio_draw", {"points": 1}))["result"]
        assert (drawn["structuredContent"]["points"], drawn["content"][1]["data"]) == (
            2,
            "iVBORw==",
        )
        guide = server.ask(request("resources/read", uri="studio://guide"))["result"]
        assert guide["contents"][0]["text"].startswith("# Guide")
        review = server.ask(request("prompts/get", name="studio_review", arguments={"name": "a"}))
        assert review["result"]["messages"][0]["content"]["text"].startswith("Review a,")
        missing = server.ask(request("resources/read", uri="studio://logo"))["error"]
        assert missing["data"]["error"] == "NOT_IMPLEMENTED"


def test_only_what_a_spec_has_is_advertised(studio, lab):
    def offered(server):
        with Stdio(*server.command, env=server.env) as started:
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {}}
            capabilities = started.ask(request("initialize", **hello))["result"]["capabilities"]
            return list(capabilities), "result" in started.ask(request("prompts/list"))

    assert offered(lab) == (["tools"], False)
    assert offered(studio) == (["tools", "resources", "prompts", "completions"], True)


@pytest.mark.parametrize(
    ("uri", "problem"),
    [
        ("studio://sketch/a?times=0", "times must be at least 1"),
        ("studio://sketch/a?times=1&times=2", "twice"),
        ("studio://sketch/a?name=b", "cannot have name"),
        ("studio://sketch/a?other=1", "other"),
        ("studio://sketch/a/%2e%2e/b", 'cannot be "."'),
        ("studio://sketch/%ff", "not UTF-8"),
        ("studio://size/mile", "unit must be one of"),
        ("studio://size/cm/more", "No resource has"),
        ("studio://sketch/" + "a" * 5000, "over 4096"),
    ],
)
def test_a_uri_is_validated_as_arguments_are(studio, uri, problem):
    with Client(studio.contract) as client, pytest.raises(CallError, match=problem):
        client.read(uri)


def test_a_resource_has_a_budget_scopes_and_a_checked_output(studio, giving):
    with Client(studio.contract, caller=Caller("ann", {"books"})) as client:
        assert client.read("studio://sketch/abc?times=999")["text"].endswith("are missing.]")
        assert client.read("studio://size/cm")["text"] == '{"width":21}'
        assert client.read("studio://ledger")["mimeType"] == "text/csv"
    for declared, value, code in [
        (
            "{uri: 'a:b', mime: application/json, max_result_chars: 50}",
            "1" * 99,
            "RESULT_TOO_LARGE",
        ),
        ("{uri: 'a:b', output: {n: {type: integer}}}", {"n": "1"}, "INTERNAL_ERROR"),
        ("{uri: 'a:b'}", None, "INTERNAL_ERROR"),
    ]:
        with pytest.raises(CallError, match=code):
            giving(declared, value, "resources").read("a:b")
    assert giving("{uri: 'a:b'}", File(b"1", "a/b"), "resources").read("a:b")["mimeType"] == "a/b"


def test_a_prompt_is_checked_and_never_cut(giving):
    (message,) = giving("untrusted: true", Message("assistant", "a\u200b"), "prompts").prompt("it")
    assert (message["role"], message["content"]["text"]) == ("assistant", "a[hidden: \\u200b]")
    for value, code in [
        ("a" * 10, "RESULT_TOO_LARGE"),
        (Message("system", "a"), "INTERNAL_ERROR"),
        (1, "INTERNAL_ERROR"),
    ]:
        with pytest.raises(CallError, match=code):
            giving("max_result_chars: 9", value, "prompts").prompt("it")


def test_check_contract_covers_resources_and_prompts(studio, giving):
    with Client(studio.contract) as client, pytest.warns(match="studio_erase.*`answers`"):
        check_contract(client)
    with pytest.raises(AssertionError, match=r"resource:it, a call made up.*INTERNAL_ERROR"):
        check_contract(giving("{uri: 'a:b'}", None, "resources"))


@pytest.mark.parametrize(
    ("template", "uri", "values"),
    [
        ("a://{x}/{y}.json", "a://1/b.c.json", {"x": "1", "y": "b.c"}),
        ("a://{x}-{y}", "a://1-2-3", {"x": "1", "y": "2-3"}),
        ("a://{x}/c{/rest*}", "a://1/c", {"x": "1"}),
        ("a://{x}{/rest*}", "a://1/c/d", {"x": "1", "rest": "c/d"}),
        ("a://{path*}/raw", "a://b/raw/raw", {"path": "b/raw"}),
        ("a://b{?x,y}", "a://b?y=1+%26", {"y": "1+&"}),
        ("a://{x}", "a://1/2", None),
        ("a://{x}", "a://1?y=2", None),
        ("a://{a}-{b}-{c}-{d}-{e}/f", "a://" + "-a" * 2000, None),
    ],
)
def test_templates_are_read_back(template, uri, values):
    assert UriTemplate(template).match(uri) == values


GET = "effect: read, http: {request: GET /thing}"
PNG = reply(b"\x89PNG\0", content_type="image/png")


@pytest.mark.parametrize(
    ("declared", "answer", "expected"),
    [
        (
            "content: {text: {}}",
            reply(b"caf\xe9", content_type="text/x-diff; charset=latin-1"),
            "café",
        ),
        ("content: {text: {from: a.b}}", {"a": {"b": "deep"}}, "deep"),
        ("content: {text: {from: a.b}}", {"a": 1}, "UPSTREAM_BAD_ANSWER"),
        ("content: {text: {}}", PNG, "UPSTREAM_BAD_ANSWER"),
        ("content: {text: {}, image: {}}", PNG, "iVBORwA="),
        ("content: {image: {mime: [image/gif]}}", PNG, "UPSTREAM_BAD_ANSWER"),
        ("content: {image: {max_bytes: 2}}", PNG, "RESULT_TOO_LARGE"),
        ("content: {file: {}}", PNG, "attachment:///thing"),
        ("output: {n: {type: integer}}, content: {text: {from: t}}", {"n": 1, "t": "both"}, "both"),
    ],
)
def test_an_answer_becomes_content(declared, answer, expected):
    with Api(answer) as api:
        spec = spec_of({"it": from_yaml(f"{{{GET}, {declared}}}")}, upstream={"url": api.url})
        with Client(contract_of(spec)) as client:
            try:
                found = client.call("it")
            except CallError as error:
                found = error.code
        assert expected in str(found)
        assert (api.last.headers["accept"] == "application/json") == ("from" in declared)


@pytest.mark.parametrize(
    ("declared", "answer", "expected"),
    [
        ("mime: text/plain", reply(b"words"), {"mimeType": "text/plain", "text": "words"}),
        ("title: Any", PNG, {"mimeType": "image/png", "blob": "iVBORwA="}),
        (
            "output: {n: {type: integer}}",
            {"n": 1, "x": 2},
            {"mimeType": "application/json", "text": '{"n":1}'},
        ),
        ("mime: text/plain", PNG, "UPSTREAM_BAD_ANSWER"),
        ("mime: image/png", reply(b"<p>Sign in", content_type="text/html"), "UPSTREAM_BAD_ANSWER"),
        ("mime: text/plain", reply({}, 404), "NOT_FOUND"),
    ],
)
def test_an_answer_becomes_a_resource(declared, answer, expected):
    resource = "uri: 'a:{x}'\ninput: {x: {type: string}}\nhttp: {request: 'GET /{x}'}\n" + declared
    with Api(answer) as api:
        spec = spec_of({}, resources={"it": from_yaml(resource)}, upstream={"url": api.url})
        with Client(contract_of(spec)) as client:
            try:
                assert client.read("a:b%2Fc") == {"uri": "a:b%2Fc", **expected}
            except CallError as error:
                assert error.code == expected
        assert api.last.path == "/b%2Fc"
