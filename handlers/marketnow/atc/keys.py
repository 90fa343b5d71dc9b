"""Ed25519 keys and signatures as cards write them, and the keys that a verifier trusts."""

import base64
from collections.abc import Callable, Collection
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

# DER allows one encoding of an Ed25519 SubjectPublicKeyInfo: this, then the key (RFC 8410).
_SPKI = bytes.fromhex("302a300506032b6570032100")


@dataclass(frozen=True)
class Issuer:
    ca_id: str
    key: bytes
    is_revoked: Callable[[str], bool | None] = lambda card_id: None
    """The issuer's own record of a card, if this verifier can read it. Otherwise None."""


@dataclass(frozen=True)
class Keyring:
    trusted: Collection[Issuer] = ()
    compromised: Collection[bytes] = ()
    """Keys under which nothing verifies, whoever supplies them."""


def decode_base64(text: object) -> bytes | None:
    """Accepts only the canonical form, so that a signature has just one spelling."""
    try:
        data = base64.b64decode(text) if isinstance(text, str) else b""
    except ValueError:
        return None
    return data if base64.b64encode(data).decode() == text else None


def decode_key(text: object) -> bytes | None:
    """The 32 bytes of a base64 key, raw or SPKI. None if it is neither."""
    key = (decode_base64(text) or b"").removeprefix(_SPKI)
    return key if len(key) == 32 else None


def encode_key(key: bytes) -> str:
    return base64.b64encode(_SPKI + key).decode()


def has_signed(key: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True
