"""Searching for a tool, beside FastMCP's BM25 search over the same tools."""

import contextlib
import csv
import json
import os
import sys
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import cpu_seconds, environment, greet, table
from tests.benchmarks.importing import NOWHERE, characters, githubs_document, listed
from tests.support.processes import ROOT, Stdio, call, request, toolcast
from tests.support.specs import generate, spec_of
from toolcast.runtime.support.limits import QUERY_CHARS

ROUNDS = 21
QUERIES = [
    "create an issue",
    "Which pull requests are open in octo/app?",
    "Merge PR 128",
    "Re-run the failed jobs of workflow run 5512",
    "Give carol push access to the billing repository",
    "latest release",
    "Show me the README of octo/app",
    "Add erin to the frontend team of my organization",
    "list Dependabot alerts",
    "Delete the branch old-ui, which was merged last week and is no longer needed",
]


@contextlib.contextmanager
def contenders(folder, *command):
    """Our server with `--search`, and FastMCP with the tools that ours lists without it."""
    tools = listed(folder, *command)
    (folder / "tools.json").write_text(json.dumps(tools))
    commands = ([*command, "--search"], ["tests.benchmarks.peers.tool_search", "tools.json"])
    with contextlib.ExitStack() as stack:
        options = {"env": environment(folder), "cwd": folder}
        servers = [
            stack.enter_context(Stdio(sys.executable, "-m", *each, **options)) for each in commands
        ]
        for each in servers:
            greet(each)
        yield len(tools), servers


def listing(server):
    return server.ask(request("tools/list"))["result"]["tools"]


def searcher(server):
    """A function from a query to the names of the top five."""
    (name,) = (tool["name"] for tool in listing(server) if tool["name"].endswith("search_tools"))

    def search(query):
        result = server.ask(call(name, {"query": query}))["result"]
        assert not result.get("isError"), result
        found = result["structuredContent"]
        return [tool["name"] for tool in found.get("tools", found.get("result"))]

    return search


def cpu_per_search(server, search):
    before = cpu_seconds(server)
    for query in QUERIES:
        assert len(search(query)) == 5
    return (cpu_seconds(server) - before) / len(QUERIES)


def github(folder):
    options = ("--all", "--force", "--out", "github.yaml", "--name", "github")
    toolcast("import", githubs_document(folder), *options, cwd=folder).check_returncode()
    toolcast("generate", "github.yaml", "--out", ".", cwd=folder).check_returncode()
    with contenders(folder, "github_contract", "--url", NOWHERE) as (count, servers):
        sizes = [characters(listing(each)) for each in servers]
        pairs = [(each, searcher(each)) for each in servers]
        rounds = [[cpu_per_search(*pair) for pair in pairs] for _ in range(ROUNDS + 1)][1:]
    assert sizes[0] < 8_000
    own, peer = (median(each[n] for each in rounds) * 1e3 for n in (0, 1))
    ratio = median(b / a for a, b in rounds)
    return [
        [f"GitHub's {count:,} tools, ms of CPU", f"{own:.1f}", f"{peer:.1f} ({ratio:.2f}x)"],
        ["Its `tools/list`, characters", *(f"{size:,}" for size in sizes)],
    ]


def toole(folder, data):
    def legal(name):
        return name.replace("&", "_")

    descriptions = json.loads((data / "tools.json").read_bytes())
    tools = {legal(name): {"description": text} for name, text in descriptions.items()}
    generate(spec_of(tools, server={"name": "toole"}), folder)
    with (data / "test.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with contenders(folder, "toole_contract", "--mock") as (_, servers):
        hits = [
            sum(legal(row["Tool"]) in search(row["Query"][:QUERY_CHARS]) for row in rows)
            for search in map(searcher, servers)
        ]
    return [f"ToolE's {len(rows):,} requests, top five", *(f"{n / len(rows):.1%}" for n in hits)]


def report(folder):
    data = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not data.is_dir():
        return "The tool_search benchmark needs the outside data; TOOLCAST_DATA names its folder."
    rows = [toole(folder, data / "tool-search"), *github(folder)]
    return table(["A search for tools", "toolcast", "FastMCP's BM25"], rows)
