"""What the handler of a paged tool returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """What the handler of a tool with `paginate` returns."""

    result: T
    """The tool's output. Leave out `next_cursor`, which the runtime adds."""
    next_position: Any = None
    """Where the next page starts, as any small JSON value, or None on the last page.

    The call for that page gets it back as `ctx.position`.
    """


def split_page(
    rows: Sequence[T], limit: int, position: Callable[[T], Any]
) -> tuple[Sequence[T], Any]:
    """Split the rows of a query for `limit + 1` rows into a page and its `next_position`.

    The extra row shows whether more follow. If so, the position is that of the page's last row:

        rows, after = split_page(rows, args.limit, lambda row: row.id)
        return Page({"notes": [{"id": row.id} for row in rows]}, after)
    """
    has_more = len(rows) > limit
    return rows[:limit], position(rows[limit - 1]) if has_more else None
