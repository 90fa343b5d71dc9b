"""Tables for jobs, and for answers on their way to another replica. See `jobs.py`, `answers.py`."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "toolcast_jobs",
        sa.Column("id", sa.Text, primary_key=True),  # a hash of the job's ID
        sa.Column("owner", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("tool", "status", "runner")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("claims", "lease")),
        sa.Column("leased_until", sa.Double, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("deaths", "size")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("must_stop", "is_seen")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created_at", "updated_at")),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
        *(sa.Column(name, sa.Text) for name in ("message", "checkpoint", "details", "reply")),
    )
    op.create_table(
        "toolcast_answers",
        sa.Column("id", sa.Text, primary_key=True),  # a hash of the question's ID and its caller
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("answer", sa.Text),
    )
