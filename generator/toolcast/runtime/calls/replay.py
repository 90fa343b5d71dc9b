"""`idempotency`: a key that already has a reply gets that reply again, and nothing else runs.

A key that has none goes on in `call.key`, and the last stage claims it.
"""

from ..app import App
from ..contract import KEY_FIELD, Tool
from ..reply import Reply
from .call import Call, Proceed
from .fingerprints import Fingerprints


def applies(tool: Tool, app: App) -> bool:
    return bool(tool.idempotency and app.store)


async def run(call: Call, proceed: Proceed) -> Reply:
    if call.is_keyed and (recorded := await call.blocking(_look_up, call)):
        return Reply.from_record(recorded)
    return await proceed(call)


def _look_up(call: Call) -> str | None:
    arguments = Fingerprints(call, KEY_FIELD)
    call.key = call.work.store.key(
        call.tool, call.context.caller, call.arguments[KEY_FIELD], arguments.current, arguments
    )
    return call.key.recorded()
