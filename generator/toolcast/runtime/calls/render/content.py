"""`content`: a handler's text, images and files are checked, and become blocks of the reply."""

from collections.abc import Mapping
from typing import Any

from ...contract.media import Part, matches
from ...contract.tool import Tool
from ...handlers.content import Audio, Block, File, Image, Link, Piece, Result
from ...handlers.reply import Reply
from ...support import limits
from .blocks import block_of, fit_to_budget, kind_of, mark_untrusted
from .notes import with_notes
from .outcome import Outcome
from .results import checked_reply


def is_slow(outcome: Outcome) -> bool:
    """Whether encoding and masking its data would hold up the event loop."""
    pieces = _split(outcome.tool, outcome.value)[1]
    sizes = (len(piece.data) for piece in pieces if isinstance(piece, Image | Audio | File))
    encoded = (len(piece.encoded) for piece in pieces if isinstance(piece, Block))
    return sum(sizes) + sum(encoded) > limits.UNCOUNTED_DOWNLOAD_BYTES


def render(outcome: Outcome) -> Reply:
    data, pieces = _split(outcome.tool, outcome.value)
    body = checked_reply(outcome, data) if outcome.tool.output else None
    parts = [_check_against_spec(outcome, piece) for piece in pieces]
    blocks = [block_of(outcome, number, piece) for number, piece in enumerate(pieces)]
    texts = {number: block for number, block in enumerate(blocks) if block["type"] == "text"}
    reply = fit_to_budget(outcome, blocks, texts, body.size if body else 0)
    for block, part in zip(blocks, parts, strict=True):
        if part.untrusted:
            mark_untrusted(block)
    if body:
        reply = Reply(body.encoded_body, body.content + blocks, size=reply.size)
    return with_notes(outcome, reply)


def _split(tool: Tool, result: Any) -> tuple[Any, list[Piece | Block]]:
    """A handler's result as its output, if the tool has one, and its pieces of content."""
    if tool.output:
        return (result.data, list(result.content)) if isinstance(result, Result) else (result, [])
    if isinstance(result, Result | Mapping):
        raise TypeError(f"{tool.name} has no `output`, so {tool.method} must return content alone")
    pieces = list(result) if isinstance(result, list | tuple) else [result]
    if not pieces:
        raise ValueError(f"{tool.method} returned no content")
    return None, pieces


def _check_against_spec(outcome: Outcome, piece: Piece | Block) -> Part:
    """The entry of the tool's `content` that allows this piece. Raises an error if none does."""
    if isinstance(piece, Block):
        return outcome.tool.content[piece.kind]
    kind = kind_of(piece)
    if (part := outcome.tool.content.get(kind)) is None:
        raise TypeError(f"{outcome.tool.method} returned {kind}, which is not in its `content`")
    if isinstance(piece, str):
        return part
    if (piece.mime or part.mime) and not matches(piece.mime or "", part.mimes(kind)):
        allowed = ", ".join(part.mimes(kind))
        raise ValueError(f"{outcome.tool.method} returned the type {piece.mime}, not {allowed}")
    if part.max_bytes and not isinstance(piece, Link):
        size = len(piece.data.encode() if isinstance(piece.data, str) else piece.data)
        if size > part.max_bytes:
            raise outcome.too_large(f"The {kind} has {size} bytes; the limit is {part.max_bytes}.")
    return part
