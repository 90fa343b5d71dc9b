"""`get_job` and `cancel_job`. The `wait` stage runs a look again once the job's row changes."""

import contextlib
import copy
import time

from ....schema.values import JsonObject, dumps, mapping
from ...app.catalogue import Catalogue
from ...contract.names import CANCEL_JOB
from ...contract.tool import Tool
from ...handlers.reply import Asked, Reply
from ...store.jobs import JobTable, StoredJob, need_a_look
from ...support import limits
from ...support.errors import Refusal, StoreUnavailableError
from ...support.request_info import RequestInfo
from ...support.workers import in_thread
from ..call import Call
from ..render.errors import error_reply
from ..steps.scopes import require_scopes
from . import repeat
from .keeper import Keeper
from .replies import answer_about, as_a_later_error, stop_message
from .run import Run, Start


class Look:
    def __init__(self, view: Catalogue, call: Call, keeper: Keeper, start: Start) -> None:
        self._view, self._call, self._keeper, self._start = view, call, keeper, start

    @property
    def _table(self) -> JobTable:
        return self._call.work.store.jobs

    @property
    def _gives_the_end(self) -> bool:
        """`tasks/update` and `tasks/cancel` answer with nothing."""
        info, is_cancel = self._call.request_info, self._call.tool.method == CANCEL_JOB
        return not (info.wants_task and (is_cancel or info.responses is not None))

    async def reply(self) -> Reply:
        call = self._call
        if call.app.store is None:
            raise Refusal("NOT_IMPLEMENTED", "This is a mock server, whose jobs end at once.")
        job = await in_thread(self._read)
        tool, run = self._tool_of(job), self._keeper.run_of(job)
        if call.tool.method == CANCEL_JOB and job.is_open and not job.must_stop:
            if run:
                run.cancel()  # first, as the job itself may hold SQLite's write lock
            await in_thread(self._table.ask_to_stop, job)
        if job.status == "asking":
            await self._pass_on_answer(tool, job)
        elif job.status == "working" and run:
            job.message = run.message
        elif job.status == "working" and job.leased_until < time.time():
            with contextlib.suppress(StoreUnavailableError):
                await self._revive(tool, job)
        if job.status == "working" and call.wake_when:
            call.wake_when(need_a_look, job.row_id)
        elif self._gives_the_end and not (job.is_open or job.is_seen):
            with contextlib.suppress(StoreUnavailableError):
                await in_thread(self._table.mark_seen, job)
        return self._answer(tool, job)

    def _read(self) -> StoredJob:
        job = self._table.read(self._call.values["job_id"], repeat.owner_of(self._call))
        if job and job.expires_at >= time.time():
            return job
        if job:
            with contextlib.suppress(StoreUnavailableError):
                self._table.prune()
        hint = "Check the job_id. If the job was a write, check its effect before you repeat it."
        raise Refusal("NOT_FOUND", "You have no job with this ID. It may have expired.", hint=hint)

    def _tool_of(self, job: StoredJob) -> Tool:
        """A job is within reach only where its tool is."""
        tool = self._view.contract.by_name.get(job.tool)
        if tool is None:
            raise self._view.unknown_tool(job.tool)
        if not tool.job:
            raise Refusal("NOT_FOUND", f"{tool.name} no longer runs as a job.")
        if job.claims != repeat.claims_of(self._call, tool, job.id):
            raise Refusal("FORBIDDEN", "This job was started with a token that had other claims.")
        require_scopes(self._call, tool)
        return tool

    def _answer(self, tool: Tool, job: StoredJob) -> Reply:
        contract, info = self._view.contract, self._call.request_info
        reply = answer_about(contract, tool, job)
        if info.wants_task:
            return reply
        if job.status == "asking" and job.details:
            message = "The job waits for an answer from the user, who cannot be asked here."
            hint = "Tell the user to get this job from a client that can show a question."
            refusal = Refusal("CONFIRMATION_UNAVAILABLE", message, hint=hint, job_id=job.id)
            reply = error_reply(contract, tool.name, refusal)
            key, params = job.details["question"]["key"], job.details["question"]["params"]
            reply.job, reply.asked = job, Asked(key, params, key) if info.can_ask else None
            return reply
        return as_a_later_error(reply, job) if job.status == "failed" else reply

    async def _pass_on_answer(self, tool: Tool, job: StoredJob) -> None:
        assert job.details
        responses = mapping(self._call.request_info.responses)
        response = responses.get(job.details["question"]["key"])
        if (job.must_stop or isinstance(response, dict)) and await self._take(tool, job):
            if job.must_stop:
                return await self._end(tool, job, None, stop_message(job, is_clean=True))
            self._run_again(tool, job, {job.details["conversation"]["asked"]: response})

    async def _revive(self, tool: Tool, job: StoredJob) -> None:
        """Take the next step toward running a job whose lease is over."""
        if (watcher := self._call.app.watcher) and watcher.is_stopped:
            return  # this process is ending too
        if job.lease == "held":
            await in_thread(self._table.doubt, job)
        elif not await self._take(tool, job):
            return
        elif job.must_stop:
            await self._end(tool, job, None, stop_message(job, is_clean=tool.read_only))
        elif job.deaths > limits.JOB_DEATHS and job.checkpoint is None:
            await self._end(tool, job, repeat.cut_off("That has happened too often to try again."))
        else:
            self._run_again(tool, job, None)

    async def _take(self, tool: Tool, job: StoredJob) -> bool:
        assert tool.job
        return await in_thread(self._table.take, job, tool.timeout + tool.job.ttl)

    async def _end(
        self, tool: Tool, job: StoredJob, error: Refusal | None, message: str | None = None
    ) -> None:
        assert tool.job
        ttl = tool.job.ttl
        reply = error and error_reply(self._view.contract, tool.name, error).to_record()
        values = {"reply": reply, "message": message}
        await in_thread(
            lambda: self._table.end(job, "failed" if error else "cancelled", ttl, **values)
        )

    def _run_again(self, tool: Tool, job: StoredJob, responses: JsonObject | None) -> None:
        """Make the job's call again, with the credentials of the caller who looks.

        `responses` has the answer that it waited for. Without one, its last run was cut off.
        """
        assert job.details
        looking, arguments = self._call.request_info, job.details["arguments"]
        info = RequestInfo(
            meta=job.details["meta"],
            headers=looking.headers,
            version=looking.version,
            can_ask=job.details["can_ask"],
            responses=responses,
            size=len(dumps(arguments)),
        )
        run = Run(
            tool, arguments, info, self._keeper.runs, copy.copy(job), was_cut_off=responses is None
        )
        run.start(self._start, self._view, self._call.caller)
        self._keeper.wake()
