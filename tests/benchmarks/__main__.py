"""`make bench`: every benchmark, or those named. Prints Markdown, and redraws the chart."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    answers,
    calls,
    database,
    flood,
    forwarding,
    generation,
    growth,
    importing,
    proxy,
    search,
    sends,
    startup,
    tokens,
    tool_search,
    validation,
)
from tests.support.processes import ROOT


def report_calls(folder):
    results = calls.measure(folder)
    (ROOT / "docs" / "benchmarks.svg").write_text(calls.chart(results), "utf-8")
    return calls.report(results)


BENCHMARKS = {
    "generation": generation.report,
    "calls": report_calls,
    "proxy": proxy.report,
    "forwarding": forwarding.report,
    "database": database.report,
    "tokens": tokens.report,
    "answers": answers.report,
    "importing": importing.report,
    "tool_search": tool_search.report,
    "startup": startup.report,
    "validation": validation.report,
    "flood": flood.report,
    "search": search.report,
    "sends": sends.report,
    # This is last because it makes the process large, and a child inherits its peak memory.
    "growth": growth.report,
}

with tempfile.TemporaryDirectory() as temporary:
    chosen = sys.argv[1:] or list(BENCHMARKS)
    for tools in (13, 1000) if "startup" in chosen else (13,):
        generation.generate(Path(temporary), tools)
    for name in chosen:
        print(BENCHMARKS[name](Path(temporary)), end="\n\n", flush=True)
