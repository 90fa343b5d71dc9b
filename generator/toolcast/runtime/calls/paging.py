"""`paginate`: a cursor becomes `ctx.position`, and a Page becomes a reply with `next_cursor`.

A page that is too large is asked for again, with the `limit` that its rows show to fit. That keeps
the handler's position, and its other fields, true. If it does not help, the page is given in parts.
"""

import dataclasses
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...schema.values import fingerprint
from ..contract import WAIT_FIELD
from ..cursors import make_cursor, read_cursor
from ..errors import Refusal
from ..paging import Page
from ..reply import Reply
from ..sealing import Sealer
from .call import Call, NextStage
from .fingerprints import Fingerprints
from .notes import with_notes
from .page_parts import Rest, next_part
from .page_size import Measured
from .results import over_budget
from .shortening import shortened_page

_ESCAPE = re.compile(r"\\u....|\\.")


async def run(call: Call, proceed: NextStage) -> Reply:
    assert call.tool.paginate
    may_change = ("cursor", "limit", WAIT_FIELD) if call.tool.wait else ("cursor", "limit")
    sealer, fingerprints = Sealer(await call.secret()), Fingerprints(call, *may_change)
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
        example = Measured(call, seal, Page(await call.run_handler()), {})
        return await _finished(call, next_part(example, None, 1, rest))
    asked, position = call.typed_arguments, call.context.position
    limit = rest.limit if rest else asked["limit"] if call.tool.http else asked.limit
    page = await _page_of(call, seal, limit)
    while not (rest or page.fits or limit == 1):
        lower = max(1, min(limit, page.count) * page.rows_that_fit() // page.count)
        shorter = await _page_of(call, seal, lower)
        if not (call.tool.http or _leads_to_the_rest(shorter, page, position)):
            break
        page, limit = shorter, lower
    if rest or not page.fits:
        page = next_part(page, position, limit, rest)
    return await _finished(call, page)


def _leads_to_the_rest(shorter: Measured, page: Measured, position: Any) -> bool:
    """False if the handler ignores `limit`, gives no position, or counts pages and not rows."""
    following, start = shorter.page.next_position, position or 0
    if shorter.count >= page.count or following in (None, page.page.next_position):
        return False
    # A page number rises by one for many rows, or by two from None where pages start at 1.
    is_number = type(following) is int and type(start) is int
    return not (is_number and 0 < following - start <= 2 and following - start < shorter.count)


async def _page_of(call: Call, seal: Callable[[Any], str], limit: int) -> Measured:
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
    return Measured(call, seal, page, dict(call.notes))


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
