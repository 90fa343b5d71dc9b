"""What a card must look like: a JSON Schema for each control, for each of the two shapes."""

from typing import Any

from toolcast.runtime import Checker, JsonObject

from ..values import member

_PATHS = ("none", "own_dir", "temp_dir", "home_dir", "system", "all")
_REACH = ("none", "allowlist", "all")
_CONFINEMENT = ("none", "sandboxed", "unrestricted")
CAPABILITIES: dict[str, dict[str, tuple[str, ...]]] = {
    "filesystem": {"read": _PATHS, "write": _PATHS},
    "network": {"egress": _REACH, "ingress": ("none", "bound_ports", "all")},
    "shell": {"exec": _CONFINEMENT, "spawn": _CONFINEMENT},
    "credentials": {"read_env": _REACH, "read_files": _REACH},
    "process": {"subprocess": _CONFINEMENT, "signals": ("none", "own", "all")},
}
_LOWEST_SCORE = {"low": 8, "medium": 5, "high": 2, "critical": 0}


def risk_level(score: float) -> str:
    return next(level for level, lowest in _LOWEST_SCORE.items() if score >= lowest)


def stated_risk(card: Any, *, is_ledger: bool) -> tuple[int | None, str | None]:
    """A card's score and risk level, each None if it is absent or not a possible one."""
    risk = member(card, "risk")
    if is_ledger:
        risk = member(card, "payload", "trust") or member(card, "payload")
    score = member(risk, "composite_trust" if is_ledger else "trust_score")
    level = member(risk, "risk_level")
    return (
        int(score) if type(score) in (int, float) and 0 <= score <= 10 else None,
        level if isinstance(level, str) and level in _LOWEST_SCORE else None,
    )


def _object(**members: JsonObject) -> JsonObject:
    return {"type": "object", "properties": members, "required": list(members)}


def _one_of(*choices: Any) -> JsonObject:
    return {"enum": list(choices)}


def _matching(pattern: str) -> JsonObject:
    return {"type": "string", "pattern": f"^{pattern}$"}


def _integer(lowest: int, highest: int) -> JsonObject:
    return {"type": "integer", "minimum": lowest, "maximum": highest}


def _list_of(**members: JsonObject) -> JsonObject:
    return {"type": "array", "items": _object(**members)}


_OBJECT = {"type": "object"}
_BOOLEAN = {"type": "boolean"}
_TEXT = {"type": "string", "minLength": 1}
_NAME = {**_TEXT, "maxLength": 100}
_TIME = {"type": "string", "format": "date-time"}
_CARD_ID = _matching("ATC-[0-9]{4}-[0-9]{6,}")
_ED25519 = _one_of("Ed25519")

_STANDARD = {
    "ATC-001": _object(
        spec_version=_one_of("ATC/1.0"),
        card_id=_CARD_ID,
        identity=_object(
            agent_id=_matching("[A-Za-z0-9_-]{3,128}"), agent_name=_NAME, agent_owner=_NAME
        ),
    ),
    "ATC-002": _object(
        issuer=_object(ca_id=_TEXT, ca_public_key=_TEXT, ca_algorithm=_ED25519),
        attestation=_object(
            subject_public_key=_TEXT,
            subject_algorithm=_ED25519,
            signature=_TEXT,
            signed_payload_hash=_matching("[0-9a-f]{64}"),
        ),
    ),
    "ATC-003": _object(
        capabilities=_object(
            **{
                group: _object(**{name: _one_of(*levels) for name, levels in members.items()})
                for group, members in CAPABILITIES.items()
            }
        )
    ),
    "ATC-004": _object(
        evidence=_object(
            audit_pipeline=_TEXT,
            audit_completed_at=_TIME,
            static_checks=_OBJECT,
            dynamic_checks=_OBJECT,
            runtime_checks=_OBJECT,
            findings=_list_of(
                layer=_TEXT,
                rule_id=_TEXT,
                description=_TEXT,
                severity=_one_of("info", *_LOWEST_SCORE),
            ),
        )
    ),
    "ATC-005": _object(
        risk=_object(
            trust_score=_integer(0, 10),
            risk_level=_one_of(*_LOWEST_SCORE),
            score_explanation=_TEXT,
            scored_at=_TIME,
            decision_authority=_one_of("consumer"),
        )
    ),
    "ATC-006": _object(attestation=_object(signature=_TEXT, signed_payload_hash=_TEXT)),
    "ATC-007": _object(
        card_id=_TEXT,
        revocation=_object(
            revocation_check_url=_TEXT,
            revocation_check_method=_one_of("ocsp", "crl", "simple_json"),
            revocation_check_required=_BOOLEAN,
        ),
    ),
    "ATC-008": _object(
        validity=_object(issued_at=_TIME, expires_at=_TIME, max_ttl_days=_integer(1, 365))
    ),
}
_LEDGER = {
    "ATC-006": _object(
        card_id=_CARD_ID,
        payload=_object(card_id=_CARD_ID),
        signature=_object(value=_matching("[0-9A-Fa-f]{128}")),
    ),
    "ATC-007": _object(payload=_object(card_id=_TEXT)),
    "ATC-008": _object(payload=_object(metadata=_object(issued_at=_TIME, expires_at=_TIME))),
}

STANDARD = {control: Checker(schema) for control, schema in _STANDARD.items()}
LEDGER = {control: Checker(schema) for control, schema in _LEDGER.items()}
EVIDENCE = Checker(
    {
        "type": "object",
        "properties": {
            "revoked": _BOOLEAN,
            "cards": _list_of(card_id=_TEXT, status=_TEXT),
            "revoked_cards": _list_of(card_id=_TEXT),
            **dict.fromkeys(("ca_id", "card_id", "status"), _TEXT),
            "issued_at": _TIME,
            "expires_at": _TIME,
        },
        # A list under another name may hold revocations that would go unread.
        "additionalProperties": {"not": {"type": "array"}},
        "anyOf": [{"required": [name]} for name in ("revoked", "cards", "revoked_cards")],
        "dependentRequired": {"revoked_cards": ["ca_id", "issued_at", "expires_at"]},
    }
)
