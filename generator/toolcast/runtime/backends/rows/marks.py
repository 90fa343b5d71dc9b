"""Short hashes that tell the rows of a list apart, so that none is given twice."""

import json
import re
from binascii import b2a_base64
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

MARK_CHARS = 8
_SHORT_NUMBERS = 10**MARK_CHARS

_IDS = ("id", "uuid", "uid", "_id", "Id", "ID", "guid", "sid", "pk")
_with_sorted_keys = json.JSONEncoder(sort_keys=True, check_circular=False).encode
# A signed URL is another text in each answer.
_SIGNATURE = re.compile(r"""\?(?=[^"'?\s]*?(?i:sig|token|expires|policy)[\w-]{0,20}=)[^"'?\s]*""")


class Marks(NamedTuple):
    """Two marks for each row of a page.

    Rows with the same `exact` mark are one row. A `loose` mark stays the same when a value such as
    the time of the request changes, but two rows may share it. So it takes a pair to find a place.
    """

    exact: list[str]
    loose: list[str]
    are_values: bool
    """Whether the rows are plain values, such as lines of a log, which may rightly come again."""
    have_ids: bool
    """If not, a row whose values have changed cannot be told from a new one."""

    def pair(self, index: int) -> str:
        """The mark of this row and the one before it. The first row has only its own."""
        return mark_of(self.loose[index - 1] + self.loose[index]) if index else self.loose[0]

    @property
    def opening(self) -> str:
        return self.pair(min(1, len(self.exact) - 1))


def marks_of(rows: list[Any], declared: Sequence[str] | None) -> Marks | None:
    """The marks of these rows, or None if two rows are alike, so that marks would mislead.

    `declared` has the members that the tool reads, or is None if it may read any.
    """
    exact, loose, row_id = [], [], None
    for row in rows:
        shown, row_id = row, None
        if type(row) is dict:
            shown = row if declared is None else list(map(row.get, declared))
            for name in _IDS:
                if (row_id := row.get(name)) is not None:
                    break
        exact.append(mark_of(row if row_id is None else [row_id, shown]))
        loose.append(mark_of(shown if row_id is None else row_id))
    if len(set(exact)) < len(rows):
        return None
    are_values = bool(rows) and not isinstance(rows[0], dict | list)
    if len(set(loose)) < len(rows):
        return Marks(exact, exact, are_values, have_ids=False)
    return Marks(exact, loose, are_values, have_ids=row_id is not None)


def mark_of(value: Any) -> str:
    if type(value) is int and 0 <= value < _SHORT_NUMBERS:  # the usual ID is its own mark
        return str(value).rjust(MARK_CHARS, "#")
    digest = blake2b(as_stable_text(value).encode(), digest_size=6).digest()
    return b2a_base64(digest, newline=False).decode()


def as_stable_text(value: Any) -> str:
    if type(value) is dict or "{" in (text := repr(value)):  # keys may come in any order
        text = _with_sorted_keys(value)
    return _SIGNATURE.sub("", text) if "?" in text else text
