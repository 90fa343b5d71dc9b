"""Measures a page as a host would show it."""

import math
import re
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
from ...handlers.reply import Reply
from .notes import with_notes
from .outcome import Outcome
from .results import checked_reply
from .shortening import shortened_page
from .showing import shown, shown_bytes

_ESCAPE = re.compile(r"\\u....|\\.")
_CURSOR_BYTES = 200  # for a last page, which gains a cursor once it is shorter


class MeasuredPage:
    """An outcome that is a Page, as a reply with its size."""

    def __init__(self, given: Outcome, seal: Callable[[Any], str]) -> None:
        assert given.tool.paginate
        self.given, self._seal = given, seal
        self.page: Page[Any] = given.value
        self.items = given.tool.paginate.items
        self._most_bytes = given.tool.page_bytes(given.request_info.is_rest)
        result = self.page.result
        if self.page.next_position is not None:
            result = {**result, "next_cursor": seal(self.page.next_position)}
        # The same page may be measured again, so its notes stay as the back end gave them.
        self._outcome = outcome = replace(given, notes=deepcopy(given.notes) if given.notes else {})
        self.plain = self.noted = checked_reply(outcome, result)
        if outcome.notes:
            copy = replace(self.plain, content=list(self.plain.content))
            self.noted = with_notes(replace(outcome, notes=dict(outcome.notes)), copy)
        self.is_within_budget = len(self.plain.content[0]["text"]) <= outcome.budget
        self._shown = self.noted
        if self.is_within_budget and self._most_bytes < math.inf:  # or else it may be megabytes
            self._shown = shown(outcome.contract, outcome.tool, self.noted)
        self._bytes = shown_bytes(outcome.tool, self._shown)

    def of(self, page: Page[Any], notes: JsonObject) -> "MeasuredPage":
        """Another page for the same call."""
        return MeasuredPage(replace(self.given, value=page, notes=notes), self._seal)

    @property
    def count(self) -> int:
        return len(self.plain.body.get(self.items) or ())

    @property
    def fits(self) -> bool:
        """Whether it may go as it is, or else cannot have fewer rows."""
        return (self.is_within_budget and self._bytes <= self._most_bytes) or self.count <= 1

    @property
    def is_too_large(self) -> bool:
        """Here an escape such as \\u200b counts as one character.

        Otherwise a single row of invisible characters would keep the caller from all later rows.
        """
        text, budget = self.plain.content[0]["text"], self.given.budget
        return self.plain.size > budget and len(_ESCAPE.sub("?", text)) > budget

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
        room = self.given.budget - spare - len(self.plain.content[0]["text"]) + sum(lengths)
        return max(1, min(by_bytes, bisect_right(list(accumulate(lengths)), room), len(sizes) - 1))

    def finished(self) -> Reply:
        """The reply for a page that `fits`. If it is still over the budget, it has one row."""
        reply, outcome = self.plain, self._outcome
        if not self.is_too_large:
            return self.noted
        # A handler's author can make its rows smaller, but nobody can mend another system's.
        short = shortened_page(outcome, reply.body) if outcome.tool.action else None
        if short is None:
            raise outcome.over_budget(reply)
        return with_notes(outcome, short)


def _text(value: Any) -> str:
    return escape_unneeded(dumps(value).decode())
