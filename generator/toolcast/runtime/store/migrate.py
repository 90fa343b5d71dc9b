"""Bringing a store's tables up to date with a folder of Alembic revisions."""

import threading
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from ..support.errors import SetupError
from .revisions import version_table

_ENVIRONMENT = Path(__file__).with_name("alembic_env")
_one_at_a_time = threading.Lock()  # Alembic's `op` is a global


def upgrade(connection: sa.Connection, owner: str, folder: Path) -> bool:
    """Apply the missing revisions, within the caller's transaction. False if none was missing.

    `owner` is "toolcast" or the server's name. Each has its own folder and version table.
    """
    if not folder.is_dir():
        raise SetupError(f"the migrations folder {folder} does not exist")
    options = {"version_table": version_table(owner), "transactional_ddl": True}
    config = Config(attributes={"connection": connection, **options})
    config.set_main_option("path_separator", "newline")
    for name, path in (("script_location", _ENVIRONMENT), ("version_locations", folder)):
        config.set_main_option(name, str(path.absolute()).replace("%", "%%"))

    def stored() -> set[str]:
        return set(MigrationContext.configure(connection, opts=options).get_current_heads())

    with _one_at_a_time:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if unknown := (before := stored()) - known:
            raise SetupError(
                f"the store was written by a newer version of {owner} "
                f"(revision {', '.join(sorted(unknown))}). Upgrade {owner} to open it."
            )
        command.upgrade(config, "heads")
        return stored() != before
