"""`toolcast generate`, beside release 0.2, which is taken out of the repository's history."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import workload
from tests.benchmarks.harness import table
from tests.support.processes import ROOT, run

RELEASE = "7edcea6"
_ROUNDS = 7
# A child's `ru_maxrss` starts at its parent's size, so the child reports its own peak.
_WITH_STATUS = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("toolcast", run_name="__main__")
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def toolcast(tree, folder, *arguments):
    """Run the command from a tree's source. Its bytecode is kept, as an installed package's is."""
    env = {
        "PYTHONPATH": str(tree / "generator"),
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    began, before = time.perf_counter(), os.times()
    done = run(sys.executable, "-c", _WITH_STATUS, *arguments, env=env)
    seconds, after = time.perf_counter() - began, os.times()
    assert done.returncode == 0, done.stderr
    cpu_seconds = sum(after[2:4]) - sum(before[2:4])  # the children's, user and system
    return Run(seconds, cpu_seconds, int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) << 10)


def bench_spec(folder, tools):
    spec = folder / f"bench{tools}.yaml"
    spec.write_text(workload.spec(tools))
    return spec


def generate(folder, tools):
    toolcast(ROOT, folder, "generate", bench_spec(folder, tools), "--out", folder)


def specs(folder, release):
    """The real ones are the release's own, so that both can read them."""
    yield "100 tools", bench_spec(folder, 100)
    yield "1,000 tools", bench_spec(folder, 1000)
    yield "agentnet", release / "spec" / "agentnet" / "tools.yaml"
    data = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data"))
    if (document := data / "openapi" / "gitea.json").is_file():
        spec = folder / "gitea" / "tools.yaml"
        toolcast(release, folder, "import", document, "--all", "--out", spec)
        yield "All of Gitea's API", spec


def from_nothing(tree, folder, spec):
    """One run into an empty folder, and how many probes its audit counts."""
    shutil.rmtree(out := folder / "generation", ignore_errors=True)
    timed = toolcast(tree, folder, "generate", spec, "--out", out)
    audit = next(out.glob("*/AUDIT.md")).read_text("utf-8")
    return timed, int(re.search(r"of (\d+) violating calls", audit)[1])


def row(folder, release, spec):
    rounds = [
        [from_nothing(tree, folder, spec) for tree in (ROOT, release)] for _ in range(_ROUNDS)
    ]
    (_, probes), (_, probes_then) = rounds[0]
    pairs = [(now, then) for (now, _), (then, _) in rounds]
    return [
        f"{probes:,} ({probes_then:,})",
        "{:.2f} ({:.2f})".format(*(median(pair[n].seconds for pair in pairs) for n in (0, 1))),
        f"{median(then.seconds / now.seconds for now, then in pairs):.2f}x",
        f"{median(then.cpu_seconds / now.cpu_seconds for now, then in pairs):.2f}x",
        "{} ({})".format(*(each.peak_bytes >> 20 for each in pairs[0])),
    ]


def report(folder):
    archive = subprocess.run(
        ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False
    )
    if archive.returncode:
        return f"The generation benchmark compares with commit {RELEASE}, which this clone lacks."
    (release := folder / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
    for tree in (ROOT, release):  # this writes the bytecode
        from_nothing(tree, folder, bench_spec(folder, 1))
    rows = [[name, *row(folder, release, spec)] for name, spec in specs(folder, release)]
    header = [f"generate (at {RELEASE})", "Probes", "Seconds", "Speed", "By CPU time", "Peak MiB"]
    return table(header, rows)
