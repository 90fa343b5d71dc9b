"""`--search`: the four tools, and what a call through them is."""

import asyncio
import json
import sys

import jsonschema
import pytest

from tests.support.processes import Http, Stdio, body, call, request, toolcast
from tests.support.specs import contract_of, generate, spec_of
from toolcast.runtime.app.catalogue import Selection
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.support import limits
from toolcast.runtime.support.errors import SetupError
from toolcast.schema.profiles import PROFILES


def tool(does, effect, **more):
    fields = {
        "input": {"id": {"type": "integer", "maximum": 9}},
        "output": {"by": {"type": "string"}},
    }
    example = {"examples": [{"arguments": {"id": 1}, "result": {"by": effect}}]}
    return {"does": does, "effect": effect, **fields, **example, **more}


TOOLS = {
    "get_note": tool("Gets a note.", "read"),
    "add_note": tool("Adds a note.", "write"),
    "delete_note": tool("Deletes a note.", "destructive"),
    "get_audit": tool("Gets the audit of a note.", "read", toolset="admin"),
    "vague": {"description": "Does something to a note.", "input_schema": {"type": "object"}},
}
NAMES = ["search_tools", "call_read_tool", "call_write_tool", "call_destructive_tool"]


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    out = tmp_path_factory.mktemp("search")
    toolsets = {"admin": {"description": "For administrators."}}
    generate(spec_of(TOOLS, server={"namespace": "n"}, toolsets=toolsets), out)

    def start(*flags, kind=Stdio):
        return kind(sys.executable, "-m", "demo_contract", "--mock", "--search", *flags, cwd=out)

    return start


@pytest.fixture(scope="module")
def server(notes):
    with notes() as started:
        yield started


def listed(server):
    return {each["name"]: each for each in server.ask(request("tools/list"))["result"]["tools"]}


def found(server, query="note"):
    return {each["name"] for each in server.call("n_search_tools", {"query": query})["tools"]}


def test_four_tools_are_listed_with_true_annotations(server):
    tools = listed(server)
    assert list(tools) == [f"n_{name}" for name in NAMES]
    hints = [
        (t["annotations"]["readOnlyHint"], t["annotations"]["destructiveHint"])
        for t in tools.values()
    ]
    assert hints == [(True, False), (True, False), (False, False), (False, True)]


def test_a_match_has_all_that_it_takes_to_call_it(server):
    result = server.call("n_search_tools", {"query": "remove a note", "limit": 1})
    jsonschema.validate(result, listed(server)["n_search_tools"]["outputSchema"])
    (match,) = result["tools"]
    assert (match["name"], match["input_schema"]["required"]) == ("n_delete_note", ["id"])
    through = {"name": match["name"], "arguments": {"id": 1}}
    assert server.call(match["call_with"], through) == {"by": "destructive"}


@pytest.mark.parametrize("effect", ["read", "write", "destructive"])
def test_no_tool_runs_through_one_whose_annotations_are_milder(server, effect):
    allowed = {"read": 1, "write": 2, "destructive": 4}[effect]
    for number, key in enumerate(["get_note", "add_note", "delete_note", "vague"]):
        answer = server.call(f"n_call_{effect}_tool", {"name": f"n_{key}", "arguments": {"id": 1}})
        assert (answer.get("error") == "INVALID_ARGUMENT") == (number >= allowed)


def test_a_call_through_them_is_an_ordinary_one_and_they_do_not_nest(server):
    for arguments in ({"id": 10}, {"id": "3"}, {}):
        direct = server.ask(call("n_get_note", arguments))
        for sent in (arguments, json.dumps(arguments)):
            through = {"name": "n_get_note", "arguments": sent, "wait_for_previous": True}
            assert server.ask(call("n_call_read_tool", through)) == direct
    inner = {"name": "n_delete_note", "arguments": {"id": 1}}
    nested = {"name": "n_call_read_tool", "arguments": inner}
    assert server.call("n_call_destructive_tool", nested)["error"] == "INVALID_ARGUMENT"
    beside = server.call("n_call_read_tool", {"name": "n_get_note", "id": 1})
    assert beside["violations"][0]["path"] == "/id"
    unknown = server.call("n_call_read_tool", {"name": "get_note"})
    assert (unknown["error"], unknown["did_you_mean"]) == ("UNKNOWN_TOOL", "n_get_note")


