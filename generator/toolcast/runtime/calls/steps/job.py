"""`job`: once a call has passed every gate, it is stored as a job, and may then be announced."""

from ...handlers.reply import Reply
from ..call import Call, NextStage


async def run(call: Call, proceed: NextStage) -> Reply:
    if call.begin_job:  # over REST, and for a check such as `verify`, it is an ordinary call
        await call.blocking(call.begin_job, call)
    return await proceed(call)
