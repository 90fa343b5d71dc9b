from alembic import op

revision, down_revision = "0001", None


def upgrade():
    op.execute("CREATE TABLE works_rows (label text)")
