"""`paginate`: a cursor becomes `ctx.position`, and a Page becomes a reply with `next_cursor`.

A page that is too large is asked for again, with the `limit` that its rows show to fit. That keeps
the handler's position, and its other fields, true. If it does not help, the page is given in parts.
"""

import dataclasses
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from ....schema.values import fingerprint
from ...contract.names import WAIT_FIELD
from ...handlers.page import Page
from ...handlers.reply import Reply
from ...support.errors import Refusal
from ...support.sealing import Sealer
from ..call import Call, NextStage
from ..render.notes import with_notes
from ..render.page_parts import Rest, next_part
from ..render.page_size import Measured
from ..render.results import over_budget
from ..render.shortening import shortened_page
from .cursors import make_cursor, read_cursor
from .fingerprints import Fingerprints

_ESCAPE = re.compile(r"\\u....|\\.")
_sealer = lru_cache(maxsize=1)(Sealer)  # a server has one secret, and setting up a cipher is slow


async def run(call: Call, proceed: NextStage) -> Reply:
    assert call.tool.paginate
    may_change = ("cursor", "limit", WAIT_FIELD) if call.tool.wait else ("cursor", "limit")
    sealer, fingerprints = _sealer(await call.secret()), Fingerprints(call, *may_change)
    position = None
    if cursor := call.arguments.get("cursor"):
        bindings = partial(_bindings, call, fingerprints)
        try:
            position = read_cursor(sealer, cursor, bindings)
        except Refusal:
            if not call.app.is_mock:  # whose example may hold any cursor
                raise
    rest = Rest.read(position)
    call.context.position = rest.position if rest else position
    defaults = fingerprints.defaults(every_field=False)
    binding = _binding(call, fingerprints.current, defaults)
    ttl = call.tool.paginate.ttl
    seal = partial(make_cursor, sealer, ttl=ttl, binding=binding, defaults=defaults)
    call.make_reply = partial(_make_reply, seal, rest)
    return await proceed(call)


def _bindings(call: Call, fingerprints: Fingerprints, defaults: str) -> Iterator[str]:
    yield _binding(call, fingerprints.under(defaults), defaults)
    yield _binding(call, fingerprints.completed, defaults)  # as release 0.1 hashed them


def _binding(call: Call, arguments_hash: str, defaults: str) -> str:
    """A cursor is good for one caller, tool, set of arguments and upstream."""
    whose = [call.context.caller, call.tool.name, arguments_hash, *call.app.upstream_identity]
    return fingerprint(whose) + defaults


async def _make_reply(seal: Callable[[Any], str], rest: Rest | None, call: Call) -> Reply:
    if call.app.is_mock:  # its example is the one page, whatever the limit
        result = dict(await call.run_handler())
        if call.arguments.get("cursor"):  # or the example's own would lead here without end
            result.pop("next_cursor", None)
        example = Measured(call, seal, Page(result), {})
        return await _finished(call, next_part(example, None, 1, rest))
    asked, position = call.typed_arguments, call.context.position
    wanted = asked["limit"] if call.tool.http else asked.limit
    limit = rest.limit if rest else wanted
    page = await _page_of(call, seal, limit)
    while not (rest or page.fits or limit == 1):
        lower = max(1, min(limit, page.count) * page.rows_that_fit() // page.count)
        shorter = await _page_of(call, seal, lower)
        if not (call.tool.http or await _leads_to_the_rest(call, shorter, page, limit)):
            break
        page, limit = shorter, lower
    if rest or not page.fits:
        page = next_part(page, position, limit, rest, wanted if wanted < limit else None)
    return await _finished(call, page)


async def _leads_to_the_rest(call: Call, shorter: Measured, page: Measured, limit: int) -> bool:
    """False if the handler ignores `limit`, gives no position, or counts pages and not rows."""
    following, start = shorter.page.next_position, call.context.position
    if shorter.count >= page.count or following in (None, page.page.next_position):
        return False
    if page.page.next_position is not None:
        return True  # the position depends on the limit, so it is no page number
    # A last page has no position to compare. If this one is a page number, it leads past the end.
    call.context.position = following
    try:
        return 0 < len((await _run(call, limit)).result[page.items]) < page.count
    except Exception:  # as a handler may well do there
        return False
    finally:
        call.context.position = start
        call.notes.clear()


async def _page_of(call: Call, seal: Callable[[Any], str], limit: int) -> Measured:
    return Measured(call, seal, await _run(call, limit), dict(call.notes))


async def _run(call: Call, limit: int) -> Page[Any]:
    asked = call.typed_arguments
    if call.tool.http:  # its arguments are a dict, not a generated class
        call.typed_arguments = asked | {"limit": limit}
    elif limit != asked.limit:
        call.typed_arguments = dataclasses.replace(asked, limit=limit)
    try:
        page = await call.run_handler()
    finally:
        call.typed_arguments = asked  # a call that waits starts again from these
    if not isinstance(page, Page):
        raise TypeError(f"{call.tool.method} must return a Page")
    return page


async def _finished(call: Call, page: Measured) -> Reply:
    """A page that is still over the budget has one row."""
    # Until now, an escape such as \u200b counted in full. Here it counts as one character, or else
    # a single row of invisible characters would keep the caller from all the rows after it.
    reply = page.plain
    if reply.size <= call.budget or len(_ESCAPE.sub("?", reply.content[0]["text"])) <= call.budget:
        return page.noted
    call.notes.update(page.notes)
    short = await call.blocking(shortened_page, call, reply.body) if call.tool.http else None
    if short is None:
        raise over_budget(call, reply)
    return with_notes(call, short)
