"""Reads and writes the bytes of stdio. Lines have a size limit, and writing never blocks."""

import asyncio
import os
import select
import selectors
import stat
import sys
import threading
from collections.abc import Callable
from typing import NamedTuple

from ..support import limits
from ..support.workers import in_thread, start_in_thread
from ..wire.jsonrpc import EDGE_BYTES

_CHUNK_BYTES = 65_536


def claim_standard_streams() -> tuple[int, int]:
    """Return private copies of stdin and stdout, and send all that is printed to stderr."""
    descriptors = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return descriptors


class Oversize(NamedTuple):
    """The two ends of a line that was too long to keep."""

    head: bytes
    tail: bytes


class Lines:
    """Splits chunks of input into lines. Of a line that is too long, it keeps only the ends."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._head: bytes | None = None

    def feed(self, chunk: bytes) -> list[bytes | Oversize]:
        """The lines that this chunk completes. A chunk must be within the limit on messages."""
        *ended, rest = chunk.split(b"\n")
        lines: list[bytes | Oversize] = [*ended]
        if self._partial and ended:
            self._add_to_partial(ended[0])
            line, head = bytes(self._partial), self._head
            self._partial, self._head = bytearray(), None
            lines[0] = line if head is None else Oversize(head, line)
        if rest:
            self._add_to_partial(rest)
        return lines

    def _add_to_partial(self, piece: bytes) -> None:
        self._partial += piece
        if self._head is None and len(self._partial) > limits.MESSAGE_BYTES:
            self._head = bytes(self._partial[:EDGE_BYTES])
        if self._head is not None:
            self._partial = self._partial[-EDGE_BYTES:]


def _is_pipe(descriptor: int) -> bool:
    """Whether it is a pipe or a socket that can be used without blocking."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class _Selector(selectors.DefaultSelector):
    """Reads one descriptor as soon as it is ready, and leaves the others to the event loop.

    The loop would run a reader in one iteration, and the task that it starts only in the next.
    """

    def __init__(self, descriptor: int, read: Callable[[], None]) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._read = read

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(timeout)
        if len(ready) == 1 and ready[0][0].fd == self._descriptor:
            self._read()
            return []
        return ready


class Reader:
    """Calls `deliver` with each chunk of input, and with an empty one at the end.

    It creates the event loop on which that happens, as `loop`.
    """

    def __init__(self, descriptor: int, deliver: Callable[[bytes], None]) -> None:
        self._descriptor = descriptor
        self._deliver = deliver
        self._wanted = False
        self._pending: asyncio.Future[bytes] | None = None
        # A file is read on a thread, since epoll refuses it and kqueue never reports its end.
        self._can_poll = _is_pipe(descriptor)
        self.loop = (
            asyncio.SelectorEventLoop(_Selector(descriptor, self._read_now))
            if self._can_poll
            else asyncio.new_event_loop()
        )

    def want(self, wanted: bool) -> None:
        """Start or pause reading."""
        if wanted == self._wanted:
            return
        self._wanted = wanted
        if not self._can_poll:
            self._read_in_thread()
        elif wanted:
            self.loop.add_reader(self._descriptor, self._read_now)
        else:
            self.loop.remove_reader(self._descriptor)

    def _read_now(self) -> None:
        self._deliver(self._read())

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
    """Any thread may write. What does not fit at once is queued, in order, for another thread.

    That thread calls `on_drain` each time that it has sent a part of the queue.
    """

    def __init__(self, descriptor: int, on_drain: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_drain = on_drain
        self._lock = threading.Lock()
        self._queued: list[bytes] = []
        self.unsent = 0
        self.broken = False
        # If stderr is the same pipe, it has to stay blocking for whatever handlers print.
        self._never_blocks = _is_pipe(descriptor) and not os.path.sameopenfile(descriptor, 2)
        if self._never_blocks:
            self._was_blocking = os.get_blocking(descriptor)
            os.set_blocking(descriptor, False)

    def close(self) -> None:
        """Restore the pipe's blocking mode, since a shell's next command may write to it."""
        if self._never_blocks:
            os.set_blocking(self._descriptor, self._was_blocking)

    def write(self, data: bytes) -> None:
        with self._lock:
            if self._never_blocks and not self.unsent:
                data = data[self._write_some(data) :]
            if data:
                if not self.unsent:
                    start_in_thread(self._drain)
                self._queued.append(data)
                self.unsent += len(data)

    def _drain(self) -> None:
        is_empty = False
        while not is_empty:
            with self._lock:
                data, self._queued = b"".join(self._queued), []
            rest = memoryview(data)
            while rest:
                if not (count := self._write_some(rest)):
                    select.select((), (self._descriptor,), ())
                rest = rest[count:]
            with self._lock:
                self.unsent -= len(data)
                is_empty = not self.unsent
            self._on_drain()

    def _write_some(self, data: bytes | memoryview) -> int:
        """Write what fits, and return its length. If the client has gone, discard it all."""
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:
            self.broken = True
            return len(data)
