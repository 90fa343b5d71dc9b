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
    file = _as_file(resource, result)
    untrusted = any(part.untrusted for part in resource.content.values())
    # JSON has been masked value by value. As text, masking or escaping could break it.
    block = to_block(file) if resource.output else block_of(outcome, 0, file, untrusted)
    contents = block["resource"]
    del contents["uri"]  # the caller's URI is added below, so that it costs none of the budget
    may_cut = "text" in contents and matches(file.mime, _PROSE) and not resource.output
    reply = fit_to_budget(outcome, [block], {0: contents} if may_cut else {})
    put_notes_in_meta(outcome, contents)
    if untrusted:
        mark_untrusted(contents)
    reply.content = [{"uri": outcome.request_info.uri or resource.uri, **contents}]
    return reply


def _as_file(resource: Resource, result: object) -> File:
    data, mime = (result.data, result.mime) if isinstance(result, File) else (result, None)
    if not isinstance(data, str | bytes):
        name = type(result).__name__
        raise TypeError(f"{resource.method} must return a str, bytes or a File, not {name}")
    default = "text/plain" if isinstance(data, str) else "application/octet-stream"
    return File(data, resource.mime or mime or default)
