"""A cursor is a handler's position, sealed so that the client can neither read nor alter it."""

from collections.abc import Iterable
from typing import Any

from . import limits
from .errors import Refusal
from .sealing import ExpiredError, Sealer


def make_cursor(sealer: Sealer, position: Any, ttl: float, binding: str) -> str:
    cursor = sealer.seal(position, ttl, binding)
    if len(cursor) > limits.CURSOR_CHARS:
        raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
    return cursor


def read_cursor(sealer: Sealer, cursor: str, bindings: Iterable[str]) -> Any:
    """The position in a cursor. Raises INVALID_CURSOR unless it has one of these bindings."""
    try:
        return sealer.unseal(cursor, bindings)
    except ExpiredError:
        raise Refusal("INVALID_CURSOR", "The cursor has expired.") from None
    except ValueError:
        message = "The cursor was not issued to this caller for these arguments."
        raise Refusal("INVALID_CURSOR", message) from None
