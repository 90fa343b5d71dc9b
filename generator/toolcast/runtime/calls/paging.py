"""`paginate`: a cursor becomes `ctx.position`, and a Page becomes a reply with `next_cursor`."""

import dataclasses
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...schema.values import fingerprint
from ..contract import WAIT_FIELD
from ..cursors import make_cursor, read_cursor
from ..paging import Page
from ..reply import Reply
from ..sealing import Sealer
from .call import Call, NextStage
from .fingerprints import Fingerprints
from .notes import with_notes
from .results import checked_reply, over_budget
from .shortening import shortened_page

_ESCAPE = re.compile(r"\\u....|\\.")


async def run(call: Call, proceed: NextStage) -> Reply:
    may_change = ("cursor", "limit", WAIT_FIELD) if call.tool.wait else ("cursor", "limit")
    sealer, fingerprints = Sealer(await call.secret()), Fingerprints(call, *may_change)
    if cursor := call.arguments.get("cursor"):
        bindings = partial(_bindings, call, fingerprints)
        call.context.position = read_cursor(sealer, cursor, bindings)
    defaults = fingerprints.defaults(every_field=False)
    binding = _binding(call, fingerprints.current, defaults)
    call.make_reply = partial(_page_that_fits, sealer, binding, defaults)
    return await proceed(call)


def _bindings(call: Call, fingerprints: Fingerprints, defaults: str) -> Iterator[str]:
    yield _binding(call, fingerprints.under(defaults), defaults)
    yield _binding(call, fingerprints.completed, defaults)  # as release 0.1 hashed them


def _binding(call: Call, arguments_hash: str, defaults: str) -> str:
    """A cursor is good for one caller, tool, set of arguments and upstream."""
    whose = [call.context.caller, call.tool.name, arguments_hash, *call.app.upstream_identity]
    return fingerprint(whose) + defaults


async def _page_that_fits(sealer: Sealer, binding: str, defaults: str, call: Call) -> Reply:
    """Run the handler, and again with half the `limit` while its page is over the size budget."""
    tool, budget = call.tool, call.budget
    assert tool.paginate
    while True:
        page = await call.run_handler()
        if not isinstance(page, Page):
            raise TypeError(f"{tool.method} must return a Page")
        result = page.result
        if page.next_position is not None:
            cursor = make_cursor(sealer, page.next_position, tool.paginate.ttl, binding, defaults)
            result = {**result, "next_cursor": cursor}
        reply = checked_reply(call, result)
        text = reply.content[0]["text"]
        if len(text) <= budget or not _halve_the_limit(call, result):
            break
    # Above, an escape such as \u200b counted in full. Here it counts as one character, or else a
    # single row of invisible characters would keep the caller from all the rows after it.
    if reply.size > budget and len(_ESCAPE.sub("?", text)) > budget:
        short = await call.blocking(shortened_page, call, reply.body) if tool.http else None
        if short is None:
            raise over_budget(call, reply)
        reply = short
    return with_notes(call, reply)


def _halve_the_limit(call: Call, result: Any) -> bool:
    """False if the limit is 1 already."""
    arguments = call.typed_arguments
    if call.tool.http and call.tool.paginate:  # its arguments are a dict, not a generated class
        limit = len(result[call.tool.paginate.items]) // 2
        call.typed_arguments = arguments | {"limit": limit}
    else:
        limit = arguments.limit // 2
        call.typed_arguments = dataclasses.replace(arguments, limit=limit)
    return limit > 0
