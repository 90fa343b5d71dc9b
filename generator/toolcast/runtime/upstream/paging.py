"""Walking the upstream's pages so that each row comes once, whatever `limit` each call has.

The upstream is always asked for the same page size, since page 3 of size 10 is not page 3 of size
20. A cursor says which page is next and how many of its rows were given already. A short page does
not end the list, because an upstream may cap the size without saying so.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any, NamedTuple

from ...schema.documents import pointer
from ...schema.projection import UNREADABLE
from ...schema.values import JsonObject, dumps
from .. import limits
from ..contract import Tool
from ..errors import NotFoundError, UpstreamError
from ..log import log
from .answer import Answer
from .client import Upstream
from .expressions import list_reader, reader
from .operation import Paging
from .slices import next_slice

_PLACE_BYTES = 1_400  # as JSON; a cursor has room for this and the rest of a position
_PAST_THE_END = Answer(204, {}, b"", "", {}, "utf-8")


class Position(NamedTuple):
    """Where the next call goes on. It travels in the cursor as a JSON list."""

    place: Any
    """A page number, an offset, the upstream's cursor or a URL; None on the first page."""
    size: int
    """The page size that the upstream is asked for."""
    skip: int = 0
    """How many rows of that page the caller has had already."""
    before: str = ""
    """A hash of the page before, since some APIs repeat their last page past the end.

    For a list that the API gives whole, it is the mark of `next_slice` instead.
    """


class Walk:
    """Collects the rows for one call of a paged tool, from as many API pages as it takes."""

    def __init__(self, tool: Tool, upstream: Upstream, arguments: JsonObject) -> None:
        assert tool.http and tool.paginate and tool.output
        self._tool = tool
        self._http = tool.http
        self._paging = tool.http.paging or Paging()
        self._number_target = self._paging.page or self._paging.offset
        """Where the page number or offset goes. None for an API that gives cursors or links."""
        self._upstream = upstream
        self._arguments = arguments
        self._items = items = tool.paginate.items
        expression = tool.http.sources.get(pointer(("properties", items))) or json.dumps(items)
        is_optional = items not in tool.output.shape.required
        self._read_rows = reader(expression)
        self._read_listed = list_reader(expression, may_be_missing=is_optional)

    async def take(self, limit: int, start: Position) -> tuple[Answer, list[Any], Position | None]:
        """The first answer that was read, up to `limit` rows, and the position after them."""
        answer = await self._fetch(start)
        if not self._http.paging:
            rows = self._rows(answer)[1]
            page, mark = next_slice(rows, limit, start.skip, start.before)
            end = start.skip + len(page)
            if end >= len(rows):
                return answer, page, None
            return answer, page, start._replace(skip=end, before=mark)
        # After a 404, read the first page. The result's other fields must come from somewhere, and
        # if the whole list is gone, that raises NOT_FOUND.
        first = await self._fetch(Position(None, start.size)) if answer is _PAST_THE_END else answer
        position, taken = start, list[Any]()
        for requests in range(1, limits.REQUESTS_PER_PAGE + 1):
            listed, rows = self._rows(answer)
            digest = hashlib.sha256(dumps(listed)).hexdigest()[:16]
            if listed and digest == position.before and self._is_past_the_end(position, answer):
                return first, taken, None
            end = position.skip + limit - len(taken)
            taken += rows[position.skip : end]
            if end < len(rows):
                return first, taken, position._replace(skip=end)
            place = self._next_place(position.place, answer, len(listed))
            if place is None or place == position.place:
                return first, taken, None
            position = Position(place, position.size, 0, digest)
            if len(taken) == limit or requests == limits.REQUESTS_PER_PAGE:
                break
            try:
                answer = await self._fetch(position)
            except UpstreamError:
                if not taken:
                    raise
                break  # the rows in hand are good, and the next call meets the error if it lasts
        return first, taken, position

    def _rows(self, answer: Answer) -> tuple[list[Any], list[Any]]:
        """The API's own list, which offsets count in, and the rows that `from` makes of it."""
        body = answer.json()
        listed = self._read_listed(body)
        rows = self._read_rows(body) if listed else []
        if listed is UNREADABLE or not isinstance(rows, list):
            raise self._upstream.unusable(f"has no list where the field {self._items} comes from")
        return listed, rows

    def _is_past_the_end(self, position: Position, answer: Answer) -> bool:
        """Whether a page with the same rows as the one before means that the list has ended."""
        if self._number_target:
            problem = "the API repeated a page: either the list is over, or `http.paging` is wrong"
            log(problem=problem, tool=self._tool.name)
        elif self._next_place(position.place, answer, 0) == position.place:
            raise self._upstream.unusable("repeats the page before, so the list cannot be walked")
        return bool(self._number_target)

    async def _fetch(self, position: Position) -> Answer:
        pages, key = self._upstream.pages, dumps([position.place, position.size])
        if key not in pages:
            pages[key] = await self._request_page(position.place, position.size)
        return pages[key]

    async def _request_page(self, place: Any, size: int) -> Answer:
        paging, number_target = self._paging, self._number_target
        more = [(paging.size, size)] if paging.size else []
        if number_target:
            more.append((number_target, self._number(place)))
        elif paging.cursor and place is not None:
            more.append((paging.cursor, place))
        request = self._http.request(self._arguments, more)
        if place is not None and not (number_target or paging.cursor):
            request = replace(request, target=self._upstream.followed(place), query=[])
        try:
            return await self._upstream.send(request, is_write=False)
        except UpstreamError as error:
            if number_target and place is not None and isinstance(error, NotFoundError):
                return _PAST_THE_END
            raise

    def _number(self, place: int | None) -> int:
        """The page number or offset to send."""
        if place is not None:
            return place
        if self._paging.first is not None:
            return self._paging.first
        return 1 if self._paging.page else 0

    def _next_place(self, place: Any, answer: Answer, rows: int) -> Any:
        """The place of the next page, or None at the end. `rows` is how many this answer had."""
        paging, upstream = self._paging, self._upstream
        if self._number_target:
            step = 1 if paging.page else rows
            return self._number(place) + step if rows else None
        found: Any = None
        if paging.link:
            found = answer.links.get(paging.link.lower())
        elif paging.next:
            found = reader(paging.next)(answer.json())
        if not found:
            return None
        if found is UNREADABLE or found is True or not (paging.cursor or isinstance(found, str)):
            raise upstream.unusable(f"has no usable value at {paging.next}")
        found = found if paging.cursor else upstream.followed(found, answer.url)
        if len(dumps(found)) > _PLACE_BYTES:
            raise upstream.unusable(f"needs over {_PLACE_BYTES} bytes to name its next page")
        return found
