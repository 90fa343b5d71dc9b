"""Starts servers by forking a process that has imported their libraries.

A soak would otherwise spend nearly all its time on imports.
"""

import contextlib
import importlib
import json
import os
import resource
import runpy
import signal
import sys

from tests.support.processes import ROOT, Stdio
from tests.support.specs import eventually

MEMORY_BYTES = 2**30
_LIBRARIES = (
    *("psycopg", "jsonschema_rs", "sqlalchemy.dialects.postgresql"),
    *("toolcast.runtime.store.store", "toolcast.runtime.transports.http"),
)


class Nursery(Stdio):
    """Its `stderr` holds the logs of all its servers."""

    def __init__(self):
        command = (sys.executable, "-m", "tests.support.nursery")
        super().__init__(*command, cwd=ROOT, start_new_session=True)

    def start(self, folder, module, *arguments):
        """Returns the process ID. `folder` comes first on the server's import path."""
        return self.ask([str(each) for each in (folder, module, *arguments)])

    def stop(self, process_id, how):
        """The server must still be running."""
        os.kill(process_id, how)
        eventually(lambda: not _exists(process_id), seconds=40)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        super().close()


def _exists(process_id):
    with contextlib.suppress(ProcessLookupError):
        os.kill(process_id, 0)
        return True
    return False


def main():
    for name in _LIBRARIES:
        importlib.import_module(name)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that a server that ends is gone at once
    for line in sys.stdin:
        if process_id := os.fork():
            print(process_id, flush=True)
            continue
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        folder, *sys.argv = json.loads(line)
        sys.path.insert(0, folder)
        runpy.run_module(sys.argv[0], run_name="__main__")
        return


if __name__ == "__main__":
    main()
