"""`around_call`: the handlers' own code around every call whose arguments are valid."""

import copy

from ...handlers.context import Context
from ...handlers.hook import ToolCall
from ...handlers.reply import Reply
from ...support.errors import Refusal
from ...support.workers import is_cancellation
from ..call import Call, NextStage
from ..render.errors import error_reply, refusal_for


async def run(call: Call, proceed: NextStage) -> Reply:
    tool, hook = call.tool, call.app.around_call
    assert hook
    reply: Reply | None = None
    has_proceeded = False

    async def proceed_once() -> Reply:
        nonlocal reply, has_proceeded
        if has_proceeded:
            raise RuntimeError("around_call may call proceed only once")
        has_proceeded = True
        reply = await _rest_of(call, proceed)
        return reply

    # A copy, since a key and an approval are for the arguments that were sent.
    arguments = copy.deepcopy(call.values)
    call.work.has_thread = False  # the hook runs on the event loop, which ctx.db would block
    call.context = Context(call)
    seen = ToolCall(tool.name, tool.kind, tool.read_only, arguments, call.context)
    try:
        returned = await hook(seen, proceed_once)
        if reply is None or returned is not reply:
            raise TypeError("around_call must return `await proceed()`, or raise a tool error")
    except Exception as error:
        refusal = refusal_for(tool, error)
        if reply and not (reply.error or tool.read_only):
            refusal.members |= {
                "hint": "Do not repeat the call: it took effect.",
                "retryable": False,
            }
        elif has_proceeded and not (reply or call.caller_may_retry):
            refusal = Refusal("OUTCOME_UNKNOWN")
        raise refusal from None
    finally:
        call.context = None  # the cycle would keep the arguments in memory
    return reply


async def _rest_of(call: Call, proceed: NextStage) -> Reply:
    call.work.has_thread = call.has_thread
    try:
        return await proceed(call)
    except BaseException as error:
        if is_cancellation(error):
            raise
        return error_reply(call.contract, call.tool.label, refusal_for(call.tool, error))
    finally:
        call.work.has_thread = False
