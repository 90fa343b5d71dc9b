"""Starts Python programs by forking a process that has already imported their libraries.

A short run would otherwise spend most of its time on imports. The fork is a real process, with the
arguments, environment, folder and streams that it was asked for, and it ends as Python always does.

This file is also the nursery's own program, so it imports only the standard library.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_FOR_ALL = ("asyncio", "jsonschema_rs", "pydantic.main", "rich.progress", "typer")
# A server still imports toolcast for itself, so that replicas share none of its state.
_FOR_SERVERS = (
    *_FOR_ALL,
    *("argparse", "httpcore2", "httpx2", "jmespath", "jwt", "platformdirs", "psycopg", "sqlite3"),
    *("alembic.config", "sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql"),
    *("starlette.applications", "uvicorn", "uvicorn.protocols.http.h11_impl"),
)
_FOR_TOOLCAST = (*_FOR_ALL, "jsonschema", "pydantic.type_adapter", "toolcast.cli")
# The SDK imports OpenTelemetry, which turns tracing on, so only a command that needs it gets it.
_FOR_TOOLCAST_AS_A_CLIENT = (*_FOR_TOOLCAST, "toolcast.live.process", "toolcast.live.web")
_SCRIPTS = ("toolcast", "agentnet", "agentnet-mcp", "marketnow", "marketnow-mcp")
_OPTIONS = {"cwd", "stdin", "stdout", "stderr"}
_REQUEST_BYTES = 2**20


def _read_at_start(env):
    """The variables that it is too late to change once Python runs."""
    starts = ("PYTHON", "LC_", "LANG", "TZ")
    return {name: env[name] for name in env if name.startswith(starts) and name != "PYTHONPATH"}


_AT_START = _read_at_start(os.environ)


def start(command, env, **options):
    """Like `subprocess.Popen`. Whatever a fork would not do faithfully is started afresh."""
    program, *arguments = command
    is_script = program in (str(Path(sys.executable).with_name(name)) for name in _SCRIPTS)
    is_python = program == sys.executable and arguments[0] in ("-m", "-c")
    is_plain = options.keys() <= _OPTIONS and _read_at_start(env) == _AT_START
    # A benchmark needs a real start, and only on Linux do the system's libraries survive a fork.
    may_fork = "PYTEST_CURRENT_TEST" in os.environ and sys.platform == "linux"
    if not (may_fork and is_plain and (is_script or is_python)):
        return subprocess.Popen(command, env=env, **options)
    if Path(program).name != "toolcast":
        libraries = _FOR_SERVERS
    elif any(word in ("call", "--") or "://" in word for word in arguments):
        libraries = _FOR_TOOLCAST_AS_A_CLIENT
    else:
        libraries = _FOR_TOOLCAST
    return Fork(libraries, arguments if is_python else command, env, **options)


class Fork:
    """The part of `subprocess.Popen` that the tests use."""

    _asking = threading.Lock()

    def __init__(self, libraries, argv, env, cwd=".", stdin=None, stdout=None, stderr=None):
        self.args, self.returncode = argv, None
        with contextlib.ExitStack() as handed_over, self._asking:
            self.stdin, its_stdin = _stream(stdin, 0, handed_over)
            self.stdout, its_stdout = _stream(stdout, 1, handed_over)
            self.stderr, its_stderr = _stream(stderr, 2, handed_over)
            self._news, its_news = _stream(subprocess.PIPE, 3, handed_over)
            request = json.dumps([argv, env, os.path.abspath(cwd)], default=str).encode()
            streams = [its_stdin, its_stdout, its_stderr, its_news]
            socket.send_fds(_nursery(libraries), [request], streams)
        self.pid = self._next_number()

    def _next_number(self):
        number = os.read(self._news.fileno(), 4)
        assert number, "the nursery has ended"
        return int.from_bytes(number, signed=True)

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        """The news ends once the process has, so any number of threads may wait."""
        ended = select.poll()
        ended.register(self._news, select.POLLHUP)
        if not ended.poll(None if timeout is None else timeout * 1000):
            raise subprocess.TimeoutExpired(self.args, timeout)
        with self._asking:
            if self.returncode is None:
                self.returncode = self._next_number()
        return self.returncode

    def communicate(self, input=None, timeout=None):
        with ThreadPoolExecutor() as pool, self.stdout, self.stderr:
            outputs = [pool.submit(stream.read) for stream in (self.stdout, self.stderr)]
            if self.stdin:
                pool.submit(self._feed, input or b"")
            try:
                self.wait(timeout)
            finally:
                self.kill()
            return [output.result() for output in outputs]

    def _feed(self, data):
        with self.stdin:
            self.stdin.write(data)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _stream(asked, number, handed_over):
    """Our end of a stream if it is a pipe, and the descriptor for the fork."""
    if asked == subprocess.PIPE:
        reading, writing = os.pipe()
        handed_over.callback(os.close, writing if number else reading)
        return (open(reading, "rb"), writing) if number else (open(writing, "wb"), reading)
    if asked == subprocess.DEVNULL:
        asked = handed_over.enter_context(open(os.devnull, "r+b"))  # noqa: SIM115 - the stack closes it
    return None, number if asked is None else asked.fileno()


@functools.cache
def _nursery(libraries):
    """The socket on which it takes requests. It ends when that is closed."""
    ours, its = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = (sys.executable, "-P", __file__, str(its.fileno()), *libraries)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # Python remembers whether a standard stream can seek. What suits a pipe suits them all.
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with its:
        process = subprocess.Popen(command, env=env, pass_fds=[its.fileno()], **pipes)
    assert ours.recv(1), process.communicate()[1].decode()
    atexit.register(lambda: (ours.close(), process.wait()))
    return ours


def _next_request(requests):
    """It returns only in a fork, whose parent reports its process ID and then its exit status."""
    signal.signal(signal.SIGCHLD, lambda *_: os.waitpid(-1, os.WNOHANG))
    while True:
        request, descriptors, *_ = socket.recv_fds(requests, _REQUEST_BYTES, 4)
        if not request:
            os._exit(0)
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, news = descriptors
    process_id = os.fork()
    for number, descriptor in enumerate(streams):
        if not process_id:
            os.dup2(descriptor, number)
        os.close(descriptor)
    if process_id:
        os.write(news, process_id.to_bytes(4))
        status = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
        os.write(news, status.to_bytes(4, signed=True))
        os._exit(0)
    os.close(news)
    return json.loads(request)


def _run(argv, env, folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = map(os.path.abspath, filter(None, env.get("PYTHONPATH", "").split(os.pathsep)))
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    if argv[0] == "-m":
        sys.argv = argv[1:]
        sys.path.insert(0, folder)
        runpy.run_module(argv[1], run_name="__main__", alter_sys=True)
    elif argv[0] == "-c":
        sys.argv = ["-c", *argv[2:]]
        sys.path.insert(0, "")
        exec(argv[1], vars(main))  # noqa: S102
    else:
        sys.argv = argv
        runpy.run_path(argv[0], run_name="__main__")


def _main():
    requests = socket.socket(fileno=int(sys.argv[1]))
    libraries, before = {}, set(sys.modules)

    @atexit.register  # first, so that it runs last
    def leave_libraries_whole():
        """Python takes apart the modules that it still knows of, which is most of a short run."""
        for name in libraries:
            sys.modules.pop(name, None)

    gc.disable()
    for name in sys.argv[2:]:
        importlib.import_module(name)
    libraries |= {name: module for name, module in sys.modules.items() if name not in before}
    gc.freeze()  # or a fork would copy all of this memory, just to scan it
    gc.enable()
    requests.send(b"!")
    _run(*_next_request(requests))


if __name__ == "__main__":
    _main()
