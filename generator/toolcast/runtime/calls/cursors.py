"""A cursor is a handler's position, sealed so that the client can neither read nor alter it.

If its tool has defaults, a dot and a note of those follow. The binding covers that note.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..support import limits
from ..support.errors import Refusal
from ..support.sealing import ExpiredError, Sealer


class Cursor(NamedTuple):
    position: Any
    """Where the call's cursor points. None if it has none."""
    seal: Callable[[Any], str]
    """Makes the cursor for a later position."""


def make_cursor(sealer: Sealer, position: Any, ttl: float, binding: str, defaults: str) -> str:
    cursor = sealer.seal(position, ttl, binding) + (defaults and f".{defaults}")
    if len(cursor) > limits.CURSOR_CHARS:
        raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
    return cursor


def read_cursor(sealer: Sealer, cursor: str, bindings: Callable[[str], Iterable[str]]) -> Any:
    """The position in a cursor. `bindings` gives those that it may have, from its defaults."""
    sealed, _, defaults = cursor.partition(".")
    try:
        return sealer.unseal(sealed, bindings(defaults))
    except ExpiredError:
        raise Refusal("INVALID_CURSOR", "The cursor has expired.") from None
    except ValueError:
        message = "The cursor was not issued to this caller for these arguments."
        raise Refusal("INVALID_CURSOR", message) from None
