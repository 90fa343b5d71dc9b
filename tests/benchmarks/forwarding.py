"""A call that is passed on to another MCP server: the CPU time of the server in between."""

import contextlib
import json
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import cpu_seconds, environment, greet, table
from tests.support.postgres import free_port, is_listening
from tests.support.processes import ROOT, Process, Stdio, call, toolcast
from tests.support.specs import eventually, generate
from toolcast.spec import load_spec

ROUNDS = 21
CALLS = 60
SERVERS = ROOT / "tests" / "node_modules" / "@modelcontextprotocol"
EVERYTHING = ["node", str(SERVERS / "server-everything" / "dist" / "index.js")]
FILESYSTEM = ["node", str(SERVERS / "server-filesystem" / "dist" / "index.js")]
LINE = "A line of a note.\n"


def cpu_with_guards(server):
    """toolcast's figure includes the process that guards each command."""
    children = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    pids = [int(pid) for each in children for pid in each.read_text().split()]
    guards = [pid for pid in pids if b"guard.py" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return cpu_seconds(server) + sum(time.clock_gettime(~pid << 3 | 2) for pid in guards)


def cpu_per_call(server, tool, arguments, expected):
    before = cpu_with_guards(server)
    for _ in range(CALLS):
        result = server.ask(call(tool, arguments))["result"]
        assert not result.get("isError") and expected in json.dumps(result)
    return (cpu_with_guards(server) - before) / CALLS


def row(folder, title, source, *case):
    spec, env = folder / "front.yaml", environment(folder) | {"NO_PROXY": "127.0.0.1"}
    words = ["--", *source] if source[1:] else source
    toolcast(
        "import", "--forward", "--force", "--name", "front", "--out", spec, *words, env=env
    ).check_returncode()
    generate(load_spec(spec), folder)
    commands = (["front_contract"], ["tests.benchmarks.peers.proxy", *source])
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(Stdio(sys.executable, "-m", *each, env=env)) for each in commands
        ]
        for each in servers:
            greet(each)
        rounds = [[cpu_per_call(each, *case) for each in servers] for _ in range(ROUNDS + 3)][3:]
    own, peer = (median(each[n] for each in rounds) * 1e6 for n in (0, 1))
    return [title, f"{own:,.0f}", f"{peer:,.0f} ({median(b / a for a, b in rounds):.2f}x)"]


def report(folder):
    (folder / "note.md").write_text(LINE * 200)
    echo, port = ("echo", {"message": "Hello"}, "Echo: Hello"), free_port()
    rows = [
        row(folder, "A line of text, over stdio", EVERYTHING, *echo),
        row(
            folder,
            "A file of 200 lines, over stdio",
            [*FILESYSTEM, str(folder)],
            "read_text_file",
            {"path": "note.md"},
            LINE.strip(),
        ),
    ]
    with Process(sys.executable, "-m", "tests.forward.peer", "2025", port, cwd=ROOT):
        eventually(lambda: is_listening(port))
        url = f"http://127.0.0.1:{port}/mcp"
        rows.append(row(folder, "A small record, over HTTP", [url], "state", {}, "2025-11-25"))
    return table(["µs of CPU for a forwarded call", "toolcast", "FastMCP's proxy"], rows)
