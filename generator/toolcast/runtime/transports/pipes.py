"""The byte streams under stdio: bounded lines in, and writes that never stall the event loop."""

import asyncio
import os
import select
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .. import limits
from ..protocol.jsonrpc import EDGE_BYTES
from ..workers import in_thread, start_in_thread

_CHUNK_BYTES = 65_536


def claim_standard_streams() -> tuple[int, int]:
    """Move the protocol to private descriptors. What anything prints then goes to stderr."""
    wire = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


@dataclass
class Oversize:
    """The two ends of a line that was too long to keep."""

    head: bytes
    tail: bytes


class Lines:
    def __init__(self) -> None:
        self._partial = bytearray()
        self._head: bytes | None = None

    def feed(self, chunk: bytes) -> Iterator[bytes | Oversize]:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            if self._partial or len(piece) > limits.MESSAGE_BYTES:
                self._keep(piece)
                line, head = bytes(self._partial), self._head
                self._partial, self._head = bytearray(), None
                yield line if head is None else Oversize(head, line)
            else:
                yield piece
        if rest:
            self._keep(rest)

    def _keep(self, piece: bytes) -> None:
        self._partial += piece
        if self._head is None and len(self._partial) > limits.MESSAGE_BYTES:
            self._head = bytes(self._partial[:EDGE_BYTES])
        if self._head is not None:
            self._partial = self._partial[-EDGE_BYTES:]


class Reader:
    """Calls `deliver` with each chunk, and with an empty one at the end, while not paused."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, descriptor: int, deliver: Callable[[bytes], None]
    ) -> None:
        self._loop = loop
        self._descriptor = descriptor
        self._deliver = deliver
        self._wanted = False
        self._pending: asyncio.Future[bytes] | None = None
        # Anything else is read on a thread: epoll refuses a file, and kqueue never reports its end.
        mode = os.fstat(descriptor).st_mode
        self._can_poll = sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))

    def want(self, wanted: bool) -> None:
        if wanted == self._wanted:
            return
        self._wanted = wanted
        if not self._can_poll:
            self._read_in_thread()
        elif wanted:
            self._loop.add_reader(self._descriptor, lambda: self._deliver(self._read()))
        else:
            self._loop.remove_reader(self._descriptor)

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, _CHUNK_BYTES)
        except OSError:
            return b""

    def _read_in_thread(self) -> None:
        if self._wanted and self._pending is None:
            self._pending = in_thread(self._read)
            self._pending.add_done_callback(self._arrived)

    def _arrived(self, read: asyncio.Future[bytes]) -> None:
        self._pending = None
        self._deliver(read.result())
        self._read_in_thread()


class Writer:
    """Any thread may write. What would block is queued, in order, for a thread of its own.

    That thread calls `on_drain` each time that it has sent a part of the queue.
    """

    def __init__(self, descriptor: int, on_drain: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_drain = on_drain
        self._lock = threading.Lock()
        self._queued: list[bytes] = []
        self.unsent = 0
        self.broken = False

    def write(self, data: bytes) -> None:
        with self._lock:
            if not self.unsent and self._has_room(len(data)):
                self._write_all(data)
                return
            if not self.unsent:
                start_in_thread(self._drain)
            self._queued.append(data)
            self.unsent += len(data)

    def _has_room(self, size: int) -> bool:
        if sys.platform == "win32" or size > select.PIPE_BUF:
            return False
        return bool(select.select((), (self._descriptor,), (), 0)[1])

    def _drain(self) -> None:
        is_empty = False
        while not is_empty:
            with self._lock:
                data, self._queued = b"".join(self._queued), []
            self._write_all(data)
            with self._lock:
                self.unsent -= len(data)
                is_empty = not self.unsent
            self._on_drain()

    def _write_all(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and not self.broken:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:  # the parent made the pipe non-blocking
                select.select([], [self._descriptor], [])
            except OSError:
                self.broken = True
