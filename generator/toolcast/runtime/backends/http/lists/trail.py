"""Which rows of a page the caller has had already.

A cursor holds the marks of the list's first rows, and of the last rows that were given. That finds
the overlap where an API clamps an offset, starts over, or has gained rows in front. While the same
process serves the walk it also remembers every row, which finds repeats in any order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...rows.marks import MARK_CHARS, Marks
from .remembered import recall, remember


class Overlap(NamedTuple):
    """How one page relates to the rows before it."""

    fresh: Sequence[int]
    """The indexes of the rows that have not been given."""
    start: int = 0
    """The index after the last row that was given, or 0 if the page does not hold that."""
    wraps_at: int | None = None
    """Where the list's first rows come again."""
    doubt: str = ""
    """One of `DOUBTS`, if rows have moved, so that others may be on pages that are past."""
    is_repeat: bool = False
    """Whether the page has rows, and none that is new."""


class Trail(NamedTuple):
    head: str = ""
    """The pair mark of the list's first rows."""
    tail: str = ""
    """The exact and pair marks of the last given row, and the exact one of the row after it."""
    memory: str = ""
    """The key under which the marks of all given rows may be remembered."""

    def overlap(self, marks: Marks, skip: int) -> Overlap:
        """`skip` is how many rows of this same page an earlier call has passed."""
        count = len(marks.exact)
        if not self.tail:
            return Overlap(list(range(skip, count)), skip)
        pairs = [marks.pair(index) for index in range(count)]
        found = self._start(marks, pairs, skip)
        start = min(skip, count) if found is None else found
        wraps_at = _find(self.head, pairs[1:], _find(self.head, pairs[:1]))
        expected = range(start, wraps_at if wraps_at is not None and wraps_at >= start else count)
        known, fresh = self._known(), list(expected)
        if known is None or marks.are_values:
            is_lost = skip and not found
            is_again = known and any(marks.exact[index] in known for index in expected)
            doubt = "moved" if is_lost else "again" if is_again else ""
        else:
            # Where a row is expected to be a repeat, its loose mark is proof enough.
            fresh = [
                index
                for index in range(count)
                if marks.exact[index] not in known
                and (index in expected or marks.loose[index] not in known)
            ]
            has_moved = count - len(fresh) < skip if skip else not set(fresh).issuperset(expected)
            if skip and has_moved and not marks.have_ids:  # given rows may look new, so go by place
                fresh = [index for index in fresh if index in expected]
                has_moved = found != skip or len(fresh) < len(expected)
            doubt = "moved" if has_moved else ""
        is_wrap = wraps_at is not None and not any(index > wraps_at for index in fresh)
        return Overlap(fresh, start, wraps_at if is_wrap else None, doubt)

    def _start(self, marks: Marks, pairs: list[str], skip: int) -> int | None:
        """The index after the last row that was given, if the page shows where that is."""
        exact, pair, following = (self.tail[n * MARK_CHARS :][:MARK_CHARS] for n in range(3))
        if marks.are_values and not skip:  # one value alone may rightly come again
            last = _find(pair, pairs)
            return None if last is None or (last == 0 and len(pairs) > 1) else last + 1
        if (last := _find(pair, pairs, _find(exact, marks.exact))) is not None:
            return last + 1
        return _find(following, marks.exact) if skip else None

    def after(self, marks: Marks, given: list[int], skip: int) -> "Trail":
        """The trail once these rows are given too, and `skip` rows of their page are passed."""
        if not given:
            return self
        before = recall(self.memory) if self.tail else b""
        added = "".join(marks.exact[index] + marks.loose[index] for index in given).encode()
        return Trail(
            self.head or marks.opening,
            marks.exact[skip - 1] + marks.pair(skip - 1) + "".join(marks.exact[skip : skip + 1]),
            "" if before is None else remember(before + added),
        )

    def _known(self) -> set[str] | None:
        if (data := recall(self.memory)) is None:
            return None
        text = data.decode()
        return {text[at : at + MARK_CHARS] for at in range(0, len(text), MARK_CHARS)}


def _find(mark: str, marks: list[str], otherwise: int | None = None) -> int | None:
    return marks.index(mark) if mark in marks else otherwise
