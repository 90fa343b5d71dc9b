import asyncio
import json
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.importers.shop import shop
from tests.support.golden import GOLDEN
from tests.support.processes import Process, run, script, toolcast
from tests.support.specs import eventually, generate
from toolcast.spec import load_spec

NOTES = (GOLDEN / "packages" / "notes" / "tools.yaml").read_text("utf-8")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A project in the working folder, freshly generated."""
    monkeypatch.chdir(tmp_path)
    Path("pyproject.toml").write_text('[tool.toolcast]\nspecs = ["tools.yaml"]\n')
    Path("tools.yaml").write_text(NOTES)
    return generate(load_spec(Path("tools.yaml")), Path("generated"))


def snapshot():
    return {path: path.read_bytes() for path in Path("generated").rglob("*") if path.is_file()}


def edit(old, new):
    Path("tools.yaml").write_text(NOTES.replace(old, new))


def test_check_ignores_line_endings_and_caches(package):
    for file in package.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    (package / "__pycache__").mkdir()
    (package / "__pycache__" / "models.pyc").write_bytes(b"\xff")
    assert toolcast("generate", "--check").returncode == 0


def test_check_names_what_is_stale_and_generate_mends_only_its_own(package):
    edit("    rest: PUT /v1/folders/{folder}/notes\n", "")
    (package / "models.py").unlink()
    (package / "mine.py").write_text("# by hand\n")
    before = snapshot()
    checked = toolcast("generate", "--check")
    assert (checked.returncode, snapshot()) == (1, before)
    for line in (
        "-    rest=Route(",
        f"changed: {package}/registry.py",
        f"missing: {package}/models.py",
    ):
        assert line in checked.stdout
    assert f"leftover: {package}/openapi.json" in checked.stdout
    assert toolcast("generate").returncode == toolcast("generate", "--check").returncode == 0
    assert not (package / "openapi.json").exists()
    assert (package / "mine.py").exists()


def test_a_renamed_server_leaves_no_package_behind(package):
    edit("name: notes", "name: jottings")
    toolcast("generate")
    assert {path.parent.name for path in snapshot()} == {"jottings_contract"}


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (("effect: write", "effect: rite"), 2, "tools.yaml:18:13: bad-value"),
        (("maxLength: 2e3, ", ""), 1, "tools.yaml:26:7: bounded-input"),
        (("output-schema:", "output-scheme:"), 2, "Did you mean output-schema?"),
    ],
)
def test_a_failed_run_writes_nothing(package, change, status, said):
    before = snapshot()
    edit(*change)
    failed = toolcast("generate")
    assert (failed.returncode, snapshot()) == (status, before)
    assert said in failed.stderr


def test_a_file_written_by_hand_is_never_overwritten(package):
    (package / "models.py").write_text("# by hand\n")
    edit("The note.", "The text.")
    before = snapshot()
    refused = toolcast("generate")
    assert (refused.returncode, snapshot()) == (2, before)
    assert "models.py: not-generated" in refused.stderr


@pytest.mark.parametrize(
    "arguments", [["absent.yaml"], ["."], ["tools.yaml", "--out", "tools.yaml"]]
)
def test_unusable_paths_get_a_message(package, arguments):
    failed = toolcast("generate", *arguments)
    assert failed.returncode == 2
    assert "Traceback" not in failed.stderr


def test_lint_speaks_text_json_and_github(package):
    assert "0 errors, 0 warnings; 3 tools" in toolcast("lint").stdout
    edit("maxLength: 2e3, ", "")
    report = toolcast("lint", "--format", "json")
    (finding,) = [f for f in json.loads(report.stdout)["findings"] if f["status"] == "FAIL"]
    assert (report.returncode, finding["rule"], finding["line"]) == (1, "bounded-input", 26)
    annotation = "::error file=tools.yaml,line=26,col=7,title=bounded-input::notes_add: text has no"
    assert toolcast("lint", "--format", "github").stdout.startswith(annotation)


@pytest.mark.xdist_group("mypy")
def test_init_gives_a_tested_typed_callable_server(tmp_path):
    project = tmp_path / "My Notes"
    assert toolcast("init", project).returncode == 0
    for command in (["pytest"], ["ruff", "check"], ["mypy"], ["toolcast", "generate", "--check"]):
        done = run(script(command[0]), *command[1:], cwd=project)
        assert done.returncode == 0, done.stdout

    async def session():
        arguments = ["-m", "my_notes_contract", "--db", str(tmp_path / "notes.db")]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, cwd=project)
        ) as client:
            await client.call_tool("my_notes_add_note", {"text": "hi", "idempotency_key": "k"})
            return (await client.call_tool("my_notes_list_notes")).structured_content

    assert asyncio.run(session())["notes"][0]["text"] == "hi"
    (project / "tools.yaml").write_text("edited")
    assert toolcast("init", project).returncode == 2
    assert (project / "tools.yaml").read_text() == "edited"


@pytest.mark.xdist_group("mypy")
@pytest.mark.parametrize("source", ["an API", "an MCP server"])
def test_init_makes_a_project_around_an_imported_spec(tmp_path, source):
    project = tmp_path / "imported"
    project.mkdir()
    (project / "README.md").write_text("mine")
    if source == "an API":
        (tmp_path / "source.json").write_text(json.dumps(shop()))
        flags, code = ["--name", "shop"], "shop_handlers"
    else:
        (tmp_path / "source.json").write_text('[{"name": "a", "inputSchema": {"type": "object"}}]')
        flags, code = ["--name", "shop", "--handlers", "mine.py"], "mine.py"
    toolcast("import", "../source.json", "--out", "tools.yaml", *flags, cwd=project)
    spec = (project / "tools.yaml").read_bytes()
    assert "toolcast init ." in toolcast("lint", cwd=project).stderr
    assert "README.md is kept" in toolcast("init", ".", cwd=project).stderr
    for command in (["toolcast", "generate"], ["pytest"], ["ruff", "check"], ["mypy"]):
        done = run(script(command[0]), *command[1:], cwd=project)
        assert done.returncode == 0, done.stdout + done.stderr
    assert f'only-include = ["shop_contract", "{code}"]' in (project / "pyproject.toml").read_text()
    assert (project / "tools.yaml").read_bytes() == spec
    assert (project / "README.md").read_text() == "mine"


def test_init_gives_a_project_only_the_dockerfile_that_it_lacks(tmp_path):
    toolcast("init", project := tmp_path / "notes")
    for name in ("Dockerfile", "Makefile"):
        (project / name).unlink()
    (project / ".dockerignore").write_text("mine")
    assert "Added Dockerfile." in toolcast("init", project).stdout
    assert '["notes-mcp", ' in (project / "Dockerfile").read_text()
    assert (project / ".dockerignore").read_text() == "mine"
    assert not (project / "Makefile").exists()
    assert toolcast("init", project).returncode == 2


def test_a_projects_readme_is_packaged_and_names_its_entry_in_the_registry(tmp_path):
    entry = {"name": "org.acme/shop", "description": "Sells.", "package": "shop-mcp"}
    spec = {"format": 1, "server": {"name": "shop", "version": "1.0.0", "registry": entry}}
    (tmp_path / "tools.yaml").write_text(json.dumps(spec | {"tools": {}}))
    assert toolcast("init", tmp_path).returncode == 0
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    assert "mcp-name: org.acme/shop " in (tmp_path / project["readme"]).read_text()


def test_watch_follows_the_spec_and_its_includes_and_outlives_a_mistake(package):
    def has(text):
        return text in (package / "tools.json").read_text()

    Path("more").mkdir()
    Path("more/a.yaml").write_text("types: {}")
    # If the tests run in the background, their children inherit an ignored SIGINT.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    command = (script("toolcast"), "generate", "--watch")
    with Process(*command, stdout=subprocess.DEVNULL, **options) as watcher:
        edit("format: 1", "format: 1\nbroken: [")
        eventually(lambda: "yaml-syntax" in watcher.stderr)
        edit("\nserver:", "\ninclude: [more/*.yaml]\nserver:\n  contract: report")
        Path("more/a.yaml").write_text("tools: {first: {}}")
        eventually(lambda: has("notes_first"))
        Path("more/b.yaml").write_text("tools: {second: {}}")
        eventually(lambda: has("notes_second"))
        watcher.process.send_signal(signal.SIGINT)
        assert watcher.process.wait() == 0


def test_watch_without_a_project_says_so_and_ends(tmp_path):
    done = toolcast("generate", "--watch", cwd=tmp_path)
    assert (done.returncode, "no-spec" in done.stderr) == (2, True)
