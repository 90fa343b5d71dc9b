"""Servers in front of other servers, for the tests of this folder."""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.conftest import need
from tests.support.processes import ROOT, toolcast
from tests.support.specs import contract_of, generate, spec_of
from toolcast.spec import load_spec
from toolcast.testing import Client

_MODULES = ROOT / "tests" / "node_modules"
ANYTHING = {"type": "object"}
ORDERS = {
    name: {"optional": True}
    for name in ("do", "wait", "effect", "then", "result", "raw", "question", "method")
}
"""The inputs by which a call tells the stranger what to do."""
READ = {"effect": "read", "forward": {"tool": "act"}, "input": ORDERS}
WRITE = READ | {"effect": "write", "idempotency": {"key": "optional"}}


def published(name):
    """The command of `filesystem`, `memory`, `everything` or `filesystem-2025`."""
    scope = "" if name[-1].isdigit() else "@modelcontextprotocol"
    program = _MODULES / scope / f"server-{name}" / "dist" / "index.js"
    need(program.exists() and shutil.which("node"), "run `make tests/node_modules/installed`")
    return [shutil.which("node"), str(program)]


def text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}


def said(blocks):
    """The JSON in a result's first block."""
    return json.loads(blocks[0]["text"])


def is_running(pid):
    """A process that nobody has reaped yet does not count."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def served(spec, folder):
    """The command and variables of a spec's server, which is generated into this folder."""
    spec = load_spec(spec) if isinstance(spec, Path) else spec
    generate(spec, folder)
    return (sys.executable, "-m", spec.package), {
        "PYTHONPATH": os.pathsep.join(map(str, (folder, ROOT)))
    }


def imported(folder, *arguments, status=0, **options):
    """Runs `import --forward` on the folder's tools.yaml, and gives all that it printed."""
    done = toolcast("import", "--forward", "--out", "tools.yaml", *arguments, cwd=folder, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def edit(path, old, new):
    written = path.read_text()
    assert old in written
    path.write_text(written.replace(old, new, 1))


class Stranger:
    """`stranger.py`, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "seen").touch()
        (folder / "effects").touch()
        self.command = [
            sys.executable,
            "-S",
            str(Path(__file__).with_name("stranger.py")),
            str(folder),
        ]
        self.lists(tools=[{"name": "act", "inputSchema": ANYTHING}])

    def lists(self, **lists):
        (self.folder / "next.json").write_text(json.dumps(lists))
        (self.folder / "next.json").replace(self.folder / "lists.json")

    def seen(self, method):
        messages = map(json.loads, (self.folder / "seen").read_text().splitlines())
        return [each.get("params") for each in messages if each.get("method") == method]

    @property
    def effects(self):
        return (self.folder / "effects").read_text().split()

    def spec(self, tools=None, upstream=None, **more):
        tools = {"read": READ, "write": WRITE} if tools is None else tools
        return spec_of(tools, upstream={"command": self.command, **(upstream or {})}, **more)

    def client(self, tools=None, upstream=None, options=None, **more):
        return Client(contract_of(self.spec(tools, upstream, **more)), **(options or {}))
