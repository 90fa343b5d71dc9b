"""Asks a database what a statement takes and gives, without running it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ....runtime.backends.sql.arguments import Argument
from ....runtime.backends.sql.driver import Driver
from ....runtime.store.lease import driver_connection_of
from .columns import Column, Type


class UnfitError(Exception):
    """The database cannot run a statement. Nothing has run, so the text can quote no row."""

    def __init__(self, said: str, edit: str = "Correct the query.") -> None:
        super().__init__(said)
        self.edit = edit


class Description(NamedTuple):
    columns: Sequence[Column]
    parameters: Sequence[Type] = ()
    """What the database takes each argument for, if it says."""


class Describer:
    """It has one transaction, which only reads."""

    def __init__(self, driver: Driver, connection: sa.Connection) -> None:
        self.driver, self.connection = driver, connection
        self.raw: Any = driver_connection_of(connection)

    def describe(self, sql: str, arguments: Sequence[Argument] = ()) -> Description:
        """Raises an UnfitError, also if a privilege is missing."""
        raise NotImplementedError

    @property
    def own_name(self) -> str:
        raise NotImplementedError

    def is_keyword(self, name: str) -> bool:
        """Whether a plain name in lower case needs quotes all the same."""
        raise NotImplementedError

    def has_constraint(self, name: str) -> bool:
        """Whether an error can have this name, as `sql.errors` gives it."""
        raise NotImplementedError
