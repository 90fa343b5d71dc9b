"""What a destructive tool deletes from a SQLite store is gone from the disk before it answers."""

from ...handlers.reply import Reply
from ..call import Call, NextStage


async def run(call: Call, proceed: NextStage) -> Reply:
    reply = await proceed(call)
    if call.work.transaction and not reply.error:
        await call.blocking(call.work.store.flush)
    return reply
