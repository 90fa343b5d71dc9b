"""The transport to a server that is a command."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, TextIO

from mcp.client.stdio import StdioServerParameters, stdio_client

from ....schema.values import JsonObject, cut
from ...support.secrets import mask
from . import guard
from .link import Link, Request

# The SDK adds HOME, LOGNAME, PATH, SHELL, TERM and USER.
_INHERITED = ("LANG", "LC_ALL", "TMPDIR", "TZ")
# On Windows, the SDK has the system end a server with us.
_GUARD = [] if sys.platform == "win32" else [sys.executable, "-I", "-S", guard.__file__]
_LINES_QUOTED = 6


class Process:
    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        program, *arguments = *_GUARD, *command
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._server = StdioServerParameters(
            command=program, args=arguments, env={**inherited, **env}
        )
        self._group: int | None = None
        self._stderr: TextIO | None = None
        self._tail = b""

    @contextlib.asynccontextmanager
    async def open(self, link: Link) -> AsyncIterator[tuple[Any, Any]]:
        with tempfile.TemporaryFile("w+") as self._stderr:
            try:
                async with stdio_client(self._server, self._stderr) as streams:
                    yield streams
            finally:
                self._read_tail()
                if self._group:  # the guard does this too, unless it was killed itself
                    with contextlib.suppress(OSError):
                        os.killpg(self._group, signal.SIGKILL)

    def headers(self, request: Request | None) -> dict[str, str]:
        return {}

    def notice(self, link: Link, message: JsonObject) -> None:
        """The guard speaks first, so the server cannot name another group for us to kill."""
        if message["method"] == guard.STARTED and _GUARD and self._group is None:
            self._group = message["params"]["pid"]
        elif message["method"] == guard.TOO_LARGE:
            for request in link.waiting.values():  # of several, any may have been the cause
                request.is_too_large = len(link.waiting) == 1
            link.close("it wrote a message that is far too large")

    @property
    def last_words(self) -> str:
        self._read_tail()
        lines = mask(self._tail.decode(errors="replace")).splitlines()
        if len(self._tail) == guard.TAIL_BYTES:  # the first may start in the middle of a secret
            del lines[0]
        said = [cut(line.strip(), 300) for line in lines if line.strip()]
        return " | ".join(said[-_LINES_QUOTED:])

    def _read_tail(self) -> None:
        if _GUARD and self._stderr and not self._stderr.closed:
            self._tail = os.pread(self._stderr.fileno(), 1 << 16, 0)
