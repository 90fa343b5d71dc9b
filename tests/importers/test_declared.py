"""`import --declared` and `--handlers`."""

import datetime
import json
from itertools import islice

import pytest

from tests.support.processes import run, script, toolcast
from tests.support.specs import contract_of, from_yaml
from toolcast.compat import compare
from toolcast.importers.tool_list import import_spec
from toolcast.schema.samples import samples
from toolcast.sources import Source
from toolcast.spec import parse_spec, spec_of_listing

PATH = {"type": "string", "title": "Repo Path", "description": "Where {a} looks, as in {home}."}


def tool(name="a", required=(), root=None, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "inputSchema": schema | (root or {})}


def declared(*tools):
    """The spec as plain data, after checking that it takes what the list took."""
    listed = spec_of_listing(list(tools), "list.json", "demo")
    text = import_spec(listed, skip_invalid=False, declared=True)
    assert_the_same_for_callers(listed, parse_spec(text))
    return from_yaml(text)


def assert_the_same_for_callers(listed, spec):
    changes = compare(listed, spec, datetime.date(2030, 1, 1))
    assert [each.id for each in changes if each.blocks and each.kind != "tool-invalid"] == []
    # A second opinion, from the generated validators and without the solver.
    for was, now in zip(listed.tools, contract_of(spec).tools, strict=True):
        assert now.description == was.description
        for call in islice(samples(was.input.shape), 12):
            if call.keys() <= was.input.shape.properties.keys():
                assert now.input.shape.accepts(call) == was.input.shape.accepts(call)


def test_a_field_that_tools_share_becomes_a_type_and_keeps_its_words():
    spec = declared(tool("a", ["repo_path"], repo_path=PATH), tool("b", repo_path=PATH))
    assert list(spec["types"]["repo_path"]) == ["type", "description"]
    assert spec["tools"]["b"] == {"input": {"repo_path": {"type": "repo_path", "optional": True}}}
    published = parse_spec(json.dumps(spec)).tools[0].input.schema["properties"]["repo_path"]
    assert published["description"] == PATH["description"]


def test_references_become_types_even_where_names_clash_or_recur():
    def with_item(name, item):
        maybe = {"anyOf": [{"$ref": "#/$defs/Item"}, {"type": "null"}], "default": None}
        return tool(name, root={"$defs": {"Item": item}}, item=maybe)

    tree = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Item"}}}
    spec = declared(with_item("a", tree), with_item("b", {"type": "string"}))
    assert spec["types"]["item"]["fields"] == {"next": {"type": "item", "optional": True}}
    assert spec["tools"]["b"]["input"]["item"] == {"type": ["item_2", "null"], "default": None}


def test_types_that_differ_only_in_what_they_refer_to_stay_apart():
    def with_leaf(name, leaf):
        item = {"type": "array", "contains": {"$ref": "#/$defs/Leaf"}}
        return tool(name, root={"$defs": {"Item": item, "Leaf": leaf}}, x={"$ref": "#/$defs/Item"})

    spec = declared(with_leaf("a", {"type": "string"}), with_leaf("b", {"type": "integer"}))
    assert [each["input"]["x"]["type"] for each in spec["tools"].values()] == ["item", "item_2"]


def test_no_words_are_lost():
    color = {"type": "string", "title": "色", "description": "A CSS name."}
    field = {"$ref": "#/$defs/Color", "description": "The border."}
    spec = parse_spec(json.dumps(declared(tool(root={"$defs": {"Color": color}}, c=field))))
    published = spec.tools[0].input.schema["properties"]["c"]
    assert published == color | {"description": "The border. A CSS name."}


def test_a_nested_object_that_was_closed_stays_closed():
    query = {"type": "object", "properties": {"a": {}}, "unevaluatedProperties": False}
    shape = parse_spec(json.dumps(declared(tool(query=query)))).tools[0].input.shape
    assert not shape.accepts({"query": {"b": 1}})


def linked(count, *steps):
    """A tool with definitions of which each holds those that are `steps` further on."""

    def links(n):
        return {f"f{i}": {"$ref": f"#/$defs/T{(n + s) % count}"} for i, s in enumerate(steps)}

    types = {f"T{n}": {"type": "object", "properties": links(n)} for n in range(count)}
    if len(steps) == 2:
        types[f"T{count - 1}"] = {"type": "string"}
    return tool(root={"$defs": types}, x={"$ref": "#/$defs/T0"})


