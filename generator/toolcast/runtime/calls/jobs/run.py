"""One run of a job in this process: an ordinary call, whose reply goes to the store."""

import asyncio
import contextlib
import copy
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, Protocol

from ....schema.values import JsonObject, cut
from ...app.catalogue import Catalogue
from ...contract.tool import Tool
from ...handlers.invocation import Caller
from ...handlers.reply import Asked, Reply
from ...store.jobs import JobTable, Status, StoredJob
from ...support import limits
from ...support.errors import Refusal, StoreUnavailableError
from ...support.log import log_incident, log_outage
from ...support.request_info import RequestInfo
from ...support.workers import on_this_loop, start_in_thread
from ..call import Call
from ..conversation import Conversation
from ..render.errors import error_reply
from ..supervisor import Attempt, Respond
from . import repeat
from .replies import stop_message


class Start(Protocol):
    """How the dispatcher begins an ordinary call."""

    def __call__(
        self,
        view: Catalogue,
        target: Tool,
        arguments: JsonObject,
        credential: Caller | str,
        request_info: RequestInfo,
        respond: Respond,
        on_call: Callable[[Call], None],
    ) -> Attempt: ...


_KEY_IS_TAKEN = ("IN_PROGRESS", "OUTCOME_UNKNOWN")


class Run:
    """It ends once: by the call's reply, a cancellation, or by leaving the job to another run."""

    def __init__(
        self,
        tool: Tool,
        arguments: JsonObject,
        info: RequestInfo,
        runs: set["Run"],
        taken: StoredJob | None = None,
        *,
        was_cut_off: bool = False,
    ) -> None:
        """It is among `runs` until its end is stored. `taken` is a job that has run before."""
        assert tool.job
        self.tool, self._ttl, self._runs = tool, tool.job.ttl, runs
        self._arguments, self._info, self._was_cut_off = arguments, info, was_cut_off
        self.job = taken
        """None until the call reaches the `job` stage. Its row is in the store from then on."""
        self.message = taken.message if taken else None
        self.call: Call | None = None
        self.reply: Reply | None = None
        self.earlier_job_id: str | None = None
        """If its key is taken, the ID of the job that may have it."""
        self.has_begun, self.has_ended = asyncio.Event(), asyncio.Event()
        self._set = on_this_loop(asyncio.Event.set)
        self.cancel = on_this_loop(self._cancel)
        self._is_announced = taken is not None
        self._is_over = False
        self._is_admitted = False
        """Whether this run has got past the `job` stage, so that its back end may have run."""
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        """Keeps its writes to the store in order."""

    def start(self, start: Start, view: Catalogue, credential: Caller | str) -> None:
        self._contract = view.contract
        self._runs.add(self)
        # No question can wait for the user here, in the middle of a call.
        info = replace(self._info, progress=self._report, ask=None)
        self._attempt = start(
            view, self.tool, self._arguments, credential, info, self._on_reply, self._on_call
        )

    def announce(self) -> StoredJob | None:
        """The job, for a caller who waits no longer. None if it has not begun, or has a reply."""
        with self._lock:
            self._is_announced = self.reply is None
            return replace(self.job, message=self.message) if self.job and not self.reply else None

    def on_request_cancelled(self) -> None:
        """Cancel the job, since nobody has its ID. One with a key goes on, for a retry to find."""
        if self.job and self.call and self.call.is_keyed:
            self.announce()
        else:
            self.cancel()

    def hand_over(self, *, even_if_in_doubt: bool = False) -> None:
        """Stop, so that the next look can take the job over at once. This runs on the loop."""
        if not (self.call and self.job):
            return self._cancel()
        is_undone = repeat.is_undone_by_rollback(self.call)
        is_clean = (is_undone or self.job.checkpoint is not None) and self.call.work.abandon()
        details = (self.job.details or {}) | {"was_undone": is_clean and is_undone}
        if is_clean or even_if_in_doubt:
            has_let_go = self._end(lambda: self._give_back(0, details=details))
            if has_let_go and is_clean:
                self._stop_call()

    def _stop_call(self) -> None:
        self._attempt.cancel()
        if self._attempt.task:
            self._attempt.task.cancel()  # even one with a key, which is otherwise left to end

    def on_lease_lost(self) -> None:
        """Another run has taken the job. A write goes on, since only it can tell its outcome."""
        if self.tool.read_only:
            self.cancel()

    @property
    def table(self) -> JobTable:
        assert self.call
        return self.call.work.store.jobs

    def _on_call(self, call: Call) -> None:
        self.call = call
        if call.app.store:
            call.begin_job, call.save_checkpoint = self._begin, self._save_checkpoint
        if self.job and self.job.details:
            call.is_counted = True
            # A call becomes a job only after its rate limit and its confirmation.
            passed = {"is_counted": True, "is_approved": True}
            call.earlier = Conversation(**self.job.details["conversation"] | passed)

    def _report(self, done: float, total: float | None, message: str | None) -> None:
        amount = f"{done:g} of {total:g}" if total else f"{done:g} so far"
        self.message = cut(message or amount, limits.MESSAGE_CHARS)
        if self._info.progress and not self._info.wants_task:
            self._info.progress(done, total, message)

    def _begin(self, call: Call) -> None:
        with self._writing:
            if self._is_over:
                raise Refusal("TIMEOUT")
            details = repeat.details_of(call, copy.deepcopy(self._arguments))
            if self.job:
                repeat.prepare_again(call, self.job, was_cut_off=self._was_cut_off)
                if not self.table.change(self.job, details=details, checkpoint=call.checkpoint):
                    raise Refusal("IN_PROGRESS")
            else:
                self.job = self._add(call, self._new_job(call, details=details))
            self._is_admitted = True
        self._set(self.has_begun)

    def _add(self, call: Call, job: StoredJob) -> StoredJob:
        steps = []
        if key := call.key:
            key.refuse_if_taken()
            steps, key.on_claim = key.on_claim, []  # its rate limit must come before the job
        if not self.table.add(job, steps):
            raise Refusal("IN_PROGRESS")
        return job

    def _new_job(self, call: Call, **members: Any) -> StoredJob:
        job_id = repeat.id_for(call)
        return StoredJob(
            id=job_id,
            claims=repeat.claims_of(call, self.tool, job_id),
            owner=repeat.owner_of(call),
            tool=self.tool.name,
            expires_at=time.time() + self._ttl + ("reply" not in members) * self.tool.timeout,
            **members,
        )

    def _save_checkpoint(self, checkpoint: Any) -> None:
        """If the store is down, the call goes on, and only cannot be resumed."""
        with self._writing, contextlib.suppress(StoreUnavailableError):
            if self.job and not self._is_over:
                self.table.change(self.job, checkpoint=checkpoint)

    def _cancel(self) -> None:
        call = self.call
        if self._is_over or (call and not call.work.abandon()):
            return  # it has begun to commit, so its result is on its way
        is_undone = not (call and self.job) or repeat.is_undone_by_rollback(call)
        is_clean = self.tool.read_only or (is_undone and not self._was_cut_off)
        if self._end(lambda: self._store_cancellation(is_clean)):
            self._stop_call()

    def _store_cancellation(self, is_clean: bool) -> None:
        if self.job:
            if not is_clean and self._is_admitted and self.call and self.call.key:
                self.call.key.mark_unknown()  # or a retry would wait for it until its timeout
            self._store_end("cancelled", message=stop_message(self.job, is_clean=is_clean))

    def _on_reply(self, reply: Reply) -> None:
        """Any thread may call this."""
        self._end(lambda: self._store_reply(reply), reply)

    def _end(self, write: Callable[[], None], reply: Reply | None = None) -> bool:
        """False if it has ended already. Otherwise, `write` will record how."""
        with self._lock:
            if self._is_over:
                return False
            self._is_over, self.reply = True, reply
        start_in_thread(self._write_end, write)
        return True

    def _write_end(self, write: Callable[[], None]) -> None:
        """The end must not be lost to an outage, so this tries for as long as it would be kept."""
        give_up = time.monotonic() + self._ttl
        try:
            while not self._try(write) and self.job and time.monotonic() < give_up:
                time.sleep(limits.JOB_RENEW_SECONDS)
        finally:
            self._runs.discard(self)

    def _try(self, write: Callable[[], None]) -> bool:
        try:
            with self._writing:
                write()
        except StoreUnavailableError as error:
            log_outage(error)
            return False
        except Exception as error:
            log_incident(self.tool.label, error)
        finally:
            self._set(self.has_ended)
            self._set(self.has_begun)
        return True

    def _store_reply(self, reply: Reply) -> None:
        if self.job is None:
            self._store_early_reply(reply)
        elif reply.asked:
            self._store_question(self.job, reply.asked)
        elif self._was_cut_off and reply.error and not reply.replayed:
            self._store_later_error(reply)
        else:
            self._store_end("failed" if reply.error else "done", reply=reply.to_record())

    def _store_early_reply(self, reply: Reply) -> None:
        """No job has begun. But a key's first result is given as that of a job, like any other."""
        if not (self.call and self.call.app.store):
            return
        if not reply.error:
            is_seen = not self._info.wants_task
            ended = {"status": "done", "reply": reply.to_record(), "is_seen": is_seen}
            self.job = self._new_job(self.call, **ended)
            self.table.add(self.job)
        elif reply.error in _KEY_IS_TAKEN and self.call.key:
            self.earlier_job_id = repeat.id_for(self.call)

    def _store_question(self, job: StoredJob, asked: Asked) -> None:
        assert self.call
        if not self._is_announced:  # the client answers it, and makes the call again
            self.job = None
            return self.table.delete(job)
        conversation = self.call.conversation
        question = {"key": f"{asked.key}.{conversation.nonce[:8]}", "params": asked.params}
        details = (job.details or {}) | {"conversation": asdict(conversation), "question": question}
        self._store_end("asking", details=details)

    def _store_later_error(self, reply: Reply) -> None:
        """An error that came before this run did anything says nothing of the run before."""
        is_temporary = reply.error == "IN_PROGRESS" or (
            reply.body["retryable"] and not self._is_admitted
        )
        if is_temporary:
            return self._give_back(limits.JOB_RENEW_SECONDS)
        if not (self._is_admitted or self.tool.read_only or reply.error == "OUTCOME_UNKNOWN"):
            refusal = repeat.cut_off(f"It cannot be run again ({reply.error}).")
            reply = error_reply(self._contract, self.tool.name, refusal)
        self._store_end("failed", reply=reply.to_record())

    def _store_end(self, status: Status, **values: Any) -> None:
        if job := self.job:
            is_seen = not (self._is_announced or self._info.wants_task)
            try:
                self.table.end(job, status, self._ttl, is_seen=is_seen, **values)
            finally:  # a caller who still waits gets it even if the store does not
                vars(job).update(values, status=status)

    def _give_back(self, pause: float, **values: Any) -> None:
        assert self.job
        self.table.change(self.job, lease="returned", leased_until=time.time() + pause, **values)
