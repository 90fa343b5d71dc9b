"""`toolcast preview`. tests/hosts compares what it says with the real hosts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import awkward
from tests.support.awkward import COUNT, TEXT, fields, tool
from tests.support.processes import ROOT, script, toolcast
from toolcast.preview import HOSTS, preview_of

MARKETNOW = ROOT / "spec" / "marketnow" / "tools.yaml"


def view(host, *entries):
    return preview_of(HOSTS[host], "s", None, entries).tools[-1]


def awkward_view(host, name):
    return view(host, *(each for each in awkward.TOOLS if each["name"] == name))


def test_it_prints_one_tool_with_what_is_dropped_and_how_results_fare():
    shown = toolcast("preview", "--host", "codex", "search_skills", MARKETNOW).stdout
    assert shown.count("\nTool ") == 1
    assert "  limit: minimum, maximum, default\n" in shown
    assert "1 to 50; default 10." in shown
    assert '"maximum"' not in shown
    assert "no description states" not in shown
    assert "Over 48,000 bytes, the middle is cut out." in shown


def test_a_running_server_has_the_same_preview_as_its_spec():
    flags = ["preview", "--host", "codex-code", "--format", "json", "marketnow_get_skill"]
    live = toolcast(*flags, "--", script("marketnow-mcp"), "--mock").stdout
    assert live == toolcast(*flags, MARKETNOW).stdout
    (shown,) = json.loads(live)["tools"]
    assert "mcp__marketnow__marketnow_get_skill(args: {" in shown["description"]


def test_a_host_that_was_not_run_says_so_and_where_its_facts_are_from():
    shown = toolcast("preview", "--host", "claude-code", MARKETNOW).stdout
    assert "Not run. These facts are only from: code.claude.com" in shown


def test_a_servers_text_cannot_steer_the_terminal(tmp_path):
    text = "a\x1b[2J\u202e\rb\nTool forged"
    listed = tool(text, fields(**{text: COUNT | {"pattern": text[:1]}}), description=text)
    (tmp_path / "list.json").write_text(json.dumps([listed]))
    shown = toolcast("preview", "--host", "codex", tmp_path / "list.json").stdout
    assert "\\x1b[2J\\u202e" in shown
    assert all(line.isprintable() and line != "Tool forged" for line in shown.split("\n"))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--host", "nope", MARKETNOW], "choose from codex"),
        (["--host", "codex"], "give one source"),
        (["--host", "codex", "a", "b", MARKETNOW], "at most one tool"),
        (["--host", "codex", "get_skil", MARKETNOW], "get_skill"),
        (["--host", "codex", MARKETNOW, "get_skill"], "give the tool first"),
        (["--host", "codex", "--schema-profile", "nope", MARKETNOW], "choose from"),
        (
            ["--host=codex", "--schema-profile=openai", "generated/agentnet_contract/tools.json"],
            "needs a spec",
        ),
    ],
)
def test_a_mistake_is_explained(words, said):
    done = toolcast("preview", *words, cwd=ROOT)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_constraint_is_unsaid_only_where_the_host_hides_it_and_no_words_state_it():
    listed = tool("a", fields(limit=COUNT, said=COUNT | {"description": "1 to 50; default 20."}))
    assert view("codex", listed).unsaid == {"limit": ["1 to 50", "default 20"]}
    assert view("codex", listed).dropped["said"] == ["minimum", "maximum", "default"]
    assert view("gemini-cli", listed).unsaid == view("gemini-cli", listed).dropped == {}


def test_an_invalid_schema_is_shown_and_called_invalid():
    shown = view("codex", tool("a", fields(limit=COUNT | {"minimum": "1"})))
    assert shown.schema["properties"]["limit"] == {"type": "integer", "description": "How many."}
    assert "/properties/limit/minimum" in shown.fault


def test_code_mode_loses_more_than_the_schema_does():
    rows = {"type": "array", "minItems": 2, "items": TEXT | {"description": "A row."}}
    listed = tool("a", fields(rows=rows) | {"anyOf": [{"required": ["rows"]}]})
    assert view("codex", listed).dropped == {}
    assert view("codex-code", listed).dropped == {"the input": ["properties"]}
    lost = view("codex-code", tool("a", fields(rows=rows))).dropped
    assert lost == {"rows": ["minItems"], "rows[]": ["description"]}


@pytest.mark.parametrize(
    ("host", "name", "cut"),
    [
        ("codex", "just_fits", []),
        (
            "codex",
            "just_over",
            ["the schema is 5,001 bytes, over 5,000, and loses every description"],
        ),
        ("codex", "long_description", []),
        ("codex-plugin", "long_description", ["the description is 6,600 bytes, cut at 1,000"]),
        ("claude-code", "long_description", ["the description is 5,400 characters, cut at 2,048"]),
    ],
)
def test_a_cut_is_named(host, name, cut):
    assert awkward_view(host, name).cut == cut


def test_the_hosts_that_were_not_run_follow_their_facts():
    assert view("claude-code", tool("a", description="é" * 3000)).description == "é" * 2048
    assert "128" in view("claude-code", tool("n" * 121)).left_out
    assert view("vscode", tool("a." + "n" * 80)).name == "mcp_s_a_".ljust(64, "n")
    assert awkward_view("vscode", "root_union").dropped == {"the input": ["anyOf"]}


def test_it_says_why_a_tool_is_left_out():
    assert "/properties/pair/items" in awkward_view("codex", "old_tuple").left_out
    refused = view("gemini-cli", tool("a", annotations=None), tool("b")).left_out
    assert "the whole list, because of a.annotations" in refused


KEYS = st.sampled_from(
    [
        *("type", "properties", "items", "prefixItems", "required", "additionalProperties", "enum"),
        *("anyOf", "allOf", "not", "$ref", "$defs", "description", "const", "minimum", "pattern"),
    ]
)
LEAVES = st.sampled_from([None, True, 1, "", "object", "array", "null", "#", "#/$defs/type"])
JUNK = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4)
)


@settings(max_examples=150)
@given(JUNK, st.dictionaries(KEYS, JUNK, max_size=4))
def test_no_list_is_too_broken_to_preview(junk, schema):
    entries = [
        tool("a", fields(a=schema), outputSchema=junk, description=junk),
        tool("b", {"type": "object"} | schema),
        junk,
    ]
    for host in HOSTS.values():
        views = preview_of(host, "s", None, entries).tools
        assert [bool(each.name) != bool(each.left_out) for each in views] == [True] * 3


@pytest.mark.parametrize(
    "command", [["audit"], ["verify"], ["call", "a"], ["host-config", "codex"]]
)
def test_a_url_of_another_kind_is_refused_and_not_repeated(command):
    done = toolcast(*command, "postgresql://me:swordfish@127.0.0.1/shop")
    assert done.returncode == 2
    assert "swordfish" not in done.stdout + done.stderr
