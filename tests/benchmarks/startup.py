"""From starting a process to its first tools/list, or to its first call that uses the store."""

import json
import time
import uuid
from functools import partial
from statistics import median

from tests.benchmarks.harness import command, environment, greet, table
from tests.support.processes import Stdio, request, run, script

ROUNDS = {13: 21, 1000: 5}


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
    for tools, count in ROUNDS.items():
        started = entrants(folder, tools)
        # The first round, which writes bytecode caches and migrates the store, is dropped.
        rounds = [{n: start(*each) for n, each in started.items()} for _ in range(count + 1)][1:]
        python, typescript = (
            f"{name}, {tools:,} tools" for name in ("MCPServer", "TypeScript SDK")
        )
        for name in started:
            seconds, memory = (median(r[name][k] for r in rounds) for k in (0, 1))
            speeds = [
                f"{median(r[peer][0] / r[name][0] for r in rounds):.2f}x" if peer in started else ""
                for peer in (python, typescript)
            ]
            share = median(r[name][1] / r[python][1] for r in rounds)
            rows.append([name, f"{seconds * 1000:,.0f}", *speeds, memory >> 20, f"{share:.0%}"])
    header = [
        "Start",
        "ms",
        "Against MCPServer",
        "Against TypeScript",
        "Peak MiB",
        "Of MCPServer's",
    ]
    return table(header, rows)
