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
from ..handlers.reply import Reply
from ..support import limits
from ..support.request_info import Progress
from ..support.workers import on_this_loop
from .exchange import Exchange

_PREFIX = "held."
_held: dict[str, "Held"] = {}


class Carrier(NamedTuple):
    """The request that stands for the call at the moment."""

    exchange: Exchange
    finish: Callable[[Reply], None]
    progress: Progress | None


class Held:
    def __init__(self, carrier: Carrier) -> None:
        self._carrier: Carrier | None = carrier
        self._identity = _identity(carrier.exchange)
        self._key = ""
        self._answer: asyncio.Future[JsonObject | None] | None = None
        self._reply: Reply | None = None
        """That of a call which has ended with its question still open."""
        self._cancel: Callable[[], object] | None = None
        self.finish = on_this_loop(self._finish)

    def progress(self, done: float, total: float | None, message: str | None) -> None:
        if self._carrier and self._carrier.progress:
            self._carrier.progress(done, total, message)

    async def ask(self, key: str, params: JsonObject) -> JsonObject | None:
        if self._carrier is None:  # an earlier question was never answered
            return None
        exchange, loop = self._carrier.exchange, asyncio.get_running_loop()
        state = _PREFIX + secrets.token_urlsafe(24)
        _held[state], self._key, self._answer = self, key, loop.create_future()
        self._expiry = loop.call_later(limits.QUESTION_SECONDS, _held.pop, state, None)
        self._cancel, exchange.on_cancel, self._carrier = exchange.on_cancel, None, None
        questions = {key: {"method": "elicitation/create", "params": params}}
        exchange.succeed({"inputRequests": questions, "requestState": state}, b"input_required")
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self._answer, limits.QUESTION_SECONDS)
        return None

    def _finish(self, reply: Reply) -> None:
        if self._carrier:
            self._carrier.finish(reply)
        else:
            self._reply = reply

    def _go_on(self, carrier: Carrier) -> None:
        self._expiry.cancel()
        self._carrier, carrier.exchange.on_cancel = carrier, self._cancel
        if self._reply:
            carrier.finish(self._reply)
        elif self._answer and not self._answer.done():
            responses = mapping(carrier.exchange.request.params.get("inputResponses"))
            self._answer.set_result(mapping(responses.get(self._key)) or None)


def is_held(state: Any) -> bool:
    return isinstance(state, str) and state.startswith(_PREFIX)


def resume(state: str, carrier: Carrier) -> bool:
    """False unless this process holds a call under that state, for this caller and request."""
    held = _held.get(state)
    if held is None or held._identity != _identity(carrier.exchange):
        return False
    _held.pop(state)._go_on(carrier)
    return True


def _identity(exchange: Exchange) -> object:
    request, credential = exchange.request, exchange.client.credential
    what = [request.params.get(name) or None for name in ("name", "uri", "arguments")]
    who = credential if isinstance(credential, str) else (credential.id, credential.authenticated)
    return exchange.dispatcher, who, request.method, what
