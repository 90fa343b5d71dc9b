"""`paginate`: opens the call's cursor, and binds the next one to the same call.

A cursor is a back end's position, sealed so that the client can neither read nor alter it. If its
tool has defaults, a dot and a note of those follow. The binding covers that note.
"""

from collections.abc import Iterator
from typing import Any

from ....schema.values import fingerprint
from ...contract.names import WAIT_FIELD
from ...handlers.reply import Reply
from ...support import limits
from ...support.errors import Refusal
from ...support.sealing import ExpiredError, servers_sealer
from ..call import Call, NextStage
from ..fingerprints import Fingerprints

_NOT_ISSUED = "was not issued to this caller for these arguments"


async def run(call: Call, proceed: NextStage) -> Reply:
    assert call.tool.paginate
    may_change = ("cursor", "limit", WAIT_FIELD) if call.tool.wait else ("cursor", "limit")
    sealer, fingerprints = servers_sealer(await call.secret()), Fingerprints(call, *may_change)
    if cursor := call.arguments.get("cursor"):
        sealed, _, earlier_defaults = cursor.partition(".")
        try:
            call.start = sealer.unseal(sealed, _bindings(call, fingerprints, earlier_defaults))
        except ValueError as error:
            if not call.backend.takes_any_cursor:
                why = "has expired" if isinstance(error, ExpiredError) else _NOT_ISSUED
                raise Refusal("INVALID_CURSOR", f"The cursor {why}.") from None
    defaults, ttl = fingerprints.defaults(every_field=False), call.tool.paginate.ttl
    binding = _binding(call, fingerprints.current, defaults)

    def make_cursor(position: Any) -> str:
        made = sealer.seal(position, ttl, binding) + (defaults and f".{defaults}")
        if len(made) > limits.CURSOR_CHARS:
            raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
        return made

    call.make_cursor = make_cursor
    return await proceed(call)


def _bindings(call: Call, fingerprints: Fingerprints, defaults: str) -> Iterator[str]:
    yield _binding(call, fingerprints.under(defaults), defaults)
    yield _binding(call, fingerprints.completed, defaults)  # as release 0.1 hashed them


def _binding(call: Call, arguments_hash: str, defaults: str) -> str:
    """A cursor is good for one caller, tool, set of arguments, upstream and account."""
    system = call.backend.system(call.tool)
    whose = [call.whose, call.tool.name, arguments_hash, *system.identity, *call.marks]
    return fingerprint(whose) + defaults
