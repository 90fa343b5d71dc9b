"""Chooses the driver for a database's address."""

from ...store.connectors import connector_at
from ...store.sqlite import Sqlite
from .driver import Driver
from .sqlite import ExistingFile, SqliteDriver


def driver_at(address: str, name: str) -> Driver:
    """This does not connect yet. `name` is the upstream's."""
    connector = connector_at(address, f"the address of {name}", ExistingFile)
    if isinstance(connector, Sqlite):
        return SqliteDriver(name, connector)
    from .postgres import PostgresDriver  # psycopg may not be installed

    return PostgresDriver(name, connector)
