"""Sealing a value that must come back unread and unchanged, such as a cursor or a stored token.

AES-GCM both encrypts and authenticates it.
"""

import base64
import contextlib
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ...schema.values import dumps, fingerprint, loads

_NONCE_BYTES = 12


class ExpiredError(ValueError):
    """The sealed value is genuine, but its time is up."""


class Sealer:
    """A value is sealed with a *binding*, a text that says who may use it and for what.

    The binding is not sent to the client, and the value can be unsealed only with the same one.
    """

    def __init__(self, secret: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(secret)

    def seal(self, value: Any, ttl: float, binding: str) -> str:
        return self.encrypt(dumps([round(time.time() + ttl, 3), value]), binding)

    def unseal(self, text: str, bindings: Iterable[str]) -> Any:
        """Raises ValueError if the value has expired, or was sealed with none of the bindings."""
        expires_at, value = loads(self.decrypt(text, bindings))
        if time.time() > expires_at:
            raise ExpiredError
        return value

    def encrypt(self, data: bytes, binding: str = "") -> str:
        """Like `seal`, for bytes that do not expire."""
        nonce = os.urandom(_NONCE_BYTES)
        return _base64(nonce + self._cipher.encrypt(nonce, data, binding.encode()))

    def decrypt(self, text: str, bindings: Iterable[str] = ("",)) -> bytes:
        from cryptography.exceptions import InvalidTag

        sealed = base64.urlsafe_b64decode(text + "==")
        if _base64(sealed) == text:  # decoding ignores stray characters and spare bits
            nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            for binding in bindings:
                with contextlib.suppress(InvalidTag):
                    return self._cipher.decrypt(nonce, body, binding.encode())
        raise ValueError("the seal does not open")


@lru_cache(maxsize=1)
def servers_sealer(secret: bytes) -> Sealer:
    """A server has one secret, and setting up a cipher is slow."""
    return Sealer(secret)


def sealer_for(*known: str) -> Sealer:
    """For a row of the store. It opens only with these texts, which the store must not hold."""
    return Sealer(bytes.fromhex(fingerprint(["sealed with", *known])))


def keyed_hash(secret: bytes, value: object, chars: int = 16) -> str:
    """A hash that shows nothing of a value that could be guessed, such as a password."""
    import hmac

    return hmac.digest(secret, fingerprint(value).encode(), "sha256").hex()[:chars]


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
