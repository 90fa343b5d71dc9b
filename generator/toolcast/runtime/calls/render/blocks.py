"""Turns a handler's content into MCP blocks that hold no secret and fit the size limits.

Tools with `content`, resources and prompts all use this.
"""

import base64
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from ....schema.hidden import mark_hidden
from ....schema.values import JsonObject, dumps
from ...contract.names import UNTRUSTED_KEY
from ...handlers.content import Block, File, Link, Piece
from ...handlers.notes import note_changed, shortened
from ...handlers.reply import Reply
from ...support import limits
from .masking import masked_block
from .outcome import Outcome
from .results import reply_from_blocks
from .showing.spelling import spelt_block
from .sizes import checked_blocks, size_of

_LONGEST_SECRET = 2 * limits.SECRET_FILE_CHARS  # with room for escapes


class _Start(str):
    """The start of a text that is far over the budget, and whose rest was never looked at."""

    unread: int


def block_of(
    outcome: Outcome, number: int, piece: Piece | Mapping[str, object], spell_out: bool = False
) -> JsonObject:
    """The piece with this number as a block, with secrets masked. A mapping must be a block.

    `spell_out` is for resources and prompts. A tool's blocks stay exact, since REST gets them too.
    """
    text = piece.data if isinstance(piece, File) else piece
    if isinstance(piece, Block):
        text = piece.get("resource", piece).get("text", "")
    if isinstance(text, str) and len(text) > outcome.budget + 2 * _LONGEST_SECRET:
        return _block_of_start(outcome, number, piece, text, spell_out)
    if isinstance(piece, Block):  # a copy, since the text is cut in place
        given = {key: each.copy() if type(each) is dict else each for key, each in piece.items()}
    elif isinstance(piece, Mapping):
        (given,) = checked_blocks([piece])
    else:
        kind_of(piece)  # raises TypeError for anything that is not content
        given = to_block(piece)
        dumps(given)  # fails on a lone surrogate, which cannot be sent
    block = masked_block(outcome.secrets, given) if outcome.secrets else given
    block = spelt_block(block) if spell_out else block
    if block != given:
        note_changed(outcome.notes, ("content", number))
    return block


def _block_of_start(
    outcome: Outcome, number: int, piece: object, text: str, spell_out: bool
) -> JsonObject:
    """Searching megabytes for secrets would stop the server for seconds, even on a thread."""
    read = text[: outcome.budget + 2 * _LONGEST_SECRET]
    short: Piece | Block = replace(piece, data=read) if isinstance(piece, File) else read
    if isinstance(piece, Block):
        in_resource = "resource" in piece and {"resource": piece["resource"] | {"text": read}}
        short = Block(piece | (in_resource or {"text": read}))
    block = block_of(outcome, number, short, spell_out)
    holder = block.get("resource", block)
    # The end may hold the first part of a secret, which masking cannot know.
    holder["text"] = start = _Start(holder["text"][:-_LONGEST_SECRET])
    start.unread = len(text) - len(read) + _LONGEST_SECRET
    return block


def fit_to_budget(
    outcome: Outcome, blocks: list[JsonObject], texts: Mapping[int, JsonObject], used: int = 0
) -> Reply:
    """A reply of the blocks, with their texts cut to fit. RESULT_TOO_LARGE if that is not enough.

    `texts` are the dicts within `blocks` whose "text" may be cut, which is done in place, by the
    number of their block. `used` is how much of the budget the tool's output has taken.
    """
    uncuttable = size_of(blocks).characters - sum(len(each["text"]) for each in texts.values())
    room = outcome.budget - used - uncuttable
    # The short ones come first and stay whole, and the long ones share what is left.
    by_length = sorted(texts.items(), key=lambda each: len(each[1]["text"]))
    for done, (number, each) in enumerate(by_length):
        whole = each["text"]
        share, unread = room // (len(texts) - done), getattr(whole, "unread", 0)
        each["text"] = shortened(whole, share, unread)
        if each["text"] != whole:
            note_changed(outcome.notes, ("content", number))
            # It leaves room to spell out a few hidden characters.
            growth = len(mark_hidden(each["text"])) - len(each["text"])
            if 0 < growth <= share // 4:
                each["text"] = shortened(whole, share - growth, unread)
                room -= growth
        room -= len(each["text"])
    if any(isinstance(each.get("resource", each).get("text"), _Start) for each in blocks):
        raise outcome.too_large(
            f"The result is far over the budget of {outcome.budget} characters."
        )
    reply = reply_from_blocks(outcome, blocks)
    reply.size += used
    if reply.size > outcome.budget:
        raise outcome.over_budget(reply)
    return reply


def mark_untrusted(block: JsonObject) -> None:
    block["_meta"] = {**block.get("_meta", {}), UNTRUSTED_KEY: True}


def kind_of(piece: object) -> str:
    """The key in a tool's `content` that declares this piece. TypeError if it is not a Piece."""
    if not isinstance(piece, Piece):
        raise TypeError(f"content is a str, Image, Audio, File or Link, not {type(piece).__name__}")
    return "text" if isinstance(piece, str) else piece.kind


def to_block(piece: Piece) -> JsonObject:
    """A piece as an MCP content block."""
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    if isinstance(piece, File):
        uri = f"attachment:///{quote(piece.name, safe='')}"
        data = piece.data
        body = {"text": data} if isinstance(data, str) else {"blob": _base64(data)}
        return {"type": "resource", "resource": {"uri": uri, "mimeType": piece.mime, **body}}
    if isinstance(piece, Link):
        about = {"mimeType": piece.mime, "description": piece.description}
        given = {key: str(value) for key, value in about.items() if value is not None}
        return {"type": "resource_link", "uri": str(piece.uri), "name": str(piece.name), **given}
    return {"type": piece.kind, "data": _base64(piece.data), "mimeType": piece.mime}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
