"""Alembic runs this script to migrate. `migrate.py` hands it the connection and the options."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
