"""Replicas of the `works` server that share a store and a log."""

import contextlib
import json

from tests.support.processes import HELLO, MODERN, Http, Stdio, call, request, with_limits
from tests.support.specs import eventually
from toolcast.runtime.store import Store

QUICK = {"JOB_RENEW_SECONDS": 0.1, "JOB_LEASE_SECONDS": 1.0, "JOB_DOUBT_SECONDS": 0.7}
TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
FORMS = {"elicitation": {}}


class Replica(Http):
    def work(self, tool, token="ada", **arguments):
        return self.call(f"works_{tool}", arguments, token)

    def look(self, job, seconds=20, token="ada"):
        return self.work("get_job", token, job_id=job["job_id"], timeout_seconds=seconds)

    def modern(self, method, capabilities=TASKS, token="ada", **params):
        """The HTTP response to a request of 2026."""
        meta = MODERN | {"io.modelcontextprotocol/clientCapabilities": capabilities}
        headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
        if name := params.get("name") or params.get("taskId"):
            headers["Mcp-Name"] = name
        return self.post(request(method, _meta=meta, **params), token, **headers)

    def result(self, method, capabilities=TASKS, **params):
        return self.modern(method, capabilities, **params).json()["result"]

    def task_once(self, task, status):
        def now():
            found = self.result("tasks/get", taskId=task["taskId"])
            return found["status"] == status and found

        return eventually(now)

    def shake_hands(self, capabilities=FORMS, token="ada"):
        """The headers of a client of 2025, with the session that it is given."""
        hello = request("initialize", **HELLO | {"capabilities": capabilities})
        session = self.post(hello, token).headers.get("mcp-session-id")
        return {"MCP-Protocol-Version": "2025-11-25"} | (
            {"Mcp-Session-Id": session} if session else {}
        )

    @contextlib.contextmanager
    def events(self, tool, arguments, headers, token="ada"):
        """The messages of a call's event stream."""
        headers = headers | {"Authorization": f"Bearer {token}"}
        with self.client.stream(
            "POST", "/mcp", json=call(tool, arguments), headers=headers
        ) as stream:
            lines = stream.iter_lines()
            yield (json.loads(line[5:]) for line in lines if line.startswith("data:"))


class Plant:
    def __init__(self, works, db, folder):
        self.db, self._log, self._open = db, folder / "log", contextlib.ExitStack()
        self._log.touch()
        self.env = works.env | {"WORKS_LOG": str(self._log), "TOOLCAST_DB": db}

    def replica(self, *flags, **limits):
        command = with_limits("works_contract", **QUICK | limits)
        started = Replica(*command, *flags, env=self.env | {"WORKS_AUTH": "1"})
        return self._open.enter_context(started)

    def stdio(self, *flags, **limits):
        command = with_limits("works_contract", **QUICK | limits)
        return self._open.enter_context(Stdio(*command, *flags, env=self.env))

    @property
    def log(self):
        return self._log.read_text().splitlines()

    def rows(self, sql):
        store = Store(self.db, "works")
        with contextlib.closing(store), store.transaction(write=False) as db:
            return [tuple(row) for row in db.execute(sql)]

    def close(self):
        self._open.close()
