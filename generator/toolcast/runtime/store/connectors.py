"""Chooses SQLite or PostgreSQL from a database's address."""

import os
import re
from pathlib import Path
from typing import TypeAlias

import platformdirs
import sqlalchemy as sa

from ..support.errors import SetupError
from .postgres import Postgres
from .sqlite import Sqlite
from .sqlite_file import SqliteFile

Connector: TypeAlias = Sqlite | Postgres

_CONNECTION_SETTING = re.compile(r"(?i)(?:^|[\s;])(?:host|hostaddr|dbname|service|password)\s*=")
_MISTYPED_URL = re.compile(r"(?i)(?:postgres|sqlite)[\w+]*:|(?:user|port)\s*=")


def connector_for(url: str | None, name: str) -> Connector:
    """The store's. Without an address, it is a SQLite file in the user's data folder."""
    if not url:
        return Sqlite(platformdirs.user_data_path("toolcast", appauthor=False) / f"{name}.db")
    return connector_at(url, "the store", SqliteFile)


def connector_at(url: str, what: str, file: type[SqliteFile]) -> Connector:
    """The connector for a database URL, a file's path, or libpq's `host=... dbname=...`."""
    try:
        if is_path(url):
            return Sqlite(Path(os.path.expanduser(url)), file)
        if not _is_url(url) and _CONNECTION_SETTING.search(url):
            return Postgres.from_settings(url)
        parsed = sa.make_url(url)
        if parsed.get_backend_name() in ("postgres", "postgresql"):
            return Postgres(parsed)
        # With two slashes, a path's first folder is read as a host. Options would have no effect.
        has_path = parsed.database not in (None, "", ":memory:")
        if (
            parsed.drivername.startswith("sqlite")
            and has_path
            and not (parsed.host or parsed.query)
        ):
            return Sqlite(Path(os.path.expanduser(parsed.database or "")), file)
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise SetupError(
        f"{what} must be a file's path, sqlite:///PATH, postgresql://... or host=... dbname=..."
    )


def is_path(address: str) -> bool:
    """A mistyped URL is none: as a file's name, it would make a new and empty store."""
    if _is_url(address) or address == ":memory:":
        return False
    looks_unlike = _CONNECTION_SETTING.search(address) or _MISTYPED_URL.match(address)
    return not looks_unlike or os.path.exists(address)


def _is_url(address: str) -> bool:
    return "://" in address.partition("=")[0]  # and not just in a setting, such as a password
