"""A method in the table can ask the client, in both eras."""

import asyncio
import sys
from pathlib import Path

import mcp
import mcp_types
import pytest

from tests.support.processes import HELLO, MODERN, Stdio, call, cancellation, request
from toolcast.runtime import limits

COMMAND = (sys.executable, str(Path(__file__).with_name("asking.py")))


@pytest.fixture
def server():
    with Stdio(*COMMAND) as started:
        started.ask(request("initialize", **HELLO | {"capabilities": {"elicitation": {}}}))
        yield started


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdks_client_answers_a_question(mode):
    async def answer(context, params):
        return mcp_types.ElicitResult(action="accept", content={"name": f"{params.message} Ann"})

    async def session():
        server = mcp.StdioServerParameters(command=COMMAND[0], args=[COMMAND[1]])
        async with mcp.Client(server, mode=mode, elicitation_callback=answer) as client:
            return (await client.call_tool("any")).content[0].text

    assert asyncio.run(session()) == "Who is there? Ann"


def test_capabilities_follow_from_the_table(server):
    offered = server.ask(request("server/discover", _meta=MODERN))["result"]["capabilities"]
    assert offered == {"tools": {"listChanged": False}, "prompts": {}}


def test_a_method_that_crashes_costs_one_request(server):
    error = server.ask(request("prompts/list"))["error"]
    assert (error["code"], "division" in error["message"]) == (-32603, False)
    assert server.ask(request("ping"))["result"] == {}


def test_a_modern_request_has_only_the_capabilities_that_it_states(server):
    error = server.ask(call("any", _meta=MODERN))["error"]
    assert (error["code"], error["data"]) == (-32021, {"requiredCapabilities": {"elicitation": {}}})


def test_answers_find_their_questions_while_other_calls_wait(server):
    total = limits.STDIO_CALLS_IN_FLIGHT + 1
    for number in range(total):
        server.send(call("any", id=f"call {number}"))
    questions = [server.receive() for _ in range(total - 1)]
    reply = server.ask(
        {"jsonrpc": "2.0", "id": questions[5]["id"], "result": {"content": {"name": "5"}}}
    )
    assert (reply["id"], reply["result"]["content"][0]["text"]) == ("call 5", "5")
    assert server.receive()["method"] == "elicitation/create"


def test_a_question_ends_with_an_error_a_cancellation_or_the_connection(server):
    asked = server.ask(call("any", id="refused"))
    refusal = {"jsonrpc": "2.0", "id": asked["id"], "error": {"code": -32601, "message": "No."}}
    assert server.ask(refusal)["error"]["code"] == -32021
    asked = server.ask(call("any", id="cancelled"))
    assert server.ask(cancellation("cancelled")) == cancellation(asked["id"])
    server.ask(call("any", id="left"))
    server.process.stdin.close()
    assert (server.receive()["id"], server.process.wait()) == ("left", 0)
