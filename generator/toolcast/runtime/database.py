"""The part of a transaction that handlers may use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

if TYPE_CHECKING:
    from sqlalchemy import CursorResult, Executable

Parameters: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Database(Protocol):
    """A transaction that its user cannot end: the runtime commits or rolls back."""

    @property
    def dialect(self) -> Literal["sqlite", "postgresql"]: ...

    def execute(
        self, statement: str | Executable, parameters: Parameters | None = None, /
    ) -> CursorResult[*tuple[Any, ...]]:
        """Run SQL with `:name` parameters, or a SQLAlchemy Core statement."""

    def savepoint(self) -> AbstractContextManager[None]:
        """A block whose writes are undone if it raises, leaving the transaction usable."""
