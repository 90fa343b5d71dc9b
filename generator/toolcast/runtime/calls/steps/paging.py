"""`paginate`: opens the call's cursor, and binds the next one to the same call."""

from collections.abc import Iterator
from functools import lru_cache, partial

from ....schema.values import fingerprint
from ...contract.names import WAIT_FIELD
from ...handlers.reply import Reply
from ...support.errors import Refusal
from ...support.sealing import Sealer
from ..call import Call, NextStage
from ..cursors import Cursor, make_cursor, read_cursor
from ..fingerprints import Fingerprints

_sealer = lru_cache(maxsize=1)(Sealer)  # a server has one secret, and setting up a cipher is slow


async def run(call: Call, proceed: NextStage) -> Reply:
    assert call.tool.paginate
    may_change = ("cursor", "limit", WAIT_FIELD) if call.tool.wait else ("cursor", "limit")
    sealer, fingerprints = _sealer(await call.secret()), Fingerprints(call, *may_change)
    position = None
    if cursor := call.arguments.get("cursor"):
        try:
            position = read_cursor(sealer, cursor, partial(_bindings, call, fingerprints))
        except Refusal:
            if not call.backend.takes_any_cursor:
                raise
    defaults = fingerprints.defaults(every_field=False)
    binding = _binding(call, fingerprints.current, defaults)
    ttl = call.tool.paginate.ttl
    seal = partial(make_cursor, sealer, ttl=ttl, binding=binding, defaults=defaults)
    call.cursor = Cursor(position, seal)
    return await proceed(call)


def _bindings(call: Call, fingerprints: Fingerprints, defaults: str) -> Iterator[str]:
    yield _binding(call, fingerprints.under(defaults), defaults)
    yield _binding(call, fingerprints.completed, defaults)  # as release 0.1 hashed them


def _binding(call: Call, arguments_hash: str, defaults: str) -> str:
    """A cursor is good for one caller, tool, set of arguments and upstream."""
    whose = [call.caller.id, call.tool.name, arguments_hash, *call.backend.identity]
    return fingerprint(whose) + defaults
