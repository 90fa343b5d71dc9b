"""The part of a transaction that handlers may use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

if TYPE_CHECKING:
    from sqlalchemy import CursorResult, Executable

Parameters: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Database(Protocol):
    """What `ctx.db` is: a transaction that the runtime commits or rolls back.

    It commits when the handler returns, and rolls back if the handler raises or times out.
    """

    @property
    def dialect(self) -> Literal["sqlite", "postgresql"]:
        """Which database this is, for SQL that differs between the two."""

    def execute(
        self, statement: str | Executable, parameters: Parameters | None = None, /
    ) -> CursorResult[*tuple[Any, ...]]:
        """Run SQL with `:name` parameters, or a SQLAlchemy Core statement.

        With a list of mappings as `parameters`, the statement runs once for each.
        """

    def savepoint(self) -> AbstractContextManager[None]:
        """A `with` block whose writes are undone if it raises. The transaction stays usable."""
