import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.processes import toolcast
from toolcast.importers.tool_list import import_spec
from toolcast.pipeline import build
from toolcast.spec import InputError, parse_spec, spec_of_listing
from toolcast.spec.lists.tools import read_lists, with_others

TOOL = {"name": "a", "inputSchema": {"type": "object"}}
TEXT = st.text() | st.sampled_from(
    ["1e3", "0o7", "no", "<<", "~", ".inf", " a\n b \n", "a #b", "\x85"]
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def imported(*tools, skip_invalid=False):
    listed = spec_of_listing(list(tools), "list.json", "demo")
    return parse_spec(import_spec(listed, skip_invalid=skip_invalid))


def test_a_dangling_reference_is_refused_by_tool_and_place(data, tmp_path):
    command = ("import", data / "servers" / "xero.json", "--out", tmp_path / "tools.yaml")
    refused = toolcast(*command)
    assert refused.returncode == 2
    assert "create_contacts: inputSchema at /properties/pagination/$ref" in refused.stderr
    assert not (tmp_path / "tools.yaml").exists()
    assert "10 tools" in toolcast(*command, "--skip-invalid").stdout


@given(TEXT, JSON)
def test_any_text_and_value_survive(text, value):
    schema = {"type": "object", "properties": {text: {"default": value, "description": text}}}
    tool = {"name": text[:200] or "a", "description": text, "inputSchema": schema}
    assert imported(tool).tools[0].published == tool


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"type": "string", "pattern": r"^[\w-.]+$"}, "a-b.c", "a b"),
        ({"$id": "A", "type": "object", "properties": {"a": {"$ref": "A"}}}, {"a": {}}, {"a": 1}),
    ],
)
def test_schemas_as_javascript_libraries_write_them(field, good, bad):
    tool = {"name": "a", "inputSchema": {"type": "object", "properties": {"x": field}}}
    spec = imported(tool)
    assert json.loads(build(spec).files["tools.json"])["tools"] == [tool]
    assert [spec.tools[0].input.shape.accepts({"x": value}) for value in (good, bad)] == [
        True,
        False,
    ]


def test_braces_in_a_servers_instructions_stay_as_they_are():
    text = r"Call {a} with {id}, \{id} or ${id}."
    listed = spec_of_listing([TOOL], "", "a", instructions=text)
    assert parse_spec(import_spec(listed, skip_invalid=False)).instructions == text


@pytest.mark.parametrize(
    "saved", [[TOOL], {"tools": [TOOL]}, {"id": 1, "result": {"tools": [TOOL]}}]
)
def test_a_list_may_be_saved_in_any_wrapping(saved):
    assert read_lists(json.dumps(saved), "")["tools"] == [TOOL]


@pytest.mark.parametrize(
    "text", ["", "{", "3", '{"error": {}}', '{"tools": [], "nextCursor": "a"}']
)
def test_what_is_not_a_whole_list_is_refused(text):
    with pytest.raises(InputError, match=r"bad-json|not-a-tool-list"):
        read_lists(text, "")


@pytest.mark.parametrize(
    "bad",
    [
        *(7, {}, TOOL, {"name": "b", "description": 1}, {"name": "b", "inputSchema": []}),
        {"name": "b", "inputSchema": {"type": "array"}},
        {"name": "b", "inputSchema": {"properties": {"x": {"required": True}}}},
        {"name": "b", "inputSchema": {"properties": {"x": {"pattern": "("}}}},
        {"name": "b", "inputSchema": {"properties": {"x": {"$ref": "https://example.invalid/x"}}}},
        {"name": "b", "annotations": {"readOnlyHint": "yes"}},
    ],
)
def test_an_invalid_tool_stops_the_import_unless_skipped(bad):
    with pytest.raises(InputError, match="invalid-tool"):
        imported(TOOL, bad)
    assert len(imported(TOOL, bad, skip_invalid=True).tools) == 1


def test_what_is_changed_is_said_and_an_edited_spec_is_kept(tmp_path):
    saved, out = tmp_path / "My Server.json", tmp_path / "tools.yaml"
    tool = {"name": "a", "annotations": {"cost": 1}, "execution": {}, "inputSchema": {}}
    saved.write_text(json.dumps([tool]), "utf-16")
    done = toolcast("import", saved, "--out", out)
    assert "my_server" in done.stdout
    assert all(word in done.stderr for word in ("'cost'", "'execution'", "type: object"))
    out.write_text("edited")
    assert toolcast("import", saved, "--out", out).returncode == 2
    assert out.read_text() == "edited"


def test_resources_that_share_a_long_name_each_get_a_key():
    name = "n" * 200
    lists = {
        "resources": [{"name": name, "uri": f"a://{n}"} for n in (1, 2)],
        "resourceTemplates": [{"name": name, "uriTemplate": f"b://{n}/{{id}}"} for n in (1, 2)],
    }
    spec = with_others(spec_of_listing([], "list.json", "demo"), lists, {})
    assert len({resource.key for resource in spec.resources}) == 4
