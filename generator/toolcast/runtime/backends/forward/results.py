"""Makes a tool's result of the other server's, and notes what it lacks."""

import math
from functools import cached_property, partial
from typing import Any

from ....schema.projection import AS_IT_IS, LEFT_OUT, Projection, Source
from ....schema.shape import Shape
from ....schema.values import JsonObject, as_text, dumps, mapping, members_of, without
from ...contract.media import any_content
from ...contract.names import ADDED_FIELDS, INCOMPLETE_FIELD, INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.content import Block, Result
from ...handlers.invocation import Invocation
from ...handlers.notes import note_changed, note_incomplete, note_losses, shortened
from ...handlers.page import Page
from ...support import limits
from ...support.secrets import mask
from ..expressions import constants, list_reader, reader
from ..failures import projecting, too_large
from ..rows.slices import CHANGED, rest_of
from .answer import Answer
from .blocks import passed_on
from .declared import forward_of
from .failures import unusable
from .listing import unknown_in

_SIGNS_OF_MORE = {INCOMPLETE_FIELD, INVALID_FIELD, "truncated"}
_SIGNS_OF_MORE |= {"next_cursor", "nextCursor", "has_more", "hasMore"}
_WITHHELD = "The other server's text is withheld, as it may hold fields that this tool leaves out."
_SPARE_CHARS = 1_000  # of the budget, for the blocks beside a field that is cut


