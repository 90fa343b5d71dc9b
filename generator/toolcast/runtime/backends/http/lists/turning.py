"""What follows a page that has been read: the next one, or the end of the list.

The spec may be wrong about how the API pages, and APIs do odd things past their last page. So an
end comes with what the answers say against it.
"""

from typing import Any, NamedTuple

from .....schema.projection import UNREADABLE
from .....schema.values import dumps, loads, strict_dumps
from ....support import limits
from ....support.errors import NotFoundError
from ..ending import is_confirmed
from ..evidence import END_MARKS, Evidence
from .numbering import first_number
from .pages import ApiPage, Pages, is_crash, is_refusal
from .position import Position
from .trail import Overlap

_PLACE_BYTES = 600  # as JSON; a longer place is not put into the cursor


class End(NamedTuple):
    at: Position
    evidence: Evidence
    """Whether more was promised. The total is that of `at`."""
    doubt: str | None = None
    """One of `DOUBTS`, or empty, in place of the one that the walk has had so far."""


class ByNumber:
    """For an API that takes a page number or an offset."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._paging = pages.paging

    async def first_place(self, size: int) -> int:
        return await first_number(self._pages, size) if self._paging.page else 0

    def is_past_the_end(self, at: Position, error: Exception) -> bool:
        has_all = at.has_more is False if at.total is None else at.seen >= at.total
        return isinstance(error, NotFoundError) or (has_all and is_refusal(error))

    async def after(self, at: Position, page: ApiPage, overlap: Overlap) -> Position | End:
        paging, is_repeat = self._paging, overlap.is_repeat
        is_barren = is_repeat or not page.listed
        if not at.doubt and (is_repeat or (overlap.start and not at.skip)):
            # This may be an API that filters after it takes the range, and so gives rows again.
            at = at._replace(doubt="repeats")
        step = at.size if is_barren or paging.filters_within else len(page.listed)
        following = _moved_to(at.place + (1 if paging.page else step), at, page, is_barren)
        if paging.filters_within and not is_repeat:
            if following.place < paging.filters_within:
                return following._replace(barren=0)
            return End(at, Evidence(), "range" if page.listed else None)
        if is_repeat and paging.page and at.place == 1:  # the API may take page 0 for page 1
            return following._replace(doubt="", barren=0)
        if overlap.wraps_at is not None:
            is_over = overlap.wraps_at == 0 and await self._obeys_the_number(at, page)
            return End(at, at.evidence, "" if is_over else "repeats")
        if is_repeat and at.barren and overlap.start == len(page.rows):  # it stays at its last page
            return End(at, at.evidence, "" if page.marks and at.doubt == "repeats" else None)
        is_promised = page.evidence.promises_more and not _says_all_is_read(page, at)
        may_go_on = is_repeat or is_promised or (at.total or 0) > at.seen
        if is_barren and (following.barren >= limits.BARREN_PAGES or not may_go_on):
            return End(at, at.evidence if is_repeat else page.evidence)
        return following

    async def _obeys_the_number(self, at: Position, page: ApiPage) -> bool:
        """Whether the first page came again because the list is over.

        The API may also ignore the parameter. To find out, it is asked for the second row alone.
        """
        if at.seen > len(page.listed) or at.seen == 1 or at.has_more is False:
            return True
        if at.is_total_sure or not (self._paging.size or self._paging.offset):
            return False
        first, second = (self._pages.mark_of_row(page, index) for index in (0, 1))
        for place in (1, 2) if self._paging.page else (1,):  # pages may start at 0 or 1
            if first != second == await self._pages.row_at(place, 1):
                return True
        return False


class ByLink:
    """For an API whose answers give a cursor or a URL."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._paging = pages.paging

    async def first_place(self, size: int) -> None:
        return None

    def is_past_the_end(self, at: Position, error: Exception) -> bool:
        return at.place in END_MARKS and is_crash(error)

    async def after(self, at: Position, page: ApiPage, overlap: Overlap) -> Position | End:
        place, is_repeat = self.next_place(page), overlap.is_repeat
        is_barren, flag = is_repeat or not page.listed, Evidence(has_more=page.evidence.has_more)
        if is_repeat and at.place in END_MARKS:
            return End(at, Evidence())
        if overlap.wraps_at is not None and (at.seen > 1 or page.evidence.has_more):
            return End(at, Evidence(), "repeats")
        if place is None:
            return End(at, page.evidence, "larger" if await self._is_capped(at, page) else None)
        may_be_the_end = place == at.place or place in END_MARKS
        if is_barren + may_be_the_end + _says_all_is_read(page, at) > 1:  # one sign is too little
            return End(at, flag)
        if is_barren and at.barren + 1 >= limits.BARREN_LINKS:
            return End(at, flag, "repeats" if is_repeat else "empty")
        if place == at.place:  # the API may keep the place itself, so it must be asked again
            self._pages.let_go()
        return _moved_to(place, at, page, is_barren)

    def next_place(self, page: ApiPage) -> Any:
        """The cursor or the URL of the next page, or None."""
        paging, upstream, found = self._paging, self._pages.upstream, page.next
        if not (found or (paging.cursor and type(found) is int)):  # 0 may be a row's number
            return None
        if not (_can_be_sent(found) and (paging.cursor or isinstance(found, str))):
            raise upstream.unusable(f"has no usable value at {paging.next}")
        return found if paging.cursor else upstream.url_of_link(str(found), page.answer.url)

    async def _is_capped(self, at: Position, page: ApiPage) -> bool:
        """Whether a full first page that names no next one grows if it is asked for more."""
        is_unexplained = page.evidence._replace(pages=None) == Evidence()
        is_full = self._paging.size and at.place is None and len(page.listed) == at.size
        return bool(
            is_full and is_unexplained and await self._pages.row_at(None, at.size + 1, at.size)
        )


def _can_be_sent(place: Any) -> bool:
    if place is UNREADABLE or place is True:
        return False
    try:
        loads(strict_dumps([place]))
    except ValueError:  # such as NaN, or half a character
        return False
    return True


def _says_all_is_read(page: ApiPage, at: Position) -> bool:
    """A total of 0 beside a next link may count only the rows of its own page."""
    return page.evidence.has_more is False or (at.seen > 0 and is_confirmed(page.evidence, at.seen))


def _moved_to(place: Any, at: Position, page: ApiPage, is_barren: bool) -> Position:
    evidence, route = page.evidence, None
    if type(place) is not int and len(dumps(place)) > _PLACE_BYTES:
        earlier, steps = at.route or (at.place, 0)
        route = [earlier, steps + 1]
    return at._replace(
        place=place,
        skip=0,
        previous_digest=page.digest,
        has_more=at.has_more if is_barren else evidence.promises_more or evidence.has_more,
        barren=at.barren + 1 if is_barren else 0,
        route=route,
    )
