"""`make conformance`: the official MCP conformance suite, and that the docs tell what it found."""

import json
import os
import re
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

from tests.support.processes import ROOT, Http, run
from tests.support.specs import generate
from toolcast.spec import load_spec

HERE = Path(__file__).parent
SUITE = HERE.parent / "node_modules" / ".bin" / "conformance"
EXCUSES = tomllib.loads((HERE / "not_applicable.toml").read_text())
VERSIONS = ("2025-11-25", "2026-07-28")


def scenarios():
    return set(re.findall(r"^  - (\S+)", run(SUITE, "list", "--server").stdout, re.MULTILINE))


def checks(folder):
    """Each check's scenario, full name and result."""
    generate(load_spec(HERE / "tools.yaml"), folder)
    env = {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    with Http(sys.executable, "-m", "fixtures_contract", env=env) as server:
        for version in VERSIONS:
            flags = ("--suite", "all", "--spec-version", version, "--output-dir", folder / version)
            run(SUITE, "server", "--url", server.url, *flags)
        for scenario in (each for each in scenarios() if each.startswith("tasks-")):
            flags = ("--scenario", scenario, "--output-dir", folder / "tasks")
            run(SUITE, "server", "--url", server.url, *flags)
    for file in sorted(folder.glob("*/*/checks.json")):
        scenario = re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", file.parent.name)
        for check in json.loads(file.read_text()):
            yield scenario, f"{scenario}/{check['id']}", check


def named_under(heading):
    """The scenarios, and patterns for them, that one section of the docs names."""
    page = (ROOT / "docs" / "compatibility.md").read_text()
    return re.findall(r"`([a-z0-9*-]+)`", page.split(f"### {heading}\n")[1].split("\n### ")[0])


def test_every_check_that_applies_passes_and_the_docs_say_which(tmp_path):
    passed, excused, failed = [], set(), {}
    for scenario, name, check in checks(tmp_path):
        if any(fnmatch(name, glob) for globs in EXCUSES.values() for glob in globs):
            excused.add(scenario)
        elif check["status"] == "SUCCESS":
            passed.append(scenario)
        elif check["status"] != "INFO":
            failed[name] = f"{check['status']}: {check.get('errorMessage')}"
    print(f"\n{len(passed)} checks passed, and {len(excused)} scenarios have excused checks.")
    assert not failed, json.dumps(failed, indent=1)
    listed = scenarios()
    found = {
        "Passed whole": set(passed) - excused,
        "Excused": excused,
        "Never run": listed - set(passed) - excused,
    }
    for heading, named in found.items():
        patterns = named_under(heading)
        assert patterns and all(any(fnmatch(s, p) for s in listed) for p in patterns), heading
        assert {s for s in listed if any(fnmatch(s, p) for p in patterns)} == named, heading