class Output:
    """How one forwarded tool reads results. All of its calls share this."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self._forward = tool, forward_of(tool)
        self._unusable = partial(unusable, tool)
        self._shape = tool.output.shape if tool.output else Shape({})
        self._items = tool.paginate.items if tool.paginate else ""
        self._takes_anything = tool.content == any_content()
        self._own: JsonObject = {UNTRUSTED_FIELD: list(tool.untrusted)} if tool.untrusted else {}

    def of(self, answer: Answer, call: Invocation) -> object:
        tool, blocks = self._tool, answer.blocks
        if not tool.output:
            if "text" in tool.content and not answer.has_all_in_blocks:
                blocks = [*blocks, _text(answer.structured)]
            return self._content(blocks, answer, call) or [""]
        result, is_whole = self.fields(answer, call)
        others = [each for each in blocks if not answer.is_repeat(each)]
        # Text is the data in another form, so it may hold what the spec leaves out of that.
        if "text" not in tool.content or (self._takes_anything and not is_whole):
            kept = [each for each in others if not (each and each.kind == "text")]
            if self._takes_anything and len(kept) < len(others):
                note_incomplete(call.notes, _WITHHELD)
            others = kept
        content = self._content(others, answer, call)
        if tool.paginate:
            return self._page(result, answer.data, call)
        return Result(result, *content) if tool.content else result

    def _content(self, given: list[Block | None], answer: Answer, call: Invocation) -> list[Block]:
        """With `from`, the text is one value of the data."""
        blocks, part = passed_on(given, self._tool.content, call), self._tool.content.get("text")
        if not (part and part.source):
            return blocks
        if not isinstance(text := reader(part.source)(answer.data), str):
            raise self._unusable("has no text where this tool's `from` says")
        return [_text(text), *(each for each in blocks if each.kind != "text")]

    def fields(self, answer: Answer, call: Invocation) -> tuple[JsonObject, bool]:
        """The tool's output, and whether that holds all of the data."""
        assert self._tool.output
        data = answer.data
        is_picked = self._forward.sources or self._forward.withheld or self._items
        self._note_signs_of_more(mapping(data), call)
        if isinstance(data, dict) and not is_picked:
            result = without(data, UNTRUSTED_FIELD, INVALID_FIELD) | self._own
            if self._tool.output.accepts_text(written := dumps(result)):
                fits = len(written) <= call.budget
                return (result if fits else self._within_budget(result, call)), True
        projection = self._projection(call, call.budget)
        with projecting(call, self._unusable):
            result = projection.result(self._shape, data) | self._own
        note_losses(call.notes, self._shape, result, projection.losses)
        self._note_misreadings(result, answer, call)
        is_whole = not self._forward.sources and _holds_all(result, data)
        return result if self._items else self._within_budget(result, call), is_whole

    def _note_signs_of_more(self, data: JsonObject, call: Invocation) -> None:
        """Unless the result shows such a member itself."""
        if signs := [name for name in _SIGNS_OF_MORE.intersection(data) if data[name]]:
            assert self._tool.output
            shown = self._forward.shown_members(self._tool) if self._tool.output.closed else {*data}
            if set(signs) - (shown - {INVALID_FIELD, "next_cursor" if self._items else ""}):
                note_incomplete(call.notes, "The other server says that it has more than it gave.")

    def _note_misreadings(self, result: JsonObject, answer: Answer, call: Invocation) -> None:
        data = answer.data
        if data and not result.keys() - ADDED_FIELDS:
            note_incomplete(call.notes, "The other server's answer has none of this tool's fields.")
        elif self._takes_anything and answer.schema and any(unknown_in([answer.schema], data)):
            note_incomplete(
                call.notes, "Members that the other server has not declared are left out."
            )
        for name, field in self._shape.properties.items():
            source = self._forward.sources.get(field.at, "")
            # Without a filter, `rows[].nmae` gives no row only if none has that member.
            if "]" in source and "?" not in source and reader(source)(data) == []:
                rows = list_reader(source, may_be_missing=True)(data)
                if isinstance(rows, list) and rows and source.count("]") == 1:
                    note_incomplete(
                        call.notes,
                        f"None of the other server's {len(rows)} rows has what {name} takes.",
                    )

    def _within_budget(self, result: JsonObject, call: Invocation) -> JsonObject:
        """Servers often give a whole file as one field. That is cut, as text content is."""
        assert self._tool.output
        if _size(result) <= call.budget:
            return result
        texts = {name: each for name, each in result.items() if isinstance(each, str)}
        name = max(texts, key=lambda each: len(texts[each]), default="")
        room = call.budget - _size(result | {name: ""}) - _SPARE_CHARS
        if texts and room > 0:
            read = texts[name][: room + 2 * limits.SECRET_FILE_CHARS]
            start, unread = mask(read), len(texts[name]) - len(read)  # a cut could hide a secret
            chars = room
            while (excess := _size(short := shortened(start, chars, unread)) - room) > 0 and chars:
                chars = chars * room // (room + excess)  # escapes make it longer as JSON
            if self._tool.output.accepts_text(dumps(cut := result | {name: short})):
                note_changed(call.notes, (name,))
                return cut
        raise self._unusable(*too_large(call))

    def _page(self, result: JsonObject, data: Any, call: Invocation) -> Page[JsonObject]:
        field = self._shape.properties[self._items]
        source = self._forward.sources.get(field.at)
        rows = reader(source)(data) if source else mapping(data).get(self._items)
        if not isinstance(rows, list):
            raise self._unusable(f"has no list where the field {self._items} comes from")
        rest = rest_of(rows, None, *(call.position or (0, "")))
        if rest.has_changed:
            note_incomplete(call.notes, CHANGED)
        taken, projection = rest.fresh[: call.limit], self._projection(call, math.inf)
        items = (projection.item(field.items, rows[n], (self._items, "*")) for n in taken)
        with projecting(call, self._unusable):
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


def _text(value: Any) -> Block:
    return Block(type="text", text=as_text(value))


def _size(value: Any) -> int:
    return len(dumps(value).decode())


def _holds_all(kept: Any, given: Any) -> bool:
    """Whether no member or item has been left out, at any depth. Null counts as none."""
    members = members_of(kept)
    if isinstance(given, list) and len(given) != len(members):
        return False
    given_members = members_of(given).items()
    return all(
        each is None or (key in members and _holds_all(members[key], each))
        for key, each in given_members
    )
