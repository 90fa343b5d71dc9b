"""What the handler of a paged tool returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """A paged tool's result. `next_position` is any small JSON value, or None on the last page."""

    result: T
    next_position: Any = None


def split_page(
    rows: Sequence[T], limit: int, position: Callable[[T], Any]
) -> tuple[Sequence[T], Any]:
    """From a query for `limit + 1` rows: this page's rows, and its `next_position`."""
    return rows[:limit], position(rows[limit - 1]) if len(rows) > limit else None
