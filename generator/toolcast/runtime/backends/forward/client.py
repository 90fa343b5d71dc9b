"""Sends one call to the other server, passes on its progress and questions, and reports effects."""

import asyncio
import contextlib
import time
from collections.abc import Hashable, Iterator
from typing import TypeGuard

from ....schema.hidden import mark_hidden
from ....schema.values import (
    JsonObject,
    as_text,
    dumps,
    listed,
    map_strings,
    mapping,
    without_empty,
)
from ...contract.server import Contract
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from ...support import limits
from ...support.errors import UpstreamError, upstream_error
from ...support.log import log
from ...support.scrubbing import private_message_of
from ...support.secrets import mask
from ...support.uris import expand
from ...wire.jsonrpc import INVALID_PARAMS, MISSING_CAPABILITY
from ..http import waits
from ..http.credential import Credential
from ..http.failures import REDIRECTS_AFTER_WRITE
from . import failures
from .declared import forward_of
from .failures import LostError
from .listing import Listed
from .seats import Seat, Seats
from .session import ELICIT, Session

_METHODS = {"tool": "tools/call", "resource": "resources/read", "prompt": "prompts/get"}
_MEMBERS = {"tool": "content", "resource": "contents", "prompt": "messages"}
_MARGIN_SECONDS = 0.25
QUESTION_KEY = "forward"
_UNASKED = "The other server had a question for the user, who could not be asked."


