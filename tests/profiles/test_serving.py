"""A server with `--schema-profile`."""

import asyncio
import json
import sys

import mcp
import pytest
from starlette.testclient import TestClient

from tests.support.processes import MODERN, ROOT, body, call, request, run, script, toolcast
from tests.support.specs import contract_of, spec_of
from toolcast.runtime import ABSENT, Page, asgi_app
from toolcast.schema.profiles import PROFILES
from toolcast.schema.shape import Shape
from toolcast.testing import Client

TEXT = {"type": "string", "optional": True}
TOOLS = {
    "edit_note": {
        "effect": "write",
        "idempotency": {"key": "required"},
        "rest": "POST /notes",
        "input": {
            "id": {"type": "integer"},
            "title": TEXT | {"maxLength": 5, "x-mcp-header": "Title"},
            "due": {"type": ["string", "null"], "optional": True},
            "mode": {"type": "string", "default": "calm"},
            "rows": {"type": "array", "optional": True, "items": {"fields": {"label": TEXT}}},
            "data": {"type": "object", "optional": True},
        },
        "output": {"run": {"type": "integer"}},
    },
    "list_notes": {
        "effect": "read",
        "paginate": {"items": "rows"},
        "input": {"query": TEXT},
        "output": {"rows": {"type": "array", "items": {"type": "integer"}}},
    },
}
GIVEN = {"id": 1, "idempotency_key": "k"}
FORCED = GIVEN | dict.fromkeys(["title", "due", "mode", "rows", "data"])


class Handlers:
    def __init__(self):
        self.edits = []

    def edit_note(self, args, ctx):
        self.edits.append(args)
        return {"run": len(self.edits)}

    def list_notes(self, args, ctx):
        return Page({"rows": [ctx.position or 0]}, (ctx.position or 0) + 1)


@pytest.fixture
def handlers():
    return Handlers()


@pytest.fixture(scope="module", params=[True, False], ids=["repair", "no repair"])
def contract(request):
    return contract_of(spec_of(TOOLS, server={"repair": request.param}))


@pytest.fixture
def client(contract, handlers):
    with Client(contract, handlers, schema_profile="openai") as client:
        yield client


def test_null_is_not_given_at_any_depth_and_clears_nothing(client, handlers):
    assert client.call("edit_note", FORCED, rows=[{"label": None}]) == {"run": 1}
    [args] = handlers.edits
    assert (args.title, args.due, args.mode, args.rows) == (None, ABSENT, "calm", [{}])


def test_a_nullable_field_can_still_be_cleared(client, handlers):
    client.call("edit_note", FORCED, due={"set_null": True})
    assert handlers.edits[0].due is None
    for due in ({"set_null": False}, {"set_null": 1}):
        assert client.error("edit_note", FORCED, due=due, idempotency_key="2")["violations"]


def test_keys_and_cursors_hold_with_and_without_a_profile(contract, client, handlers):
    with Client(contract, handlers, db=client.db) as plain:
        plain.call("edit_note", GIVEN, rows=[{}], data={"a": None})
        client.call("edit_note", FORCED, rows=[{"label": None}], data='{"a": null}')
        assert len(handlers.edits) == 1
        cursor = client.call("list_notes", query=None, cursor=None, limit=None)["next_cursor"]
        cursor = plain.call("list_notes", cursor=cursor)["next_cursor"]
        assert client.call("list_notes", query=None, cursor=cursor, limit=None)["rows"] == [2]


@pytest.mark.parametrize("profile", PROFILES)
def test_the_full_contract_is_enforced(contract, handlers, profile):
    with Client(contract, handlers, schema_profile=profile) as client:

        def message(**arguments):
            return client.error("edit_note", GIVEN, **arguments)["message"]

        assert message(title="Too long").startswith("title must have at most 5 characters")
        assert message(id=None).startswith("id must be of type integer")
        assert message(data="{oops").startswith("data must be JSON text")
        assert message(data="[]").startswith("data must be of type object")
    assert handlers.edits == []


