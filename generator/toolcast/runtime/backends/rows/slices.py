"""Pages through a list that the API gives whole, and perhaps in another order each time.

Counting the rows that the caller has had is not enough, since an API that sorts by date may shuffle
the rows that share one. So the cursor holds a *mark*: a hash of all the rows, and one bit for each
row that says whether it was given. The bits are in the order of the rows' own marks, which does not
depend on the API's order.
"""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...support import limits
from .marks import MARK_CHARS, Marks, mark_of

CHANGED = "The list has changed since the last page, so rows may be missing or repeated."
"""The sentence for `incomplete`."""


class Rest(NamedTuple):
    """The rows of a whole list that have not been given yet."""

    fresh: Sequence[int]
    """Their indexes, in the API's order."""
    length: int
    """How many rows the list has."""
    ranked: Sequence[int] = ()
    """All indexes in the order of the bits. Empty if the list is too long for a mark."""
    digest: str = ""
    has_changed: bool = False
    """Whether the list is not the one that the cursor was made for."""

    def after(self, given: Sequence[int]) -> tuple[int, str]:
        """How many rows are passed once these are given too, and the mark for the cursor."""
        passed = self.length - len(self.fresh) + len(given)
        if not self.ranked:
            return passed, self.digest
        left = set(self.fresh).difference(given)
        bits = sum(1 << rank for rank, index in enumerate(self.ranked) if index not in left)
        return passed, self.digest + base64.b64encode(bits.to_bytes(self.length // 8 + 1)).decode()


def rest_of(rows: list[Any], marks: Marks | None, passed: int, mark: str) -> Rest:
    """If the list has changed or is too long for a mark, its first `passed` rows count as given."""
    count = len(rows)
    if count > limits.MARKED_ROWS:
        digest = mark_of(count)
        return Rest(range(passed, count), count, (), digest, bool(mark) and mark != digest)
    keys = marks.loose if marks else list(map(mark_of, rows))
    ranked = sorted(range(count), key=keys.__getitem__)
    digest = mark_of(sorted(keys))
    if not mark.startswith(digest):
        return Rest(range(passed, count), count, ranked, digest, has_changed=bool(mark))
    bits = int.from_bytes(base64.b64decode(mark[MARK_CHARS:]))
    fresh = sorted(index for rank, index in enumerate(ranked) if not bits >> rank & 1)
    return Rest(fresh, count, ranked, digest)
