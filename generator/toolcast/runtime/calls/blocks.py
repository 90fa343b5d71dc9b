"""From the content that a handler gives to blocks that hold no secret and fit the size limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...schema.values import JsonObject, dumps
from ..content import checked_blocks, sizes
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
from .results import of_blocks, over_budget


def block_of(call: Call, piece: Piece | Mapping[str, object], untrusted: bool) -> JsonObject:
    """A mapping is a block as MCP defines one."""
    secrets = call.app.config and call.app.config.secrets
    if isinstance(piece, Mapping):
        (block,) = checked_blocks([piece])
    else:
        kind_of(piece)
        if secrets and not isinstance(piece, str | Link) and isinstance(piece.data, bytes):
            masked = secrets.mask_value(piece.data.decode("latin-1"))
            piece = replace(piece, data=masked.encode("latin-1"))
        block = to_block(piece)
        dumps(block)  # fails on a lone surrogate, which cannot be sent
    block = secrets.mask_value(block) if secrets else block
    return with_hidden_spelled_out(block) if untrusted else block


def fitted(
    call: Call, blocks: list[JsonObject], texts: Sequence[JsonObject], used: int = 0
) -> Reply:
    """`texts` are the parts of the blocks whose `text` may be cut. `used` is spent on the body."""
    room = call.budget - used - sizes(blocks)[0] + sum(len(each["text"]) for each in texts)
    # The short ones come first and stay whole, and the long ones share what is left.
    for number, each in enumerate(sorted(texts, key=lambda each: len(each["text"]))):
        each["text"] = shortened(each["text"], room // (len(texts) - number))
        room -= len(each["text"])
    reply = of_blocks(call, blocks)
    reply.size += used
    if reply.size > call.budget:
        raise over_budget(call, reply)
    return reply


def mark_untrusted(block: JsonObject) -> None:
    block["_meta"] = {**block.get("_meta", {}), UNTRUSTED_KEY: True}
