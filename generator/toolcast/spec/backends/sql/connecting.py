"""Opens a database for `verify` and `import`, through the runtime's own driver."""

import contextlib
from collections.abc import Iterator

from ....runtime.backends.sql.connecting import driver_at
from ....runtime.store.transaction import Transaction
from ....runtime.support import limits
from ....runtime.support.errors import SetupError, StoreUnavailableError
from ....runtime.support.scrubbing import message_of
from .describing import Describer
from .sqlite import SqliteDescriber


class UnreachableError(Exception):
    """The database cannot be read. The text says why, and has no secret."""


@contextlib.contextmanager
def describer_at(address: str, name: str) -> Iterator[Describer]:
    try:
        driver = driver_at(address, name)
        settings = driver.settings(write=False, for_handler=False)
        reading = Transaction(
            driver.connector, write=False, seconds=limits.SQL_DESCRIBE_SECONDS, settings=settings
        )
        with (
            contextlib.closing(driver.connector),
            contextlib.closing(reading),
            reading.connection() as connection,
        ):
            if reading.dialect == "sqlite":
                yield SqliteDescriber(driver, connection)
            else:
                from .postgres import PostgresDescriber  # psycopg may not be installed

                yield PostgresDescriber(driver, connection)
    except (StoreUnavailableError, SetupError) as error:
        raise UnreachableError(message_of(error)) from None
