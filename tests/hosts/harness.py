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
from tests.hosts.session import SERVER, Session
from tests.support.processes import ROOT, toolcast
from toolcast.emit.host_entries import Entry, render_entry


@dataclass(frozen=True)
class Host:
    name: str
    session: type[Session]
    model: str

    def run(self, command, env=None, cwd=ROOT):
        """Starts the host with any command or URL, in an entry as `host-config` writes one.

        Gemini CLI ignores PYTHONPATH in `env`, so run a package with its parent as `cwd`.
        """
        values = {name: str(value) for name, value in (env or {}).items()}
        entry = Entry(name=SERVER, command=list(map(str, command)), values=values, folder=str(cwd))
        if entry.command[0].startswith("http://"):
            entry = Entry(name=SERVER, url=command[0])
        return self._run(render_entry(self.session.host, entry), {})

    def run_printed(self, *arguments, env, cwd=ROOT):
        """Starts the host with what `toolcast host-config` prints, both in a shell with `env`."""
        words = ["host-config", self.session.host, "--name", SERVER, *arguments]
        printed = toolcast(*words, env=env, cwd=cwd)
        assert printed.returncode == 0, printed.stderr
        return self._run(printed.stdout, env)

    @contextlib.contextmanager
    def _run(self, entry, shell):
        """Gives the model's side of the session."""
        if not only_loopback():
            raise RuntimeError("A host may run only in a network namespace: use `make hosts`.")
        with contextlib.ExitStack() as stack:
            yield self.session(stack, self.model, entry, shell)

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
