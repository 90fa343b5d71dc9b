"""The end of a paged tool's chain: asks the back end for a page that fits, and renders it.

A page that is too large is asked for again, with the `limit` that its rows show to fit. That keeps
its position, and its other fields, true. If it does not help, the page is given in parts.
"""

from typing import Any

from ..handlers.page import Page
from ..handlers.reply import Reply
from .call import Call
from .render.outcome import Outcome
from .render.page_parts import Remainder, next_part
from .render.page_size import MeasuredPage


async def run(call: Call) -> Reply:
    left, seal, wanted = Remainder.read(call.start), call.make_cursor, call.values["limit"]
    position, limit = (left.position, left.limit) if left else (call.start, wanted)
    page = MeasuredPage(await _page(call, position, limit), seal)
    while not (left or page.fits or limit == 1):
        lower = max(1, min(limit, page.count) * page.rows_that_fit() // page.count)
        shorter = MeasuredPage(await _page(call, position, lower), seal)
        if call.tool.needs_method and not await _leads_to_the_rest(call, shorter, page, limit):
            break
        page, limit = shorter, lower
    if left or not page.fits:
        page = next_part(page, position, limit, left, wanted if wanted < limit else None)
    return await call.blocking(page.finished) if page.is_too_large else page.finished()


async def _leads_to_the_rest(
    call: Call, shorter: MeasuredPage, page: MeasuredPage, limit: int
) -> bool:
    """False if the handler ignores `limit`, gives no position, or counts pages and not rows."""
    following = shorter.page.next_position
    if shorter.count >= page.count or following in (None, page.page.next_position):
        return False
    if page.page.next_position is not None:
        return True  # the position depends on the limit, so it is no page number
    # A last page has no position to compare. If this one is a page number, it leads past the end.
    try:
        return 0 < len((await _page(call, following, limit)).value.result[page.items]) < page.count
    except Exception:  # a handler may well fail for a page past the end
        return False


async def _page(call: Call, position: Any, limit: int) -> Outcome:
    call.position, call.limit = position, limit
    outcome = await call.run_backend()
    if not isinstance(outcome.value, Page):
        raise TypeError(f"{call.tool.method} must return a Page")
    return outcome
