"""Fetches the API's pages, one at a time."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from .....schema.projection import UNREADABLE
from ....handlers.answer import Answer
from ....support import limits
from ....support.errors import ToolError, UpstreamError
from ...expressions import reader
from ...rows.marks import Marks, mark_of, marks_of
from ..client import Client
from ..evidence import Evidence
from ..operation import Paging
from ..output import Output

_ROWS_IN_DIGEST = 100
_PASSING_STATUSES = (408, 429, 502, 503, 504)


@dataclass
class ApiPage:
    """One answer of the API, read as a part of its list."""

    answer: Answer
    listed: list[Any]
    """The API's own list, which offsets and totals count in."""
    rows: list[Any]
    """What the spec's `from` makes of that list."""
    marks: Marks | None
    """None if the rows cannot be told apart, or are too many."""
    evidence: Evidence
    next: Any
    """The declared cursor or link, as the answer gives it."""

    @property
    def is_filtered(self) -> bool:
        return len(self.rows) != len(self.listed)

    @cached_property
    def digest(self) -> str:
        """A mark of the whole page, for where its rows' own marks do not show a repeat."""
        if not self.listed or (self.marks and not self.is_filtered):
            return ""
        rows = sorted(map(mark_of, self.listed[:_ROWS_IN_DIGEST]))
        return mark_of([rows, len(self.listed), None if self.next is UNREADABLE else self.next])


def is_refusal(error: Exception) -> bool:
    """Whether the API does not take a request, as it may not for a page that it does not have."""
    status = getattr(error, "status", None) or 0
    is_lasting = 400 <= status < 500 and status not in (401, 403, *_PASSING_STATUSES)
    return is_lasting or getattr(error, "code", None) in ("NOT_FOUND", "UPSTREAM_REFUSED")


def is_crash(error: Exception) -> bool:
    """Whether an API, or a test's stand-in for one, may simply not have expected a request."""
    if not isinstance(error, ToolError):
        return True
    status = getattr(error, "status", None)
    if status in _PASSING_STATUSES or (status is None and error.code == "SERVER_UNAVAILABLE"):
        return False
    return error.code not in ("TIMEOUT", "RATE_LIMITED", "FORBIDDEN")


class Pages:
    """The pages of one call. It holds only the latest, since an answer may be large."""

    def __init__(self, output: Output, upstream: Client) -> None:
        self.output = output
        self.paging = output.http.paging or Paging()
        self.upstream = upstream
        self._arguments = upstream.call.values | {"limit": upstream.call.limit}
        self._latest: tuple[Any, int, ApiPage] | None = None

    async def fetch(self, place: Any, size: int) -> ApiPage:
        """`place` is a page number, an offset, a cursor or a URL. With None, none is sent."""
        if self._latest and self._latest[:2] == (place, size):
            return self._latest[2]
        self.let_go()
        paging, upstream = self.paging, self.upstream
        target = paging.page or paging.offset or paging.cursor
        more = [(paging.size, size)] if paging.size else []
        more += [(target, place)] if target and place is not None else []
        request = self.output.http.request(self._arguments, more)
        if place is not None and not target:
            request = replace(request, target=upstream.url_of_link(place), query=[])
        try:
            answer = await upstream.send(request, is_write=False)
        except UpstreamError as error:
            # After a search by POST, some APIs want the same request at the link, and some a GET.
            if target or place is None or request.method == "GET" or error.status != 405:
                raise
            request = replace(request, method="GET", content=None)
            answer = await upstream.send(request, is_write=False)
        try:
            page = await upstream.process(answer, partial(self._read, answer))
        except BaseException:
            upstream.release(answer)
            raise
        self._latest = place, size, page
        return page

    def let_go(self) -> None:
        if self._latest:
            answer, self._latest = self._latest[2].answer, None
            self.upstream.release(answer)

    def _read(self, answer: Answer) -> ApiPage:
        paging, output, body = self.paging, self.output, answer.json()
        listed, rows, evidence = output.list_in(answer, self.upstream)
        marks = marks_of(rows, output.row_members) if len(rows) <= limits.MARKED_ROWS else None
        following = paging.link and answer.links.get(paging.link.lower())
        following = answer.headers.get(paging.next_header) if paging.next_header else following
        following = reader(paging.next)(body) if paging.next else following
        return ApiPage(answer, listed, rows, marks, evidence, following)

    async def row_at(self, place: Any, size: int, index: int = 0) -> str | None:
        """A mark of one row of a page, or None if the API has no such row or page."""
        try:
            return self.mark_of_row(await self.fetch(place, size), index)
        except Exception as error:
            if is_crash(error):
                return None
            raise

    def mark_of_row(self, page: ApiPage, index: int) -> str | None:
        row = page.listed[index : index + 1]
        marks = marks_of(row, self.output.row_members)
        return marks.loose[0] if row and marks else None
