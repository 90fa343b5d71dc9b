"""`ctx.ask`. This stage runs within `execute`, so that a call with no answer never commits."""

import copy
from typing import Any

from ...handlers.reply import Reply
from ...support.errors import SetupError
from ...support.workers import is_cancellation
from ..call import Call, NextStage
from ..conversation import UnansweredError


class _StopHandler(BaseException):
    """Raised by `ctx.ask` when there is no answer yet. `except Exception` does not catch it."""


async def run(call: Call, proceed: NextStage) -> Reply:
    tool, conversation = call.tool, call.conversation

    def answer(key: str) -> Any:
        if key not in tool.ask:
            raise SetupError(f"{tool.label} has no question {key} in its `ask`")
        if key in conversation.answers:
            return tool.answers[key](conversation.answers[key])
        call.effects.is_resumed = False  # a job's earlier run had no answer, so stopped here too
        if call.effects.may_have_happened:
            raise SetupError(f"{tool.label} must ask before it writes to the upstream")
        conversation.lacks = conversation.lacks or key
        raise _StopHandler

    # The question and its state are about the arguments as sent, whatever the handler does to them.
    call.typed_arguments, call.ask = copy.deepcopy(call.typed_arguments), answer
    try:
        reply = await proceed(call)
    except BaseException as error:
        if is_cancellation(error) or not conversation.lacks:
            raise
    finally:
        call.ask = None
    if conversation.lacks:  # even if the handler went on without its answer
        raise UnansweredError
    return reply