def test_a_nested_object_that_was_open_stays_open():
    query = {"type": "object", "properties": {"limit": {"type": "integer"}}}
    shape = parse_spec(json.dumps(declared(tool(query=query)))).tools[0].input.shape
    assert shape.accepts({"query": {"fields.title": "x"}})


@pytest.mark.parametrize(
    "listed",
    [
        tool(root={"additionalProperties": True}),
        tool(root={"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}),
        tool(root={"description": "Only said here."}),
        tool(root={"title": "Only said here"}),
        {"name": "a", "inputSchema": {"type": "object"}},
        linked(9, 1, 1),
        linked(6, 1, 2, 3),
        linked(300, 1),
        tool(required=["n"], n={"type": "integer", "default": 1}),
        tool(n={"type": "string", "error": "NOT_FOUND"}),
        tool(n={"type": "string", "default": None}),
        # Draft-07 does not know this format, so it was never enforced.
        tool(
            root={"$schema": "http://json-schema.org/draft-07/schema#"},
            n={"type": "string", "format": "uuid"},
        ),
    ],
)
def test_what_would_change_stays_raw(listed):
    assert declared(listed)["tools"]["a"] == {"input_schema": listed["inputSchema"]}


@pytest.mark.parametrize(
    ("hints", "keys"),
    [
        ("{readOnlyHint: true, title: A}", "{effect: read, title: A}"),
        ("{readOnlyHint: false}", "{effect: destructive}"),
        (
            "{readOnlyHint: no, destructiveHint: no, idempotentHint: yes, openWorldHint: no}",
            "{effect: write, idempotency: natural, open_world: false}",
        ),
        ("{idempotentHint: true}", "{annotations: {idempotentHint: true}}"),
    ],
)
def test_annotations_become_an_effect(hints, keys):
    assert declared(tool() | {"annotations": from_yaml(hints)})["tools"]["a"] == from_yaml(keys)


@pytest.mark.slow
def test_nine_in_ten_real_tools_are_declared_and_none_breaks(data):
    are_raw = []
    for file in (data / "servers").glob("*.json"):
        listed = Source(str(file)).read()
        spec = parse_spec(import_spec(listed, skip_invalid=True, declared=True))
        assert_the_same_for_callers(listed, spec)
        are_raw += [any(side.is_raw for side in each.sides.values()) for each in spec.tools]
    assert sum(are_raw) < len(are_raw) / 10


@pytest.mark.xdist_group("mypy")
def test_the_started_handlers_run_pass_mypy_and_are_never_replaced(studio, tmp_path):
    def imported(*flags):
        flags += ("--declared", "--name", "moved", "--handlers", "src/moved/tools.py")
        command = ("import", "--out", "tools.yaml", *flags, "--", *studio.command)
        return toolcast(*command, cwd=tmp_path, env=studio.env)

    assert imported().returncode == 0
    (tmp_path / "pyproject.toml").write_text('[tool.toolcast]\nspecs = ["tools.yaml"]\nout = "src"')
    (tmp_path / "src" / "moved" / "__init__.py").touch()
    assert toolcast("generate", cwd=tmp_path).returncode == 0
    checked = run(script("mypy"), "--strict", "src", cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout
    spec = Source(str(tmp_path / "tools.yaml")).read()
    simple = next(each for each in spec.tools if not each.input.shape.required)
    assert "NOT_IMPLEMENTED" in toolcast("call", simple.name, cwd=tmp_path).stdout

    (mine := tmp_path / "src" / "moved" / "tools.py").write_text("# mine")
    assert (imported().returncode, imported("--force").returncode) == (2, 0)
    assert mine.read_text() == "# mine"


@pytest.mark.parametrize(
    "file", ["json.py", "toolcast/tools.py", "demo_contract.py", "my-tools.py"]
)
def test_handlers_that_could_not_be_imported_are_refused(file, tmp_path):
    (tmp_path / "demo.json").write_text(json.dumps([tool()]))
    done = toolcast("import", "demo.json", "--out", "t.yaml", "--handlers", file, cwd=tmp_path)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["demo.json"])


def test_a_report_is_not_taken_for_a_tool_list(tmp_path):
    (tmp_path / "demo.json").write_text(json.dumps([tool()]))
    toolcast("audit", "demo.json", "--out", "audit.json", cwd=tmp_path)
    done = toolcast("audit", "audit.json", cwd=tmp_path)
    assert (done.returncode, "audit's report" in done.stderr) == (2, True)