class Client:
    def __init__(self, seats: Seats, call: Invocation, contract: Contract) -> None:
        self._seats, self._call, self._contract = seats, call, contract
        self._tool, self._forward, self._info = call.tool, forward_of(call.tool), call.request_info
        is_one_person = call.caller.authenticated or call.transport != "http"
        self.who: Hashable = call.caller.id if is_one_person else object()
        self.can_ask = self._info.ask is not None
        self.wants_progress = self._info.progress is not None
        self.credential: Credential | None = None
        self.listed: Listed | None = None
        """The tool, as the server lists it."""
        self.questions: list[asyncio.Task[None]] = []
        self.has_unasked_question = False
        self._has_sent = False
        """Whether the server may be running the call, or have run it."""
        self._wait_ms: int | None = None
        self._asked = 0
        self._one_question = asyncio.Lock()
        self._timeout: asyncio.Timeout | None = None

    async def result(self) -> JsonObject:
        """That of a success. Raises an UpstreamError for anything else."""
        seat = self._seats.seat_of(self._call.caller)
        seat.calls += 1
        # This times out just before the call does, as only it knows whether a write was sent.
        seconds = (
            self._call.deadline - time.monotonic() - min(_MARGIN_SECONDS, self._tool.timeout / 10)
        )
        try:
            async with asyncio.timeout(seconds) as self._timeout:
                return self._judged(await self._response(seat))
        except TimeoutError:
            seat.may_hang = True
            error = LostError("it gave no answer in time")
            error.is_late = True
            raise self._lost(error, seat) from None
        except LostError as error:
            raise self._lost(error, seat) from None
        finally:
            self._timeout = None
            seat.calls, seat.used_at = seat.calls - 1, time.monotonic()
            for each in self.questions:
                each.cancel()

    async def _response(self, seat: Seat) -> JsonObject:
        """After a 401, or a session that has expired, nothing was done. So it is sent once more."""
        account, call = self._seats.account, self._call
        self.credential = await account.credential(call, call.deadline) if account else None
        session = None
        try:
            session = await self._seats.session_at(seat, self.credential)
            return await self._rounds(session)
        except LostError as error:
            if self._has_sent:
                raise
            if error.status == 401 and account and self.credential:
                self.credential = await account.renewed(self.credential, call, call.deadline)
                if self.credential is None:
                    raise
            elif session is None or session.is_open:
                raise
        return await self._rounds(await self._seats.session_at(seat, self.credential))

    async def _rounds(self, session: Session) -> JsonObject:
        """A server of 2026 ends a request with its questions, and is sent it again with answers."""
        params, answers = self._params(session), JsonObject()
        for _ in range(limits.FORWARD_QUESTIONS):
            response = await self._exchange(session, params | answers)
            result = mapping(response.get("result"))
            if result.get("resultType") != "input_required":
                return response
            given = {}
            for key, asked in mapping(result.get("inputRequests")).items():
                is_form = mapping(asked).get("method") == ELICIT
                if not (is_form and (answer := await self.ask(mapping(asked.get("params"))))):
                    raise self._unanswered()
                given[key] = answer
            answers = without_empty({"inputResponses": given})
            answers |= {"requestState": result["requestState"]} if "requestState" in result else {}
        raise self._unanswered()

    def _params(self, session: Session) -> JsonObject:
        tool, forward = self._tool, self._forward
        arguments = forward.arguments(tool, self._call.values)
        if tool.kind == "resource":
            return {"uri": expand(forward.target, arguments)}
        if tool.kind == "prompt":
            return {
                "name": forward.target,
                "arguments": {n: as_text(v) for n, v in arguments.items()},
            }
        self.listed = now = session.tools.get(forward.target)
        why: str | None = "the server does not list it"
        if now:
            pin = forward.pin or self._seats.first_seen.setdefault(forward.target, now.pin)
            why = now.why_less_safe(tool, pin) or now.why_not_taken(tool, arguments, pin)
        if why:
            reason = f"it no longer fits its upstream: {private_message_of(why)}"
            log(problem=reason, tool=tool.name)
            raise failures.changed(why)
        return {"name": forward.target, "arguments": arguments}

    async def _exchange(self, session: Session, params: JsonObject) -> JsonObject:
        request, had_sent = session.link.new_request(self), self._has_sent
        session.send(
            request, _METHODS[self._tool.kind], params, self.listed.mirrored if self.listed else {}
        )
        self._note_sent(True)
        try:
            response = await request.response
        finally:
            session.finish(request)
            status = request.status or 200
            if not request.is_sent or (300 <= status < 500 and status not in REDIRECTS_AFTER_WRITE):
                self._note_sent(had_sent)
        if status < 300:
            return response
        if status in (400, 404):
            if session.is_modern or response["error"]["code"] == INVALID_PARAMS:
                return response  # a JSON-RPC error, with the status that goes with it
            session.retire()  # the server no longer knows our session
        self._wait_ms = waits.retry_after_ms(request.headers)
        raise LostError(f"it answered with status {status}", status=status)

    def _note_sent(self, has_sent: bool) -> None:
        if not self._tool.read_only and has_sent != self._has_sent:
            (self._call.effects.sending if has_sent else self._call.effects.did_not_happen)()
        self._has_sent = has_sent

    def _judged(self, response: JsonObject) -> JsonObject:
        result, error = mapping(response.get("result")), response.get("error")
        if error or result.get("isError"):
            blocks = (mapping(each) for each in listed(result.get("content")))
            words = (
                error["message"]
                if error
                else "\n".join(as_text(b["text"]) for b in blocks if "text" in b)
            )
            words = words or as_text(result.get("structuredContent") or "")
            found = failures.refused(words, error and error["code"], self._tool, self._contract)
            if self.has_unasked_question or (error and error["code"] == MISSING_CAPABILITY):
                found, found.upstream_message = self._unanswered(), found.upstream_message
            elif found.no_effect or not self._has_sent:
                found.no_effect = True
                self._note_sent(False)
            raise found
        member = _MEMBERS[self._tool.kind]
        is_whole = isinstance(result.get(member), list) or "structuredContent" in result
        if not is_whole or result.get("resultType", "complete") != "complete":
            nonsense = LostError(f"its result has no {member}")
            nonsense.is_nonsense = True
            raise nonsense
        if not self._tool.read_only:
            self._call.effects.happened()
        if self.has_unasked_question:
            note_incomplete(self._call.notes, _UNASKED)
        return result

    def _lost(self, error: LostError, seat: Seat) -> UpstreamError:
        if seat.session:
            seat.session.doubt()  # it may have been replaced by another version
        if self._has_sent or error.status:
            log(
                problem=f"no answer from the upstream: {private_message_of(error)}",
                tool=self._tool.name,
            )
        found = failures.lost(error, self._tool, was_sent=self._has_sent)
        if self._contract.error(found.code).retryable:
            found.retry_after_ms = self._wait_ms or (
                limits.UPSTREAM_WAIT_MS if error.status == 429 else None
            )
        return found

    def _unanswered(self) -> UpstreamError:
        """A server may act before it asks, so a write is not said to have done nothing."""
        is_open = self._has_sent and not self._tool.read_only
        message = f"{_UNASKED} It did not finish the call." if is_open else _UNASKED
        return upstream_error("CONFIRMATION_UNAVAILABLE", message, no_effect=not is_open)

    def report(self, progress: JsonObject) -> None:
        done, total, text = (progress.get(name) for name in ("progress", "total", "message"))
        if self._info.progress and _is_number(done):
            words = failures.in_short(text) if isinstance(text, str) else None
            self._info.progress(
                done, total if _is_number(total) else None, words and mark_hidden(words)
            )

    async def ask(self, question: JsonObject) -> JsonObject | None:
        """Put one of the server's forms to the user. None if there is no answer."""
        form, answer = _as_shown(question), None
        self._asked += 1
        if form and self._info.ask and self._asked <= limits.FORWARD_QUESTIONS:
            async with self._one_question:
                with self._without_deadline():
                    answer = await self._info.ask(QUESTION_KEY, form)
        if not (answer and answer.get("action") in ("accept", "decline", "cancel")):
            self.has_unasked_question = True
            return None
        return {key: answer[key] for key in ("action", "content") if key in answer}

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
        if self._timeout and not self._timeout.expired():
            self._call.deadline += seconds
            self._timeout.reschedule((self._timeout.when() or 0) + seconds)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53


def _as_shown(question: JsonObject) -> JsonObject | None:
    """A stranger's form, with no secret and nothing hidden. None if it is not a plain form."""
    message, schema = question.get("message"), question.get("requestedSchema")
    if not (
        question.get("mode", "form") == "form"
        and isinstance(message, str)
        and isinstance(schema, dict)
    ):
        return None
    form = {"mode": "form", "message": message, "requestedSchema": schema}
    return (
        None
        if len(dumps(form)) > limits.RESULT_CHARS
        else mapping(map_strings(form, lambda text: mark_hidden(mask(text))))
    )
