"""What differs between PostgreSQL and SQLite, once the store's code has begun a transaction.

A tool's statements go to the driver's own connection, `raw`, since SQLAlchemy would convert values
on their way, and not all of them exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ...store.attempts import Outcome
from ...store.connectors import Connector
from .arguments import Argument
from .declared import SortKey, Statement


class Table(NamedTuple):
    """What a statement has given."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """Their values are JSON, but for the first few if the statement was run with `kept`."""
    changed: int | None = None
    """If it has no columns: how many rows it has changed, if the database says."""
    is_loosely_typed: bool = False
    """Whether JSON and times come as text, as they do from SQLite."""


@dataclass(frozen=True)
class Fault:
    """A database's error without its text, which may quote anybody's rows."""

    code: str
    """The SQLSTATE. An error of SQLite's has the nearest."""
    kind: str
    """That code in words."""
    constraint: str | None = None
    """Its name in the schema, which may be logged."""
    other_names: Sequence[str] = ()
    """What else `sql.errors` may call it. These are only compared, and never shown."""
    argument: int | None = None
    """The index of the argument that could not be read."""


class Driver:
    nulls_are_largest: bool
    """Whether they come last in an ascending order."""
    last_equality = "= ?"
    """How a range of a page holds a column to one value, if the next column varies."""
    can_be_traced = False
    """Whether `outcome` can say how a transaction ended."""

    def __init__(self, name: str, connector: Connector) -> None:
        self.name, self.connector = name, connector

    def settings(self, *, write: bool, for_handler: bool) -> str:
        """SQL that sets up a transaction, for no longer than that lasts."""
        return ""

    def text_of(self, statement: Statement) -> str:
        raise NotImplementedError

    def column(self, key: SortKey) -> str:
        """The column of a sort key, as a statement names it."""
        raise NotImplementedError

    def compared(self, raw: Any, query: str, arguments: Sequence[Argument]) -> str:
        """What stands before a column of this query, so that it compares as it sorts."""
        return ""

    def placeholder(self, number: int) -> str:
        """What stands for the argument at this place, counted from 1, if that has no name."""
        raise NotImplementedError

    def run(self, raw: Any, sql: str, arguments: Sequence[Argument], kept: int = 0) -> Table:
        """Run one statement. The first `kept` columns come as JSON that an Argument takes back."""
        raise NotImplementedError

    def refuse_several(self, connection: sa.Connection) -> None:
        """Make the connection refuse a handler's SQL if that is more than one statement."""

    def fault(self, error: BaseException, connection: sa.Connection | None) -> Fault | None:
        """None if this is not the database's answer to a statement."""
        raise NotImplementedError

    def changes(self, raw: Any) -> object:
        """A value that differs once the transaction has written."""
        raise NotImplementedError

    def receipt(self, raw: Any) -> Any:
        """JSON that names the open transaction."""
        return None

    def outcome(self, raw: Any, receipt: Any) -> Outcome:
        return None
