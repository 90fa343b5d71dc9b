"""Receipts. The marketplace takes no money: its operator records a payment made elsewhere."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, cast

import rfc8785

from marketnow_contract import models
from toolcast.runtime import Checker, Database, InvalidArgumentError, JsonObject

from .. import referrals
from ..atc.keys import has_signed
from ..catalog import skills
from ..values import dollars, timestamp
from . import authority, cards
from .authority import Signer

_SIGNATURE = {
    "type": "object",
    "properties": {
        "algorithm": {"const": "Ed25519"},
        "value": {"type": "string", "pattern": "^[0-9a-f]{128}$"},
    },
    "required": ["algorithm", "value"],
    "additionalProperties": False,
}
_RECEIPT = Checker(
    {
        "type": "object",
        "properties": {"signature": _SIGNATURE},
        "required": [
            *("receipt_id", "receipt_version", "issued_at", "mandate_id", "settle_txhash"),
            *("atc_card_id", "delivered", "amount_usd", "network", "signature"),
        ],
    }
)


@dataclass(frozen=True, kw_only=True)
class Purchase:
    skill_id: str
    network: str
    txhash: str
    cents: int | None = None
    """None for the skill's price."""
    ref_code: str | None = None
    card_id: str | None = None
    mandate_id: str | None = None


def record(db: Database, signer: Signer, purchase: Purchase) -> JsonObject:
    """A payment has one receipt. Recording it again gives that receipt, and credits nobody."""
    skill = skills.find(db, purchase.skill_id, unlisted=True)
    cents = skill.price_cents if purchase.cents is None else purchase.cents
    ref_code = purchase.ref_code and referrals.look_up(db, purchase.ref_code)["ref_code"]
    card = cards.find(db, purchase.card_id) if purchase.card_id else None
    receipt: JsonObject = {
        "receipt_id": f"rcpt_{secrets.token_hex(16)}",
        "receipt_version": "1.0.0",
        "issued_at": timestamp(),
        "mandate_id": purchase.mandate_id,
        "settle_txhash": purchase.txhash,
        "atc_card_id": card and card.id,
        "delivered": {
            "skill_id": skill.id,
            "license_key": f"lic_{secrets.token_hex(16)}",
            "content_sha256": skills.fingerprint_of(skill)[0],
        },
        "amount_usd": dollars(cents),
        "network": purchase.network,
    }
    value = signer.sign(rfc8785.dumps(receipt)).hex()
    receipt["signature"] = {"algorithm": "Ed25519", "value": value}
    is_hex = purchase.txhash.lower().startswith("0x")  # other encodings have two letter cases
    payment = [purchase.network.lower(), purchase.txhash.lower() if is_hex else purchase.txhash]
    values = {"id": receipt["receipt_id"], "payment": json.dumps(payment), "ref_code": ref_code}
    db.execute(
        """INSERT INTO marketnow_receipts VALUES (:id, :payment, :ref_code, :commission, :document)
           ON CONFLICT (payment) DO NOTHING""",
        values
        | {"commission": referrals.commission(cents) if ref_code else 0}
        | {"document": json.dumps(receipt)},
    )
    row = db.execute("SELECT * FROM marketnow_receipts WHERE payment = :payment", values).one()
    stored: JsonObject = json.loads(row.document)
    if purchase.cents is None:  # the price may have changed since
        receipt["amount_usd"] = stored["amount_usd"]
    if _terms(stored, row.ref_code) != _terms(receipt, ref_code):
        raise InvalidArgumentError(f"this payment is recorded on other terms, as {row.id}")
    if row.id == receipt["receipt_id"] and card and card.revoked_at:
        raise InvalidArgumentError(f"{card.id} is revoked; record the payment without it")
    if not check(db, row.id)["valid"]:
        raise InvalidArgumentError(
            f"this payment is recorded as {row.id}, which no longer verifies"
        )
    return stored


def _terms(receipt: JsonObject, ref_code: str | None) -> list[Any]:
    named = [receipt[name] for name in ("amount_usd", "mandate_id", "atc_card_id")]
    return [receipt["delivered"]["skill_id"], ref_code, *named]


def check(db: Database, receipt_id: str) -> models.VerifyReceiptResult:
    receipt_id = receipt_id.lower()
    result: models.VerifyReceiptResult = {"success": True, "valid": False, "receipt_id": receipt_id}
    document = db.execute(
        "SELECT document FROM marketnow_receipts WHERE id = :id", {"id": receipt_id}
    ).scalar()
    if document is None:
        return result | {"reason": "not_found"}
    try:
        receipt = json.loads(document)
        if _RECEIPT.problems(receipt) or receipt["receipt_id"] != receipt_id:
            return result | {"reason": "malformed"}
        message = rfc8785.dumps({k: v for k, v in receipt.items() if k != "signature"})
    except ValueError:
        return result | {"reason": "malformed"}
    signature = bytes.fromhex(receipt["signature"]["value"])
    issuers = authority.keyring(db, own_only=True).trusted
    if not any(has_signed(issuer.key, signature, message) for issuer in issuers):
        return result | {"reason": "signature_invalid"}
    return cast(models.VerifyReceiptResult, {**result, **receipt, "valid": True})
