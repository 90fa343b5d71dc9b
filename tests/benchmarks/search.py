"""marketnow's search through a real server, beside a scan of the same list in memory."""

import contextlib
import json
import random
import time
from itertools import accumulate, product
from statistics import median

from tests.benchmarks.harness import table
from tests.support import postgres
from tests.support.processes import Stdio, run, script

# Made-up words of letters, such as "bacafak", since a word with digits is never corrected.
SYLLABLES = list(map("".join, product("bcfhjklmpvw", "aou")))
WORDS = [f"{''.join(parts)}k" for parts in product(SYLLABLES, repeat=3)][:20_000]
RARE, COMMON = WORDS[5_000], WORDS[10]
TYPO = RARE[:2] + RARE[3] + RARE[2] + RARE[4:]
SENTENCE = f"I would like to {WORDS[40]} my {WORDS[300]} with a {COMMON} for the {RARE}"
# What is sent, and the words that a scan looks for instead.
QUERIES = {
    "selective": ("search_skills", {"query": RARE}, [RARE]),
    "common": ("search_skills", {"query": COMMON}, [COMMON]),
    "typo": ("search_skills", {"query": TYPO}, [RARE]),
    "sentence": ("recommend_skills", {"task": SENTENCE}, [WORDS[40], WORDS[300], COMMON, RARE]),
}
ROUNDS = 21


def catalogue(size):
    """Descriptions of 14 words, drawn by Zipf's law."""
    draw, weights = random.Random(0), list(accumulate(1 / n for n in range(1, len(WORDS) + 1)))
    return [
        {
            "name": f"org.example/skill{number}",
            "description": " ".join(draw.choices(WORDS, cum_weights=weights, k=14)),
        }
        for number in range(size)
    ]


def scan(skills, words):
    return {
        s["name"]
        for word in words
        for s in skills
        if word in s["name"].lower() or word in s["description"].lower()
    }


def timed(job, *arguments):
    began = time.perf_counter()
    return job(*arguments), time.perf_counter() - began


def measure(name, url, skills, folder):
    (folder / "list.json").write_text(json.dumps([{"server": skill} for skill in skills]))
    done = run(script("marketnow"), "--db", url, "catalog", "import", folder / "list.json")
    assert json.loads(done.stdout)["added"] == len(skills), done.stderr
    with Stdio(script("marketnow-mcp"), "--db", url) as server:
        for kind, (tool, arguments, words) in QUERIES.items():
            times = []
            for _ in range(ROUNDS):
                result, ours = timed(server.call, f"marketnow_{tool}", arguments)
                found, theirs = timed(scan, skills, words)
                assert result.get("recommendations") or result["total"] == len(found)
                times.append((ours * 1000, theirs * 1000, theirs / ours))
            ours, theirs, ratio = map(median, zip(*times, strict=True))
            figures = [f"{ours:.1f}", f"{theirs:.1f}", f"{ratio:.1f}x", server.memory() >> 20]
            yield [name, f"{len(skills):,}", f"{kind} ({len(found):,} hits)", *figures]


def report(folder):
    rows = []
    with contextlib.ExitStack() as stack:
        cluster = postgres.binaries() and stack.enter_context(
            contextlib.closing(postgres.Cluster())
        )
        for skills in map(catalogue, (10_000, 100_000)):
            rows += measure("SQLite", folder / f"{len(skills)}.db", skills, folder)
            if cluster:
                rows += measure("PostgreSQL", cluster.new_database(), skills, folder)
    header = ["Search", "Skills", "Query", "ms a call", "ms a scan", "Speed", "Server's MiB"]
    return table(header, rows)
