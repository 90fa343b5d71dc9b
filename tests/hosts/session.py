"""What every host's run has in common: a process, and a model that a test speaks for."""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.api import Api, reply

PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"
SERVER = "tested"  # what the host's settings call the server
PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Tool:
    """A tool exactly as the model was given it."""

    name: str
    description: str
    schema: dict | None  # None in code mode, where the description ends in a declaration

    @property
    def text(self):
        """All that the model can read about the tool."""
        schema = "" if self.schema is None else json.dumps(self.schema, ensure_ascii=False)
        return f"{self.description}\n{schema}"


def environment(home):
    path = os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath])
    return {"HOME": str(home), "PATH": path}


class Session:
    """The model's side of one run. The host's last request waits until the test makes a call.

    A subclass speaks one host's API. It provides:
    - `host`: its name for `toolcast host-config`
    - `tools`: each `Tool`, by its name without the host's prefix
    - `instructions`: what the model was told of the server's instructions
    - `call(name, arguments)`: the text that the model receives for that call
    - `received`: the last call's result as the host sent it, with any images
    """

    def __init__(self, stack, model, entry, shell):
        self._requests, self._answers = queue.Queue(), queue.Queue()
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = Path(stack.enter_context(folder))
        api = stack.enter_context(Api(self._answer))
        stack.callback(self._answers.put, [])
        program, variables = self.configure(home, api.url, model, entry)

        (home / "work").mkdir()
        self._log = home / "log"
        self._process = subprocess.Popen(
            program,
            cwd=home / "work",
            env=environment(home) | variables | shell,
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(self._log.open("w")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        stack.callback(self._stop)
        self.request = self.first_request = self._next_request()

    def configure(self, home, url, model, entry):
        """Writes the host's settings, and gives its command and its environment."""
        raise NotImplementedError

    def say(self, *events):
        """Answers as the model, and gives the host's next request."""
        self._answers.put(events)
        self.request = self._next_request()
        return self.request

    def _answer(self, seen):
        self._requests.put(json.loads(seen.body))
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in self._answers.get())
        return reply(stream.encode(), content_type="text/event-stream")

    def _next_request(self):
        for _ in range(PATIENCE):
            with contextlib.suppress(queue.Empty):
                return self._requests.get(timeout=1)
            if self._process.poll() is not None:
                break
        raise AssertionError(f"The host sent the model nothing. It said:\n{self._log.read_text()}")

    def _stop(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
