"""`confirm` and `ask`: a call that needs the user's answer ends with the question.

Nothing waits and nothing is locked. The client repeats the call with the answer and a sealed state.
That state is valid for that very call, for a short time, and only once.
"""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from ....schema.values import fingerprint
from ...contract.questions import CONFIRM_KEY, Confirm, Question
from ...handlers.reply import Asked, Reply
from ...support import limits
from ...support.errors import Refusal, SetupError, ToolError
from ...support.sealing import ExpiredError, Sealer
from ...support.workers import is_cancellation
from ..call import Call, NextStage
from ..render import results
from ..render.errors import error_reply
from .conversation import Conversation


class _StopHandler(BaseException):
    """Raised by `ctx.ask` when there is no answer yet. `except Exception` does not catch it."""


class _UnansweredError(ToolError):
    """Ends a call that lacks an answer, so that it is rolled back and its key is released."""

    code = "CONFIRMATION_UNAVAILABLE"


async def run(call: Call, proceed: NextStage) -> Reply:
    tool, request_info = call.tool, call.request_info
    if call.key and tool.confirm:
        call.key.refuse_if_taken()  # do not ask the user about a call that cannot run anyway
    conversation = Conversation() if request_info.state is None else await _resume(call)
    conversation.read_responses(request_info.responses, tool.ask)
    if tool.confirm and not conversation.is_approved:
        is_optional = tool.confirm.otherwise == "proceed" and conversation.asked is None
        if request_info.can_ask or not is_optional:
            return await _ask(call, conversation, CONFIRM_KEY, tool.confirm)
    unanswered: list[str] = []
    if tool.ask:
        make_reply = call.make_reply or results.make_reply
        call.make_reply = partial(_with_answers, conversation, unanswered, make_reply)
    call.is_counted = conversation.is_counted
    reply = await proceed(call)
    if unanswered and reply.error == _UnansweredError.code:
        conversation.is_counted = True
        return await _ask(call, conversation, unanswered[0], tool.ask[unanswered[0]])
    return reply


async def _with_answers(
    conversation: Conversation,
    unanswered: list[str],
    make_reply: Callable[[Call], Awaitable[Reply]],
    call: Call,
) -> Reply:
    """Run the handler with a working `ctx.ask`, which notes in `unanswered` what it lacks."""

    def answer(key: str) -> Any:
        if key not in call.tool.ask:
            raise SetupError(f"{call.tool.label} has no question {key} in its `ask`")
        if key in conversation.answers:
            return call.tool.answers[key](conversation.answers[key])
        if call.may_have_written_upstream:
            raise SetupError(f"{call.tool.label} must ask before it writes to the upstream")
        unanswered.append(key)
        raise _StopHandler

    call.context._ask = answer
    try:
        reply = await make_reply(call)
    except BaseException as error:
        if is_cancellation(error) or not unanswered:
            raise
    finally:
        call.context._ask = None
    if unanswered:  # even if the handler went on without its answer
        raise _UnansweredError
    return reply


async def _ask(
    call: Call, conversation: Conversation, key: str, question: Confirm | Question
) -> Reply:
    """The reply that carries a question. For a client that cannot ask, it is just an error."""
    reply = error_reply(call.app.contract, call.tool.label, Refusal(_UnansweredError.code))
    if call.request_info.can_ask:
        params = conversation.ask(key, question, call.tool.input.accept(call.arguments))
        secret = await call.secret()
        binding = _binding(call, secret)
        state = Sealer(secret).seal(asdict(conversation), limits.QUESTION_SECONDS, binding)
        reply.asked = Asked(key, params, state)
    return reply


async def _resume(call: Call) -> Conversation:
    """The conversation so far, from the `requestState` that the client sent back."""
    secret, state = await call.secret(), str(call.request_info.state)
    try:
        conversation = Conversation(**Sealer(secret).unseal(state, [_binding(call, secret)]))
    except ExpiredError:
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has expired.") from None
    except ValueError:
        message = "The requestState was not issued to this caller for this call."
        raise Refusal("INVALID_REQUEST_STATE", message) from None
    nonce = conversation.nonce
    if call.app.store and not await call.blocking(lambda: call.work.store.use_once(nonce)):
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has been used already.")
    return conversation


def _binding(call: Call, secret: bytes) -> str:
    """The user has answered for this very call, so a changed default or setting needs a new yes."""
    config = call.app.config
    about = [call.app.contract.name, call.tool.label, call.context.caller]
    settings = config.hashes(lambda: secret) if config else {}
    return fingerprint([about, settings, call.tool.input.accept(call.arguments)])
