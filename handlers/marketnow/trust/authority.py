"""CA keys. The store has their public halves. Private ones are files that only the operator reads.

A key is `active` if it signs, `retired` if it was ours and its signatures still count, `trusted` if
it is another CA's, or `compromised`.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from marketnow_contract import models
from toolcast.runtime import Database, InvalidArgumentError

from .. import atc
from ..values import timestamp


@dataclass(frozen=True)
class Signer:
    ca_id: str
    public_key: str
    sign: Callable[[bytes], bytes]


def keys(db: Database) -> Sequence[Any]:
    return db.execute("SELECT * FROM marketnow_keys ORDER BY created_at, id").all()


def keyring(db: Database, *, own_only: bool = False) -> atc.Keyring:
    def is_revoked(card_id: str) -> bool | None:
        row = db.execute(
            "SELECT revoked_at FROM marketnow_cards WHERE id = :id", {"id": card_id}
        ).first()
        return None if row is None else row.revoked_at is not None

    rows = [(row, bytes(row.public_key)) for row in keys(db)]
    ours = [
        atc.Issuer(r.ca_id, key, is_revoked) for r, key in rows if r.state in ("active", "retired")
    ]
    others = [atc.Issuer(r.ca_id, key) for r, key in rows if r.state == "trusted" and not own_only]
    return atc.Keyring(ours + others, [key for row, key in rows if row.state == "compromised"])


def newest_own_key(db: Database) -> Any:
    if (row := _latest_own(db)) is None:
        raise InvalidArgumentError("this store has no CA; `ca init` makes one")
    return row


def create(db: Database, folder: Path, ca_id: str) -> str:
    if _latest_own(db):
        raise InvalidArgumentError("this store has a CA already; `ca rotate` replaces its key")
    return _new_key(db, folder, ca_id)


def rotate(db: Database, folder: Path, *, compromised: bool) -> str:
    old = newest_own_key(db)
    if old.state == "active":
        _set_state(db, old.id, "compromised" if compromised else "retired")
    return _new_key(db, folder, old.ca_id)


def trust(db: Database, ca_id: str, key: bytes) -> str:
    known = next((row for row in keys(db) if bytes(row.public_key) == key), None)
    if known is None:
        return _insert(db, ca_id, key, "trusted")
    if (known.ca_id, known.state) != (ca_id, "trusted"):
        raise InvalidArgumentError(f"this is the {known.state} key {known.id} of {known.ca_id}")
    return str(known.id)


def compromise(db: Database, key_id: str) -> None:
    _set_state(db, key_id.lower(), "compromised")


def signer(db: Database, folder: Path) -> Signer:
    row = newest_own_key(db)
    if row.state != "active":
        raise InvalidArgumentError("the CA's key is compromised; `ca rotate` makes a new one")
    path = folder / f"{row.id}.pem"
    if not path.exists():
        raise InvalidArgumentError(f"{path} is missing; name the folder of keys with --keys")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise InvalidArgumentError(f"others can read {path}; chmod 600 it, or rotate the key")
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError):
        key = None
    public = bytes(row.public_key)
    if not isinstance(key, Ed25519PrivateKey) or key.public_key().public_bytes_raw() != public:
        raise InvalidArgumentError(f"{path} is not the private half of the key {row.id}")
    return Signer(row.ca_id, atc.encode_key(public), key.sign)


def _latest_own(db: Database) -> Any:
    return db.execute(
        "SELECT * FROM marketnow_keys WHERE own ORDER BY state = 'active' DESC, created_at DESC"
    ).first()


def _new_key(db: Database, folder: Path, ca_id: str) -> str:
    key = Ed25519PrivateKey.generate()
    key_id = _insert(db, ca_id, key.public_key().public_bytes_raw(), "active")
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder / f"{key_id}.pem", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "wb", buffering=0) as file:
        file.write(pem)
        os.fsync(descriptor)  # before the store commits to it
    return key_id


def _insert(db: Database, ca_id: str, key: bytes, state: str) -> str:
    key_id = f"key_{hashlib.sha256(key).hexdigest()[:16]}"
    db.execute(
        "INSERT INTO marketnow_keys VALUES (:id, :ca_id, :key, :own, :state, :now)",
        {"id": key_id, "ca_id": ca_id, "key": key, "state": state}
        | {"own": state == "active", "now": timestamp()},
    )
    return key_id


def _set_state(db: Database, key_id: str, state: str) -> None:
    changed = db.execute(
        "UPDATE marketnow_keys SET state = :state WHERE id = :id", {"id": key_id, "state": state}
    )
    if not changed.rowcount:
        raise models.NotFoundError(f"No key has the ID {key_id}.")
