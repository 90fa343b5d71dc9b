"""Reads the other server's content blocks. One that cannot be passed on is left out, and noted."""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

from mcp_types import ContentBlock
from pydantic import TypeAdapter

from ....schema.values import mapping, without
from ...contract.media import Part, matches
from ...handlers.content import Block
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from ...support import limits

_BLOCK: TypeAdapter[Any] = TypeAdapter(ContentBlock)


def read_block(given: Any) -> Block | None:
    """Only what MCP defines is kept, and not `_meta`, by which a server could steer a host."""
    if type(given) is dict and given.keys() == {"type", "text"} and given["type"] == "text":
        return Block(given) if isinstance(given["text"], str) else None
    try:
        valid = _BLOCK.dump_python(
            _BLOCK.validate_python(given), mode="json", by_alias=True, exclude_none=True
        )
        block = Block(without(valid, "_meta"))
        if "resource" in block:
            block["resource"] = without(block["resource"], "_meta")
        base64.b64decode("".join(block.encoded.split()), validate=True)
    except ValueError:
        return None
    return block


def passed_on(
    blocks: Iterable[Block | None], allowed: Mapping[str, Part], call: Invocation
) -> list[Block]:
    kept, room = list[Block](), limits.BINARY_BYTES
    for block in blocks:
        if why := _why_not(block, allowed, room, call.budget):
            note_incomplete(call.notes, f"The other server also sent {why}.")
        elif block:
            kept.append(block)
            room -= _bytes_of(block)
    return kept


def _why_not(
    block: Block | None, allowed: Mapping[str, Part], room: int, budget: int
) -> str | None:
    if block is None:
        return "content that is not valid"
    kind, holder = block.kind, block.get("resource", block)
    if (part := allowed.get(kind)) is None:
        return f"content that this tool does not declare: {kind}"
    if part.mime and not matches(holder.get("mimeType", ""), part.mime):
        return f"content of a type that this tool does not declare: {kind}"
    text = holder.get("text", "") if kind != "text" else ""  # only plain text can be cut
    size = _bytes_of(block) + len(text.encode())
    if size > min(room, part.max_bytes or room) or len(text) > budget:
        return f"content that is too large: {kind}"
    return None


def _bytes_of(block: Block) -> int:
    return len(block.encoded.rstrip("=")) * 3 // 4


def as_resource(contents: Any) -> Block | None:
    return read_block({"type": "resource", "resource": mapping(contents)})
