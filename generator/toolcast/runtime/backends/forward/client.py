"""Sends one call to the other server, and reports to its effects whether it may have happened."""

import asyncio
import time
import uuid

from ....schema.values import JsonObject, as_text, fingerprint, listed, mapping, without_nulls
from ...contract.names import KEY_FIELD
from ...contract.server import Contract
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from ...support import limits
from ...support.errors import UpstreamError, upstream_error
from ...support.log import log
from ...support.scrubbing import private_message_of
from ...support.uris import expand
from ...wire.jsonrpc import MISSING_CAPABILITY
from ..denials import is_true_of
from ..failures import no_longer_fits
from ..http import waits
from ..http.failures import REDIRECTS_AFTER_WRITE
from . import failures
from .answer import Answer
from .declared import forward_of
from .failures import LostError
from .listing import Listed
from .relaying import Relay
from .seats import Seat, Seats
from .session import ELICIT, Session

_METHODS = {"tool": "tools/call", "resource": "resources/read", "prompt": "prompts/get"}
_MEMBERS = {"tool": "content", "resource": "contents", "prompt": "messages"}
_UNASKED = "The other server had a question for the user, who could not be asked."


class Client:
    def __init__(self, seats: Seats, call: Invocation, contract: Contract) -> None:
        self._seats, self._call, self._contract = seats, call, contract
        self._tool, self._forward, self._relay = call.tool, forward_of(call.tool), Relay(call)
        self._seat: Seat = seats.seat_of(call.caller)
        self._listed = Listed({})
        """The tool, as the server lists it."""
        self._has_sent = False
        """Whether the server may be running the call, or have run it."""

    async def answer(self) -> Answer:
        """The server's answer, if it is a success. Raises an UpstreamError for anything else."""
        seat = self._seat
        seat.calls += 1
        try:
            async with asyncio.timeout(self._call.upstream_deadline - time.monotonic()) as timeout:
                self._relay.timeout = timeout
                return self._judged(await self._response())
        except TimeoutError:
            seat.may_hang = True
            raise self._lost(LostError("it gave no answer in time", how="late")) from None
        except LostError as error:
            raise self._lost(error) from None
        finally:
            self._relay.close()
            seat.calls, seat.used_at = seat.calls - 1, time.monotonic()

    async def _response(self) -> JsonObject:
        """After a 401, or in a session that has ended, nothing was done. So it is sent again."""
        account, call, relay, session = self._seats.account, self._call, self._relay, None
        relay.credential = await account.credential(call, call.deadline) if account else None
        try:
            session = await self._seats.session_at(self._seat, relay.credential)
            return await self._rounds(session)
        except LostError as error:
            if self._has_sent:
                raise
            if error.status == 401 and account and relay.credential:
                relay.credential = await account.renewed(relay.credential, call, call.deadline)
                if relay.credential is None:
                    raise
            elif session is None or session.is_open:
                raise
        return await self._rounds(await self._seats.session_at(self._seat, relay.credential))

    async def _rounds(self, session: Session) -> JsonObject:
        """A server of 2026 ends a request with its questions, and is sent it again with answers."""
        params, answers = self._params(session), JsonObject()
        for _ in range(limits.FORWARD_QUESTIONS):
            response = await self._exchange(session, params | answers)
            result = mapping(response.get("result"))
            asked, state = mapping(result.get("inputRequests")), result.get("requestState")
            needs_input = session.is_modern and result.get("resultType") == "input_required"
            if not (needs_input and (asked or state)):
                return response
            given = {}
            for key, question in asked.items():
                is_form = mapping(question).get("method") == ELICIT
                given[key] = is_form and await self._relay.ask(mapping(question.get("params")))
                if not given[key]:
                    raise self._unanswered()
            answers = without_nulls({"inputResponses": given or None, "requestState": state})
        raise self._unanswered()

    def _params(self, session: Session) -> JsonObject:
        tool, forward = self._tool, self._forward
        arguments = forward.arguments(self._call, self._seats.settings(), self._seat.caller)
        if tool.kind == "resource":
            return {"uri": expand(forward.target, arguments)}
        if tool.kind == "prompt":
            arguments = {name: as_text(value) for name, value in arguments.items()}
        elif why := self._why_changed(session, arguments):
            log(problem=f"it no longer fits its upstream: {why}", tool=tool.name)
            raise no_longer_fits(failures.SYSTEM, why)
        return {"name": forward.target, "arguments": arguments}

    def _why_changed(self, session: Session, arguments: JsonObject) -> str | None:
        tool, forward = self._tool, self._forward
        if (now := session.tools.get(forward.target)) is None:
            return "the server does not list it"
        self._listed = now
        pin = forward.pin or self._seats.first_seen.setdefault(forward.target, now.pin)
        if tool.idempotency and KEY_FIELD in now.pin.arguments:
            arguments.setdefault(KEY_FIELD, self._key_to_send())
        return now.why_less_safe(tool, pin) or now.why_not_taken(tool, arguments, pin)

    def _key_to_send(self) -> str:
        """For a server that takes keys too. It is another for each caller."""
        key = self._call.arguments.get(KEY_FIELD)
        own = key and fingerprint([self._call.caller.id, self._tool.name, key])
        return str(uuid.UUID(own[:32], version=4) if own else uuid.uuid4())

    async def _exchange(self, session: Session, params: JsonObject) -> JsonObject:
        request, had_sent = session.link.new_request(self._relay), self._has_sent
        session.send(request, _METHODS[self._tool.kind], params, self._listed.mirrored)
        self._note_sent(True)
        try:
            response = await request.response
        finally:
            session.finish(request)
            self._note_sent(had_sent or request.is_sent)
        if (status := request.status or 200) < 300:
            return response
        session.mark_stale()
        is_json = request.headers.get("content-type", "").lower().startswith("application/json")
        words = response["error"]["message"] if is_json else ""
        if request.has_session and (
            status == 404 or (status == 400 and "session" in words.lower())
        ):
            session.retire()  # the server no longer knows it
        elif is_json and 400 <= status < 500 and status not in failures.BY_STATUS:
            return response  # the server's own error, with a status to match
        if status < 500 and status not in REDIRECTS_AFTER_WRITE:
            self._note_sent(had_sent)
        wait_ms = waits.retry_after_ms(request.headers)
        error = LostError(f"it answered with status {status}", status=status, wait_ms=wait_ms)
        error.words = words
        raise error

    def _note_sent(self, has_sent: bool) -> None:
        if not self._tool.read_only and has_sent != self._has_sent:
            (self._call.effects.sending if has_sent else self._call.effects.did_not_happen)()
        self._has_sent = has_sent

    def _judged(self, response: JsonObject) -> Answer:
        tool, result = self._tool, mapping(response.get("result"))
        if error := response.get("error"):
            raise self._refused(error["message"], error["code"])
        answer = Answer(result, self._listed.output)
        if result.get("isError"):
            raise self._refused(answer.words)
        member = _MEMBERS[tool.kind]
        is_whole = isinstance(result.get(member), list) or answer.structured is not None
        if len(listed(result.get(member))) > limits.FORWARD_BLOCKS:
            raise LostError(f"its result has too many {member}", how="large")
        if not is_whole or result.get("resultType", "complete") != "complete":
            raise LostError(f"its result has no {member}", how="nonsense")
        if (failed := self._forward.failed) and is_true_of(answer.data, failed) is True:
            raise self._refused(answer.words)
        if denial := answer.hidden_denial(tool):
            raise failures.doubted(denial, tool)
        if not tool.read_only:
            self._call.effects.happened()
        if self._relay.has_unasked_question:
            note_incomplete(self._call.notes, _UNASKED)
        return answer

    def _refused(self, words: str, rpc_code: int | None = None) -> UpstreamError:
        error = failures.refused(words, rpc_code, self._tool, self._contract)
        is_unasked = self._relay.has_unasked_question or rpc_code == MISSING_CAPABILITY
        if is_unasked and error.code not in self._forward.errors.values():
            error, error.upstream_message = self._unanswered(), error.upstream_message
        elif error.no_effect:
            self._note_sent(False)
        return error

    def _lost(self, error: LostError) -> UpstreamError:
        if self._seat.session:
            self._seat.session.mark_stale()  # it may have been replaced by another version
        if self._has_sent or error.status:
            log(
                problem=f"no answer from the upstream: {private_message_of(error)}",
                tool=self._tool.name,
            )
        return failures.lost(error, self._tool, was_sent=self._has_sent)

    def _unanswered(self) -> UpstreamError:
        """A server may act before it asks, so a write is not said to have done nothing."""
        is_open = not self._tool.read_only
        message = f"{_UNASKED} It did not finish the call." if is_open else _UNASKED
        return upstream_error("CONFIRMATION_UNAVAILABLE", message, no_effect=not is_open)
