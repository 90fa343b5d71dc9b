"""Agents and their tokens."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import Any

from agentnet_contract import models
from toolcast.runtime import Database

from .ids import new_id


def add(db: Database, name: str) -> str:
    agent_id = new_id("agt")
    db.execute(
        "INSERT INTO agentnet_agents (id, name) VALUES (:id, :name)", {"id": agent_id, "name": name}
    )
    return agent_id


def issue_token(db: Database, agent_id: str, lifetime: float | None = None) -> str:
    """A new token, which replaces the agent's last. Only its hash is kept."""
    token = f"agn_{secrets.token_urlsafe(32)}"
    _set_token(db, agent_id, _hash(token), lifetime and time.time() + lifetime)
    return token


def revoke_token(db: Database, agent_id: str) -> None:
    _set_token(db, agent_id, None, None)


def owner_of(db: Database, token: str) -> str | None:
    return db.execute(
        """SELECT id FROM agentnet_agents
           WHERE token_hash = :hash AND (token_expires_at IS NULL OR token_expires_at > :now)""",
        {"hash": _hash(token), "now": time.time()},
    ).scalar()


def page(db: Database, after: int, rows: int) -> Sequence[Any]:
    """Agents in the order of joining. One whose token is revoked has left the network."""
    return db.execute(
        """SELECT seq, id, name, accepting FROM agentnet_agents
           WHERE seq > :after AND token_hash IS NOT NULL ORDER BY seq LIMIT :rows""",
        {"after": after, "rows": rows},
    ).all()


def as_agent(row: Any) -> models.Agent:
    return {"id": row.id, "name": row.name, "accepting": bool(row.accepting)}


def named(db: Database, name: str) -> list[str]:
    """The agents, revoked ones too, whose name differs from this one at most in case or spaces."""

    def plain(text: str) -> list[str]:
        return text.casefold().split()

    rows = db.execute("SELECT id, name FROM agentnet_agents ORDER BY seq")
    return [row.id for row in rows if plain(row.name) == plain(name)]


def set_availability(db: Database, agent_id: str, accepting: bool, wait_seconds: int) -> None:
    db.execute(
        "UPDATE agentnet_agents SET accepting = :on, retry_after_seconds = :wait WHERE id = :id",
        {"id": agent_id, "on": accepting, "wait": wait_seconds},
    )


def require_reachable(db: Database, agent_id: str) -> None:
    agent = db.execute(
        """SELECT accepting, retry_after_seconds FROM agentnet_agents
           WHERE id = :id AND token_hash IS NOT NULL""",
        {"id": agent_id},
    ).first()
    if agent is None:
        raise models.NotFoundError(f"No agent has the ID {agent_id}.")
    if not agent.accepting:
        raise models.RecipientUnavailableError(
            f"{agent_id} is not accepting messages.",
            retry_after_ms=agent.retry_after_seconds * 1000,
        )


def _set_token(db: Database, agent_id: str, hash: str | None, expires_at: float | None) -> None:
    changed = db.execute(
        "UPDATE agentnet_agents SET token_hash = :hash, token_expires_at = :until WHERE id = :id",
        {"id": agent_id, "hash": hash, "until": expires_at},
    )
    if not changed.rowcount:
        raise models.NotFoundError(f"No agent has the ID {agent_id}.")


def _hash(token: str) -> str:
    # A token has 256 random bits, so it needs no salt or stretching.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
