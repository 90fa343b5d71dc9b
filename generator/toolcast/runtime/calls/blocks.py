"""Turns a handler's content into MCP blocks that hold no secret and fit the size limits.

Tools with `content`, resources and prompts all use this. It is not a step of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...schema.values import JsonObject, dumps
from ..content import checked_blocks, size_of
from ..parts import (
    UNTRUSTED_KEY,
    Link,
    Piece,
    kind_of,
    shortened,
    to_block,
    with_hidden_spelled_out,
)
from ..reply import Reply
from .call import Call
from .results import over_budget, reply_from_blocks


def block_of(call: Call, piece: Piece | Mapping[str, object], untrusted: bool) -> JsonObject:
    """A piece as a block, with secrets masked. A mapping must be an MCP block already."""
    secrets = call.app.secrets
    if isinstance(piece, Mapping):
        (block,) = checked_blocks([piece])
    else:
        kind_of(piece)  # raises TypeError for anything that is not content
        if secrets and not isinstance(piece, str | Link) and isinstance(piece.data, bytes):
            # Mask before base64 hides the secret. Latin-1 maps each byte to one character.
            masked = secrets.mask_value(piece.data.decode("latin-1"))
            piece = replace(piece, data=masked.encode("latin-1"))
        block = to_block(piece)
        dumps(block)  # fails on a lone surrogate, which cannot be sent
    block = secrets.mask_value(block) if secrets else block
    return with_hidden_spelled_out(block) if untrusted else block


def fit_to_budget(
    call: Call, blocks: list[JsonObject], texts: Sequence[JsonObject], used: int = 0
) -> Reply:
    """A reply of the blocks, with their texts cut to fit. RESULT_TOO_LARGE if that is not enough.

    `texts` are the dicts within `blocks` whose "text" may be cut, which is done in place. `used` is
    how much of the budget the tool's output has taken.
    """
    uncuttable = size_of(blocks).characters - sum(len(each["text"]) for each in texts)
    room = call.budget - used - uncuttable
    # The short ones come first and stay whole, and the long ones share what is left.
    for number, each in enumerate(sorted(texts, key=lambda each: len(each["text"]))):
        each["text"] = shortened(each["text"], room // (len(texts) - number))
        room -= len(each["text"])
    reply = reply_from_blocks(call, blocks)
    reply.size += used
    if reply.size > call.budget:
        raise over_budget(call, reply)
    return reply


def mark_untrusted(block: JsonObject) -> None:
    block["_meta"] = {**block.get("_meta", {}), UNTRUSTED_KEY: True}
