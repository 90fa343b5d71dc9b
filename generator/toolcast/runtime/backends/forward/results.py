"""Makes a tool's result of the other server's, and notes what it lacks."""

import contextlib
import math
from functools import cached_property
from typing import Any

from ....schema.projection import (
    AS_IT_IS,
    LEFT_OUT,
    FieldError,
    Projection,
    Source,
    TooManyValuesError,
)
from ....schema.shape import Shape
from ....schema.values import JsonObject, as_text, dumps, listed, loads, mapping, without
from ...contract.media import any_content
from ...contract.names import ADDED_FIELDS, INCOMPLETE_FIELD, INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.content import Block, Result
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete, note_losses
from ...handlers.page import Page
from ..expressions import constants, reader
from ..rows.slices import rest_of
from .blocks import passed_on, read_block
from .declared import forward_of
from .failures import unusable

_NO_DATA = object()
_SIGNS_OF_MORE = (
    INCOMPLETE_FIELD,
    INVALID_FIELD,
    "next_cursor",
    "nextCursor",
    "has_more",
    "hasMore",
    "truncated",
)
_CHANGED = "The list changed between two pages, so a row may be missing or come twice."


class Answer:
    """A tool's result, in the two forms that MCP gives it."""

    def __init__(self, result: JsonObject, outputs: JsonObject) -> None:
        self.outputs = outputs
        """The members that the server says its data has."""
        self.blocks = [read_block(each) for each in listed(result.get("content"))]
        self.structured = result.get("structuredContent")
        self.texts = [each["text"] for each in self.blocks if each and each.kind == "text"]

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
        return loads(text)
    return _NO_DATA


class Output:
    """How one forwarded tool reads results. All of its calls share this."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self._forward = tool, forward_of(tool)
        self._shape = tool.output.shape if tool.output else Shape({})
        self._items = tool.paginate.items if tool.paginate else ""
        self._takes_anything = tool.content == any_content()
        self._own: JsonObject = {UNTRUSTED_FIELD: list(tool.untrusted)} if tool.untrusted else {}

    def of(self, answer: Answer, call: Invocation) -> object:
        tool, blocks = self._tool, answer.blocks
        if not tool.output:
            return self._content(answer, call) or [""]
        data, more = self._without_undeclared(answer, call)
        result, is_whole = self.fields(data, call)
        # Text is the data in another form, so it may hold what the spec leaves out of that.
        keeps_text = "text" in tool.content and (is_whole or not self._takes_anything)
        blocks = [
            b
            for b in blocks
            if not (b and b.kind == "text") or (keeps_text and not answer.is_repeat(b))
        ]
        pieces = passed_on([*blocks, *more], tool.content, call)
        if tool.paginate:
            return self._page(result, data, call)
        return (
            Result(result, *self._with_picked_text(pieces, answer, call))
            if tool.content
            else result
        )

    def _content(self, answer: Answer, call: Invocation) -> list[Block]:
        blocks = answer.blocks
        if "text" in self._tool.content and not answer.has_all_in_blocks:
            blocks = [*blocks, _text(answer.structured)]
        return self._with_picked_text(passed_on(blocks, self._tool.content, call), answer, call)

    def _with_picked_text(
        self, blocks: list[Block], answer: Answer, call: Invocation
    ) -> list[Block]:
        """With `from`, the text is one value of the data."""
        part = self._tool.content.get("text")
        if not (part and part.source):
            return blocks
        if not isinstance(text := reader(part.source)(answer.data), str):
            raise unusable("has no text where this tool's `from` says", self._tool)
        return [_text(text), *(each for each in blocks if each.kind != "text")]

    def _without_undeclared(self, answer: Answer, call: Invocation) -> tuple[Any, list[Block]]:
        """The data, and a block for those of its members that neither schema names."""
        data, declared = answer.data, self._shape.properties
        if not (isinstance(data, dict) and self._tool.output and self._tool.output.closed):
            return data, []
        sources = " ".join(self._forward.sources.values())
        others = (
            without(data, *declared, *answer.outputs)
            if self._takes_anything and not sources
            else {}
        )
        given = {*declared, *others} - {INVALID_FIELD, "next_cursor" if self._items else ""}
        if any(data.get(n) and n not in given and n not in sources for n in _SIGNS_OF_MORE):
            note_incomplete(call.notes, "The other server says that it has more than it gave.")
        return (without(data, *others), [_text(others)]) if others else (data, [])

    def fields(self, data: Any, call: Invocation) -> tuple[JsonObject, bool]:
        """The tool's output, and whether that holds all of the data."""
        assert self._tool.output
        is_picked = self._forward.sources or self._forward.withheld or self._items
        if isinstance(data, dict) and not is_picked:
            result = without(data, UNTRUSTED_FIELD, INVALID_FIELD) | self._own
            if self._tool.output.accepts_text(written := dumps(result)):
                if len(written) > call.budget and len(written.decode()) > call.budget:
                    raise self._too_large(call)
                return result, True
        projection = self._projection(call, call.budget)
        try:
            result = projection.result(self._shape, data) | self._own
        except FieldError as error:
            raise unusable(f"does not fit this tool's output: {error}", self._tool) from None
        except TooManyValuesError:
            raise self._too_large(call) from None
        note_losses(call.notes, self._shape, result, projection.losses)
        if data and not result.keys() - ADDED_FIELDS:
            note_incomplete(call.notes, "The other server's result has none of this tool's fields.")
        return result, False

    def _page(self, result: JsonObject, data: Any, call: Invocation) -> Page[JsonObject]:
        field = self._shape.properties[self._items]
        source = self._forward.sources.get(field.at)
        rows = reader(source)(data) if source else mapping(data).get(self._items)
        if not isinstance(rows, list):
            raise unusable(f"has no list where the field {self._items} comes from", self._tool)
        rest = rest_of(rows, None, *(call.position or (0, "")))
        if rest.has_changed:
            note_incomplete(call.notes, _CHANGED)
        taken, projection = rest.fresh[: call.limit], self._projection(call, math.inf)
        items = (projection.item(field.items, rows[n], (self._items, "*")) for n in taken)
        result[self._items] = [each for each in items if each is not LEFT_OUT]
        note_losses(call.notes, Shape({}), result, projection.losses)
        return Page(result, list(rest.after(taken)) if len(taken) < len(rest.fresh) else None)

    def _projection(self, call: Invocation, room: float) -> Projection:
        withheld = self._forward.withheld or None
        return Projection(self._sources, withheld=withheld, room=room, deadline=call.deadline)

    @cached_property
    def _sources(self) -> dict[str, Source]:
        """The fields that toolcast adds are among them, so that the server cannot set those."""
        sources = {place: reader(each) for place, each in self._forward.sources.items()}
        added = dict.fromkeys((UNTRUSTED_FIELD, INVALID_FIELD)) | self._own
        added |= {self._items: AS_IT_IS, "next_cursor": None} if self._items else {}
        return sources | constants(added)

    def _too_large(self, call: Invocation) -> Exception:
        return unusable(
            f"is over the budget of {call.budget} characters", self._tool, "RESULT_TOO_LARGE"
        )


def _text(value: Any) -> Block:
    return Block(type="text", text=as_text(value))
