"""`job`: stores a call that no earlier step has refused as a job, which may then be announced."""

from ...handlers.reply import Reply
from ..call import Call, NextStage


async def run(call: Call, proceed: NextStage) -> Reply:
    if call.begin_job:  # over REST, and for a check such as `verify`, it is an ordinary call
        await call.blocking(call.begin_job, call)
    return await proceed(call)
