"""Threads and their members."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from agentnet_contract import models
from toolcast.runtime import Database

from .agents import as_agent
from .ids import new_id
from .messages import UNREAD

_UNREAD_MESSAGES = f"""
    agentnet_copies c JOIN agentnet_messages m ON m.seq = c.message_seq
    WHERE c.agent_id = :agent AND {UNREAD}
"""


def create(db: Database, members: Iterable[str], subject: str | None = None) -> str:
    thread_id = new_id("thr")
    db.execute(
        "INSERT INTO agentnet_threads (id, subject) VALUES (:id, :subject)",
        {"id": thread_id, "subject": subject and subject.encode()},
    )
    now = time.time_ns() // 1000
    db.execute(
        "INSERT INTO agentnet_members (thread_id, agent_id, joined) VALUES (:thread, :agent, :now)",
        [{"thread": thread_id, "agent": member, "now": now} for member in sorted(set(members))],
    )
    return thread_id


def other_members(db: Database, thread_id: str, caller: str) -> Sequence[Any]:
    """Those still on the network. To anyone who is not a member, a thread does not exist."""
    members = db.execute(
        """SELECT a.id, a.accepting, a.retry_after_seconds
           FROM agentnet_members m JOIN agentnet_agents a ON a.id = m.agent_id
           WHERE m.thread_id = :thread AND (a.token_hash IS NOT NULL OR a.id = :caller)""",
        {"thread": thread_id, "caller": caller},
    ).all()
    if not any(member.id == caller for member in members):
        raise models.NotFoundError("You have no thread with this ID.")
    return [member for member in members if member.id != caller]


def newest_first(
    db: Database, agent: str, args: models.ListThreadsArgs, before: Sequence[Any] | None
) -> Sequence[Any]:
    """One row more than the limit. `before` is the `joined` and `id` of the last row so far."""
    conditions = ["mine.agent_id = :agent"]
    values = {"agent": agent, "thread": args.thread_id, "rows": args.limit + 1}
    if args.thread_id:
        conditions.append("mine.thread_id = :thread")
    order = "mine.joined"
    if args.unread:
        # Without an index to sort by, the database starts from the few unread messages. With it,
        # it would read all of the agent's threads in order.
        order = "mine.joined + 0"
        conditions.append(f"mine.thread_id IN (SELECT m.thread_id FROM {_UNREAD_MESSAGES})")
    if before:
        conditions.append("(mine.joined, mine.thread_id) < (:joined, :id)")
        values |= {"joined": before[0], "id": before[1]}
    return db.execute(
        f"""SELECT t.id, t.subject, mine.joined
            FROM agentnet_members mine JOIN agentnet_threads t ON t.id = mine.thread_id
            WHERE {" AND ".join(conditions)}
            ORDER BY {order} DESC, mine.thread_id DESC LIMIT :rows""",
        values,
    ).all()


def as_threads(db: Database, agent: str, rows: Sequence[Any]) -> list[models.Thread]:
    """The rows of `newest_first`, with their members and the agent's unread counts."""
    threads = {row.id: models.Thread(id=row.id, members=[], unread=0) for row in rows}
    if not threads:
        return []
    for row in rows:
        if row.subject:
            threads[row.id]["subject"] = row.subject.decode()
    values = {"agent": agent, "threads": list(threads)}
    for member in db.execute(
        """SELECT m.thread_id, a.id, a.name, a.accepting AND a.token_hash IS NOT NULL AS accepting
           FROM agentnet_members m JOIN agentnet_agents a ON a.id = m.agent_id
           WHERE m.thread_id IN :threads ORDER BY a.seq""",
        values,
    ):
        threads[member.thread_id]["members"].append(as_agent(member))
    for thread_id, unread in db.execute(
        f"""SELECT m.thread_id, count(*) FROM {_UNREAD_MESSAGES}
            AND m.thread_id IN :threads GROUP BY m.thread_id""",
        values,
    ):
        threads[thread_id]["unread"] = unread
    return list(threads.values())
