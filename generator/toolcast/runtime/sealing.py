"""Values that a client carries for the server. AES-GCM hides and signs them."""

import base64
import contextlib
import os
import time
from collections.abc import Iterable
from typing import Any

from ..schema.values import dumps, loads

_NONCE_BYTES = 12


class ExpiredError(ValueError):
    pass


class Seal:
    """A value is sealed for a binding, which is any text, and opens only with the same one."""

    def __init__(self, secret: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(secret)

    def close(self, value: Any, ttl: float, binding: str) -> str:
        nonce = os.urandom(_NONCE_BYTES)
        payload = dumps([round(time.time() + ttl, 3), value])
        return _text(nonce + self._cipher.encrypt(nonce, payload, binding.encode()))

    def open(self, text: str, bindings: Iterable[str]) -> Any:
        """Raises ValueError unless it was sealed for one of these bindings, and is still good."""
        expires_at, value = loads(self._decrypt(text, bindings))
        if time.time() > expires_at:
            raise ExpiredError
        return value

    def _decrypt(self, text: str, bindings: Iterable[str]) -> bytes:
        from cryptography.exceptions import InvalidTag

        sealed = base64.urlsafe_b64decode(text + "==")
        if _text(sealed) == text:  # the decoder skips stray characters and spare bits
            nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            for binding in bindings:
                with contextlib.suppress(InvalidTag):
                    return self._cipher.decrypt(nonce, body, binding.encode())
        raise ValueError("the seal does not open")


def _text(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
