"""Real server processes, spoken to as a host would."""

import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from tests.support import nursery

ROOT = Path(__file__).parents[2]
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def script(name):
    """An installed command of the environment that runs the tests."""
    return str(Path(sys.executable).with_name(name))


def start(*command, env=None, **options):
    return nursery.start([str(part) for part in command], {**os.environ, **(env or {})}, **options)


def run(*command, input=None, timeout=None, **options):
    pipes = ("stdout", "stderr") if input is None else ("stdin", "stdout", "stderr")
    process = start(*command, **dict.fromkeys(pipes, subprocess.PIPE), **options)
    try:
        outputs = process.communicate(input and input.encode(), timeout)
    finally:
        process.kill()
    texts = (io.TextIOWrapper(io.BytesIO(output), "utf-8").read() for output in outputs)
    return subprocess.CompletedProcess(command, process.returncode, *texts)


def toolcast(*arguments, **options):
    return run(script("toolcast"), *arguments, **options)


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, **({"params": params} if params else {})}


def call(tool, arguments=None, id=1, **params):
    return request("tools/call", id, name=tool, arguments=arguments, **params)


def cancellation(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def body(response):
    """The result or error object inside a tools/call response."""
    return json.loads(response["result"]["content"][0]["text"])


def with_limits(module, **limits):
    """The command for a server whose limits are changed, so that a test need not wait them out."""
    change = f"import runpy, toolcast.runtime.support.limits as l; vars(l).update({limits})"
    return sys.executable, "-c", f"{change}; runpy.run_module({module!r}, run_name='__main__')"


class Process:
    def __init__(self, *command, **options):
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115 - closed with the process
        self.process = start(*command, stderr=self._log, **options)

    @property
    def stderr(self):
        return Path(self._log.name).read_text(errors="replace")

    def memory(self, field="VmRSS"):
        """In bytes, on Linux. VmHWM is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024

    def close(self):
        self.process.kill()
        self.process.wait()
        self._log.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Stdio(Process):
    def __init__(self, *command, **options):
        super().__init__(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self._ids = itertools.count(1000)

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, f"the server ended:\n{self.stderr}"
        return json.loads(line)

    def ask(self, message):
        self.send(message)
        return self.receive()

    def call(self, tool, arguments=None):
        return body(self.ask(call(tool, arguments, next(self._ids))))


class Http(Process):
    def __init__(self, *command, port=0, **options):
        super().__init__(*command, "--http", f"127.0.0.1:{port}", **options)
        while '/mcp"' not in self.stderr:
            assert self.process.poll() is None, self.stderr
            time.sleep(0.02)
        self.url = self.stderr.split('"listening":"')[1].split('"')[0]
        self.base = self.url.removesuffix("/mcp")
        # Both ends drop an idle connection after 5 seconds, so one could be reused as it closes.
        limits = httpx2.Limits(
            max_connections=100, max_keepalive_connections=20, keepalive_expiry=1
        )
        self.client = httpx2.Client(base_url=self.base, timeout=30, trust_env=False, limits=limits)

    def post(self, message, token=None, **headers):
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return self.client.post("/mcp", json=message, headers=headers)

    def call(self, tool, arguments=None, token=None):
        return body(self.post(call(tool, arguments), token).json())

    def close(self):
        self.client.close()
        super().close()
