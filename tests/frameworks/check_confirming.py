"""pydantic-ai, a client of 2025, confirms a call over HTTP. Run by `make frameworks`."""

import asyncio
import contextlib
import json
import re
import subprocess
from pathlib import Path

import httpx
import pydantic_ai
import pytest
from fastmcp.client.elicitation import ElicitResult
from fastmcp.client.transports import StreamableHttpTransport
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".venv" / "bin"


@pytest.fixture
def ports(tmp_path):
    """Those of two replicas that share a store."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=False)  # in a new network namespace
    spec = ROOT / "tests" / "works" / "tools.yaml"
    subprocess.run([BIN / "toolcast", "generate", spec, "--out", tmp_path], check=True)
    env = {"PYTHONPATH": f"{tmp_path}:{ROOT}", "WORKS_LOG": tmp_path / "log"}
    command = [
        BIN / "python",
        "-m",
        "works_contract",
        "--db",
        tmp_path / "db",
        "--http",
        "127.0.0.1:0",
    ]
    with contextlib.ExitStack() as stack:

        def start():
            replica = stack.enter_context(
                subprocess.Popen(command, env=env, stderr=subprocess.PIPE)
            )
            stack.callback(replica.kill)
            return int(re.search(rb":(\d+)/mcp", replica.stderr.readline())[1])

        yield start(), start()


class Balancer(httpx.AsyncHTTPTransport):
    """Sends calls to one replica, and the handshake and every answer to the other."""

    def __init__(self, ports):
        super().__init__()
        self._ports, self.answers = ports, []

    async def handle_async_request(self, request):
        message = json.loads(request.content or b"{}")
        request.url = request.url.copy_with(port=self._ports[message.get("method") != "tools/call"])
        self.answers += [message["result"]["action"]] if "result" in message else []
        return await super().handle_async_request(request)


@pytest.mark.parametrize(("action", "said"), [("accept", '"label":"Bo"'), ("decline", "DECLINED")])
def test_the_answer_arrives_at_another_replica(ports, tmp_path, action, said):
    balancer, asked = Balancer(ports), []

    async def user(message, *_):
        asked.append(message)
        return ElicitResult(action=action)

    def model(messages, _):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("works_dismiss", {"label": "Bo"})])
        return ModelResponse([TextPart(messages[-1].parts[-1].model_response_str())])

    transport = StreamableHttpTransport(
        f"http://127.0.0.1:{ports[0]}/mcp",
        httpx_client_factory=lambda **options: httpx.AsyncClient(transport=balancer, **options),
    )
    toolset = MCPToolset(transport, elicitation_handler=user, tool_error_behavior="failed")
    done = asyncio.run(pydantic_ai.Agent(FunctionModel(model), toolsets=[toolset]).run("Go."))
    assert said in done.output
    assert (asked, balancer.answers) == (["Dismiss Bo?"], [action])
    assert (tmp_path / "log").exists() == (action == "accept")
