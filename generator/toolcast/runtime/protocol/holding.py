"""Keeps a call running while a client of 2026 answers a question from the call's back end.

Such a client gets a question as the end of its request, and sends a new request with the answer.
The other system is still in the middle of the call, so the call cannot end and start again. It
keeps its key, and the new request takes the old one's place. That works within one process only.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

from ...schema.values import JsonObject, mapping
from ..handlers.reply import Asked, Reply
from ..support import limits
from ..support.request_info import Progress
from ..support.workers import on_this_loop
from .exchange import Exchange, Finish

_PREFIX = "held."
_held: dict[str, "HeldCall"] = {}


class OpenRequest(NamedTuple):
    """The request through which a held call can reach its client at the moment."""

    exchange: Exchange
    finish: Finish
    progress: Progress | None


class HeldCall:
    def __init__(self, current: OpenRequest) -> None:
        self._current: OpenRequest | None = current
        self._identity = _identity(current.exchange)
        self._key = ""
        self._answer: asyncio.Future[JsonObject | None] | None = None
        self._reply: Reply | None = None
        """The call's reply, if it ended while its question was still open."""
        self._cancel: Callable[[], object] | None = None
        self.finish = on_this_loop(self._finish)

    def progress(self, done: float, total: float | None, message: str | None) -> None:
        if self._current and self._current.progress:
            self._current.progress(done, total, message)

    async def ask(self, key: str, params: JsonObject) -> JsonObject | None:
        if self._current is None:  # an earlier question was never answered
            return None
        exchange, loop = self._current.exchange, asyncio.get_running_loop()
        state = _PREFIX + secrets.token_urlsafe(24)
        _held[state], self._key, self._answer = self, key, loop.create_future()
        self._expiry = loop.call_later(limits.QUESTION_SECONDS, _held.pop, state, None)
        self._cancel, exchange.on_cancel, self._current = exchange.on_cancel, None, None
        exchange.end_with_question(Asked(key, params, state))
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self._answer, limits.QUESTION_SECONDS)
        return None

    def _finish(self, reply: Reply) -> None:
        if self._current:
            self._current.finish(reply)
        else:
            self._reply = reply

    def _go_on(self, current: OpenRequest) -> None:
        self._expiry.cancel()
        self._current, current.exchange.on_cancel = current, self._cancel
        if self._reply:
            current.finish(self._reply)
        elif self._answer and not self._answer.done():
            responses = mapping(current.exchange.request.params.get("inputResponses"))
            self._answer.set_result(mapping(responses.get(self._key)) or None)


def is_held(state: Any) -> bool:
    return isinstance(state, str) and state.startswith(_PREFIX)


def resume(state: str, current: OpenRequest) -> bool:
    """False unless this process holds a call under that state, for this caller and request."""
    held = _held.get(state)
    if held is None or held._identity != _identity(current.exchange):
        return False
    _held.pop(state)._go_on(current)
    return True


def _identity(exchange: Exchange) -> object:
    request, credential = exchange.request, exchange.client.credential
    what = [request.params.get(name) or None for name in ("name", "uri", "arguments")]
    who = credential if isinstance(credential, str) else (credential.id, credential.authenticated)
    return exchange.dispatcher, who, request.method, what
