"""Turns what a resource's handler returns (text, bytes or `output`) into MCP resource contents."""

from ...contract.media import matches
from ...contract.resources import Resource
from ...handlers.content import File
from ...handlers.reply import Reply
from .blocks import block_of, fit_to_budget, mark_untrusted, to_block
from .notes import put_notes_in_meta, with_notes_in_body
from .outcome import Outcome
from .results import checked_reply

# Cutting any other type, such as JSON, would leave something that is no longer of that type.
_PROSE = ("text/plain", "text/markdown")


def render(outcome: Outcome) -> Reply:
    resource = outcome.tool
    assert isinstance(resource, Resource)
    result = outcome.value
    if resource.output:
        result = with_notes_in_body(outcome, checked_reply(outcome, result)).content[0]["text"]
    is_forwarded = isinstance(result, list) and resource.action
    pieces = result if is_forwarded else [_as_file(resource, result)]
    untrusted = any(part.untrusted for part in resource.content.values())
    # JSON has been masked value by value. As text, masking or escaping could break it.
    blocks = [
        to_block(piece) if resource.output else block_of(outcome, number, piece, untrusted)
        for number, piece in enumerate(pieces)
    ]
    contents = [block["resource"] for block in blocks]
    if len(contents) == 1:  # the caller's URI is added below, so that it costs none of the budget
        del contents[0]["uri"]
    prose = {
        number: each
        for number, each in enumerate(contents)
        if "text" in each and matches(each.get("mimeType", _PROSE[0]), _PROSE)
    }
    reply = fit_to_budget(outcome, blocks, {} if resource.output else prose)
    put_notes_in_meta(outcome, contents[0])
    for each in contents if untrusted else ():
        mark_untrusted(each)
    reply.content = [{"uri": outcome.request_info.uri or resource.uri, **each} for each in contents]
    return reply


def _as_file(resource: Resource, result: object) -> File:
    data, mime = (result.data, result.mime) if isinstance(result, File) else (result, None)
    if not isinstance(data, str | bytes):
        name = type(result).__name__
        raise TypeError(f"{resource.method} must return a str, bytes or a File, not {name}")
    default = "text/plain" if isinstance(data, str) else "application/octet-stream"
    return File(data, resource.mime or mime or default)
