"""Walks the API's list so that each row comes once, or the result says that some are missing.

The API is always asked for the same page size, since page 3 of size 10 is not page 3 of size 20. A
short page does not end the list, because an API may cap the size without saying so.
"""

from functools import partial

from .....schema.values import JsonObject, dumps, loads
from ....handlers.notes import note_incomplete
from ....handlers.page import Page
from ....support import limits
from ....support.errors import UpstreamError
from ...rows.slices import CHANGED, rest_of
from ..client import Client
from ..ending import why_not_all
from ..output import Output
from .gathering import Gathering
from .pages import ApiPage, Pages
from .position import Position
from .remembered import recall, remember
from .trail import Overlap
from .turning import ByLink, ByNumber, End


class Walk:
    """Collects the rows for one call of a paged tool, from as many API pages as it takes."""

    def __init__(self, output: Output, upstream: Client) -> None:
        self._upstream = upstream
        self._notes = upstream.call.notes
        self._comes_whole = not output.http.paging
        self._pages = pages = Pages(output, upstream)
        is_numbered = pages.paging.page or pages.paging.offset
        self._turning = ByNumber(pages) if is_numbered else ByLink(pages)
        self._gathering = Gathering(output, upstream)

    async def take(self) -> Page[JsonObject]:
        # The API's page size follows the caller's limit, so it stays if this runs with a lower one.
        call, paging = self._upstream.call, self._pages.paging
        limit = call.tool.input.shape.properties["limit"]
        least = limit.get("maximum" if paging.filters_within else "default")
        start = Position(*call.position or (None, max(call.values["limit"], least)))
        try:
            at = await (self._slice(start) if self._comes_whole else self._walk(start))
            if self._gathering.fields is None:  # if the whole list is gone, this raises NOT_FOUND
                place = await self._turning.first_place(start.size)
                page = await self._pages.fetch(place, start.size)
                await self._upstream.process(page.answer, partial(self._gathering.add, page))
        finally:
            self._pages.let_go()
        result = self._gathering.result()
        if isinstance(at, End):
            self._note_what_is_missing(at)
            return Page(result)
        at = at._replace(place=remember(dumps(at.place))) if at.route else at
        return Page(result, at.packed())

    def _note_what_is_missing(self, end: End) -> None:
        at = end.at
        evidence = end.evidence._replace(total=at.total, is_total_sure=at.is_total_sure)
        if why := why_not_all(evidence, at.seen, at.doubt if end.doubt is None else end.doubt):
            note_incomplete(self._notes, why)

    async def _slice(self, at: Position) -> Position | End:
        page = await self._pages.fetch(None, at.size)
        return await self._upstream.process(page.answer, partial(self._take_slice, page, at))

    def _take_slice(self, page: ApiPage, at: Position) -> Position | End:
        rest = rest_of(page.rows, page.marks, at.skip, at.previous_digest)
        if rest.has_changed and page.marks and at.tail and not at.has_twins:
            overlap = at.trail._replace(head="").overlap(page.marks, at.skip)
            rest = rest._replace(fresh=overlap.fresh, has_changed=bool(overlap.doubt))
        if rest.has_changed:
            note_incomplete(self._notes, CHANGED)
        passed = self._gathering.add(page, rest.fresh)
        if len(passed) == len(rest.fresh):
            whole = self._with_total(Position(None, at.size), page)
            return End(whole._replace(seen=len(page.listed)), page.evidence)
        trail = at.trail.after(page.marks, passed, passed[-1] + 1) if page.marks else at.trail
        skip, mark = rest.after(passed)
        return at._replace(
            skip=skip, previous_digest=mark, has_twins=not page.marks, **trail._asdict()
        )

    async def _walk(self, start: Position) -> Position | End:
        at: Position | End = await self._resumed(start)
        for _ in range(limits.REQUESTS_PER_PAGE):
            if isinstance(at, End) or self._gathering.is_full:
                break
            try:
                page = await self._pages.fetch(at.place, at.size)
            except Exception as error:
                if at.has_begun and not at.skip and self._turning.is_past_the_end(at, error):
                    return End(at, at.evidence)
                if not (self._gathering.rows and isinstance(error, UpstreamError)):
                    raise
                break  # the rows in hand are good, and the next call meets the error if it lasts
            work = partial(self._take, page, at)
            at, overlap, is_read = await self._upstream.process(page.answer, work)
            if is_read:
                at = await self._turning.after(at, page, overlap)
            del page, work  # or else two answers would be in memory at once
        return at

    async def _resumed(self, at: Position) -> Position:
        """The position with its real place, which a cursor may not hold."""
        if at.place is None:
            return at._replace(place=await self._turning.first_place(at.size))
        if at.route is None or not isinstance(self._turning, ByLink):
            return at
        if kept := recall(at.place):
            return at._replace(place=loads(kept))
        place, steps = at.route
        for _ in range(steps):
            if (place := self._turning.next_place(await self._pages.fetch(place, at.size))) is None:
                raise self._upstream.unusable("no longer leads to this page, so start again")
        return at._replace(place=place)

    def _take(self, page: ApiPage, at: Position) -> tuple[Position, Overlap, bool]:
        """Take the new rows of one page. The flag says whether the page is read to its end."""
        overlap = _overlap(page, at)
        passed = self._gathering.add(page, overlap.fresh)
        is_read = len(passed) == len(overlap.fresh)
        skip = max(overlap.start, passed[-1] + 1 if passed else at.skip)
        trail = at.trail.after(page.marks, passed, skip) if page.marks else at.trail
        if page.digest and not at.has_begun:
            trail = trail._replace(head=page.digest)
        filtered = len(page.listed) - len(page.rows) if is_read and not overlap.is_repeat else 0
        after = self._with_total(at, page)._replace(
            skip=at.skip if is_read else skip,
            seen=at.seen + len(passed) + filtered,
            has_twins=at.has_twins or page.marks is None,
            doubt="moved" if overlap.wraps_at else overlap.doubt or at.doubt,
            **trail._asdict(),
        )
        return after, overlap, is_read

    def _with_total(self, at: Position, page: ApiPage) -> Position:
        total, is_sure, pages = page.evidence[:3]
        if not is_sure and total == at.size > len(page.listed):  # it repeats the size asked for
            total = None
        if total is None and pages and not at.has_begun:
            total = (pages - 1) * len(page.listed) + bool(page.listed)
        if total is None or (at.total is not None and not page.listed):
            return at  # some APIs can count only beside a row
        has_shrunk = is_sure and at.is_total_sure and len(page.listed) != total < (at.total or 0)
        if has_shrunk and isinstance(self._turning, ByNumber):
            note_incomplete(self._notes, CHANGED)  # later rows have moved to pages that are past
        return at._replace(total=total, is_total_sure=is_sure)


def _overlap(page: ApiPage, at: Position) -> Overlap:
    """Where rows cannot be told apart, only a whole page can be known as a repeat."""
    count, marks, is_new_page = len(page.rows), page.marks, bool(page.listed) and not at.skip
    opening = marks.opening if marks and count and at.has_twins else None
    if is_new_page and at.head and at.head in (page.digest, opening):
        return Overlap([], wraps_at=0, is_repeat=True)
    if is_new_page and page.digest and page.digest == at.previous_digest:
        return Overlap([], count, is_repeat=True)
    if not marks or at.has_twins:
        return Overlap(range(at.skip, count))
    overlap = at.trail.overlap(marks, at.skip)
    return overlap._replace(is_repeat=is_new_page and not (overlap.fresh or page.is_filtered))
