"""From starting a process to its first tools/list, or to its first call that uses the store."""

import json
import time
import uuid
from functools import partial
from statistics import median

from tests.benchmarks.harness import command, environment, greet, table
from tests.support.processes import Stdio, request, run, script

ROUNDS = 9


def start(argv, env, use):
    began = time.perf_counter()
    with Stdio(*argv, env=env) as server:
        greet(server)
        use(server)
        return time.perf_counter() - began, server.memory("VmHWM")


def listing(tools, server):
    assert len(server.ask(request("tools/list"))["result"]["tools"]) >= tools


def sending(agent_id, server):
    message = {"to": agent_id, "body": "Hello.", "idempotency_key": str(uuid.uuid4())}
    assert server.call("agentnet_send_message", message)["status"] == "queued"


def searching(server):
    assert server.call("marketnow_search_skills", {"query": "slack"})["skills"]


def entrants(folder, tools):
    env, lists = environment(folder, tools), partial(listing, tools)
    names = ("MCPServer", "FastMCP", *(["TypeScript SDK"] if tools == 13 else []), "toolcast")
    found = {f"{name}, {tools:,} tools": (command(name, tools), env, lists) for name in names}
    if tools == 13:
        env = env | {"TOOLCAST_DB": str(folder / "startup.db")}
        agent = json.loads(run(script("agentnet"), "agent", "add", "a", env=env).stdout)
        env["AGENTNET_TOKEN"] = agent["token"]
        agentnet, marketnow = [script("agentnet-mcp")], [script("marketnow-mcp")]
        found["agentnet"] = (agentnet, env, partial(listing, 7))
        found["marketnow"] = (marketnow, env, lists)
        found["agentnet, to its first send"] = (agentnet, env, partial(sending, agent["agent_id"]))
        found["marketnow, to its first search"] = (marketnow, env, searching)
    return found


def report(folder):
    rows = []
    for tools in (13, 1000):
        started = entrants(folder, tools)
        # The first round, which writes bytecode caches and migrates the store, is dropped.
        rounds = [[start(*each) for each in started.values()] for _ in range(ROUNDS + 1)][1:]
        for index, name in enumerate(started):
            seconds, memory = (median(r[index][k] for r in rounds) for k in (0, 1))
            faster, larger = (median(r[index][k] / r[0][k] for r in rounds) for k in (0, 1))
            rows.append(
                [
                    name,
                    f"{seconds * 1000:,.0f}",
                    f"{1 / faster:.2f}x",
                    f"{memory / 2**20:.0f}",
                    f"{larger:.0%}",
                ]
            )
    return table(["Start", "ms", "Speed against MCPServer", "Peak MiB", "Of MCPServer's"], rows)
