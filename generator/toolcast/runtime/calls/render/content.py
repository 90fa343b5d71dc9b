"""`content`: a handler's text, images and files are checked, and become blocks of the reply."""

from collections.abc import Mapping
from typing import Any

from ...contract.media import Part, matches
from ...contract.tool import Tool
from ...handlers.content import Audio, File, Image, Link, Piece, Result
from ...handlers.reply import Reply
from ...support import limits
from ..call import Call, NextStage
from .blocks import block_of, fit_to_budget, kind_of, mark_untrusted
from .notes import with_notes
from .results import checked_reply, too_large


async def run(call: Call, proceed: NextStage) -> Reply:
    call.make_reply = _make_reply
    return await proceed(call)


async def _make_reply(call: Call) -> Reply:
    data, pieces = _split(call.tool, await call.run_handler())
    sizes = (len(piece.data) for piece in pieces if isinstance(piece, Image | Audio | File))
    if sum(sizes) > limits.UNCOUNTED_DOWNLOAD_BYTES:  # encoding and masking these takes a while
        return await call.blocking(_reply_of, call, data, pieces)
    return _reply_of(call, data, pieces)


def _reply_of(call: Call, data: Any, pieces: list[Piece]) -> Reply:
    body = checked_reply(call, data) if call.tool.output else None
    parts = [_check_against_spec(call, piece) for piece in pieces]
    blocks = [block_of(call, number, piece) for number, piece in enumerate(pieces)]
    texts = {number: block for number, block in enumerate(blocks) if block["type"] == "text"}
    reply = fit_to_budget(call, blocks, texts, body.size if body else 0)
    for block, part in zip(blocks, parts, strict=True):
        if part.untrusted:
            mark_untrusted(block)
    if body:
        reply = Reply(body.encoded_body, body.content + blocks, size=reply.size)
    return with_notes(call, reply)


def _split(tool: Tool, result: Any) -> tuple[Any, list[Piece]]:
    """A handler's result as its output, if the tool has one, and its pieces of content."""
    if tool.output:
        return (result.data, list(result.content)) if isinstance(result, Result) else (result, [])
    if isinstance(result, Result | Mapping):
        raise TypeError(f"{tool.name} has no `output`, so {tool.method} must return content alone")
    pieces = list(result) if isinstance(result, list | tuple) else [result]
    if not pieces:
        raise ValueError(f"{tool.method} returned no content")
    return None, pieces


def _check_against_spec(call: Call, piece: Piece) -> Part:
    """The entry of the tool's `content` that allows this piece. Raises an error if none does."""
    kind = kind_of(piece)
    if (part := call.tool.content.get(kind)) is None:
        raise TypeError(f"{call.tool.method} returned {kind}, which is not in its `content`")
    if isinstance(piece, str):
        return part
    if (piece.mime or part.mime) and not matches(piece.mime or "", part.mimes(kind)):
        allowed = ", ".join(part.mimes(kind))
        raise ValueError(f"{call.tool.method} returned the type {piece.mime}, not {allowed}")
    if part.max_bytes and not isinstance(piece, Link):
        size = len(piece.data.encode() if isinstance(piece.data, str) else piece.data)
        if size > part.max_bytes:
            raise too_large(call, f"The {kind} has {size} bytes; the limit is {part.max_bytes}.")
    return part
