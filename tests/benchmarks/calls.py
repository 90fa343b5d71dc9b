"""Server CPU time per call, in interleaved rounds."""

import contextlib
import os
from statistics import median

from tests.benchmarks.harness import Caller, environment, table

PYTHON = ("toolcast", "MCPServer", "FastMCP")
ALL = (*PYTHON, "TypeScript SDK", "bare loop")
CASES = {
    "stdio, 2025 era": (ALL, False, False, False),
    "stdio, 2026 era": (ALL, False, True, False),
    "stdio, 2025 era, plain handlers": (PYTHON, False, False, True),
    "HTTP, 2025 era": (PYTHON, True, False, False),
    "HTTP, 2026 era": (PYTHON, True, True, False),
    "HTTP, 2026 era, plain handlers": (PYTHON, True, True, True),
}
ROUNDS = 41  # many short rounds, so that a change in the machine's speed meets all contenders alike
CALLS = 150
WARM_UP = {"TypeScript SDK": 10_000}  # until its JIT has settled


def measure(folder):
    """For each case and contender: median microseconds, and the median of the rounds' ratios.

    Servers get one core and the client another. A server that happened to share the client's core
    would take a third less time than its peers.
    """
    results, cores = {}, sorted(os.sched_getaffinity(0))
    for case, (names, over_http, modern, plain) in CASES.items():
        with contextlib.ExitStack() as stack:
            callers = {}
            for name in names:
                env = environment(folder, plain=plain)
                os.sched_setaffinity(0, cores[-1:])  # which the server inherits
                callers[name] = caller = Caller(name, env, over_http=over_http, modern=modern)
                os.sched_setaffinity(0, cores[:1])
                stack.enter_context(caller.server)
                caller.cpu_per_call(WARM_UP.get(name, 300))
            rounds = [{n: c.cpu_per_call(CALLS) for n, c in callers.items()} for _ in range(ROUNDS)]
        results[case] = {
            name: (
                median(r[name] for r in rounds) * 1e6,
                median(r[name] / r["toolcast"] for r in rounds),
            )
            for name in names
        }
    os.sched_setaffinity(0, cores)
    return results


def report(results):
    def cell(found, name):
        if name not in found:
            return ""
        time, ratio = found[name]
        return f"{time:,.0f}" + ("" if name == "toolcast" else f" ({ratio:.2f}x)")

    rows = [[case, *(cell(found, name) for name in ALL)] for case, found in results.items()]
    return table(["µs of CPU per call", *ALL], rows)


def chart(results):
    """The async cases as bars, each on a scale of its own."""
    parts, y = [], 8
    for case, found in results.items():
        if "plain" in case:
            continue
        parts.append(f'<text x="8" y="{y + 16}" font-weight="bold">{case}</text>')
        y += 24
        longest = max(time for time, _ in found.values())
        for name, (time, _) in sorted(found.items(), key=lambda item: item[1]):
            width, colour = 420 * time / longest, "#2563eb" if name == "toolcast" else "#a3aab5"
            parts += [
                f'<text x="122" y="{y + 12}" text-anchor="end">{name}</text>',
                f'<rect x="130" y="{y}" width="{width:.0f}" height="15" fill="{colour}"/>',
                f'<text x="{136 + width:.0f}" y="{y + 12}">{time:,.0f} µs</text>',
            ]
            y += 20
        y += 6
    frame = f'viewBox="0 0 640 {y}" width="640" font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}><title>Server CPU per call</title>'
    return "\n".join(
        [opening, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"]
    )
