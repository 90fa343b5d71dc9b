"""`confirm` and `ask`: a call that needs the user's answer ends with the question.

Nothing waits and nothing is locked. The client repeats the call with the answer and a sealed state.
That state is valid for that very call, for a short time, and only once.
"""

from dataclasses import asdict

from ....schema.values import fingerprint
from ...contract.questions import CONFIRM_KEY, Confirm, Question
from ...handlers.reply import Asked, Reply
from ...support import limits
from ...support.errors import Refusal
from ...support.sealing import ExpiredError, servers_sealer
from ..call import Call, NextStage
from ..conversation import Conversation, UnansweredError
from ..render.errors import error_reply


async def run(call: Call, proceed: NextStage) -> Reply:
    tool, request_info = call.tool, call.request_info
    if call.key and tool.confirm and not call.earlier:
        call.key.refuse_if_taken()  # do not ask the user about a call that cannot run anyway
    conversation = call.earlier or await _resume(call)
    call.conversation, call.is_counted = conversation, conversation.is_counted
    conversation.read_responses(request_info.responses, tool.ask)
    if tool.confirm and not conversation.is_approved:
        is_optional = tool.confirm.otherwise == "proceed" and conversation.asked is None
        if request_info.can_ask or not is_optional:
            return await _ask(call, conversation, CONFIRM_KEY, tool.confirm)
    reply = await proceed(call)
    if (key := conversation.lacks) and reply.error == UnansweredError.code:
        conversation.is_counted = True
        return await _ask(call, conversation, key, tool.ask[key])
    return reply


async def _ask(
    call: Call, conversation: Conversation, key: str, question: Confirm | Question
) -> Reply:
    """The reply that carries a question. For a client that cannot ask, it is just an error."""
    reply = error_reply(call.contract, call.tool.label, Refusal(UnansweredError.code))
    if call.request_info.can_ask:
        params = conversation.ask(key, question, call.values)
        secret = await call.secret()
        sealer, binding = servers_sealer(secret), _binding(call, secret)
        state = sealer.seal(asdict(conversation), limits.QUESTION_SECONDS, binding)
        reply.asked = Asked(key, params, state)
    return reply


async def _resume(call: Call) -> Conversation:
    """The conversation so far, from the `requestState` that the client sent back."""
    if call.request_info.state is None:
        return Conversation()
    secret, state = await call.secret(), str(call.request_info.state)
    try:
        members = servers_sealer(secret).unseal(state, [_binding(call, secret)])
    except ExpiredError:
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has expired.") from None
    except ValueError:
        message = "The requestState was not issued to this caller for this call."
        raise Refusal("INVALID_REQUEST_STATE", message) from None
    conversation = Conversation(**members)
    nonce = conversation.nonce
    if call.app.store and not await call.blocking(lambda: call.work.store.use_once(nonce)):
        raise Refusal("INVALID_REQUEST_STATE", "The requestState has been used already.")
    return conversation


def _binding(call: Call, secret: bytes) -> str:
    """The user has answered for this very call, so a changed default or setting needs a new yes."""
    config = call.app.config
    about = [call.contract.name, call.tool.label, call.whose, *call.marks]
    settings = config.hashes(lambda: secret) if config else {}
    return fingerprint([about, settings, call.values])
