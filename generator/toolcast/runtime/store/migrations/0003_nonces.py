"""A table for the nonces of answered questions, and fingerprints that are nothing but a hash.

A replica of release 0.2 may still be running. It claims a key with a "+" after the fingerprint if
it sends the API the row's ID as a key, and it keeps nonces among the rate limits.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_UNMARK = "UPDATE toolcast_keys SET fingerprint = rtrim(fingerprint, '+'), sent_key = id"
_ON_MARKED_CLAIM = """
    CREATE TRIGGER toolcast_unmark AFTER INSERT ON toolcast_keys
    FOR EACH ROW WHEN (NEW.fingerprint LIKE '%+')
"""


def upgrade() -> None:
    # Without the trigger, a retry of such a replica's call would seem to have other arguments.
    body = f"BEGIN {_UNMARK} WHERE id = NEW.id;"
    if op.get_context().dialect.name == "sqlite":
        op.execute(f"{_ON_MARKED_CLAIM} {body} END")
    else:
        op.execute(
            "CREATE OR REPLACE FUNCTION toolcast_unmark() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ {body} RETURN NULL; END $$"
        )
        op.execute(f"{_ON_MARKED_CLAIM} EXECUTE FUNCTION toolcast_unmark()")
    op.execute(f"{_UNMARK} WHERE fingerprint LIKE '%+'")
    op.create_table(
        "toolcast_nonces",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    # The old rows are left to expire. Without them, such a replica would take a used state again.
    op.execute(
        "INSERT INTO toolcast_nonces "
        "SELECT substr(id, 6), expires_at FROM toolcast_windows WHERE id LIKE 'used:%'"
    )
