import pytest

from tests.support.processes import Http, Stdio, request, run
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime.app.toolsets import served
from toolcast.testing import Client

ALWAYS = ["describe", "whoami", "erase", "export"]


@pytest.mark.parametrize(
    ("flags", "env", "more"),
    [
        ((), {}, ["draw", "bundle"]),
        (("--toolsets", "admin"), {"TOOLCAST_TOOLSETS": "drawing"}, ["wipe"]),
        (("--toolsets", ""), {}, []),
        ((), {"TOOLCAST_TOOLSETS": "default, admin"}, ["draw", "bundle", "wipe"]),
        (("--toolsets", "drawing", "--toolsets", "admin"), {}, ["draw", "bundle", "wipe"]),
    ],
)
def test_flags_and_variables_choose_the_toolsets(studio, flags, env, more):
    with Stdio(*studio.command, *flags, env=studio.env | env) as server:
        tools = server.ask(request("tools/list"))["result"]["tools"]
        logo = server.ask(request("resources/read", uri="studio://logo"))
    assert {tool["name"].removeprefix("studio_") for tool in tools} == {*ALWAYS, *more}
    assert ("result" in logo) == ("draw" in more)


@pytest.mark.parametrize(
    ("flags", "env", "problem"),
    [
        (("--toolsets", "admn"), {}, "the choices are drawing, admin, default, all"),
        ((), {"TOOLCAST_READ_ONLY": "ture"}, "TOOLCAST_READ_ONLY must be true or false"),
    ],
)
def test_a_slip_stops_the_start(studio, flags, env, problem):
    done = run(*studio.command, *flags, env=studio.env | env, input="")
    assert (done.returncode, problem in done.stderr) == (2, True)


def test_a_route_is_off_with_its_tool(studio):
    with Http(*studio.command, env=studio.env | {"TOOLCAST_READ_ONLY": "1"}) as server:
        assert server.client.post("/erase", json={"name": "a"}).status_code == 404
        assert server.client.post("/draw", json={"points": 1}).status_code == 200


def test_no_text_leads_to_a_tool_that_is_off(studio):
    with Client(studio.contract, toolsets=["default"]) as client:
        contract = client.dispatcher.contract
        assert contract.instructions == "Keeps sketches. Draw with studio_draw."
        described = contract.by_name["studio_describe"].published
        assert "\nAvoid when: You want them all gone.\n" in described["description"]
        text = described["inputSchema"]["properties"]["text"]
        assert text["description"] == "The words. At most 9999 characters."
        assert client.error("erase", name="after hours")["hint"] == "Come back later."
        assert "switched off" in client.error("studio_wipe")["message"]
        assert client.error("studio_wipes").get("did_you_mean") != "studio_wipe"
    assert "studio_wipe" in studio.contract.by_name["studio_describe"].description


def test_a_name_that_is_an_ordinary_word_goes_only_where_it_means_the_tool():
    tools = """
    export: {does: Writes files., effect: write}
    old: {does: Reads., effect: read, deprecated: {use: export, sunset: '2040-01-01'}}
    show:
      does: Shows the last export. Make one with {export}.
      avoid_when: Use {export}.
      effect: read
    """
    contract = contract_of(spec_of(from_yaml(tools), removed={"dump": "export"}))
    reading = served(contract, None, read_only=True, skip_confirmation=False)
    old, show = (tool.description.splitlines()[:-1] for tool in reading.tools)
    assert old == ["Deprecated. It may be removed from 2040-01-01.", "Reads."]
    assert (show, reading.removed) == (["Shows the last export."], {"dump": None})


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("{list_notes} shows all; {wipe_notes} deletes all.", "list_notes shows all."),
        ("{wipe_notes} deletes all; {list_notes} shows all.", "list_notes shows all."),
        ("{wipe_notes} deletes all; {search} finds one.", "search finds one."),
        ("{wipe_notes} deletes all; noteId names one.", "noteId names one."),
        ("Use {wipe_notes}, or ask the user.", "Ask the user."),
        ("Use {wipe_notes}; never guess!", "Never guess!"),
    ],
)
def test_what_is_left_of_a_sentence_keeps_its_names_and_its_end(written, left):
    tools = {
        "show": {"does": written, "effect": "read"},
        "list_notes": {"does": "Lists.", "effect": "read"},
        "search": {"does": "Finds.", "effect": "read"},
        "wipe_notes": {"does": "Deletes.", "effect": "write"},
    }
    reading = served(contract_of(spec_of(tools)), None, read_only=True, skip_confirmation=False)
    assert reading.by_name["show"].description.splitlines()[0] == left


def test_a_tools_own_hint_does_not_lead_to_a_tool_that_is_off():
    hints = {"NOT_FOUND": "Check the ID, or use {make_it}.", "FORBIDDEN": "Use {make_it}."}
    tools = {"get_it": {"effect": "read", "hints": hints}, "make_it": {"effect": "write"}}
    (tool,) = served(contract_of(spec_of(tools)), None, True, False).tools
    assert tool.hints == {"NOT_FOUND": "Check the ID."}


def test_spaces_change_only_in_a_line_that_loses_a_clause():
    does = "Shows.  Use {make_it}.  Really.\n  - Or {make_it}.\n  - See {sort_it}.  Or not."
    tools = {"get_it": {"does": does, "effect": "read"}, "make_it": {"effect": "write"}}
    tools["sort_it"] = {"effect": "read", "toolset": "more"}
    contract = contract_of(spec_of(tools, toolsets={"more": {"description": "More."}}))
    lines = served(contract, None, True, False).by_name["get_it"].description.splitlines()
    assert lines[:2] == ["Shows. Really.", "  - See sort_it.  Or not."]


def test_a_prompt_is_off_with_a_tool_that_its_messages_name():
    prompts = {
        "save": {"messages": [{"user": "Call {export}."}]},
        "look": {"messages": [{"user": "Show the last export."}]},
    }
    contract = contract_of(spec_of({"export": {"effect": "write"}}, prompts=prompts))
    assert [each.name for each in served(contract, None, True, False).prompts] == ["look"]


@pytest.mark.parametrize(
    ("own", "named", "lines"),
    [("read", "read", 0), ("write", "write", 0), ("write", "read", 0), ("read", "write", 1)],
)
def test_a_registry_has_only_the_lines_that_can_change(own, named, lines):
    tools = {"first": {"does": "See {other}.", "effect": own}, "other": {"effect": named}}
    assert len(contract_of(spec_of(tools)).lines) == lines
