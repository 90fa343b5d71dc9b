"""Calls tools as a server would, and keeps what the API really answered."""

import asyncio
import contextlib
import io
import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Final

from .....runtime import Tool
from .....runtime.backends.failures import UNREACHABLE
from .....runtime.backends.http import Requests
from .....runtime.backends.http.account import Account
from .....runtime.backends.http.operation import http_of
from .....runtime.backends.http.request import Request
from .....runtime.backends.http.waits import retry_after_ms
from .....runtime.calls.dispatch import Dispatcher
from .....runtime.handlers.answer import Answer
from .....runtime.handlers.reply import Reply
from .....runtime.support import limits
from .....runtime.support.parsing import parse
from .....runtime.support.secrets import OF_CALL, Secrets
from .....schema.values import JsonObject, loads
from ....findings import Server
from ...trials import reason_of

MOST_REQUESTS = 5_000
CALL_SECONDS = 30.0
PATIENCE_SECONDS = 120.0
"""How long a run waits for rate limits, in all."""
_FAULTS_OF_A_RESULT = ("UPSTREAM_BAD_ANSWER", "RESULT_TOO_LARGE", "INTERNAL_ERROR")
NOT_JSON: Final = object()


class StopError(Exception):
    """No more calls may be made. The text says why."""


class ToolLimitError(StopError):
    """The same, but for one tool, whose own `rate_limit` is used up."""


@dataclass
class Exchange:
    """A request and its answer, apart from anything that the runtime makes of them."""

    request: Request
    status: int
    is_success: bool
    headers: Mapping[str, str]
    links: Mapping[str, str]
    media_type: str
    content: bytes
    encoding: str

    @cached_property
    def body(self) -> Any:
        """The JSON, None if there is no body, or NOT_JSON."""
        if not self.content.strip():
            return None
        try:
            return parse(self.content, self.media_type, self.encoding)
        except ValueError:
            return NOT_JSON

    @cached_property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    @property
    def asked(self) -> str:
        """What two requests share only if they ask for the same."""
        return repr((self.request.target, self.request.query, self.request.content))


@dataclass
class Called:
    """One call of a tool."""

    arguments: JsonObject
    exchanges: list[Exchange] = field(default_factory=list)
    result: Any = None
    """None if the call failed, or gave only content."""
    error: JsonObject | None = None
    problem: str = ""
    """What the server would have logged for its operator."""

    @property
    def answers(self) -> list[Exchange]:
        return [each for each in self.exchanges if each.is_success]

    @property
    def code(self) -> str | None:
        return self.error["error"] if self.error else None

    @property
    def status(self) -> int | None:
        return self.exchanges[-1].status if self.exchanges else None

    @property
    def is_refused(self) -> bool:
        """Whether the call failed for want of a good answer, and not in making its result."""
        has_answer = bool(self.exchanges) and self.exchanges[-1].is_success
        return bool(self.error) and not (has_answer and self.code in _FAULTS_OF_A_RESULT)

    @property
    def reason(self) -> str:
        """The error in a sentence, with the API's own words."""
        assert self.error
        logged = f" ({self.problem})" if self.problem else ""
        return reason_of(self.error) + logged

    @property
    def is_unreached(self) -> bool:
        """Whether no connection could be made, so that the call shows nothing of its tool."""
        said = self.error["message"] if self.error else ""
        return not self.exchanges and said == f"The API {UNREACHABLE}."


