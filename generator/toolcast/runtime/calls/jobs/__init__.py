"""Jobs: calls that go on after their request has been answered.

A job is an ordinary call, whose reply goes to the store. There is no queue. It runs in the process
that it came to, and if that dies, whoever looks at the job next makes the call again.

| Module       | Does                                                          |
|--------------|---------------------------------------------------------------|
| `looking.py` | Runs `get_job` and `cancel_job`, and takes over a job         |
| `run.py`     | Follows one run of a job, from its call to its row            |
| `repeat.py`  | Notes what a job needs to run again, and says whether it may  |
| `keeper.py`  | Renews the leases, and gives them back as the server ends     |
| `replies.py` | Makes what a caller is told about a job                       |
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeAlias

from ....schema.values import JsonObject
from ...app.app import App
from ...app.catalogue import Catalogue
from ...contract.names import GET_JOB, WAIT_FIELD
from ...contract.tool import Tool
from ...handlers.invocation import Caller
from ...handlers.reply import Reply
from ...support import limits
from ...support.errors import Refusal
from ...support.request_info import RequestInfo
from ..call import Call
from ..render.errors import error_reply, refusal_for
from ..supervisor import Respond
from .keeper import Keeper
from .looking import Look
from .replies import answer_about, mock_answer
from .run import Run, Start

MakeCall: TypeAlias = Callable[..., Awaitable[Reply]]
"""The dispatcher's `call`."""

_QUESTION_SECONDS = 0.5  # a question that comes this soon is put before there is a task


class Jobs:
    """The jobs of one server."""

    def __init__(self, app: App, start: Start, call: MakeCall) -> None:
        self._app, self._start, self._call = app, start, call
        self.keeper = Keeper()

    def start(
        self,
        view: Catalogue,
        tool: Tool,
        arguments: JsonObject,
        credential: Caller | str,
        info: RequestInfo,
        respond: Respond,
    ) -> asyncio.Task[None]:
        """Begin a job. Cancelling the task says that its request has been cancelled."""
        run = Run(tool, arguments, info, self.keeper.runs)
        run.start(self._start, view, credential)
        self.keeper.wake()

        async def answer() -> None:
            try:
                reply = await self._first_answer(view, run, info)
            except Exception as error:
                reply = error_reply(view.contract, tool.name, refusal_for(tool, error))
            respond(reply)

        def on_done(task: asyncio.Task[None]) -> None:
            if task.cancelled():
                run.on_request_cancelled()

        answering = asyncio.create_task(answer())
        answering.add_done_callback(on_done)
        return answering

    async def look(self, view: Catalogue, call: Call) -> Reply:
        """Run `get_job` or `cancel_job`."""
        return await Look(view, call, self.keeper, self._start).reply()

    async def _first_answer(self, view: Catalogue, run: Run, info: RequestInfo) -> Reply:
        tool, contract = run.tool, view.contract
        assert tool.job
        wait = (_QUESTION_SECONDS if tool.ask else 0) if info.wants_task else tool.job.wait
        await run.has_begun.wait()
        await self._wait_for_end(run, wait)
        if job := run.announce():
            return answer_about(contract, tool, job)
        await run.has_ended.wait()
        reply, job = run.reply, run.job
        if reply is None:
            raise Refusal("SERVER_UNAVAILABLE", "The server is ending. Nothing was done.")
        if job and (info.wants_task or not reply.error):
            return answer_about(contract, tool, job)
        if not reply.error:
            return mock_answer(contract, tool, reply)
        if run.earlier_job_id and run.call:
            return await self._join(view, run.earlier_job_id, run.call, info, wait) or reply
        return reply

    async def _wait_for_end(self, run: Run, seconds: float) -> None:
        """The watcher cuts this short as the server ends."""
        if run.has_ended.is_set() or not (seconds and (watcher := self._app.watcher)):
            return
        waits = [run.has_ended.wait(), watcher.wait((), time.monotonic() + seconds)]
        tasks = [asyncio.create_task(each) for each in waits]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()

    async def _join(
        self, view: Catalogue, job_id: str, call: Call, info: RequestInfo, wait: float
    ) -> Reply | None:
        """Answer a retry about the job that its key began. None if that job gives no result."""
        arguments = {"job_id": job_id, WAIT_FIELD: min(int(wait), limits.JOB_WAIT_SECONDS)}
        info = replace(info, responses=None, state=None)
        get_job = view.contract.named(GET_JOB)
        job = (await self._call(get_job, arguments, call.caller, info, None, view)).job
        is_alive = job and (job.is_open or job.status == "done")
        return answer_about(view.contract, call.tool, job) if job and is_alive else None
