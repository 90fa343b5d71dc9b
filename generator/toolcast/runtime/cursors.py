"""Cursors, which carry a handler's position to its next call. AES-GCM hides and signs them."""

import base64
import contextlib
import os
import time
from collections.abc import Iterable
from typing import Any

from ..schema.values import dumps, loads
from . import limits
from .errors import Refusal

_NONCE_BYTES = 12


class Cursors:
    """A cursor is issued for a binding, which is any text, and opens only with the same one."""

    def __init__(self, secret: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(secret)

    def issue(self, position: Any, ttl: float, binding: str) -> str:
        nonce = os.urandom(_NONCE_BYTES)
        payload = dumps([round(time.time() + ttl, 3), position])
        cursor = _text(nonce + self._cipher.encrypt(nonce, payload, binding.encode()))
        if len(cursor) > limits.CURSOR_CHARS:
            raise ValueError(f"next_position makes a cursor over {limits.CURSOR_CHARS} characters")
        return cursor

    def position(self, cursor: str, bindings: Iterable[str]) -> Any:
        """The position in a cursor that was issued for one of these bindings."""
        try:
            expires_at, position = loads(self._open(cursor, bindings))
        except ValueError:
            message = "The cursor was not issued to this caller for these arguments."
            raise Refusal("INVALID_CURSOR", message) from None
        if time.time() > expires_at:
            raise Refusal("INVALID_CURSOR", "The cursor has expired.")
        return position

    def _open(self, cursor: str, bindings: Iterable[str]) -> bytes:
        from cryptography.exceptions import InvalidTag

        sealed = base64.urlsafe_b64decode(cursor + "==")
        if _text(sealed) == cursor:  # the decoder skips stray characters and spare bits
            nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            for binding in bindings:
                with contextlib.suppress(InvalidTag):
                    return self._cipher.decrypt(nonce, body, binding.encode())
        raise ValueError("the cursor does not open")


def _text(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
