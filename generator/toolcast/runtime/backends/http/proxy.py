"""Sends the request of a tool with `http`, and makes a result of the answer."""

import uuid
from functools import partial

from ...handlers.notes import note_incomplete
from .client import Client
from .output import Output, note_if_accepted


async def proxied(output: Output, upstream: Client) -> object:
    call, tool, http = upstream.call, output.tool, output.http
    if tool.paginate:
        from .lists.walk import Walk

        return await Walk(output, upstream).take()
    request = http.request(call.values)
    if http.idempotency_header:
        # Some APIs take only a UUID. A call with no key of its own is a new action.
        key = uuid.UUID(call.sent_key[:32], version=4) if call.sent_key else uuid.uuid4()
        request.headers[http.idempotency_header.lower()] = str(key)
    gives_content = not tool.output if tool.kind == "resource" else bool(tool.content)
    if gives_content:
        from . import bodies

        if accept := bodies.accept_header(output):
            request.headers.setdefault("accept", accept)
    if http.poll:
        from .polling import last_answer

        answer = await last_answer(http, http.poll, request, upstream)
    else:
        answer = await upstream.send(request, is_write=not tool.read_only)
    if tool.read_only and not tool.output:
        note_if_accepted(answer, call.notes)
    if tool.read_only and gives_content and "next" in answer.links:
        note_incomplete(call.notes, "The API names a next page, which this tool does not read.")
    if not (gives_content or tool.output):
        return {"success": True}
    read = bodies.with_content if gives_content else Output.result
    return await upstream.process(answer, partial(read, output, answer, upstream))
