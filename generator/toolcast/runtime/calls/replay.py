"""`idempotency`: if a call's key has a recorded reply, return it without running the handler.

Otherwise the key is left in `call.key`, and `execute.py` claims it.
"""

from ..contract import KEY_FIELD
from ..reply import Reply
from .call import Call, NextStage
from .fingerprints import Fingerprints


async def run(call: Call, proceed: NextStage) -> Reply:
    if call.is_keyed and (recorded := await call.blocking(_look_up, call)):
        return Reply.from_record(recorded)
    return await proceed(call)


def _look_up(call: Call) -> str | None:
    fingerprints = Fingerprints(call, KEY_FIELD)
    key, caller = call.arguments[KEY_FIELD], call.context.caller
    store, scope = call.work.store, call.app.upstream_identity
    call.key = store.key(call.tool, caller, key, fingerprints.current, fingerprints, scope)
    return call.key.recorded()
