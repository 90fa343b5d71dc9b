"""Moves a plain handler's call to a worker thread, after stages that ran on the event loop."""

import asyncio

from ...handlers.reply import Reply
from ...support.workers import in_thread, run_without_loop
from ..call import Call, NextStage


async def run(call: Call, proceed: NextStage) -> Reply:
    running = in_thread(lambda: run_without_loop(proceed(call)))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        # Nothing can stop a thread, so the call counts as in flight until the thread ends.
        call.work.abandon()
        await asyncio.gather(running, return_exceptions=True)
        raise
