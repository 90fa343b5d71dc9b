"""Which messages have been read, and indexes for listing sent messages and threads.

Nobody knows which of the stored messages were read, so they all start unread and none is lost.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_UNREAD = sa.text("received = TRUE AND deleted = FALSE AND is_read = FALSE")


def upgrade() -> None:
    op.add_column(
        "agentnet_copies",
        sa.Column("is_read", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_index(
        "agentnet_unread",
        "agentnet_copies",
        ["agent_id", "received", "deleted", "is_read", "message_seq"],
        sqlite_where=_UNREAD,
        postgresql_where=_UNREAD,
    )
    op.create_index("agentnet_messages_by_sender", "agentnet_messages", ["sender", "seq"])

    # This orders an agent's threads. It is the time in microseconds, but a stored thread has no
    # time, so it gets the number of its first message, which is smaller than any time.
    op.add_column(
        "agentnet_members", sa.Column("joined", sa.BigInteger, nullable=False, server_default="0")
    )
    op.execute(
        """UPDATE agentnet_members SET joined = (
               SELECT coalesce(min(seq), 0) FROM agentnet_messages m
               WHERE m.thread_id = agentnet_members.thread_id
           )"""
    )
    op.create_index(
        "agentnet_threads_by_member", "agentnet_members", ["agent_id", "joined", "thread_id"]
    )
