"""Connects to a stdio server by starting it as a child process, and always stops it afterwards."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from mcp.client.stdio import StdioServerParameters, stdio_client

from ..runtime.support.scrubbing import scrub, scrub_command
from ..schema.values import cut
from ..spec import InputError
from .channel import ChannelError, ClosedError, open_channel
from .session import Ask, RestartError, Session, Start

# On POSIX, the SDK neither tells how a server exited nor stops what it left running. It gives
# the process a group of its own, so a shell around the server can do both.
_SHELL = ("/bin/sh", "-c", '(exec "$@"); echo " exited with status $?" >&2; kill 0', "sh")
_STATUS = re.compile(r" (exited with status \d+)\n\Z")
_TAIL_BYTES = 8000


@contextmanager
def connect_command(
    command: Sequence[str], timeout: float, env: Mapping[str, str], ask: Ask | None = None
) -> Iterator[Session]:
    """Start the server and yield a session with it. `env` is added to our own environment."""
    label = cut(scrub_command(command), 100)
    if not shutil.which(command[0]):
        raise InputError.of(label, "server-failed", f"cannot start {command[0]}: no such program")
    program, *arguments = command if sys.platform == "win32" else [*_SHELL, *command]
    server = StdioServerParameters(command=program, args=arguments, env={**os.environ, **env})
    # The handshake comes first, since many older servers hang or exit on any other start.
    # If the session asks for a restart, its way to start is appended, and the loop runs again.
    starts: list[Start] = ["upgrade"]
    for start in starts:
        with tempfile.TemporaryFile("a+") as stderr:
            channel = None
            try:
                with open_channel(stdio_client(server, stderr), timeout) as channel:
                    session = Session(channel, label, start, ask)
                    session.read_stderr = partial(_tail, stderr)
                    yield session
            except RestartError as error:
                starts.append(error.start)
            except ChannelError as error:
                message = _explained(error, channel.noise if channel else "", _tail(stderr))
                raise InputError.of(label, "server-failed", message) from None


def _tail(stderr: TextIO) -> str:
    with open(stderr.fileno(), "rb", closefd=False) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return scrub(file.read().decode(errors="replace"))


def _explained(error: ChannelError, noise: str, log: str) -> str:
    """The error's message, with what the server's exit status and output say of the cause."""
    parts = [str(error)]
    if isinstance(error, ClosedError) and (status := _STATUS.search(log)):
        parts = [f"the server {status[1]} before it answered"]
    if noise:
        parts.append(f"it sent something that is not JSON-RPC: {scrub(noise)}")
    if lines := [line.strip() for line in _STATUS.sub("", log).strip().splitlines()[-3:]]:
        parts.append(f"its stderr ends: {cut(' | '.join(lines), 400)}")
    return "; ".join(parts)
