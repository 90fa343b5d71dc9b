"""TOOLS.md, read by a Markdown parser, and the error codes in tools.json."""

import json
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from tests.emit.test_package import TEXT
from tests.support.processes import ROOT
from tests.support.specs import contract_of, spec_of
from toolcast.emit.reference import tools_md
from toolcast.emit.render import markdown_cell, markdown_paragraph
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SPECS = ["spec/*", "examples/*", "tests/studio", "tests/works", "tests/golden/packages/*"]


def sections(spec):
    """By name, the tokens under each third-level heading."""
    found, tokens = {}, PARSER.parse(tools_md(spec, "notice"))
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            name = following.children[0].content if token.tag == "h3" else None
            current = found.setdefault(name, [])
        elif found:
            current.append(token)
    return found


def rows(tokens):
    table = []
    for token, following in pairwise(tokens):
        if token.type == "tr_open":
            table.append([])
        elif token.type in ("td_open", "th_open"):
            table[-1].append("".join(child.content for child in following.children))
    return table


@pytest.mark.parametrize(
    "path",
    [path for each in SPECS for path in sorted(ROOT.glob(f"{each}/tools.yaml"))],
    ids=lambda path: path.parent.name,
)
def test_each_tool_has_its_arguments_and_an_example_that_is_valid(path):
    spec = load_spec(path)
    found = sections(spec)
    for tool in spec.all_tools:
        tokens, shape = found[tool.name], tool.input.shape
        required = {row[0]: row[2] == "yes" for row in reversed(rows(tokens))}
        assert {name: required[name] for name in shape.properties} == {
            name: name in shape.required for name in shape.properties
        }
        call, *result = [json.loads(token.content) for token in tokens if token.type == "fence"]
        assert shape.accepts(call)
        assert not (result and tool.output) or tool.output.shape.accepts(result[0])


def test_nested_fields_unions_and_a_type_that_holds_itself():
    node = {"type": "object", "fields": {"kids": {"type": "array", "items": {"type": "node"}}}}
    inputs = {
        "tree": {"type": "node", "optional": True},
        "tags": {"type": "array", "items": {"enum": ["a|b", ""]}, "maxItems": 3},
        "either": {"anyOf": [{"type": "null"}, {"fields": {"x": {"type": "integer"}}}]},
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
        "second": {"type": "node"},
    }
    tool = {"input": inputs, "output_schema": {"type": "array", "items": {"type": "string"}}}
    assert [row[:3] for row in rows(sections(spec_of({"a": tool}, types={"node": node}))["a"])] == [
        ["Argument", "Type", "Required"],
        ["tree", "object", "no"],
        ["tree.kids", "array of object", "yes"],
        ["tags", "array of string", "yes"],
        ["either", "object or null", "yes"],
        ["either.x", "integer", "yes"],
        ["counts", "object of integer", "yes"],
        ["second", "object", "yes"],
        ["Result", "Type", "Required"],
        ["(the whole)", "array of string", "yes"],
    ]


def test_a_unions_field_is_required_only_if_every_branch_requires_it():
    def branch(kind, other):
        properties = {"kind": {"const": kind}, other: {"type": "integer"}}
        return {"type": "object", "properties": properties, "required": list(properties)}

    size = {"anyOf": [{"enum": ["s", "m"], "description": "How big."}, {"type": "null"}]}
    properties = {"pet": {"oneOf": [branch("cat", "lives"), branch("dog", "age")]}, "size": size}
    properties["homes"] = {"type": "object", "additionalProperties": {"$ref": "#/properties/pet"}}
    tool = {"input_schema": {"type": "object", "properties": properties}}
    found = {row[0]: row[2:] for row in rows(sections(spec_of({"a": tool}))["a"])}
    assert [found[f"pet.{name}"][0] for name in ("kind", "lives", "age")] == ["yes", "no", "no"]
    assert found["pet.kind"][1].endswith("Values: cat, dog")
    assert found["size"][1] == "How big. Values: s, m"
    assert found["homes"][1].endswith("It has the fields of pet.")


@pytest.mark.parametrize(
    ("traits", "rule"),
    [
        ({"effect": "read"}, "Safe to repeat."),
        ({"effect": "write"}, "A second call may act again"),
        ({"effect": "write", "idempotency": "natural"}, "Safe to repeat."),
        ({"effect": "write", "idempotency": {"key": "optional"}}, "happens at most once."),
        (
            {"effect": "write", "idempotency": {"key": "required", "transactional": True}},
            "happens exactly once",
        ),
    ],
)
def test_the_rule_for_retries(traits, rule):
    assert rule in tools_md(spec_of({"a": traits}), "notice")


@given(TEXT | TEXT.map("- ".__add__) | TEXT.map("12. ".__add__) | TEXT.map("===".__add__))
def test_any_text_stays_a_paragraph(text):
    tokens = PARSER.parse(f"Before\n{markdown_paragraph(text)}")
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert {child.type for child in tokens[1].children} <= {"text", "softbreak"}


@given(TEXT | TEXT.map(lambda text: text.replace("*", "`")))
def test_any_text_stays_in_its_cell(text):
    tokens = PARSER.parse(f"| a | b |\n|---|---|\n| {markdown_cell(text)} | end |\n")
    assert rows(tokens)[1][1] == "end"
    kinds = {child.type for token in tokens for child in token.children or ()}
    assert kinds <= {"text", "code_inline"}


def test_the_key_of_a_made_up_example_cannot_be_used():
    spec = spec_of({"a": {"effect": "write", "idempotency": {"key": "required"}}})
    example = next(token.content for token in sections(spec)["a"] if token.type == "fence")
    with Client(contract_of(spec), SimpleNamespace(a=lambda *_: {})) as client:
        assert "copied from an example" in client.error("a", json.loads(example))["message"]


def test_the_error_codes_stand_beside_the_list():
    full = {"when": "It is full.", "hint": "Call {b}.", "retryable": True}
    spec = spec_of({"a": {"errors": ["FULL"]}, "b": {}}, errors={"FULL": full})
    errors = json.loads(build(spec).files["tools.json"])["errors"]
    assert errors["FULL"] == full | {"hint": "Call b.", "tools": ["a"]}
    assert "INVALID_ARGUMENT" in errors
    assert "INVALID_CURSOR" not in errors
