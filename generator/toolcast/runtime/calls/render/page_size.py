"""Measures a page as a host would show it. This is not a step of its own."""

import math
from bisect import bisect_right
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate
from typing import Any

from ....schema.hidden import escape_unneeded
from ....schema.values import JsonObject, dumps
from ...contract.names import EXACT_FIELD
from ...handlers.page import Page
from ..call import Call
from .notes import with_notes
from .results import checked_reply
from .showing import shown, shown_bytes

_CURSOR_BYTES = 200  # for a last page, which gains a cursor once it is shorter


class Measured:
    """A Page as a reply, with its size. `notes` are those that its handler made."""

    def __init__(
        self, call: Call, seal: Callable[[Any], str], page: Page[Any], notes: JsonObject
    ) -> None:
        assert call.tool.paginate
        self._call, self._seal = call, seal
        self.page, self.handlers_notes = page, notes
        self.items = call.tool.paginate.items
        self._most_bytes = call.tool.page_bytes(call.request_info.is_rest)
        result = page.result
        if page.next_position is not None:
            result = {**result, "next_cursor": seal(page.next_position)}
        call.notes.clear()
        if notes:
            call.notes.update(deepcopy(notes))
        self.plain = self.noted = checked_reply(call, result)
        self.notes = dict(call.notes)
        if call.notes:
            self.noted = with_notes(call, replace(self.plain, content=list(self.plain.content)))
            call.notes.clear()
        self.is_within_budget = len(self.plain.content[0]["text"]) <= call.budget
        self._shown = self.noted
        if self.is_within_budget and self._most_bytes < math.inf:  # or else it may be megabytes
            self._shown = shown(call.app.contract, call.tool, self.noted)
        self._bytes = shown_bytes(call.tool, self._shown)

    def of(self, page: Page[Any], notes: JsonObject) -> "Measured":
        """Another page for the same call."""
        return Measured(self._call, self._seal, page, notes)

    @property
    def count(self) -> int:
        return len(self.plain.body.get(self.items) or ())

    @property
    def fits(self) -> bool:
        """Whether it may go as it is, or else cannot have fewer rows."""
        return (self.is_within_budget and self._bytes <= self._most_bytes) or self.count <= 1

    def rows_that_fit(self) -> int:
        """How many of its first rows are likely to fit: at least one, and never all."""
        spare = _CURSOR_BYTES if self.page.next_position is None else 0
        body = self._shown.body or self.noted.body
        sizes = [len(_text(row).encode()) + 1 for row in body[self.items]]
        fixed = len(_text(body | {self.items: [], EXACT_FIELD: {}}).encode())
        # What is left over, such as `exact_numbers`, is taken to grow with the rows.
        share = sum(sizes) / max(self._bytes - fixed, 1)
        by_bytes = bisect_right(list(accumulate(sizes)), (self._most_bytes - spare - fixed) * share)
        if self.is_within_budget:
            return max(1, min(by_bytes, len(sizes) - 1))
        lengths = [len(_text(row)) + 1 for row in self.plain.body[self.items]]
        room = self._call.budget - spare - len(self.plain.content[0]["text"]) + sum(lengths)
        return max(1, min(by_bytes, bisect_right(list(accumulate(lengths)), room), len(sizes) - 1))


def _text(value: Any) -> str:
    return escape_unneeded(dumps(value).decode())
