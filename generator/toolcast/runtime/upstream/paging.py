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

_LONGEST_PLACE = 1_400  # as JSON; a cursor has room for this and the rest of a position
_PAST_THE_END = Answer(204, {}, b"", "", {}, "utf-8")


class Position(NamedTuple):
    place: Any
    """A page number, an offset, the upstream's cursor or a URL; None on the first page."""
    size: int
    skip: int = 0
    before: str = ""
    """A hash of the page before. Some upstreams answer past the end with the last page again.

    For a list that comes whole, it is the mark of `next_slice`.
    """


class Walk:
    def __init__(self, tool: Tool, upstream: Upstream, arguments: JsonObject) -> None:
        assert tool.http and tool.paginate and tool.output
        self._tool = tool
        self._http = tool.http
        self._paging = tool.http.paging or Paging()
        self._counter = self._paging.page or self._paging.offset
        self._upstream = upstream
        self._arguments = arguments
        self._items = items = tool.paginate.items
        expression = tool.http.sources.get(pointer(("properties", items))) or json.dumps(items)
        is_optional = items not in tool.output.shape.required
        self._read_rows = reader(expression)
        self._read_listed = list_reader(expression, may_be_missing=is_optional)

    async def take(self, limit: int, start: Position) -> tuple[Answer, list[Any], Position | None]:
        """The first answer read, up to `limit` rows, and where the next call goes on."""
        answer = await self._fetch(start)
        if not self._http.paging:
            rows = self._rows(answer)[1]
            page, mark = next_slice(rows, limit, start.skip, start.before)
            end = start.skip + len(page)
            return answer, page, start._replace(skip=end, before=mark) if end < len(rows) else None
        # A 404 holds none of the result's other fields, and may mean that the whole list is gone.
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
        """The list that the API counts in, and the rows that `from` makes of it."""
        body = answer.json()
        listed = self._read_listed(body)
        rows = self._read_rows(body) if listed else []
        if listed is UNREADABLE or not isinstance(rows, list):
            raise self._upstream.unusable(f"has no list where the field {self._items} comes from")
        return listed, rows

    def _is_past_the_end(self, position: Position, answer: Answer) -> bool:
        """For a page with the same rows as the one before."""
        if self._counter:
            problem = "the API repeated a page: either the list is over, or `http.paging` is wrong"
            log(problem=problem, tool=self._tool.name)
        elif self._next_place(position.place, answer, 0) == position.place:
            raise self._upstream.unusable("repeats the page before, so the list cannot be walked")
        return bool(self._counter)

    async def _fetch(self, position: Position) -> Answer:
        pages, key = self._upstream.pages, dumps(position[:2])
        if key not in pages:
            pages[key] = await self._ask(position.place, position.size)
        return pages[key]

    async def _ask(self, place: Any, size: int) -> Answer:
        paging, counter = self._paging, self._counter
        more = [(paging.size, size)] if paging.size else []
        if counter:
            more.append((counter, self._number(place)))
        elif paging.cursor and place is not None:
            more.append((paging.cursor, place))
        request = self._http.request(self._arguments, more)
        if place is not None and not (counter or paging.cursor):
            request = replace(request, target=self._upstream.followed(place), query=[])
        try:
            return await self._upstream.send(request, is_write=False)
        except UpstreamError as error:
            if counter and place is not None and isinstance(error, NotFoundError):
                return _PAST_THE_END
            raise

    def _number(self, place: int | None) -> int:
        if place is not None:
            return place
        if self._paging.first is not None:
            return self._paging.first
        return 1 if self._paging.page else 0

    def _next_place(self, place: Any, answer: Answer, rows: int) -> Any:
        paging, upstream = self._paging, self._upstream
        if self._counter:
            step = 1 if paging.page else rows
            return self._number(place) + step if rows else None
        found = reader(paging.next)(answer.json()) if paging.next else None
        found = answer.links.get(paging.link.lower()) if paging.link else found
        if not found:
            return None
        if found is UNREADABLE or found is True or not (paging.cursor or isinstance(found, str)):
            raise upstream.unusable(f"has no usable value at {paging.next}")
        found = found if paging.cursor else upstream.followed(found, answer.url)
        if len(dumps(found)) > _LONGEST_PLACE:
            raise upstream.unusable(f"needs over {_LONGEST_PLACE} bytes to name its next page")
        return found
