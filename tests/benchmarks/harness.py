"""Starting the contenders, and reading a process's CPU clock. Linux only."""

import http.client
import json
import os
import sys
import time
from pathlib import Path

from tests.benchmarks import workload
from tests.support.postgres import free_port, is_listening
from tests.support.processes import HELLO, MODERN, ROOT, Process, Stdio, call, request
from tests.support.specs import eventually

EXPECTED = workload.result(workload.ARGUMENTS["query"], workload.ARGUMENTS["limit"])


def command(name, tools=13):
    peers = (sys.executable, "-m", "tests.benchmarks.peers.python")
    return {
        "toolcast": (sys.executable, "-m", f"bench{tools}_contract"),
        "MCPServer": (*peers, "mcpserver"),
        "FastMCP": (*peers, "fastmcp"),
        "TypeScript SDK": ("node", Path(__file__).with_name("peers") / "typescript.mjs"),
        "bare loop": (sys.executable, "-m", "tests.benchmarks.peers.floor"),
    }[name]


def environment(folder, tools=13, plain=False):
    return {
        "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)]),
        "BENCH_TOOLS": str(tools),
        "BENCH_PLAIN": "1" * plain,
        "PYTHONDONTWRITEBYTECODE": "",  # installed peers come with their bytecode
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }


def cpu_seconds(server):
    """All its threads, user and system. This is the clock that clock_getcpuclockid gives."""
    return time.clock_gettime(~server.process.pid << 3 | 2)


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def greet(server):
    server.ask(request("initialize", **HELLO))
    server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})


class Caller:
    """One sequential client of one server, which checks every reply."""

    def __init__(self, name, env, *, over_http, modern):
        self._meta = {"_meta": MODERN} if modern else {}
        self._count = 0
        if over_http:
            port = free_port()
            where = ("--http", f"127.0.0.1:{port}") if name == "toolcast" else (port,)
            self.server = Process(*command(name), *where, env=env)
            eventually(lambda: is_listening(port), seconds=60)
            self._port, self._ask = port, self._post
        else:
            self.server = Stdio(*command(name), env=env)
            self._ask = self.server.ask
            if not modern:
                greet(self.server)

    def _post(self, message):
        headers = {"Content-Type": "application/json", "MCP-Protocol-Version": "2025-11-25"}
        headers["Accept"] = "application/json, text/event-stream"
        if self._meta:
            headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call"}
            headers["Mcp-Name"] = message["params"]["name"]
        self._connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        return json.loads(self._connection.getresponse().read())

    def cpu_per_call(self, calls):
        if self._ask == self._post:  # an idle connection does not last until the next round
            self._connection = http.client.HTTPConnection("127.0.0.1", self._port)
        before = cpu_seconds(self.server)
        for _ in range(calls):
            self._count += 1
            name = f"bench_search_{self._count % 13}"
            reply = self._ask(call(name, workload.ARGUMENTS, self._count, **self._meta))
            result = reply["result"]
            assert reply["id"] == self._count
            assert (
                result["structuredContent"] == json.loads(result["content"][0]["text"]) == EXPECTED
            )
        return (cpu_seconds(self.server) - before) / calls
