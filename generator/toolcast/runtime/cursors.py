"""Cursors, which carry a handler's position to its next call."""

from collections.abc import Iterable
from typing import Any

from . import limits
from .errors import Refusal
from .sealing import ExpiredError, Seal


class Cursors(Seal):
    def issue(self, position: Any, ttl: float, binding: str) -> str:
        cursor = self.close(position, ttl, binding)
        if len(cursor) > limits.CURSOR_CHARS:
            raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
        return cursor

    def position(self, cursor: str, bindings: Iterable[str]) -> Any:
        """The position in a cursor that was issued for one of these bindings."""
        try:
            return self.open(cursor, bindings)
        except ExpiredError:
            raise Refusal("INVALID_CURSOR", "The cursor has expired.") from None
        except ValueError:
            message = "The cursor was not issued to this caller for these arguments."
            raise Refusal("INVALID_CURSOR", message) from None
