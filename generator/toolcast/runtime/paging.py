"""Pages, and the cursors that carry a handler's position to its next call."""

import base64
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..schema.values import dumps, loads
from . import limits
from .errors import Refusal

T = TypeVar("T")
_NONCE_BYTES = 12


@dataclass(frozen=True)
class Page(Generic[T]):
    """A paged tool's result. `next_position` is any small JSON value, or None on the last page."""

    result: T
    next_position: Any = None


def split_page(
    rows: Sequence[T], limit: int, position: Callable[[T], Any]
) -> tuple[Sequence[T], Any]:
    """From a query for `limit + 1` rows: this page's rows, and its `next_position`."""
    return rows[:limit], position(rows[limit - 1]) if len(rows) > limit else None


class Cursors:
    """Cursors for one caller, tool and set of arguments. AES-GCM both hides and signs them."""

    def __init__(self, secret: bytes, binding: str) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(secret)
        self._binding = binding.encode()

    def issue(self, position: Any, ttl: float) -> str:
        nonce = os.urandom(_NONCE_BYTES)
        payload = dumps([round(time.time() + ttl, 3), position])
        cursor = _text(nonce + self._cipher.encrypt(nonce, payload, self._binding))
        if len(cursor) > limits.CURSOR_CHARS:
            raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
        return cursor

    def position(self, cursor: str) -> Any:
        from cryptography.exceptions import InvalidTag

        try:
            sealed = base64.urlsafe_b64decode(cursor + "==")
            if _text(sealed) != cursor:  # the decoder skips stray characters and spare bits
                raise InvalidTag
            nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            expires_at, position = loads(self._cipher.decrypt(nonce, body, self._binding))
        except (InvalidTag, ValueError):
            message = "The cursor was not issued to this caller for these arguments."
            raise Refusal("INVALID_CURSOR", message) from None
        if time.time() > expires_at:
            raise Refusal("INVALID_CURSOR", "The cursor has expired.")
        return position


def _text(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
