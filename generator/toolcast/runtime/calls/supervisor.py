"""Runs each call in its own task or thread, and replies at the deadline if the call hangs."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from ...schema.values import cut
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.reply import Reply
from ..support import limits
from ..support.errors import Refusal
from ..support.log import log_call
from ..support.scrubbing import PRIVATE
from ..support.secrets import OF_CALL
from ..support.shares import OWNER, Shares
from ..support.workers import cancel_and_wait, is_cancellation, run_without_loop, start_in_thread
from .call import Call, NextStage
from .render.errors import error_reply, refusal_for

if TYPE_CHECKING:
    from ..support.tracing import CallSpan

Respond: TypeAlias = Callable[[Reply], object]
_NO_TIMER = (math.inf, None)


class Attempt:
    """One request to run a call. It ends exactly once: by a reply, a timeout or a cancellation."""

    def __init__(
        self, contract: Contract, tool: Tool | str, respond: Respond, is_logged: bool
    ) -> None:
        """If no tool has the name that was asked for, `tool` is that name."""
        self.contract = contract
        self._is_logged = is_logged
        self.tool = None if isinstance(tool, str) else tool
        self.name = tool if isinstance(tool, str) else tool.label
        self._respond: Respond | None = respond
        self._began = time.perf_counter()
        self._lock = threading.RLock()
        self._waits_for_commit = False
        self.caller: str | None = None
        self.call: Call | None = None
        self.task: asyncio.Task[None] | None = None
        self.on_call: Callable[[Call], None] | None = None
        """Is shown the call before any step is."""
        self.span: CallSpan | None = None
        self.deadline = math.inf

    @property
    def is_over(self) -> bool:
        return self._respond is None

    def answer(self, reply: Reply) -> None:
        """Any thread may call this."""
        if respond := self._end(reply.outcome, reply):
            respond(reply)

    def refuse(self, refusal: Refusal) -> None:
        self.answer(error_reply(self.contract, self.name, refusal))

    def fail(self, error: BaseException) -> None:
        """Reply with an error for an exception that no stage handled."""
        if is_cancellation(error):  # such as at shutdown; after `cancel`, no reply is sent
            retryable = self.call is None or self.call.caller_may_retry
            self.refuse(Refusal("TIMEOUT", "The call was stopped.", retryable=retryable))
        else:
            self.refuse(refusal_for(self.tool, error))

    def cancel(self) -> None:
        if self._end("CANCELLED"):
            self._stop()

    def expire(self, call: Call) -> None:
        """End a call whose deadline has come. If it is committing, give it a little longer."""
        # Under the lock, a worker that finds its transaction revoked cannot answer before this.
        with self._lock:
            if self.is_over:
                return
            is_undone = call.work.abandon()
            if not (is_undone or self._waits_for_commit):
                self._waits_for_commit = True
                self.deadline = time.monotonic() + limits.COMMIT_WAIT_SECONDS
                return
            message = f"The call did not finish within {call.tool.timeout:g} seconds."
            if call.tool.is_transactional and call.may_have_acted:
                self.refuse(Refusal("OUTCOME_UNKNOWN", f"{message} It may have taken effect."))
            elif is_undone or call.caller_may_retry:
                self.refuse(Refusal("TIMEOUT", message, retryable=call.caller_may_retry))
            else:
                self.refuse(Refusal("OUTCOME_UNKNOWN"))
        self._stop()

    def _end(self, outcome: str, reply: Reply | None = None) -> Respond | None:
        """Log the outcome and return how to respond, unless the attempt was over already."""
        with self._lock:
            respond, self._respond = self._respond, None
        if respond and self._is_logged:
            name = self.name if self.tool else cut(self.name)
            log_call(name, self.caller, outcome, time.perf_counter() - self._began)
        if respond and self.span:
            self.span.end(outcome, reply.body["message"] if reply and reply.error else None)
        return respond

    def _stop(self) -> None:
        if self.call:
            self.call.work.abandon()
        if self.task:
            # A call with a key is left to finish, so that a retry gets its result.
            delay = limits.LATE_RESULT_SECONDS if self.call and self.call.is_keyed else 0
            timer = self.task.get_loop().call_later(delay, self.task.cancel)
            self.task.add_done_callback(lambda _: timer.cancel())


class Supervisor:
    """Keeps the calls in flight, and one timer for the nearest of their deadlines."""

    def __init__(self) -> None:
        self._in_flight: dict[Attempt, Call] = {}  # until the handler ends, even after a reply
        self.room = Shares(limits.CALLS_IN_FLIGHT)
        self._room_to_wait = Shares(limits.WAITING_CALLS)
        """Calls of tools with `wait` are counted apart, so that they cannot crowd out the rest."""
        self._room_for_jobs = Shares(limits.JOBS_IN_FLIGHT)
        self._bytes = Shares(limits.REQUEST_BYTES)
        """The size of calls' arguments, which stay in memory even after the HTTP request ends."""
        self._timers: dict[asyncio.AbstractEventLoop, tuple[float, asyncio.TimerHandle]] = {}
        """A server has one loop, but tests may call it from several."""

    def run(self, attempt: Attempt, call: Call, stages: NextStage) -> None:
        tool = call.tool
        room = self._room_to_wait if tool.wait else self._room_for_jobs if tool.job else self.room
        if not room.take(call.owner):
            raise Refusal("SERVER_UNAVAILABLE", "Too many calls are in flight.")
        if call.counted_bytes and not self._bytes.take(call.owner, call.counted_bytes):
            room.give_back(call.owner)
            raise Refusal("SERVER_UNAVAILABLE", "Too many large calls are in flight.")
        attempt.call = call
        attempt.deadline = call.deadline = time.monotonic() + call.tool.timeout
        self._wake_by(call.loop, attempt.deadline)
        self._in_flight[attempt] = call
        running = self._run(attempt, call, stages, room)
        if not call.has_thread or call.app.starts_on_loop(call.tool):
            attempt.task = asyncio.Task(running, loop=call.loop, name=call.tool.name)
            return
        try:
            start_in_thread(run_without_loop, running)
        except RuntimeError:  # the system cannot start another thread
            self._forget(attempt, room)
            running.close()
            raise

    async def stop_tasks(self) -> None:
        """Cancel the async handlers that run on this loop. Nothing can stop a thread."""
        loop, calls = asyncio.get_running_loop(), self._in_flight.copy().items()
        await cancel_and_wait(
            [each.task for each, call in calls if each.task and call.loop is loop]
        )

    async def _run(self, attempt: Attempt, call: Call, stages: NextStage, room: Shares) -> None:
        OWNER.set(call.owner)
        PRIVATE.set(call.arguments)
        OF_CALL.set(call.tokens)
        try:
            try:
                reply = await stages(call)
            finally:
                self._forget(attempt, room)
                call.work.abandoned = True  # so that work which the handler left running can stop
        except BaseException as error:
            attempt.fail(error)
        else:
            attempt.answer(reply)

    def _forget(self, attempt: Attempt, room: Shares) -> None:
        call = self._in_flight.pop(attempt)
        room.give_back(call.owner)
        if call.counted_bytes:
            self._bytes.give_back(call.owner, call.counted_bytes)

    def _wake_by(self, loop: asyncio.AbstractEventLoop, deadline: float) -> None:
        due, timer = self._timers.get(loop, _NO_TIMER)
        if due <= deadline:
            return
        if timer:
            timer.cancel()
        for closed in [each for each in self._timers.copy() if each.is_closed()]:
            self._timers.pop(closed, None)
        timer = loop.call_later(deadline - time.monotonic(), self._expire_overdue, loop)
        self._timers[loop] = deadline, timer

    def _expire_overdue(self, loop: asyncio.AbstractEventLoop) -> None:
        del self._timers[loop]
        for attempt, call in self._in_flight.copy().items():
            attempt.deadline = max(attempt.deadline, call.deadline)  # a back end may put that off
            if call.loop is loop and attempt.deadline <= time.monotonic():
                attempt.expire(call)
            if call.loop is loop and not attempt.is_over:
                self._wake_by(loop, attempt.deadline)
