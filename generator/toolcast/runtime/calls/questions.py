"""`confirm` and `ask`: a call that needs the person's answer ends with the question.

Nothing waits and nothing is locked. The call is made again with the answer and a sealed state,
which is good for one caller, tool and set of arguments, for a short time, and once.
"""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from ...schema.values import fingerprint
from .. import limits
from ..errors import Refusal, SetupError, ToolError
from ..questions import CONFIRM_KEY, Confirm, Conversation, Question
from ..reply import Asked, Reply, failure
from ..sealing import ExpiredError, Seal
from ..workers import is_cancellation
from . import results
from .call import Call, Proceed
from .fingerprints import Fingerprints


class _StopHandler(BaseException):
    """Not an Exception, so that a handler's own `except Exception` lets it through."""


class _UnansweredError(ToolError):
    code = "CONFIRMATION_UNAVAILABLE"


async def run(call: Call, proceed: Proceed) -> Reply:
    tool, origin = call.tool, call.origin
    if call.key and tool.confirm:
        call.key.refuse_if_taken()  # an approval could not change how such a call ends
    talk = Conversation() if origin.state is None else await _resume(call)
    talk.take(origin.responses, dict(tool.ask))
    if tool.confirm and not talk.is_approved:
        is_optional = tool.confirm.otherwise == "proceed" and talk.asked is None
        if origin.can_ask or not is_optional:
            return await _ask(call, talk, CONFIRM_KEY, tool.confirm)
    unanswered: list[str] = []
    if tool.ask:
        make_reply = call.make_reply or results.make_reply
        call.make_reply = partial(_with_answers, talk, unanswered, make_reply)
    call.is_counted = talk.is_counted
    reply = await proceed(call)
    if unanswered and reply.error == _UnansweredError.code:
        talk.is_counted = True
        return await _ask(call, talk, unanswered[0], tool.ask[unanswered[0]])
    return reply


async def _with_answers(
    talk: Conversation,
    unanswered: list[str],
    make_reply: Callable[[Call], Awaitable[Reply]],
    call: Call,
) -> Reply:
    def answer(key: str) -> Any:
        if key not in call.tool.ask:
            raise SetupError(f"{call.tool.label} has no question {key} in its `ask`")
        if key in talk.answers:
            return call.tool.answers[key](talk.answers[key])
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


async def _ask(call: Call, talk: Conversation, key: str, question: Confirm | Question) -> Reply:
    reply = failure(call.app.contract, call.tool.label, Refusal(_UnansweredError.code))
    if call.origin.can_ask:
        params = talk.put(key, question, call.tool.input.accept(call.arguments))
        seal = Seal(await call.secret())
        state = seal.close(asdict(talk), limits.QUESTION_SECONDS, _binding(call))
        reply.asked = Asked(key, params, state)
    return reply


async def _resume(call: Call) -> Conversation:
    seal = Seal(await call.secret())
    try:
        talk = Conversation(**seal.open(str(call.origin.state), [_binding(call)]))
    except ExpiredError:
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has expired.") from None
    except ValueError:
        message = "The requestState was not issued to this caller for this call."
        raise Refusal("INVALID_REQUEST_STATE", message) from None
    if call.app.store and not await call.blocking(lambda: call.work.store.use_once(talk.nonce)):
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has been used already.")
    return talk


def _binding(call: Call) -> str:
    about = [call.app.contract.name, call.tool.label, call.context.caller, *call.app.scope]
    return fingerprint({"question": about, "arguments": Fingerprints(call).current})
