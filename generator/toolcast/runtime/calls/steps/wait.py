"""`wait`: a handler that has nothing to give yet is run again once it has, or when time is up.

Between two runs the call is only a task on the event loop. It has no thread and no transaction.
"""

import time
from collections.abc import Hashable

from ...contract.names import WAIT_FIELD
from ...handlers.reply import Reply
from ...sign_in.verifiers import TOKEN
from ...store.watcher import Check
from ...support import limits
from ...support.errors import InvalidArgumentError, Refusal
from ...support.shares import Shares
from ..call import Call, NextStage


async def run(call: Call, proceed: NextStage) -> Reply:
    watcher = call.app.watcher
    assert watcher
    until = time.monotonic() + call.values[WAIT_FIELD]
    wanted: set[tuple[Check, Hashable]] = set()
    call.wake_when = lambda check, key: wanted.add((check, key))
    is_time_up = False
    while True:
        wanted.clear()
        reply = await _run_once(call, proceed, watcher.threads)
        if reply.error or not wanted or is_time_up or time.monotonic() >= until:
            return reply
        if len(wanted) > limits.WAIT_KEYS:
            raise InvalidArgumentError(
                f"One call can wait for at most {limits.WAIT_KEYS:,} things, and not "
                f"{len(wanted):,}. Ask for fewer."
            )
        call.prepare_another_run()
        is_time_up = not await watcher.wait(wanted, until)
        if watcher.is_stopped or not await _token_is_still_good(call):
            return reply


async def _token_is_still_good(call: Call) -> bool:
    """A token that was revoked during the wait must not get what has come since."""
    verifier, token = call.app.verifier, TOKEN.get()
    return not (verifier and token) or await verifier(token) is not None


async def _run_once(call: Call, proceed: NextStage, threads: Shares) -> Reply:
    """Many calls may wake at once, so plain handlers take turns at a few threads."""
    if not call.has_thread:
        return await proceed(call)
    if not await threads.wait_async(call.owner, call.tool.timeout):
        raise Refusal("TIMEOUT")
    try:
        return await proceed(call)
    finally:
        threads.give_back(call.owner)
