"""Messages. An agent sees one only through its own copy, so every query starts from there."""

import datetime
from collections.abc import Collection, Sequence
from typing import Any

from agentnet_contract import models
from toolcast.runtime import Database

from .ids import new_id

UNREAD = "c.received = TRUE AND c.deleted = FALSE AND c.is_read = FALSE"
"""The condition on a copy `c`. It is written as in the index of unread copies, which it needs."""

_VISIBLE = f"""
    SELECT m.*, t.subject, a.name AS sender_name, {UNREAD} AS is_unread,
        (SELECT CASE WHEN count(*) = 1 THEN min(agent_id) END FROM agentnet_copies
         WHERE message_seq = m.seq AND received = TRUE) AS only_recipient,
        (SELECT count(*) FROM agentnet_members WHERE thread_id = m.thread_id) AS members
    FROM agentnet_copies c
    JOIN agentnet_messages m ON m.seq = c.message_seq
    JOIN agentnet_threads t ON t.id = m.thread_id
    JOIN agentnet_agents a ON a.id = m.sender
    WHERE c.agent_id = :agent AND c.deleted = FALSE
"""


def deliver(
    db: Database,
    sender: str,
    recipients: Collection[str],
    thread_id: str,
    args: models.SendMessageArgs | models.PostToThreadArgs,
) -> models.SendMessageResult:
    message_id = new_id("msg")
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
    seq = db.execute(
        """INSERT INTO agentnet_messages (id, thread_id, sender, body, priority, reply_to, sent_at)
           VALUES (:id, :thread, :sender, :body, :priority, :reply_to, :now) RETURNING seq""",
        {
            "id": message_id,
            "thread": thread_id,
            "sender": sender,
            "body": args.body.encode(),
            "priority": args.priority,
            "reply_to": args.reply_to,
            "now": now.replace("+00:00", "Z"),
        },
    ).scalar_one()
    db.execute(
        "INSERT INTO agentnet_copies (message_seq, agent_id, received) VALUES (:seq, :agent, :got)",
        [{"seq": seq, "agent": a, "got": a in recipients} for a in sorted({sender, *recipients})],
    )
    return {"id": message_id, "status": "queued", "thread_id": thread_id}


def holders(db: Database, message_id: str) -> dict[str, str]:
    """The agents that sent or received a message, each with the message's thread."""
    rows = db.execute(
        """SELECT c.agent_id, m.thread_id FROM agentnet_messages m
           JOIN agentnet_copies c ON c.message_seq = m.seq WHERE m.id = :id""",
        {"id": message_id},
    )
    return {row.agent_id: row.thread_id for row in rows}


def newest_first(
    db: Database, agent: str, args: models.ListMessagesArgs, before: int | None
) -> Sequence[Any]:
    """One row more than the limit, which shows whether there is a further page."""
    conditions = []
    if args.thread_id:
        conditions.append("m.thread_id = :thread")
    if args.sent:
        conditions.append("m.sender = :agent")
    # Both columns hold the same number. The order must name the one in the index that is used.
    seq = "m.seq" if conditions else "c.message_seq"
    if args.unread:
        conditions.append(UNREAD)
    if not conditions:
        conditions.append("c.received = TRUE")
    if before:
        conditions.append(f"{seq} < :before")
    return db.execute(
        f"{_VISIBLE} AND {' AND '.join(conditions)} ORDER BY {seq} DESC LIMIT :rows",
        {"agent": agent, "thread": args.thread_id, "before": before, "rows": args.limit + 1},
    ).all()


def unread_oldest_first(db: Database, agent: str, after: int, rows: int) -> Sequence[Any]:
    return db.execute(
        f"{_VISIBLE} AND {UNREAD} AND c.message_seq > :after ORDER BY c.message_seq LIMIT :rows",
        {"agent": agent, "after": after, "rows": rows},
    ).all()


def agents_with_unread(db: Database, agents: list[str]) -> Sequence[str]:
    found = db.execute(
        f"""SELECT a.id FROM agentnet_agents a WHERE a.id IN :agents AND EXISTS (
                SELECT 1 FROM agentnet_copies c WHERE c.agent_id = a.id AND {UNREAD}
            )""",
        {"agents": agents},
    )
    return found.scalars().all()


def as_message(row: Any, reader: str) -> models.Message:
    message: models.Message = {
        "id": row.id,
        "thread_id": row.thread_id,
        "from": row.sender,
        "from_name": row.sender_name,
        "body": row.body.decode(),
        "priority": row.priority,
        "sent_at": row.sent_at,
    }
    if row.only_recipient and row.sender == reader:
        message["to"] = row.only_recipient
    if row.only_recipient and row.reply_to and row.members > 2:
        message["private"] = True
    if row.is_unread:
        message["unread"] = True
    if row.reply_to:
        message["reply_to"] = row.reply_to
    if row.subject:
        message["subject"] = row.subject.decode()
    return message


def mark_read(db: Database, agent: str, message_ids: Sequence[str]) -> None:
    held = db.execute(
        """SELECT m.id, m.seq FROM agentnet_messages m WHERE m.id IN :ids AND EXISTS (
               SELECT 1 FROM agentnet_copies WHERE message_seq = m.seq AND agent_id = :agent
           )""",
        {"agent": agent, "ids": message_ids},
    ).all()
    if unknown := set(message_ids) - {row.id for row in held}:
        raise models.NotFoundError(f"You have no message with the ID {', '.join(sorted(unknown))}.")
    db.execute(
        "UPDATE agentnet_copies SET is_read = TRUE WHERE message_seq IN :held AND agent_id = :id",
        {"id": agent, "held": [row.seq for row in held]},
    )


def count_unread(db: Database, agent: str) -> int:
    counted = db.execute(
        f"SELECT count(*) FROM agentnet_copies c WHERE c.agent_id = :agent AND {UNREAD}",
        {"agent": agent},
    )
    return int(counted.scalar_one())


def delete_copy(db: Database, agent: str, message_id: str) -> None:
    values = {"agent": agent, "id": message_id}
    # Writing the row first makes two holders who delete at once take turns.
    seq = db.execute(
        """UPDATE agentnet_messages SET priority = priority WHERE id = :id AND EXISTS (
               SELECT 1 FROM agentnet_copies WHERE message_seq = seq AND agent_id = :agent
           ) RETURNING seq""",
        values,
    ).scalar()
    if seq is None:
        raise models.NotFoundError("You have no message with this ID.")
    db.execute(
        "UPDATE agentnet_copies SET deleted = TRUE WHERE message_seq = :seq AND agent_id = :agent",
        {"seq": seq, "agent": agent},
    )
    db.execute(
        """UPDATE agentnet_messages SET body = NULL WHERE seq = :seq AND NOT EXISTS (
               SELECT 1 FROM agentnet_copies WHERE message_seq = :seq AND deleted = FALSE
           )""",
        {"seq": seq},
    )
