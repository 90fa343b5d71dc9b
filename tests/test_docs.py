"""The README and the guides are run as they are written."""

import contextlib
import json
import os
import re
import shlex
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import pytest

from tests.forward.fronts import published
from tests.support.postgres import free_port, is_listening
from tests.support.processes import ROOT, Process, run
from tests.support.specs import contract_of, dispatch, eventually
from toolcast.pipeline import build
from toolcast.spec import parse_spec

PROGRAMS = Path(sys.executable).parent
# A new project borrows this environment. `make wheel` lets one build its own.
MAKE = f"""make() {{
    mkdir -p .venv/bin && ln -sf '{PROGRAMS}'/{{pytest,toolcast,ruff,mypy}} .venv/bin
    echo "#!/bin/sh\nexec python -m notes_contract \\"\\$@\\"" > .venv/bin/notes-mcp
    chmod +x .venv/bin/notes-mcp && command make --old-file=.venv/installed "$@"
}}"""
ENV = {
    "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
    **{
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    },
}


def blocks(page):
    """Each fenced block's language, the file that it is appended to, and its text."""
    text = (ROOT / page).read_text("utf-8")
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def with_npx(folder):
    """A folder with an `npx` that runs the installed filesystem server, and downloads nothing."""
    (npx := folder / "npx").write_text(
        f'#!/bin/sh\nshift 2; exec {shlex.join(published("filesystem"))} "$@"\n'
    )
    npx.chmod(0o755)
    return folder


@pytest.mark.xdist_group("mypy")
@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("README.md", "notes"),
        ("docs/openapi.md", "shop"),
        pytest.param("docs/tutorial.md", "notes", marks=pytest.mark.slow),
        pytest.param("docs/fronting.md", "files", marks=pytest.mark.slow),
        pytest.param("docs/database.md", "shop", marks=pytest.mark.slow),
        pytest.param("docs/many-users.md", "tracker", marks=pytest.mark.slow),
        pytest.param("docs/wrapping.md", "tracker", marks=pytest.mark.slow),
    ],
)
def test_the_commands_do_what_the_page_shows(page, name, tmp_path):
    folder, env = tmp_path, ENV | {"no_proxy": "127.0.0.1"}
    if name == "files":
        env["PATH"] = f"{with_npx(tmp_path)}{os.pathsep}{env['PATH']}"
    if page in ("docs/fronting.md", "docs/database.md"):  # they start in a new folder
        (folder := tmp_path / name).mkdir()
    ports = defaultdict(lambda: str(free_port()))
    with contextlib.ExitStack() as background:
        for language, file, text in blocks(page):
            if file:
                with (folder / file).open("a") as opened:
                    opened.write(text)
            elif language == "json":
                json.loads(text)
            text = re.sub(r"\b812[34]\b", lambda found: ports[found[0]], text)
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                if command.startswith("export "):
                    env |= dict(pair.split("=") for pair in shlex.split(command)[1:])
                elif command.endswith(" &"):
                    background.enter_context(Process(*command.split()[:-1], cwd=folder, env=env))
                    eventually(partial(is_listening, int(re.findall(r"\d+", command)[-1])))
                else:
                    done = run("bash", "-c", f"{MAKE}\n{command}", cwd=folder, env=env)
                    output = f"{command}\n{done.stdout}{done.stderr}"
                    assert bool(done.returncode) == command.endswith("# fails"), output
                    assert all(line in done.stdout + done.stderr for line in shown), output
                    folder = folder / command[3:] if command.startswith("cd ") else folder
    assert (tmp_path / name / f"{name}_contract").is_dir()


def test_the_readmes_spec_gives_what_it_says_an_agent_sees():
    shown = {language: text for language, _, text in blocks("README.md")}
    spec = parse_spec(shown["yaml"])
    assert build(spec).audit.passed
    assert spec.tools[0].description == shown["text"].strip()
    arguments = {"text": "a", "priority": "hihg", "idempotency_key": "k"}
    error = dispatch(contract_of(spec), None, "notes_add_note", arguments).body
    assert json.loads(shown["json"]).items() <= error.items()


def test_the_spec_on_the_page_of_forwarded_tools_loads():
    ((_, _, text),) = blocks("docs/forward.md")
    spec = parse_spec(f"format: 1\nserver: {{name: a, version: '1'}}\n{text}")
    assert [tool.forward.upstream for tool in spec.callables] == ["memory", "docs"]


def test_the_spec_on_the_page_of_sql_tools_loads():
    text = blocks("docs/sql.md")[0][2]
    (tool,) = parse_spec(f"format: 1\nserver: {{name: a, version: '1'}}\n{text}").tools
    assert (tool.sql.upstream, tool.sql.items, list(tool.claims)) == ("shop", "orders", ["me"])


def test_the_demo_makes_a_good_and_a_bad_call():
    done = run(sys.executable, "-m", "scripts.demo", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert '"slug": "firecrawl"' in done.stdout
    assert '"did_you_mean": "Security"' in done.stdout
    assert done.stdout.count(" PASS ") == 10


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", prose):
            lines = (page.parent / path).read_text("utf-8").lower().splitlines()
            headings = [line.strip("# ").replace(" ", "-") for line in lines if line[:1] == "#"]
            assert not anchor or anchor in headings, f"{page.name}: {path}#{anchor}"


def test_the_specs_on_the_page_of_long_calls_load():
    head = "format: 1\nserver: {name: a, version: '1'}\nupstream: {url: 'https://example.com'}\n"
    assert all(parse_spec(head + text).tools[0].job for _, _, text in blocks("docs/jobs.md"))
