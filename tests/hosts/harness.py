"""Runs a real host against a scripted model, so that a test can be the model.

    @pytest.mark.parametrize("host", HOSTS, ids=str)
    def test_search(host):
        with host.run([script("marketnow-mcp"), "--mock"], env={}) as session:
            tool = session.tools["marketnow_search_skills"]
            assert "1 to 50" in tool.text
            answer = session.call("marketnow_search_skills", {"query": "files"})
            assert "skills" in answer  # the text that the model received

A host starts only where loopback is the one network interface. `make hosts` sees to that, and so
does `unshare -n pytest tests/hosts` as root.
"""

import contextlib
import socket
from dataclasses import dataclass

from tests.hosts.codex import CodeMode, Codex, Plugin
from tests.hosts.gemini import Gemini
from tests.hosts.session import Session
from tests.support.processes import ROOT


@dataclass(frozen=True)
class Host:
    name: str
    session: type[Session]
    model: str

    @contextlib.contextmanager
    def run(self, command, env=None, cwd=ROOT):
        """Starts the host with one stdio server, and gives the model's side of the session.

        Gemini CLI ignores PYTHONPATH in `env`, so run a package with its parent as `cwd`.
        """
        if not only_loopback():
            raise RuntimeError("A host may run only in a network namespace: use `make hosts`.")
        server = {
            "command": str(command[0]),
            "args": [str(part) for part in command[1:]],
            "env": {name: str(value) for name, value in (env or {}).items()},
            "cwd": str(cwd),
        }
        with contextlib.ExitStack() as stack:
            yield self.session(stack, self.model, server)

    def __str__(self):
        return self.name


def only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


CODEX = Host("codex", Codex, "gpt-5.5")
CODEX_CODE = Host("codex-code", CodeMode, "gpt-6.2-sol")
CODEX_UNKNOWN = Host("codex-unknown", Codex, "a-model-that-it-does-not-know")
GEMINI = Host("gemini-cli", Gemini, "gemini-2.5-pro")
HOSTS = [CODEX, CODEX_CODE, CODEX_UNKNOWN, GEMINI]
# This differs from CODEX only in what it cuts from a list.
CODEX_PLUGIN = Host("codex-plugin", Plugin, "gpt-5.5")
