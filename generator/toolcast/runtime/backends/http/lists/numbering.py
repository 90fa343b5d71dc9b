"""Finds the number of the API's first page, which documents seldom give and often get wrong.

Without a number an API gives its first page, so that is compared with pages 1 and 0.
"""

from functools import partial

from ....support.errors import UpstreamError
from ...rows.marks import as_stable_text
from .pages import Pages, is_crash, is_refusal

_SAMPLE_ROWS = 5
_SAMPLE_CHARS = 100_000


async def first_number(pages: Pages, size: int) -> int:
    output, declared = pages.output, 1 if pages.paging.first is None else pages.paging.first
    if output.first_page is not None or declared > 1:
        return declared if output.first_page is None else output.first_page
    sample = partial(_sample, pages, size)
    bare, has_crashed = await _bare_sample(pages, size)
    try:
        two = bare and await sample(2)
    except Exception:  # this call does not need that page
        two = bare
    one = await sample(1)
    if bare is None and one is None and declared == 1 and not has_crashed:
        return 1  # the API refuses the list itself
    if bare == "" and not one:
        return 0 if one is None else 1  # the list is empty, and page 1 may be past its end
    is_settled = bool(one) and (one == bare or (has_crashed and declared == 1))
    zero = None if is_settled else await sample(0)
    if not (one or zero):
        return declared
    if not zero or zero == one:
        first = 1
    elif not (bare and one) or zero == bare:
        first = 0
    else:  # some values are others in each answer, or the list has just changed
        like_0, like_1, like_2 = (_likeness(bare, each) for each in (zero, one, two))
        first = 0 if like_0 > like_1 else 1 if like_1 > like_2 else declared
    # An API that answers past its end with its last page shows nothing with a short list.
    is_stuck = two and _likeness(bare, two) >= _likeness(bare, one if first else zero)
    output.first_page = None if is_stuck else first
    return first


async def _bare_sample(pages: Pages, size: int) -> tuple[str | None, bool]:
    """The sample for a request with no number, and whether the API crashes on that.

    A server may crash by hanging up. One lost answer may be chance, so it takes two.
    """
    for _ in range(2):
        try:
            return await _sample(pages, size, None), False
        except Exception as error:
            if is_crash(error):
                break
            is_lost = isinstance(error, UpstreamError) and error.code == "SERVER_UNAVAILABLE"
            if not is_lost or getattr(error, "status", None):
                raise
    return None, True


async def _sample(pages: Pages, size: int, number: int | None) -> str | None:
    """A page's first rows as text. Empty if it has no rows, and None if the API refuses it."""
    try:
        page = await pages.fetch(number, size)
    except UpstreamError as error:
        if is_refusal(error):
            return None
        raise
    if not (rows := page.listed[: min(size, _SAMPLE_ROWS)]):  # with no number, all rows may come
        return ""
    text = await pages.upstream.process(page.answer, partial(as_stable_text, rows))
    return text[:_SAMPLE_CHARS]


def _likeness(sample: str | None, other: str | None) -> int:
    """About how many values two samples share."""
    return len(set((sample or "").split(",")).intersection((other or "").split(",")))
