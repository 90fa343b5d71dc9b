"""A success of the other server's, whose data may come in two forms."""

import contextlib
from functools import cached_property
from typing import Any

from ....schema.shape import Shape
from ....schema.values import JsonObject, as_text, listed, loads, mapping, without
from ...contract.tool import Tool
from ...handlers.content import Block
from ...support import limits
from ..denials import REFUSAL_FLAGS, is_false
from .blocks import read_block
from .declared import forward_of
from .guard import has_too_many_values

_NO_DATA = object()


class Answer:
    def __init__(self, result: JsonObject, schema: Shape | None = None) -> None:
        self.result = result
        self.schema = schema
        """The tool's output schema, as the server lists it."""
        content = listed(result.get("content"))
        self.blocks = [read_block(each) for each in content[: limits.FORWARD_BLOCKS]]
        self.structured = result.get("structuredContent")
        self.texts = [each["text"] for each in self.blocks if each and each.kind == "text"]

    @property
    def words(self) -> str:
        """What it says, if it is an error."""
        return "\n".join(self.texts) or as_text(self.structured or "")

    def hidden_denial(self, tool: Tool) -> str | None:
        """A member such as `ok: false`, unless the tool's result shows it."""
        forward, text = forward_of(tool), tool.content.get("text")
        is_picked = tool.output.closed if tool.output else text and text.source
        if not is_picked:
            return None
        hidden = without(mapping(self.data), *forward.shown_members(tool))
        return next((name for name in REFUSAL_FLAGS if is_false(hidden.get(name))), None)

    @cached_property
    def data(self) -> Any:
        """Its structured content. Without any, its text: as JSON, if it is that."""
        if self.structured is not None:
            return self.structured
        values = list(map(_parsed, self.texts))
        if values and all(isinstance(each, dict | list) for each in values):
            return values[0] if len(values) == 1 else values
        return "\n".join(self.texts) if self.texts else None

    def is_repeat(self, block: Block | None) -> bool:
        """Whether a block says nothing that the data does not."""
        if block is None or block.kind != "text":
            return False
        if self.structured is None:
            return True
        return block["text"] in self._parts or _parsed(block["text"]) in self._parts

    @cached_property
    def _parts(self) -> list[Any]:
        """Servers give the data as text, or one of its members, or each item of that."""
        members = list(mapping(self.structured).values()) or [self.structured]
        items = listed(members[0])[: 2 * len(self.blocks)] if len(members) == 1 else []
        return [self.structured, *members, *items]

    @property
    def has_all_in_blocks(self) -> bool:
        members = list(mapping(self.structured).values())
        wrapped = members[0] if len(members) == 1 else self.structured
        values = [_parsed(text) for text in self.texts]
        forms = [*self.texts, *values, self.texts, values, self.blocks]
        return self.structured is None or self.structured in forms or wrapped in forms


def _parsed(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return _NO_DATA if has_too_many_values(data := text.encode()) else loads(data)
    return _NO_DATA
