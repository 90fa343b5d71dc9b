"""The README and the manual are run as they are written."""

import contextlib
import json
import os
import re
import shlex
import sqlite3
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import pytest
import typer.main

from agentnet.cli import app as agentnet_cli
from marketnow.cli import app as marketnow_cli
from tests.forward.fronts import published
from tests.support.postgres import free_port, is_listening
from tests.support.processes import ROOT, Process, run
from tests.support.specs import contract_of, dispatch, eventually
from toolcast.cli import app as toolcast_cli
from toolcast.pipeline import build
from toolcast.runtime.app.flags import own_flags
from toolcast.spec import parse_spec

MANUAL = sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))
EXAMPLES = sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("examples/*/README.md"))
PAGES = ["README.md", *MANUAL, *EXAMPLES]
PROGRAMS = Path(sys.executable).parent
# A new project borrows this environment. `make wheel` lets one build its own.
MAKE = f"""make() {{
    mkdir -p .venv/bin && ln -sf '{PROGRAMS}'/{{pytest,toolcast,ruff,mypy}} .venv/bin
    echo "#!/bin/sh\nexec python -m notes_contract \\"\\$@\\"" > .venv/bin/notes-mcp
    chmod +x .venv/bin/notes-mcp && command make --old-file=.venv/installed "$@"
}}"""
GIT = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
HEAD = "format: 1\nserver: {name: a, version: '1'}\n"


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page):
    """Each fenced block's language, the file that it is appended to, and its text."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


class Reader:
    """Someone at a shell. Their `uvx` and `npx` run installed servers, and download nothing."""

    def __init__(self, folder, background):
        self.folder, self._background = folder, background
        self._programs = folder / "programs"
        self._programs.mkdir()
        path = os.pathsep.join(map(str, [self._programs, PROGRAMS, os.environ["PATH"]]))
        self._env = GIT | {"PATH": path, "no_proxy": "127.0.0.1"}
        self._ports = defaultdict(lambda: str(free_port()))
        self._add_program("uvx", 'exec "$@"')

    def _add_program(self, name, text):
        (self._programs / name).write_text(f"#!/bin/sh\n{text}\n")
        (self._programs / name).chmod(0o755)

    def follow(self, page):
        if " npx " in text_of(page) or "`npx`" in text_of(page):
            self._add_program("npx", f'shift 2; exec {shlex.join(published("filesystem"))} "$@"')
        for language, file, text in blocks(page):
            if file:
                with (self.folder / file).open("a") as opened:
                    opened.write(text)
            elif language == "console":
                text = re.sub(r"\b812[34]\b", lambda found: self._ports[found[0]], text)
                for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    self.type(*step.splitlines())

    def type(self, command, *shown):
        """Runs a command, which must print each of the lines that are shown under it."""
        options = {"cwd": self.folder, "env": self._env}
        if command.endswith(" &"):
            self._background.enter_context(Process(*command.split()[:-1], **options))
            eventually(partial(is_listening, int(re.findall(r"\d+", command)[-1])))
            return
        lasts = command.startswith(("export ", "cd "))
        done = run("bash", "-c", f"{MAKE}\n{command}{' && env -0' * lasts}", **options)
        output = f"{command}\n{done.stdout}{done.stderr}"
        assert bool(done.returncode) == command.endswith("# fails"), output
        assert all(line in done.stdout + done.stderr for line in shown), output
        if lasts:
            self._env = dict(pair.split("=", 1) for pair in done.stdout.split("\0")[:-1])
            self.folder = Path(self._env["PWD"])


@pytest.fixture
def reader(tmp_path):
    with contextlib.ExitStack() as background:
        yield Reader(tmp_path, background)


@pytest.mark.slow
@pytest.mark.xdist_group("mypy")
@pytest.mark.parametrize("page", [page for page in MANUAL if "```console" in text_of(page)])
def test_the_commands_do_what_the_page_shows(page, reader):
    if "$ cd " not in text_of(page):  # then it goes on from the tutorial's first step
        reader.type("toolcast init notes")
        reader.type("cd notes")
        reader.type("git init -q -b main && git add . && git commit -qm Start")
    reader.follow(page)


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES)
def test_the_commands_of_an_example(page, reader):
    reader.type(f"cp -r {shlex.quote(str((ROOT / page).parent))} example")
    reader.type("cd example")
    reader.follow(page)


@pytest.mark.parametrize("way_in", re.findall(r"\| `(toolcast .*)` \|", text_of("README.md")))
def test_each_of_the_readmes_ways_in(way_in, reader):
    (reader.folder / "openapi.yaml").write_text(blocks("docs/guides/openapi.md")[1][2])
    with contextlib.closing(sqlite3.connect(reader.folder / "shop.db")) as db:
        db.executescript(blocks("docs/guides/database.md")[1][2])
    reader.type(way_in)
    reader.follow("README.md")
    assert len(list(reader.folder.glob("*_contract/TOOLS.md"))) == 1


def test_the_only_commands_that_no_test_types_are_targets_of_make():
    targets = re.search(r"^\.PHONY: (.*)", text_of("Makefile"), re.MULTILINE)[1].split()
    for page in PAGES:
        for language, _, text in blocks(page):
            if language in ("sh", "bash", "shell"):
                assert {tuple(line.split()[:2]) for line in text.splitlines()} <= {
                    ("make", target) for target in targets
                }, page


def test_commands_and_flags_in_the_prose_exist():
    def options(command):
        inner = getattr(command, "commands", {}).values()
        return {flag for each in command.params for flag in each.opts}.union(*map(options, inner))

    programs = [typer.main.get_command(app) for app in (toolcast_cli, agentnet_cli, marketnow_cli)]
    known = own_flags().union(*map(options, programs))
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
        for code in re.findall(r"`([^`]+)`", prose):
            assert set(re.findall(r"(?<!\S)--[a-z0-9-]+", code)) <= known, f"{page}: {code}"
            if named := re.match(r"toolcast ([a-z-]+)", code):
                flags = set(re.findall(r"(?<!\S)--[a-z0-9-]+", code))
                assert flags <= options(programs[0].commands[named[1]]), f"{page}: {code}"


def test_the_readmes_spec_gives_what_it_says_an_agent_sees():
    shown = {language: text for language, _, text in blocks("README.md")}
    spec = parse_spec(shown["yaml"])
    assert build(spec).audit.passed
    assert spec.tools[0].description == shown["text"].strip()
    arguments = {"text": "a", "priority": "hihg", "idempotency_key": "k"}
    error = dispatch(contract_of(spec), None, "notes_add_note", arguments).body
    assert json.loads(shown["json"]).items() <= error.items()


@pytest.mark.parametrize(
    ("page", "head"),
    [
        ("spec", ""),
        ("errors", HEAD),
        ("forward", HEAD),
        ("sql", HEAD),
        ("toolsets", HEAD),
        ("jobs", HEAD),
        ("http", HEAD + "config: {url: {type: string}, token: {type: string}}\n"),
    ],
)
def test_the_spec_that_opens_a_page_of_reference_loads(page, head):
    text = next(text for kind, _, text in blocks(f"docs/reference/{page}.md") if kind == "yaml")
    assert parse_spec(head + text).tools


def test_the_demo_makes_a_good_and_a_bad_call():
    done = run(sys.executable, "-m", "scripts.demo", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert '"slug": "firecrawl"' in done.stdout
    assert '"did_you_mean": "Security"' in done.stdout
    assert done.stdout.count(" PASS ") == 10


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    for page in [*PAGES, "CHANGELOG.md"]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", text_of(page), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            lines = text_of(Path(page).parent / path if path else page).lower().splitlines()
            titles = [re.sub(r"[^\w -]", "", line) for line in lines if line[:1] == "#"]
            headings = [title.strip().replace(" ", "-") for title in titles]
            assert not anchor or anchor in headings, f"{page}: {path}#{anchor}"
    assert [page for page in MANUAL if f"({page})" not in text_of("README.md")] == []


def test_the_manual_stays_short():
    assert sum(len(text_of(page).split()) for page in ["README.md", *MANUAL]) <= 33_000
