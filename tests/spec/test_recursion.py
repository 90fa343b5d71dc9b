"""Types that hold themselves, and other shapes that need care to get precise Python types."""

import importlib
import sys
import typing

import pytest

from tests.support.processes import run, script
from tests.support.specs import contract_of, dispatch, from_yaml, generate, spec_of
from toolcast.pipeline import build
from toolcast.schema.shape import Shape
from toolcast.schema.validation import SchemaError
from toolcast.spec import InputError

TYPES = from_yaml("""
node:
  fields:
    text: {type: string, maxLength: 3, untrusted: true}
    next: {type: [node, "null"], optional: true}
    kids: {type: nodes, optional: true}
nodes: {type: array, items: {type: node}}
""")
TREE = {"tree": {"type": "node"}}


def deep(leaf):
    return {"tree": {"text": "a", "next": {"text": "b", "next": None, "kids": [leaf]}}}


def test_a_recursive_type_is_enforced_at_every_depth():
    spec = spec_of({"t": {"input": TREE, "output": TREE}}, types=TYPES)
    assert build(spec).audit.criteria[3].status == "PASS"
    contract = contract_of(spec)

    class Handlers:
        def t(self, args, ctx):
            return {"tree": args.tree}

    good = deep({"text": "c"})
    assert dispatch(contract, Handlers(), "t", good).body == good | {"untrusted_fields": ["tree"]}
    for bad in ({"text": "long"}, {"text": "c", "secret": 1}):
        assert dispatch(contract, Handlers(), "t", deep(bad)).error == "INVALID_ARGUMENT"
        with pytest.raises(SchemaError):
            contract.tools[0].output.check(deep(bad) | {"untrusted_fields": []})


@pytest.mark.parametrize(
    "types",
    [
        "a: {type: a}",
        "{a: {anyOf: [{type: b}]}, b: {allOf: [{type: a}]}}",
        "a: {fields: {x: {type: a, fields: {y: {}}}}}",
    ],
)
def test_a_type_that_never_ends_is_refused(types):
    with pytest.raises(InputError, match="type-cycle"):
        spec_of({}, types=from_yaml(types))


@pytest.mark.xdist_group("mypy")
def test_recursion_tuples_and_titled_choices_get_precise_types(tmp_path, monkeypatch):
    pair = {"type": "array", "prefixItems": [{"type": "number"}, {"type": "string"}]}
    colour = {"type": "string", "oneOf": [{"const": "r", "title": "Red"}, {"const": "g"}]}
    fields = TREE | {"pair": pair | {"maxItems": 2}, "open": pair, "colour": colour}
    tools = {"t": {"input": fields}, "u": {"input": TREE}}
    generate(spec_of(tools, types=TYPES, server={"name": "precise"}), tmp_path)
    checked = run(script("mypy"), "--strict", ".", cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    models = importlib.import_module("precise_contract.models")
    assert typing.get_type_hints(models.TArgs) == {
        "tree": models.Node,
        "pair": list[float | str],
        "open": list[typing.Any],
        "colour": typing.Literal["r", "g"],
    }
    assert typing.get_type_hints(models.UArgs) == {"tree": models.Node}
    assert typing.get_type_hints(models.Node)["kids"] == list[models.Node]


def chain_with(keywords):
    chain = from_yaml("fields: {next: {type: chain, optional: true}}")
    return {"chain": chain | from_yaml(keywords)}


def test_a_recursive_type_gives_its_own_keywords_to_the_field_that_uses_it():
    fields = {"a": {"type": "chain"}}
    tool = {"http": {"request": "POST /a"}, "input": fields, "output": fields}
    types = chain_with("{to: query.q, style: deep, attribute: b, from_header: X-Chain}")
    (tool,) = spec_of({"t": tool}, types=types, upstream={"url": "http://localhost"}).tools
    assert (tool.http.inputs, tool.http.styles) == ({"a": ["query", "q"]}, {"a": "deep"})
    assert tool.http.header_sources == {"/properties/a": "X-Chain"}
    assert tool.input.attributes == {"a": "b"}


@pytest.mark.parametrize("keyword", ["optional: true", "default: {}"])
def test_a_recursive_type_may_make_its_field_optional(keyword):
    spec = spec_of({"t": {"input": {"a": {"type": "chain"}}}}, types=chain_with(keyword))
    assert "required" not in spec.tools[0].input.schema


def test_a_recursive_type_cannot_be_a_secret():
    with pytest.raises(InputError, match="a secret is a string"):
        spec_of({}, types=chain_with("secret: true"), config={"a": {"type": "chain"}})


def test_unions_that_double_at_each_level_or_hold_each_other_have_their_types():
    def union(*names, **more):
        return {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in names], **more}

    definitions = {f"d{n}": union(f"d{n + 1}", f"d{n + 1}") for n in range(60)}
    definitions |= {"d60": {"type": "string"}, "flag": {"type": "boolean"}}
    definitions |= {"a": union("b", "d0"), "b": union("a", "flag"), "c": union("a", type="boolean")}
    root = Shape({"$defs": definitions})
    found = {name: root.under("$defs", name).types for name in ("d0", "a", "b", "c")}
    both = {"string", "boolean"}
    assert found == {"d0": {"string"}, "a": both, "b": both, "c": {"boolean"}}