class Runner:
    """Makes the calls of one run, within its bounds.

    Each tool gets a server of its own, with no handlers and with a temporary store. So a tool
    can be tried with an edit, and none of the user's code or data is touched.
    """

    def __init__(self, server: Server, account: Account) -> None:
        """With a stand-in for the API, nothing waits, and a tool's `rate_limit` does not apply."""
        self._server, self._account = server, account
        self._secret = os.urandom(32)
        self._is_real = not account.pool.is_stood_in
        self._patience = PATIENCE_SECONDS if self._is_real else 0
        self._pause = 0.0
        """How long the API has asked to be left alone, in seconds."""
        self.requests = 0
        self._serving: tuple[Tool, Dispatcher] | None = None
        self._masked: dict[str, Secrets] = {}
        """By token. A report quotes answers after their calls, so it must not outlive these."""

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    async def call(self, tool: Tool, arguments: JsonObject) -> Called:
        """Wait for a rate limit, and try again. Raises StopError if the run must end."""
        while True:
            if self.requests >= MOST_REQUESTS:
                raise StopError(f"The run reached its bound of {MOST_REQUESTS} requests.")
            if not await self._wait(self._pause):
                raise StopError(f"The API's rate limit asks for a wait of {self._pause:.0f} s.")
            self._pause = 0
            called = await self._call_once(tool, arguments)
            if not (called.error and called.code == "RATE_LIMITED"):
                return called
            seconds = max(called.error.get("retry_after_ms", 0) / 1000, 1)
            if called.exchanges:
                self._pause = seconds
            elif not await self._wait(seconds):
                raise ToolLimitError("Its `rate_limit` allows too few calls to check it.")

    async def _wait(self, seconds: float) -> bool:
        """False if that would take too long."""
        if seconds > self._patience:
            return False
        self._patience -= seconds
        await asyncio.sleep(seconds)
        return True

    async def close(self) -> None:
        self._stop_serving()
        self._folder.cleanup()
        self._account.pool.observer = None
        await self._account.close()

    def _stop_serving(self) -> None:
        if self._serving:
            self._serving[1].close()
            self._serving = None

    async def _call_once(self, tool: Tool, arguments: JsonObject) -> Called:
        dispatcher, called = self._dispatcher(tool), Called(arguments)

        def observe(request: Request, answer: Answer) -> None:
            self.requests += 1
            self._mask_tokens_of_call()
            self._pause = _pause_after(answer)
            head = answer.status, answer.is_success, answer.headers, answer.links
            body = answer.media_type, answer.content, answer.encoding
            if http_of(tool).poll:  # its result comes from the last answer alone
                called.exchanges.clear()
            called.exchanges.append(Exchange(request, *head, *body))

        self._account.pool.observer = observe
        with contextlib.redirect_stderr(io.StringIO()) as log:
            served = dispatcher.contract.callables[0]
            reply = await dispatcher.call(served, arguments, self._server.caller)
        if reply.error:
            called.error, called.problem = reply.body, _problem_in(log.getvalue())
        else:
            called.result = _result(tool, reply)
        return called

    def _mask_tokens_of_call(self) -> None:
        for each in OF_CALL.get():
            if each.token not in self._masked:
                self._masked[each.token] = Secrets().with_tokens([each]).mask_everywhere()

    def _dispatcher(self, tool: Tool) -> Dispatcher:
        if self._serving and self._serving[0] is tool:
            return self._serving[1]
        if not (tool.http and tool.read_only):  # every request passes here
            raise ValueError(f"{tool.label} is not a read of the API")
        self._stop_serving()
        served: Any = replace(tool, timeout=min(tool.timeout, CALL_SECONDS), confirm=None)
        served = served if self._is_real else replace(served, rate_limit=None)
        tools, resources = ([served], []) if tool.kind == "tool" else ([], [served])
        contract = replace(self._server.contract, tools=tools, resources=resources, prompts=[])
        db = os.path.join(self._folder.name, "store.db")
        dispatcher = Dispatcher(contract, object(), db=db, config=self._server.config)
        dispatcher.app.known_secret = self._secret  # so that a cursor needs no store
        dispatcher.app.backends.get(Requests).accounts[http_of(tool).upstream] = self._account
        self._serving = tool, dispatcher
        return dispatcher


def _pause_after(answer: Answer) -> float:
    """The seconds until the next request may go. A call that succeeds does not pass this on."""
    if answer.is_success and "retry-after" in answer.headers:  # it is about this one resource
        return 0
    usual = limits.UPSTREAM_WAIT_MS if answer.status == 429 else 0
    asked = retry_after_ms(answer.headers)
    return (usual if asked is None else asked) / 1000


def _result(tool: Tool, reply: Reply) -> Any:
    if tool.kind == "resource":
        return loads(reply.content[0]["text"]) if tool.output else None
    return reply.body


def _problem_in(log: str) -> str:
    """The last problem in the server's log, or else the last line of a traceback."""
    problem = ""
    for line in log.splitlines():
        try:
            problem = json.loads(line).get("problem", problem)
        except (ValueError, AttributeError):
            problem = line
    return problem
