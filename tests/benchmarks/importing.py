"""From published OpenAPI documents to tool lists, beside FastMCP's `from_openapi`."""

import json
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from tests.benchmarks.harness import environment, greet, table
from tests.support.processes import ROOT, Stdio, request, run, script, toolcast
from toolcast.importers.openapi.document import from_file

NOWHERE = "http://127.0.0.1:9"  # no tool is called


def listed(folder, *command):
    with Stdio(sys.executable, "-m", *command, env=environment(folder), cwd=folder) as server:
        try:
            greet(server)
        except (AssertionError, BrokenPipeError):
            return None
        return server.ask(request("tools/list"))["result"]["tools"]


def characters(tools):
    return len(json.dumps(tools, ensure_ascii=False, separators=(",", ":")))


def compared(folder, path):
    toolcast("import", path, "--all", "--force", "--out", "api.yaml", "--name", "api", cwd=folder)
    toolcast("generate", "api.yaml", "--out", ".", cwd=folder)
    (folder / "api.json").write_text(json.dumps(from_file(path).root))
    ours = listed(folder, "api_contract", "--url", NOWHERE)
    return ours, listed(folder, "tests.benchmarks.peers.openapi", "api.json", NOWHERE)


def lists(folder, documents):
    own = peer = 0
    for path in sorted(each for each in documents.iterdir() if each.suffix in (".json", ".yaml")):
        ours, theirs = compared(folder, path)
        own, peer = (own + characters(ours), peer + characters(theirs)) if theirs else (own, peer)
        other = f"{characters(theirs):,}" if theirs else "does not load"
        yield [path.stem, len(ours), f"{characters(ours):,}", other]
    yield ["Those that both load", "", f"{own:,}", f"{peer:,} ({peer / own:.1f}x)"]


def cost(folder, document, *selection):
    began, out = time.perf_counter(), folder / "large.yaml"
    command = [script("toolcast"), "import", document, *selection, "--force", "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    tools = int(process.stdout.read().rpartition(b": ")[2].split()[0])
    seconds = time.perf_counter() - began
    return [f"`{' '.join(selection)}`", f"{tools:,}", f"{seconds:.1f}", usage.ru_maxrss >> 10]


def githubs_document(folder):
    packed = run("npm", "pack", "--silent", "@octokit/openapi@24.0.0", cwd=folder).stdout.strip()
    with tarfile.open(folder / packed) as archive:
        data = archive.extractfile("package/generated/api.github.com.json").read()
    (folder / "github.json").write_bytes(data)
    return folder / "github.json"


def report(folder):
    data = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not data.is_dir():
        return "The importing benchmark needs the outside data; TOOLCAST_DATA names its folder."
    header = ["Document", "Tools", "toolcast, characters", "FastMCP's `from_openapi`"]
    large = githubs_document(folder)
    selections = [("--only", "issues/create"), ("--tag", "issues"), ("--all",)]
    costs = [cost(folder, large, *each) for each in selections]
    return "\n\n".join(
        [
            table(header, list(lists(folder, data / "openapi"))),
            table(["GitHub's document", "Tools", "Seconds", "Peak MiB"], costs),
        ]
    )
