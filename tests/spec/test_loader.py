import contextlib
import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.golden import GOLDEN, assert_golden
from tests.support.processes import ROOT
from toolcast.emit.package import render_package
from toolcast.spec import InputError, load_spec, parse_spec
from toolcast.spec.format import editor_schema
from toolcast.spec.source.document import Document

HEAD = 'format: 1\nserver: {name: a, version: "1"}\n'
NOTES = (GOLDEN / "packages" / "notes" / "tools.yaml").read_text("utf-8")


@pytest.mark.parametrize("case", sorted(GOLDEN.glob("diagnostics/*.yaml")), ids=lambda p: p.stem)
def test_diagnostics(case):
    with pytest.raises(InputError) as raised:
        parse_spec(case.read_text("utf-8"), case.name)
    assert_golden(case.with_suffix(".txt"), f"{raised.value}\n")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (text, text)
            for text in ("no", "on", "Y", "010", "12:30", "2026-01-01", "1_000", "1.2.3")
        ),
        *(("1e3", 1000), ("1e-3", 0.001), ("1.0", 1.0), ("-0x1", "-0x1"), ("0x1F", 31), ("+5", 5)),
        *(("true", True), ("~", None), ("'1'", "1"), ("!!str 1", "1"), ("!!int '1'", 1)),
    ],
)
def test_scalars_follow_yaml_1_2(written, value):
    assert repr(Document(f"a: {written}", "").root.value["a"]) == repr(value)


def test_anchors_and_merge_keys():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\nd: {'<<': 1}"
    value = Document(text, "").root.value
    assert (value["c"], value["d"]) == ({"x": 3, "y": 1, "z": 2}, {"<<": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_as_editors_save_it(tmp_path, encoding, newline):
    file = tmp_path / "tools.yaml"
    file.write_bytes(f"---\n{NOTES}\n...\n".replace("\n", newline).encode(encoding))
    assert render_package(load_spec(file)) == render_package(parse_spec(NOTES))


def test_a_file_in_another_encoding_is_named_as_such(tmp_path):
    (tmp_path / "tools.yaml").write_bytes(f"{HEAD}# café".encode("cp1252"))
    with pytest.raises(InputError, match="line 3 is not UTF-8"):
        load_spec(tmp_path / "tools.yaml")


def test_the_version_is_kept_as_written():
    assert parse_spec(NOTES).version == "1.10"


def doubling(line):
    return "".join(line.format(n=n, m=n + 1) for n in range(40))


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("x-0: &a0 [a]\n" + doubling("x-{m}: &a{m} [*a{n}, *a{n}]\n"), "too-large"),
        (
            "x-0: &a0 [a]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
            "too-deep",
        ),
        ("x-a: " + "[" * 100_000, "nesting"),
        (
            "types:\n  t0: {type: string}\n"
            + doubling("  t{m}: {{fields: {{a: {{type: t{n}}}, b: {{type: t{n}}}}}}}\n"),
            "too-large",
        ),
    ],
    ids=["aliases", "alias chain", "brackets", "types"],
)
def test_bombs_are_refused(text, id):
    with pytest.raises(InputError, match=id):
        parse_spec(f"{HEAD}tools: {{}}\n{text}")


def test_editors_can_use_the_formats_schema():
    schema = editor_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    for file in [*ROOT.glob("spec/*/tools.yaml"), *GOLDEN.glob("packages/*/tools.yaml")]:
        jsonschema.validate(Document(file.read_text("utf-8"), "").root.value, schema)


@pytest.mark.parametrize(
    ("text", "mistakes"),
    [
        ("types: {id: {type: string}}", []),
        ("{include: [more.yaml], x-shared: 1, tools: {a: {effect: read}}}", []),
        ("tools: {a: {effect: reed}}", ["enum"]),
        ("tool: {}", ["additionalProperties"]),
        ("{config: {}, tools: {}}", ["required", "required"]),
        ("{format: 1, tools: {}}", ["required"]),
        ("{format: 1, server: {name: a, version: '1'}}", ["required"]),
    ],
)
def test_the_editors_schema_fits_a_spec_and_an_included_file(text, mistakes):
    errors = jsonschema.Draft202012Validator(editor_schema()).iter_errors(
        Document(text, "").root.value
    )
    assert [error.validator for error in errors] == mistakes


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*path, step))


@settings(max_examples=300)
@given(
    st.sampled_from(list(places(Document(NOTES, "").root.value))[1:]),
    st.sampled_from([None, True, 0, -1, 1.5, "", "x", "{", [], [None], [[]], {}, {"x": None}]),
)
def test_any_value_anywhere_gives_a_spec_or_a_diagnostic(path, wrong):
    document = holder = json.loads(json.dumps(Document(NOTES, "").root.value))
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = wrong
    with contextlib.suppress(InputError):
        assert "registry.py" in render_package(parse_spec(json.dumps(document)))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  name: a", "  name:\u00a0a", ":3:8: yaml-syntax: this is a no-break space"),
        ("  version: x", "  version:\u00a0x", ":4:11: yaml-syntax: this is a no-break space"),
        ("  name: a", "  name\u00a0: a", "no-break space"),
        ("    does: B", "\u00a0   does: B", "no-break space"),
        ("    does: B", "    does:\u00a0B", "no-break space"),
        ("    does: B", "    input: {a:\u00a0{type: string}}", "no-break space"),
        ("format: 1", "```yaml\nformat: 1", ":1:1: yaml-syntax: this is a Markdown fence"),
        ("    does: B", "    does: B\n```", "Markdown fence"),
        ("    does: B", "    tags: [x]", "put it under `meta`. The keys here are title, does"),
    ],
)
def test_what_a_paste_brings_along_is_named(old, new, said):
    text = "format: 1\nserver:\n  name: a\n  version: x\ntools:\n  t:\n    does: B\n"
    assert parse_spec(text.replace("B", "B\u00a0:\u00a0C")).tools
    with pytest.raises(InputError) as refused:
        parse_spec(text.replace(old, new))
    assert said in str(refused.value)
