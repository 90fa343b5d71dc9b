"""The cards that this marketplace issues."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from marketnow_contract import models
from toolcast.runtime import Database, InvalidArgumentError, JsonObject

from .. import atc
from ..values import json_or_none, timestamp, utc_now
from . import authority
from .authority import Signer

_LIST_LIFETIME = timedelta(days=1)
_REASONS: dict[str, models.VerifyTrustResultReason] = {
    "ATC-006": "signature_invalid",
    "ATC-007": "revoked",
    "ATC-008": "expired",
}


@dataclass(frozen=True, kw_only=True)
class CardRequest:
    identity: JsonObject
    public_key: bytes
    grants: Mapping[str, str]
    """Such as `filesystem.read` -> `own_dir`. What is not granted is `none`."""
    basis: models.Audit | int
    """A review that this marketplace made, or the operator's own score."""
    days: int
    revocation_url: str


def issue(db: Database, signer: Signer, request: CardRequest) -> JsonObject:
    now = utc_now()
    draft = {
        "spec_version": "ATC/1.0",
        "card_id": f"ATC-{now.year}-{secrets.randbelow(10**12):012}",
        "issuer": {
            "ca_id": signer.ca_id,
            "ca_public_key": signer.public_key,
            "ca_algorithm": "Ed25519",
            "ca_url": request.revocation_url,
        },
        "identity": request.identity,
        "attestation": {
            "subject_public_key": atc.encode_key(request.public_key),
            "subject_algorithm": "Ed25519",
        },
        "capabilities": {
            group: {name: request.grants.get(f"{group}.{name}", "none") for name in members}
            for group, members in atc.CAPABILITIES.items()
        },
        **_assessment(request.basis, timestamp(now)),
        "revocation": {
            "revocation_check_url": request.revocation_url,
            "revocation_check_method": "simple_json",
            "revocation_check_required": True,
        },
        "validity": {
            "issued_at": timestamp(now),
            "expires_at": timestamp(now + timedelta(days=request.days)),
            "max_ttl_days": request.days,
        },
    }
    card = atc.sign(draft, signer.sign)
    verdict = atc.verify(card, mode="self_described")
    if not verdict.valid:
        raise InvalidArgumentError(f"the card would not be valid. {' '.join(verdict.errors)}")
    db.execute(
        "INSERT INTO marketnow_cards (id, document) VALUES (:id, :document)",
        {"id": card["card_id"], "document": json.dumps(card)},
    )
    return card


def _assessment(basis: models.Audit | int, now: str) -> JsonObject:
    """The evidence and risk members, which claim no check that was not run."""
    checks: JsonObject = {}
    if isinstance(basis, int):
        score, findings, when, how = basis, [], now, "The operator's judgement, with no checks run"
    else:
        score, findings, when = basis["score"], basis["findings"], basis["reviewed_at"]
        how, checks = "A static review", {"commit": basis["commit"], "files": basis["files"]}
    evidence = {
        "audit_pipeline": how,
        "audit_completed_at": when,
        "static_checks": checks,
        "dynamic_checks": {"sandbox_run": False},
        "runtime_checks": {},
        "findings": [
            {"layer": "static", "rule_id": f["rule"], "description": f["message"]}
            | {"severity": f["severity"]}
            for f in findings
        ],
    }
    risk = {
        "trust_score": score,
        "risk_level": atc.risk_level(score),
        "score_explanation": how,
        "scored_at": when,
        "decision_authority": "consumer",
    }
    return {"evidence": evidence, "risk": risk}


def find(db: Database, card_id: str) -> Any:
    row = db.execute(
        "SELECT * FROM marketnow_cards WHERE id = :id", {"id": card_id.upper()}
    ).first()
    if row is None:
        raise models.NotFoundError(f"This marketplace has issued no card {card_id}.")
    return row


def summaries(db: Database) -> list[JsonObject]:
    """What `check` says of every card, with any revocation. The oldest comes first."""
    rows = db.execute("SELECT id, revoked_at, reason FROM marketnow_cards ORDER BY id").all()
    found: list[JsonObject] = [
        {**check(db, row.id), "revoked_at": row.revoked_at, "revocation_reason": row.reason}
        for row in rows
    ]
    for summary in found:
        del summary["success"]
    return sorted(found, key=lambda summary: summary.get("issued_at", ""))


def revoke(db: Database, card_id: str, reason: str) -> None:
    db.execute(
        """UPDATE marketnow_cards SET revoked_at = :now, reason = :reason
           WHERE id = :id AND revoked_at IS NULL""",
        {"id": find(db, card_id).id, "now": timestamp(), "reason": reason},
    )


def revocation_list(db: Database) -> JsonObject:
    rows = db.execute(
        """SELECT id AS card_id, revoked_at, reason FROM marketnow_cards
           WHERE revoked_at IS NOT NULL ORDER BY revoked_at"""
    )
    revoked, now = [dict(row) for row in rows.mappings()], utc_now()
    return {
        "ca_id": authority.newest_own_key(db).ca_id,
        "issued_at": timestamp(now),
        "expires_at": timestamp(now + _LIST_LIFETIME),
        "revoked_cards": revoked,
    }


def check(db: Database, card_id: str) -> models.VerifyTrustResult:
    """Verifies the stored card afresh, so that one changed in the database fails."""
    row = find(db, card_id)
    result: models.VerifyTrustResult = {"success": True, "valid": False, "card_id": row.id}
    card = json_or_none(row.document)
    verdict = atc.verify(card, keyring=authority.keyring(db, own_only=True))
    failed = verdict.controls_failed
    if verdict.card_id != row.id or (failed and failed[0] not in _REASONS):
        return result | {"reason": "malformed"}
    if failed:
        result["reason"] = _REASONS[failed[0]]
    if "ATC-006" in failed:
        return result
    return {
        **result,
        "valid": verdict.valid,
        "agent_id": card["identity"]["agent_id"],
        "agent_name": card["identity"]["agent_name"],
        "sentinel_review_score": verdict.trust_score,
        "risk_level": card["risk"]["risk_level"],
        "decision_authority": card["risk"]["decision_authority"],
        "issued_at": card["validity"]["issued_at"],
        "expires_at": card["validity"]["expires_at"],
        "warnings": verdict.warnings,
    }
