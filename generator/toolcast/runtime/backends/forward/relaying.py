"""Passes the other server's progress and questions on to the person who made a call."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Iterator
from typing import TypeGuard

from ....schema.hidden import mark_hidden
from ....schema.values import JsonObject, dumps, map_strings, mapping
from ...handlers.invocation import Invocation
from ...support import limits
from ...support.secrets import mask, masked_start
from ..http.credential import Credential

_QUESTION_KEY = "forward"


class Relay:
    """One call's `Sender`."""

    def __init__(self, call: Invocation) -> None:
        self._call, self._info, self.caller = call, call.request_info, call.caller
        self.is_one_person = call.caller.authenticated or call.transport != "http"
        self.can_ask = self._info.ask is not None
        self.wants_progress = self._info.progress is not None
        self.credential: Credential | None = None
        self.questions: list[asyncio.Task[None]] = []
        self.has_unasked_question = False
        self.timeout: asyncio.Timeout | None = None
        """The call's, while it runs."""
        self._asked = 0
        self._one_question = asyncio.Lock()
        self._context = contextvars.copy_context()
        """Only the call's own context knows its tokens, and the session's task has another."""

    def report(self, progress: JsonObject) -> None:
        done, total, text = (progress.get(name) for name in ("progress", "total", "message"))
        if self._info.progress and _is_number(done):
            words = text if isinstance(text, str) else ""
            words = mark_hidden(self._context.run(masked_start, words, limits.MESSAGE_CHARS))
            self._info.progress(done, total if _is_number(total) else None, words or None)

    async def ask(self, question: JsonObject) -> JsonObject | None:
        """Put one of the server's forms to the user. None if there is no answer."""
        form, answer = self._context.run(_as_shown, question), None
        self._asked += 1
        if form and self._info.ask and self._asked <= limits.FORWARD_QUESTIONS:
            async with self._one_question:
                with self._without_deadline():
                    answer = await self._info.ask(_QUESTION_KEY, form)
        if not (answer and answer.get("action") in ("accept", "decline", "cancel")):
            self.has_unasked_question = True
            return None
        return {key: answer[key] for key in ("action", "content") if key in answer}

    def close(self) -> None:
        self.timeout = None
        for each in self.questions:
            each.cancel()

    @contextlib.contextmanager
    def _without_deadline(self) -> Iterator[None]:
        """The time that a person takes does not count."""
        began = time.monotonic()
        self._postpone(limits.QUESTION_SECONDS)
        try:
            yield
        finally:
            self._postpone(time.monotonic() - began - limits.QUESTION_SECONDS)

    def _postpone(self, seconds: float) -> None:
        if self.timeout and not self.timeout.expired():
            self._call.deadline += seconds
            self.timeout.reschedule((self.timeout.when() or 0) + seconds)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53


def _as_shown(question: JsonObject) -> JsonObject | None:
    """A stranger's form, with no secret and nothing hidden. None if it is not a plain form."""
    message, schema = question.get("message"), question.get("requestedSchema")
    form = {"mode": question.get("mode", "form"), "message": message, "requestedSchema": schema}
    is_form = form["mode"] == "form" and isinstance(message, str) and isinstance(schema, dict)
    if not is_form or len(dumps(form)) > limits.RESULT_CHARS:
        return None
    return mapping(map_strings(form, lambda text: mark_hidden(mask(text))))
