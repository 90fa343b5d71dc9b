"""Stands between toolcast and a stdio server, as the program `python guard.py COMMAND...`.

The SDK's transport reads a line of any length, rounds long numbers, and stops its child only at a
clean exit. So this passes on just the lines that may be messages, keeps just the end of the
server's stderr, and ends all that it has started once toolcast has gone. It uses only the standard
library, so that it starts at once.
"""

import contextlib
import ctypes
import glob
import os
import re
import select
import signal
import sys
import threading
import time
from json import dumps, loads

MESSAGE_BYTES = 32 * 1024 * 1024
MESSAGE_VALUES = 500_000  # parsed, each takes hundreds of bytes
STARTED, TOO_LARGE = "toolcast/started", "toolcast/too_large"
"""The methods of its own notifications."""
DIGITS_KEY = "toolcast/digits"

TAIL_BYTES = 4096
_GRACE_SECONDS = 1.0
_SET_CHILD_SUBREAPER = 36
_RESPONSE = re.compile(rb'\{ ?"(jsonrpc|id|result)"(?!.{0,40}"method")')
_OUTLINE = bytes.maketrans(b"123456789.E", b"0000000000e")
_STRING_OR_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|-?[0-9][0-9.eE+-]*+')
_FRACTION = re.compile(rb"-?[0-9]++(?=[.eE])(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def has_too_many_values(json: bytes) -> bool:
    def count(text: bytes) -> int:
        return len(text) - len(text.translate(None, b",[{"))

    if len(json) <= MESSAGE_VALUES or count(json) <= MESSAGE_VALUES:
        return False
    plain = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    if plain.count(b'"') > 4 * MESSAGE_VALUES:
        return True
    return count(b"".join(plain.split(b'"')[::2])) > MESSAGE_VALUES  # what is outside strings


def as_relayed(json: bytes) -> bytes:
    """A message in a form that the SDK cannot misread."""
    # It would read a response with both as a success. With neither, it is refused as nonsense.
    if b'"error"' in json and b'"result"' in json:
        with contextlib.suppress(ValueError, RecursionError):
            message = loads(json)
            if type(message) is dict and message.get("error") and message.get("result") is not None:
                return dumps({"jsonrpc": "2.0", "id": message.get("id")}).encode()
    return with_digits_kept(json)


def with_digits_kept(json: bytes) -> bytes:
    """JSON in which each fraction that a double would change is an object, with it as text."""

    def kept(found: re.Match[bytes]) -> bytes:
        text = found[0]
        is_long = _FRACTION.fullmatch(text) and _may_be_long(text)
        if is_long and repr(float(text)).encode() != text:
            return b'{"%b":"%b"}' % (DIGITS_KEY.encode(), text)
        return text

    return _STRING_OR_NUMBER.sub(kept, json) if _may_be_long(json) else json


def _may_be_long(json: bytes) -> bool:
    """Whether it has many digits or a long exponent. A regular expression would be slower."""
    outline = json.translate(_OUTLINE, b"+-")
    return b"0" * 16 in outline or b"0e000" in outline


class _Guard:
    def __init__(self, command: list[str]) -> None:
        self._tail, self._noting = b"", threading.Lock()
        self._parent = os.getppid()
        self._send(
            b'{"jsonrpc":"2.0","method":"%b","params":{"pid":%d}}\n'
            % (STARTED.encode(), os.getpid())
        )
        (self._stdout, to_stdout), (self._stderr, to_stderr) = os.pipe(), os.pipe()
        outputs = [(os.POSIX_SPAWN_DUP2, to_stdout, 1), (os.POSIX_SPAWN_DUP2, to_stderr, 2)]
        signal.signal(signal.SIGTERM, lambda *_: None)  # this must outlast the rest of its group
        if sys.platform == "linux":  # so that a process which leaves our group is still our child
            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        try:
            self._child = os.posix_spawnp(
                command[0], command, os.environ, file_actions=outputs, setsigdef=[signal.SIGPIPE]
            )
        except OSError as error:
            sys.exit(f"cannot start {command[0]}: {error.strerror}")
        os.close(to_stdout)
        os.close(to_stderr)
        self._is_over, self._has_exited = threading.Event(), threading.Event()

    def run(self) -> None:
        jobs = (self._relay, self._read_stderr, self._await_parent, self._await_child)
        threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for each in threads:
            each.start()
        self._is_over.wait()
        self._has_exited.wait(_GRACE_SECONDS)
        os.killpg(0, signal.SIGTERM)
        ends_at = time.monotonic() + _GRACE_SECONDS
        for each in threads[:2]:  # they end once nothing holds the server's outputs open
            each.join(ends_at - time.monotonic())
        while (children := _children()) and time.monotonic() < ends_at + _GRACE_SECONDS:
            for pid in children:  # theirs then become ours
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
        os.killpg(0, signal.SIGKILL)

    def _relay(self) -> None:
        with contextlib.suppress(OSError), open(self._stdout, "rb") as lines:
            while line := lines.readline(MESSAGE_BYTES):
                if len(line) == MESSAGE_BYTES or has_too_many_values(line):
                    self._send(b'{"jsonrpc":"2.0","method":"%b"}\n' % TOO_LARGE.encode())
                    break
                line = line.lstrip(b"\xef\xbb\xbf \t\r")
                start = 0 if line.startswith(b"{") else len(line)
                if start and (found := _RESPONSE.search(line)):  # it printed, with no line break
                    start = found.start()
                if b'"jsonrpc"' in line[start:] or b'"id"' in line[start:]:
                    self._send(as_relayed(line[start:].rstrip()) + b"\n")
                else:
                    self._note(line)
        self._is_over.set()

    def _read_stderr(self) -> None:
        while chunk := os.read(self._stderr, 1 << 16):
            self._note(chunk)

    def _await_parent(self) -> None:
        """The server itself reads our stdin. With no events named, only a hang-up wakes this."""
        poll = select.poll()
        poll.register(0, 0)
        while not poll.poll(500) and os.getppid() == self._parent:
            pass
        self._is_over.set()

    def _await_child(self) -> None:
        while (ended := os.wait())[0] != self._child:
            pass
        status = os.waitstatus_to_exitcode(ended[1])
        self._note(b"\nit exited with status %d" % status)
        self._has_exited.set()
        self._is_over.set()

    def _send(self, line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    def _note(self, text: bytes) -> None:
        """Our stderr is a file, which is written afresh so that it stays small."""
        with self._noting, contextlib.suppress(OSError):
            self._tail = (self._tail + text)[-TAIL_BYTES:]
            os.pwrite(2, self._tail, 0)


def _children() -> list[int]:
    """Those that still run. Only Linux tells."""
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
            state, parent, *_ = file.read().rpartition(b")")[2].split()
            if int(parent) == os.getpid() and state != b"Z":
                found.append(int(path.split("/")[2]))
    return found


if __name__ == "__main__":
    _Guard(sys.argv[1:]).run()
