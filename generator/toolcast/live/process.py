"""A stdio server as a child process, which is always gone afterwards."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import IO, Any

from ..runtime.scrubbing import scrub
from ..schema.values import JsonObject, cut, dumps
from .channel import REPLY_BYTES, ChannelError, answers, parse_message

_EXIT_SECONDS = 1


class ProcessChannel:
    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        pipe = subprocess.PIPE
        try:
            # Its own session, so that whatever it starts can be stopped with it.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise ChannelError(f"cannot start {command[0]}: {error.strerror}") from None
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._inbox: queue.Queue[bytes] = queue.Queue(maxsize=4)
        self._last_words: deque[bytes] = deque(maxlen=3)
        _in_background(self._write, self._process.stdin)
        _in_background(self._read, self._process.stdout)
        self._listener = _in_background(self._listen, self._process.stderr)

    def exchange(self, message: JsonObject, headers: dict[str, str]) -> JsonObject | None:
        self._outbox.put(dumps(message) + b"\n")
        deadline = time.monotonic() + self._timeout
        while "id" in message:
            try:
                if (left := deadline - time.monotonic()) <= 0:
                    raise queue.Empty
                line = self._inbox.get(timeout=left)
            except queue.Empty:
                late = f"no answer to {message['method']} within {self._timeout:g} seconds"
                raise ChannelError(late + self._stderr()) from None
            if not line:
                raise ChannelError(self._death())
            if line.isspace():
                continue
            received = parse_message(line)
            if answers(received, message):
                return received
            if "method" in received and "id" in received:
                refusal = {"error": {"code": -32601, "message": "Method not found"}}
                answer = {"result": {}} if received["method"] == "ping" else refusal
                self._outbox.put(dumps({"jsonrpc": "2.0", "id": received["id"], **answer}) + b"\n")
        return None

    def close(self) -> None:
        self._outbox.put(b"")
        try:
            self._wait()
            self._signal(signal.SIGTERM)
            self._wait()
        finally:
            self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
            self._process.wait()

    def _signal(self, number: int) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._process.terminate()
            else:
                os.killpg(self._process.pid, number)

    def _wait(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

    def _death(self) -> str:
        self._wait()
        self._listener.join(_EXIT_SECONDS)
        status = self._process.returncode
        how = "closed its output" if status is None else f"exited with status {status}"
        return f"the server {how} before it answered{self._stderr()}"

    def _stderr(self) -> str:
        lines = [line.decode(errors="replace").strip() for line in list(self._last_words)]
        return f"; its stderr ends: {cut(scrub(' | '.join(lines)), 400)}" if lines else ""

    def _write(self, stdin: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stdin:
            while data := self._outbox.get():
                stdin.write(data)
                stdin.flush()

    def _read(self, stdout: IO[bytes]) -> None:
        while line := stdout.readline(REPLY_BYTES + 1):
            self._inbox.put(line)
        self._inbox.put(b"")

    def _listen(self, stderr: IO[bytes]) -> None:
        while line := stderr.readline(1000):
            self._last_words.append(line)


def _in_background(job: Callable[[Any], None], stream: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=job, args=(stream,), daemon=True)
    thread.start()
    return thread
