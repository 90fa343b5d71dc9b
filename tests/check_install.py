"""`make wheel`: what a user installs, in a new environment outside the checkout."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.dockerfile import Image
from tests.support.postgres import free_port
from tests.support.processes import ROOT, Process, body, call, run, script
from tests.support.specs import eventually


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_user_has_everything(source, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"  # what is committed, not the work tree
    if source == "wheel":
        succeed(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    programs = tmp_path / "venv" / "bin"
    env = {"PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri()}
    succeed(sys.executable, "-m", "venv", programs.parent)

    def use(program, *arguments, **options):
        return succeed(programs / program, *arguments, cwd=tmp_path, env=env, **options)

    use("pip", "install", requirement)
    (packages,) = programs.parent.glob("lib/*/site-packages")
    for name in ("toolcast", "agentnet", "agentnet_contract", "marketnow", "marketnow_contract"):
        assert (packages / name / "py.typed").exists()

    use("toolcast", "init", "notes")
    assert "up to date" in use("toolcast", "generate", "notes/tools.yaml", "--out", "notes")
    assert "13 tools" in use("toolcast", "audit", "--probe", "--", programs / "marketnow-mcp")
    search = call("marketnow_search_skills", {"query": "slack"})
    assert body(json.loads(use("marketnow-mcp", input=json.dumps(search))))["total"] == 1
    assert use("marketnow", "catalog", "submissions") == ""
    env["AGENTNET_TOKEN"] = json.loads(use("agentnet", "agent", "add", "a"))["token"]
    listing = json.dumps(call("agentnet_list_agents"))
    assert len(body(json.loads(use("agentnet-mcp", input=listing)))["agents"]) == 1

    make = ("make", f"PYTHON={sys.executable}", "test", "lint", "check")
    succeed(*make, cwd=tmp_path / "notes", env=env)


@pytest.fixture
def open_folder():
    """Unlike pytest's own folders, one that the image's user may enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.timeout(1200)
def test_the_steps_of_a_projects_dockerfile(open_folder):
    project, port = open_folder / "notes", free_port()
    succeed(script("toolcast"), "init", project)
    (project / "settings.env").write_text("TOKEN=secret")
    image = Image(
        project, open_folder, port, {"PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri()}
    )
    assert {"tools.yaml", "settings.env"} & set(os.listdir(open_folder / "build/src")) == {
        "tools.yaml"
    }
    options = {"env": image.env, "cwd": image.settings["WORKDIR"]}

    def is_healthy():
        return run(*image.command("HEALTHCHECK"), **options).returncode == 0

    assert "checks no tokens" in run(*image.command("ENTRYPOINT"), **options).stderr
    on_loopback = [word.replace("0.0.0.0", "127.0.0.1") for word in image.command("ENTRYPOINT")]
    for key in ("first", "after a restart"):
        assert not is_healthy()
        with Process(*on_loopback, **options):
            eventually(is_healthy)
            url = f"http://127.0.0.1:{port}/mcp"
            succeed(script("toolcast"), "call", "notes_add_note", url, f"text={key}")
            listed = json.loads(succeed(script("toolcast"), "call", "notes_list_notes", url))
    assert len(listed["notes"]) == 2
    store = Path(image.settings["VOLUME"], "notes.db")
    assert store.stat().st_uid != 0