def test_it_is_a_view_of_what_the_operator_and_the_url_select(notes):
    with notes("--read-only", "--toolsets", "") as server:
        assert list(listed(server)) == ["n_search_tools", "n_call_read_tool"]
        assert found(server) == {"n_get_note"}
        assert "switched off" in server.call("n_call_write_tool", {"name": "n_add_note"})["message"]
        assert server.call("n_call_read_tool", {"name": "n_get_audit"})["error"] == "UNKNOWN_TOOL"
    with notes(kind=Http) as server:

        def narrowed(name, arguments):
            return body(
                server.client.post("/mcp?read_only=true", json=call(name, arguments)).json()
            )

        assert len(found(server)) == 5
        assert len(narrowed("n_search_tools", {"query": "note"})["tools"]) == 2
        add = {"name": "n_add_note", "arguments": {"id": 1}}
        assert narrowed("n_call_write_tool", add)["error"] == "UNKNOWN_TOOL"


@pytest.mark.parametrize("profile", PROFILES)
def test_under_a_profile_the_arguments_come_as_that_publishes_them(notes, profile):
    with notes("--schema-profile", profile) as server:
        schema = listed(server)["n_call_read_tool"]["inputSchema"]
        ways = [{"name": "n_get_note", "arguments": each} for each in ('{"id": 1}', {"id": 1})]
        through = next(filter(jsonschema.Draft202012Validator(schema).is_valid, ways))
        assert server.call("n_call_read_tool", through) == {"by": "read"}


def test_results_fit_a_page_and_an_exact_name_gives_any_schema_whole():
    def wide(count):
        fields = {
            f"f{n}": {"type": "string", "description": "é" * 90, "optional": n > 0}
            for n in range(count)
        }
        return {"does": "Gets a thing.", "effect": "read", "input": fields}

    tools = {f"thing_{n}": wide(15) for n in range(25)} | {"thing": wide(200)}
    dispatcher = Dispatcher(contract_of(spec_of(tools, server={"search": True})), None)

    def search(**arguments):
        return asyncio.run(dispatcher.call("search_tools", arguments, dispatcher.local))

    for limit in (1, 5, 20):
        reply = search(query="get the thing", limit=limit)
        assert len(reply.encoded_body) <= limits.PAGE_BYTES and len(reply.body["tools"]) == limit
        for match in reply.body["tools"]:
            is_whole = (
                match["input_schema"] == dispatcher.contract.by_name[match["name"]].input.schema
            )
            outlined = reply.body.get("incomplete", "").replace(",", " ").split()
            assert is_whole != (match["name"] in outlined)
            assert match["input_schema"]["required"] == ["f0"]
    assert len(search(query="thing").body["tools"][0]["input_schema"]["properties"]) == 200


def test_a_tool_of_the_same_name_stops_the_start():
    contract = contract_of(spec_of({"search_tools": TOOLS["get_note"]}))
    with pytest.raises(SetupError, match="rename"):
        Dispatcher(contract, None, selection=Selection(search=True))


@pytest.mark.parametrize("count", [128, 129])
def test_a_large_import_says_that_search_exists(tmp_path, count):
    tools = [{"name": f"t{n}", "inputSchema": {"type": "object"}} for n in range(count)]
    (tmp_path / "list.json").write_text(json.dumps({"tools": tools}))
    done = toolcast("import", "list.json", "--out", "tools.yaml", cwd=tmp_path)
    assert (done.returncode, "--search" in done.stderr) == (0, count > 128)
