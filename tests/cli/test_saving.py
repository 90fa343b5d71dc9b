"""Every command writes its files whole or not at all."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.importers.shop import shop
from tests.support.golden import GOLDEN
from tests.support.processes import run, script, toolcast

NOTES = GOLDEN / "packages" / "notes"
PACKAGE = Path("generated/notes_contract")
# Runs a command, which stops just before the given call of a function until stdin closes.
PAUSING = """
import itertools, pkgutil, sys
from toolcast.cli import main
owner, name, count, *sys.argv[1:] = sys.argv[1:]
owner, calls = pkgutil.resolve_name(owner), itertools.count(1)
real = getattr(owner, name)
def pause(*arguments):
    if next(calls) == int(count):
        print("paused", flush=True)
        sys.stdin.read()
    return real(*arguments)
setattr(owner, name, pause)
main()
"""
BEFORE_WRITING = ("toolcast.emit.tree:Tree", "obstacles", "1")
WHILE_STAGING = ("os", "fsync", "2")
WHILE_RENAMING = ("pathlib:Path", "replace", "2")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A working folder whose package is stale."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(NOTES / PACKAGE.name, PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PACKAGE / "tools.json", "list.json")
    spec = (NOTES / "tools.yaml").read_text("utf-8")
    Path("tools.yaml").write_text(spec.replace("The note.", "The text."), "utf-8")
    Path("api.json").write_text(json.dumps(shop()))
    Path("old.txt").write_text("Worth keeping.")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def staging_folders():
    return list(Path().rglob("*.toolcast-tmp"))


def paused(where, *arguments):
    command = [sys.executable, "-c", PAUSING, *where, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "paused\n"
    return process


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("generate tools.yaml", PACKAGE),
        ("init fresh", "fresh/"),
        ("audit list.json --out old.txt", "old.txt"),
        ("import list.json --out old.txt --force", "old.txt"),
        ("import api.json --out old.txt --force", "old.txt"),
    ],
)
def test_a_full_disk_changes_nothing(command, named):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    before = snapshot()
    failed = toolcast(*command.split(), preexec_fn=fill_disk, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (failed.returncode, snapshot(), staging_folders()) == (2, before, [])
    error, hint = failed.stderr.splitlines()[-2:]
    assert error.startswith(str(named)) and error.endswith(": unwritable: File too large")
    assert hint == "  hint: No file was changed."


@pytest.mark.slow
@pytest.mark.parametrize("where", [BEFORE_WRITING, WHILE_STAGING, WHILE_RENAMING])
def test_two_runs_at_once_both_succeed(where):
    (PACKAGE / "models.py").unlink()
    with paused(where, "generate", "tools.yaml") as first:
        assert toolcast("generate", "tools.yaml").returncode == 0
        first.communicate()
    assert first.returncode == toolcast("generate", "tools.yaml", "--check").returncode == 0
    assert not staging_folders()


@pytest.mark.slow
@pytest.mark.parametrize("where", [WHILE_STAGING, WHILE_RENAMING])
@pytest.mark.parametrize(
    "command", ["generate tools.yaml", "import api.json --out old.txt --force"]
)
def test_a_killed_run_leaves_whole_files_and_the_next_tidies_up(command, where):
    old = snapshot()
    with paused(where, *command.split()) as process:
        process.kill()
    interrupted = snapshot()
    assert staging_folders()
    assert toolcast(*command.split()).returncode == 0
    new = snapshot()
    assert not staging_folders()
    assert all(interrupted[path] in (old[path], new[path]) for path in old)


def test_an_empty_staging_folder_goes_only_once_it_is_old():
    old, new = PACKAGE / ".1.toolcast-tmp", PACKAGE / ".2.toolcast-tmp"
    old.mkdir()
    new.mkdir()
    os.utime(old, (0, 0))
    assert toolcast("generate", "tools.yaml").returncode == 0
    assert staging_folders() == [new]


def test_a_file_that_is_named_like_a_staging_folder_is_reported_and_left_alone():
    (PACKAGE / "models.py.toolcast-tmp").write_text("Half of it")
    assert toolcast("generate", "tools.yaml").returncode == 0
    checked = toolcast("generate", "tools.yaml", "--check")
    assert f"left alone: {PACKAGE / 'models.py.toolcast-tmp'}" in checked.stdout


@pytest.mark.parametrize("command", ["audit list.json", "import list.json", "import api.json"])
def test_out_may_be_a_pipe_or_the_standard_output(command):
    status = toolcast(*command.split(), "--out", "plain").returncode
    expected = Path("plain").read_text("utf-8")
    piped = toolcast(*command.split(), "--out", "/dev/stdout", timeout=60)
    assert piped.returncode == status and piped.stdout.startswith(expected)

    line = f'"$0" {command} --out /dev/stdout >> old.txt'
    assert run("sh", "-c", line, script("toolcast")).returncode == status
    assert Path("old.txt").read_text("utf-8").startswith(f"Worth keeping.{expected}")

    os.mkfifo("pipe")
    line = f'"$0" {command} --out pipe > /dev/null & cat pipe; wait'
    assert run("sh", "-c", line, script("toolcast"), timeout=60).stdout == expected
    assert Path("pipe").is_fifo() and not list(Path().glob("pipe.*"))


def test_a_report_keeps_its_link_and_its_mode():
    Path("old.txt").chmod(0o600)
    Path("report.md").symlink_to("old.txt")
    toolcast("audit", "list.json", "--out", "report.md")
    assert Path("report.md").is_symlink() and Path("old.txt").stat().st_mode & 0o777 == 0o600
    assert "notes_add" in Path("old.txt").read_text("utf-8")
