"""Running the controls over a card, and signing one."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from toolcast.runtime import Checker, JsonObject

from ..values import member, utc_now
from . import controls, structure
from .controls import Caution, Check, Verification
from .keys import Keyring

_MOST_CHARS = 200
_NOT_EVALUATED = {"delegation": "ATC-009", "runtime_trust": "ATC-010"}


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The last five members are what the card states, whether or not it is valid."""

    valid: bool
    verification_mode: Literal["TRUST", "SELF_DESCRIBED"]
    trust_decision: Literal["TRUST", "DENY", "NOT_APPLICABLE"]
    controls_passed: list[str]
    controls_failed: list[str]
    errors: list[str]
    warnings: list[str]
    card_id: str | None
    issuer_ca_id: str | None
    trust_score: int | None
    risk_level: str | None
    expires_at: str | None


def verify(
    card: Any,
    *,
    ca_public_key: str | None = None,
    mode: Literal["trust", "self_described"] = "trust",
    revocation_status: Any = None,
    fetch_revocation: bool = False,
    keyring: Keyring | None = None,
    clock: Callable[[], datetime] = utc_now,
) -> Verdict:
    """Judge any JSON value as a card. `keyring` is used where `ca_public_key` is not given."""
    trust_mode = mode != "self_described"
    key, now = ca_public_key and ca_public_key.strip(), clock().astimezone(UTC)
    verification = Verification(card, trust_mode, key, revocation_status, keyring or Keyring(), now)
    is_ledger = isinstance(card, dict) and "payload" in card and "spec_version" not in card
    shapes = structure.LEDGER if is_ledger else structure.STANDARD
    checks = controls.LEDGER if is_ledger else controls.STANDARD
    remarks = {name: _run(shape, checks.get(name), verification) for name, shape in shapes.items()}
    said = [(name, text) for name, texts in remarks.items() for text in texts]
    failed = list(dict.fromkeys(name for name, text in said if not isinstance(text, Caution)))
    passed = [name for name in shapes if name not in failed]
    warnings = [f"{name}: {text}" for name, text in said if isinstance(text, Caution)]
    has_risk = is_ledger or "ATC-005" in passed
    score, level = structure.stated_risk(card if has_risk else None, is_ledger=is_ledger)
    warnings += _about_risk(score, level)
    times = member(card, "payload", "metadata") if is_ledger else member(card, "validity")
    return Verdict(
        valid=not failed,
        verification_mode="TRUST" if trust_mode else "SELF_DESCRIBED",
        trust_decision="NOT_APPLICABLE" if not trust_mode else "DENY" if failed else "TRUST",
        controls_passed=passed,
        controls_failed=failed,
        errors=[f"{name}: {text}" for name, text in said if not isinstance(text, Caution)],
        warnings=[*warnings, *_not_evaluated(verification, is_ledger, fetch_revocation)],
        card_id=_clipped(member(card["payload"] if is_ledger else card, "card_id")),
        issuer_ca_id=(
            verification.signer.ca_id
            if verification.signer
            else _clipped(None if is_ledger else member(card, "issuer", "ca_id"))
        ),
        trust_score=score,
        risk_level=level,
        expires_at=_clipped(member(times, "expires_at")),
    )


def sign(card: JsonObject, signer: Callable[[bytes], bytes]) -> JsonObject:
    """The card with its hash and signature. `signer` is an Ed25519 private key's `sign`."""
    message = controls.signed_bytes(card)
    proof = {
        "signature": base64.b64encode(signer(message)).decode(),
        "signed_payload_hash": hashlib.sha256(message).hexdigest(),
    }
    return {**card, "attestation": card["attestation"] | proof}


def _run(shape: Checker, check: Check | None, verification: Verification) -> list[str]:
    try:
        return shape.problems(verification.card) or (list(check(verification)) if check else [])
    except (ValueError, RecursionError):
        return [
            (
                "The card holds a value that cannot be checked, such as an integer from 2^53, "
                "a lone surrogate, a leap second or very deep nesting."
            )
        ]


def _about_risk(score: int | None, level: str | None) -> Iterator[str]:
    """A genuine card may well say that its agent is dangerous, and TRUST alone would hide that."""
    levels = (level, None if score is None else structure.risk_level(score))
    if worst := next((each for each in ("critical", "high") if each in levels), None):
        yield f"ATC-005: The card rates its agent's risk as {worst}, even if the card is genuine."


def _not_evaluated(
    verification: Verification, is_ledger: bool, fetch_revocation: bool
) -> Iterator[str]:
    if is_ledger:
        yield "This is a ledger card: ATC-001 to ATC-005 do not apply, and status is unsigned."
    for name, control in _NOT_EVALUATED.items():
        if member(verification.card, name) is not None:
            yield f"{control}: {name} is present, and was not evaluated."
    if not verification.trust_mode:
        yield "Only the card's own key was used, so anyone could have made it."
    if fetch_revocation:
        yield "Nothing is fetched. Get the issuer's list, and pass it as revocation_status."


def _clipped(value: object) -> str | None:
    return value[:_MOST_CHARS].encode(errors="replace").decode() if isinstance(value, str) else None
