"""What a key's row needs if its call commits in another database. See `idempotency.py`."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("toolcast_keys", sa.Column("attempt", sa.Text))
    op.add_column("toolcast_keys", sa.Column("pending", sa.Text))