@pytest.mark.parametrize("profile", PROFILES)
def test_an_integer_that_a_host_would_round_can_be_sent(contract, handlers, profile):
    with Client(contract, handlers, schema_profile=profile) as client:
        tools = {tool.name: tool.published for tool in client.dispatcher.contract.tools}
        fields = tools["edit_note"]["inputSchema"]["properties"]
        assert Shape(fields["id"]).accepts(str(10**18)) and not Shape(fields["id"]).accepts("12")
        assert "string" not in json.dumps(tools["list_notes"]["inputSchema"]["properties"]["limit"])
        assert "rounded" in client.error("edit_note", GIVEN, id=10**18)["message"]
        client.call("edit_note", GIVEN, id=str(10**18), data=f'{{"a": {10**18}}}')
    assert (handlers.edits[0].id, handlers.edits[0].data) == (10**18, {"a": 10**18})


def test_large_arguments_are_read_as_small_ones_are(web, handlers):
    def send(**more):
        sent = FORCED | {"rows": [{"label": None}] * 100_000} | more
        return body(web.post("/mcp", json=call("edit_note", sent)).json())

    assert send(data="{oops")["message"].startswith("data must be JSON text")
    assert send() == {"run": 1} and handlers.edits[0].rows[-1] == {}


@pytest.fixture
def web(contract, handlers, tmp_path):
    app = asgi_app(contract, handlers, db=str(tmp_path / "db"), schema_profile="openai")
    with TestClient(app, base_url="http://localhost:1") as web:
        yield web


def test_rest_keeps_the_full_schema(web, handlers):
    assert web.post("/notes", json=GIVEN | {"due": None}).json() == {"run": 1}
    assert handlers.edits[0].due is None


def test_a_mirrored_header_is_not_asked_for_but_must_be_true(web):
    assert "x-mcp-header" not in web.post("/mcp", json=request("tools/list")).text
    message = call("edit_note", FORCED | {"title": "a"}, _meta=MODERN)
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call"}
    headers |= {"mcp-name": "edit_note"}
    assert body(web.post("/mcp", json=message, headers=headers).json()) == {"run": 1}
    untrue = headers | {"mcp-param-title": "b"}
    assert web.post("/mcp", json=message, headers=untrue).status_code == 400


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("profile", PROFILES)
def test_the_sdk_lists_and_calls(tmp_path, profile, mode):
    async def use():
        server = mcp.StdioServerParameters(
            command=script("marketnow-mcp"),
            args=["--db", str(tmp_path / "db")],
            env={"TOOLCAST_SCHEMA_PROFILE": profile},
        )
        async with mcp.Client(server, mode=mode) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            name = "marketnow_verify_atc_spec"
            assert tools[name].input_schema["properties"]["atc"]["type"] == "string"
            return await client.call_tool(name, {"atc": '{"spec_version": "ATC/1.0"}'})

    assert asyncio.run(use()).structured_content["valid"] is False


def test_toolcast_call_passes_the_flag_on(tmp_path):
    flags = ("--", "--mock", "--schema-profile", "openai")
    done = toolcast("call", "verify_atc_spec", "atc={oops", *flags, cwd=ROOT)
    assert json.loads(done.stdout)["message"].startswith("atc must be JSON text")


def test_an_unknown_profile_stops_the_start():
    done = run(script("marketnow-mcp"), "--mock", "--schema-profile", "x", input="")
    assert done.returncode == 2
    assert "the choices are openai, anthropic, gemini" in done.stderr


def test_only_the_flag_loads_the_profiles():
    def loads_them(*flags):
        command = (sys.executable, "-X", "importtime", "-m", "marketnow_contract", "--mock")
        return "schema.profiles" in run(*command, *flags, input="").stderr

    assert (loads_them(), loads_them("--schema-profile", "gemini")) == (False, True)
