"""Checks and measures results that are text or MCP content blocks."""

from functools import cache
from typing import Any, NamedTuple

from ....schema.values import JsonObject, dumps, loads

BASE64_KEYS = ("data", "blob")
"""The members of a content block that hold bytes."""


def checked_blocks(content: object) -> list[JsonObject]:
    """Text or content blocks as a list of JSON blocks. Raises ValueError if one is invalid."""
    if isinstance(content, str):
        content.encode()  # fails on a lone surrogate, which cannot be sent
        return [{"type": "text", "text": content}]
    adapter = _blocks_adapter()
    valid = adapter.validate_python(content)
    blocks: list[JsonObject] = loads(adapter.dump_json(valid, by_alias=True, exclude_none=True))
    return blocks


@cache
def _blocks_adapter() -> Any:
    import mcp_types
    from pydantic import TypeAdapter

    return TypeAdapter(list[mcp_types.ContentBlock])


class Size(NamedTuple):
    characters: int
    """Of all the text, which includes names and URIs."""
    binary_bytes: int
    """Of images, audio and files, once their base64 is decoded."""


def size_of(blocks: list[JsonObject]) -> Size:
    encoded = [block.get("data") or block.get("resource", {}).get("blob", "") for block in blocks]
    not_text = sum(map(len, encoded)) + sum(len(block["type"]) for block in blocks)
    binary_bytes = sum(len(data.rstrip("=")) * 3 // 4 for data in encoded)
    return Size(_count_characters(blocks) - not_text, binary_bytes)


def _count_characters(value: Any, key: str = "") -> int:
    if key == "_meta":  # the handler chooses its keys, so they count too
        return len(dumps(value).decode())
    if isinstance(value, dict):
        return sum(_count_characters(item, name) for name, item in value.items())
    if isinstance(value, list):
        return sum(map(_count_characters, value))
    return len(value) if isinstance(value, str) else 0
