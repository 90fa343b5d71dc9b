"""Gives a page in parts, where a lower `limit` does not make it shorter, as with a mock.

The handler is asked for the same page each time, and the cursor says which of its rows were given.
"""

from typing import Any, NamedTuple

from ....schema.values import dumps, fingerprint, loads
from ...handlers.notes import note_incomplete
from ...handlers.page import Page
from .page_size import MeasuredPage

_KEY = "toolcast/rest"
_CHANGED = "The list changed between two pages, so a row may be missing or come twice."


class Remainder(NamedTuple):
    """The rows of a page that are still to come. It takes the place of a position in a cursor."""

    position: Any
    limit: int
    given: int
    last: str
    """The hash of the last row that was given."""
    following: str
    """The hash of the row after it."""

    @classmethod
    def read(cls, position: Any) -> "Remainder | None":
        return cls(*position[_KEY]) if isinstance(position, dict) and _KEY in position else None

    def start_in(self, rows: list[Any]) -> int | None:
        """The index at which they start now, if the rows show that."""
        if 0 < self.given <= len(rows) and _row_hash(rows[self.given - 1]) == self.last:
            return self.given
        hashes = list(map(_row_hash, rows))
        last, following = (
            hashes.index(wanted) if hashes.count(wanted) == 1 else None
            for wanted in (self.last, self.following)
        )
        if last is None:
            return following
        return last + 1 if following is None or following > last else None  # or the order changed


def next_part(
    whole: MeasuredPage, position: Any, limit: int, left: Remainder | None, most: int | None = None
) -> MeasuredPage:
    """The next part of the page that the handler gave for this position and limit.

    `most` is a lower limit, which the caller has asked for since the first part.
    """
    result, notes = dict(whole.page.result), dict(whole.given.notes)
    rows = list(result.get(whole.items) or ())
    if (start := left.start_in(rows) if left else 0) is None:
        assert left
        start = left.given
        note_incomplete(notes, _CHANGED)
    part = whole
    if start:
        last_part = Page(result | {whole.items: rows[start:]}, whole.page.next_position)
        part = whole.of(last_part, notes)
    while not part.fits or (most and part.count > most):
        end = start + min(part.count if part.fits else part.rows_that_fit(), most or part.count)
        after = Remainder(position, limit, end, _row_hash(rows[end - 1]), _row_hash(rows[end]))
        part = whole.of(Page(result | {whole.items: rows[start:end]}, {_KEY: list(after)}), notes)
    return part


def _row_hash(row: Any) -> str:
    return fingerprint(loads(dumps(row)))[:12]
