"""The SDK's own server behind ours: over stdio and HTTP, in 2025 and 2026."""

import asyncio
import contextlib
import sys
from functools import partial

import mcp
import mcp_types
import pytest

from tests.forward.fronts import imported, served
from tests.support.postgres import free_port, is_listening
from tests.support.processes import ROOT, Process
from tests.support.specs import contract_of, eventually, spec_of
from toolcast.runtime import Caller
from toolcast.testing import Client

PEER = [sys.executable, str(ROOT / "tests" / "forward" / "peer.py")]
VERSIONS = {"2025": "2025-11-25", "2026": "2026-07-28"}
STATE = {"state": {"effect": "read", "forward": {}, "output": {"headers": {}}}}


@contextlib.contextmanager
def peer_at(port, era):
    with Process(*PEER, era, port):
        eventually(partial(is_listening, port))
        yield f"http://127.0.0.1:{port}/mcp"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.mark.slow
@pytest.mark.parametrize("era", VERSIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_all_that_passes_through(tmp_path, era, transport, mode):
    asked, reports = [], []

    async def answer(_, params):
        asked.append(params.message)
        return mcp_types.ElicitResult(action="accept", content={"name": "Ada"})

    async def use(command, env):
        async def data(name, **given):
            return (await client.call_tool(name, given)).structured_content

        async def cancel(*report):
            reports.append(report)
            working.cancel()

        env |= {"TOOLCAST_DB": str(tmp_path / "db"), "NO_PROXY": "127.0.0.1"}
        started = mcp.StdioServerParameters(command=command[0], args=list(command[1:]), env=env)
        async with mcp.Client(started, mode=mode, elicitation_callback=answer) as client:
            assert (await data("sign", text="Hé"))["result"] == "Hé, Ada"
            assert (await data("work", seconds=0.5))["seconds"] == 0.5
            working = asyncio.create_task(
                client.call_tool("work", {"seconds": 60}, progress_callback=cancel)
            )
            await asyncio.wait([working])
            async with asyncio.timeout(20):
                while not (state := await data("state"))["cancelled"]:
                    await asyncio.sleep(0.05)
            assert (state["notes"], state["version"]) == (["Hé, Ada"], VERSIONS[era])
            assert (await client.read_resource("peer://notes/a/b")).contents[
                0
            ].text == "The note at a/b."
            assert (await client.get_prompt("review", {"code": "x"})).messages[
                0
            ].content.text == "Review x."
            await data("drop_work")
            await asyncio.sleep(0.5)  # over HTTP, the notification comes by another connection
            assert (
                "UPSTREAM_CHANGED"
                in (await client.call_tool("work", {"seconds": 0})).content[0].text
            )

    with contextlib.ExitStack() as stack:
        source = (
            ["--", *PEER, era]
            if transport == "stdio"
            else [stack.enter_context(peer_at(free_port(), era))]
        )
        imported(tmp_path, *source)
        asyncio.run(use(*served(tmp_path / "tools.yaml", tmp_path)))
    assert asked == ["Who is it for?"] and reports == [(1, 2, "Begun")]


def test_each_caller_has_a_session_and_a_token_of_their_own_and_outlasts_a_restart():
    port = free_port()
    upstream = {"mcp": f"http://127.0.0.1:{port}/mcp", "auth": {"caller_header": "X-Token"}}
    upstream["auth"] |= {"header": "X-Sent", "prefix": "of "}

    def headers_for(name):
        client.caller, client.headers = Caller(name), {"X-Token": f"{name}-long-token"}
        return client.call("state")["headers"]

    with Client(contract_of(spec_of(STATE, upstream=upstream))) as client:
        with peer_at(port, "2025"):
            ada, bo, again = map(headers_for, ("ada", "bo", "ada"))
        assert ada["mcp-session-id"] == again["mcp-session-id"] != bo["mcp-session-id"]
        assert ada["x-sent"] == "of REDACTED" and "x-toolcast-request" not in ada
        with peer_at(port, "2025"):
            assert headers_for("ada")["mcp-session-id"] != ada["mcp-session-id"]
        client.headers = {}
        assert client.error("state")["error"] == "FORBIDDEN"
