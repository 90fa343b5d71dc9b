"""`paginate`: the cursor becomes `ctx.position`, and the handler's Page a reply that fits."""

import dataclasses
import re
from functools import partial

from ...schema.values import fingerprint
from ..cursors import Cursors
from ..paging import Page
from ..reply import Reply
from .call import Call, Proceed
from .fingerprints import Fingerprints
from .results import checked, over_budget

_ESCAPE = re.compile(r"\\u....|\\.")


async def run(call: Call, proceed: Proceed) -> Reply:
    cursors, fingerprints = Cursors(await call.secret()), Fingerprints(call, "cursor", "limit")
    if "cursor" in call.arguments:
        bindings = (_binding(call, each) for each in fingerprints)
        call.context.position = cursors.position(call.arguments["cursor"], bindings)
    call.make_reply = partial(_page_that_fits, cursors, _binding(call, fingerprints.current))
    return await proceed(call)


def _binding(call: Call, arguments_hash: str) -> str:
    """A cursor is good for one caller, tool, set of arguments and upstream."""
    return fingerprint([call.context.caller, call.tool.name, arguments_hash, *call.app.scope])


async def _page_that_fits(cursors: Cursors, binding: str, call: Call) -> Reply:
    """Ask the handler for half as many rows for as long as the page is over the size budget."""
    tool, budget = call.tool, call.budget
    assert tool.paginate
    while True:
        page = await call.run_handler()
        if not isinstance(page, Page):
            raise TypeError(f"{tool.method} must return a Page")
        result = page.result
        if page.next_position is not None:
            cursor = cursors.issue(page.next_position, tool.paginate.ttl, binding)
            result = {**result, "next_cursor": cursor}
        reply = checked(call, result)
        text = reply.content[0]["text"]
        if len(text) <= budget or not _halve_the_limit(call):
            break
    # Escapes can shorten a page, but here each counts as one character. Otherwise a single row of
    # invisible characters would block all the rows after it.
    if reply.size > budget and len(_ESCAPE.sub("?", text)) > budget:
        raise over_budget(call, reply)
    return reply


def _halve_the_limit(call: Call) -> bool:
    """False if it is 1 already. A tool with `http` has its arguments as a dict."""
    arguments = call.typed_arguments
    limit: int = (arguments["limit"] if call.tool.http else arguments.limit) // 2
    call.typed_arguments = (
        arguments | {"limit": limit}
        if call.tool.http
        else dataclasses.replace(arguments, limit=limit)
    )
    return limit > 0
