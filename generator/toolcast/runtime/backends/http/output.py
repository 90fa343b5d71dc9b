"""Makes a tool's output from the API's answer, and notes what the output lacks."""

import json
import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from ....schema.projection import AS_IT_IS, UNREADABLE, Loss, Projection, Source
from ....schema.shape import Shape
from ....schema.values import JsonObject, dumps
from ...contract.names import INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.answer import Answer
from ...handlers.notes import note_incomplete, note_losses
from ...support.errors import UpstreamError
from ..expressions import constants, list_reader, reader
from ..failures import projecting, too_large
from .client import Client
from .ending import why_not_all
from .evidence import Evidence, evidence_for_each_list, evidence_in, lists_in
from .operation import http_of
from .sources import from_headers

_LITERAL = re.compile("`[^`]*`")  # in JMESPath
_WORD = re.compile(r'"([^"]+)"|(\w+)')
_BYTES_PER_CHARACTER = 4


class Output:
    """How one tool with `http` reads answers. All of its calls share this."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.http = http_of(tool)
        self.shape = tool.output.shape if tool.output else Shape({})
        self.items = tool.paginate.items if tool.paginate else ""
        """The field that holds the page, if the tool is paged."""
        self.first_page: int | None = None
        """The number of the API's first page, once its answers have shown that."""

    def result(self, answer: Answer, upstream: Client) -> JsonObject:
        """The output of a tool that is not paged."""
        body, budget, notes = self._read_body(answer), upstream.call.budget, upstream.call.notes
        result, losses = self.fields(answer, body, upstream)
        if len(answer.content) > budget and len(dumps(result)) > _BYTES_PER_CHARACTER * budget:
            # This is checked here, since later steps run on the event loop.
            raise upstream.unusable(*too_large(upstream.call))
        note_losses(notes, self.shape, result, losses)
        if self._has_a_list and any(lists_in(result)):
            self._note_more_rows(answer, body, notes)
        return result

    def without_body(self, answer: Answer, upstream: Client) -> JsonObject:
        """The output where the answer's body is given as content."""
        result, losses = self.fields(answer, None, upstream)
        note_losses(upstream.call.notes, self.shape, result, losses)
        return result

    def fields(self, answer: Answer, body: Any, upstream: Client) -> tuple[JsonObject, list[Loss]]:
        """The output's fields, apart from the rows of a page."""
        sources, notes = self._sources, upstream.call.notes
        if self.http.header_sources:
            sources = sources | from_headers(self.shape, self.http.header_sources, answer.headers)
        projection = self.projection(upstream, sources, room=upstream.call.budget)
        with projecting(upstream.call, upstream.unusable):
            result = projection.result(self.shape, body)
        is_pending = self.tool.read_only and note_if_accepted(answer, notes)
        if body and not is_pending and self._has_no_declared_field(body, result):
            done = "" if self.tool.read_only else "It took effect. "
            note_incomplete(notes, f"{done}The API's answer has none of this tool's fields.")
        return result, projection.losses

    def projection(
        self, upstream: Client, sources: dict[str, Source] | None = None, room: float = math.inf
    ) -> Projection:
        withheld, deadline = self._withheld, upstream.deadline
        return Projection(sources or self._sources, withheld=withheld, room=room, deadline=deadline)

    def _has_no_declared_field(self, body: Any, result: JsonObject) -> bool:
        names = self._in_body.keys() - {self.items}
        if not names or self.items or not names.isdisjoint(result):
            return False
        members = self._members
        return not isinstance(body, dict) or (members is not None and members.isdisjoint(body))

    def _note_more_rows(self, answer: Answer, body: Any, notes: JsonObject) -> None:
        for evidence, count in evidence_for_each_list(answer, body, self._members):
            if why_not_all(evidence, count):  # it may be any page, if the tool has inputs for that
                total = evidence.total or 0
                whole = f"the {total} that the API counts" if total > count else "a longer list"
                return note_incomplete(notes, f"This answer has only {count} rows of {whole}.")

    def list_in(self, answer: Answer, upstream: Client) -> tuple[list[Any], list[Any], Evidence]:
        """The API's own list, the rows that `from` makes of it, and what the answer says of it."""
        body, source = answer.json(), self._list_source
        listed = list_reader(source, may_be_missing=True)(body)
        rows = reader(source)(body) if listed else []
        paths = [path for path, each in lists_in(body) if each is listed]
        evidence = evidence_in(answer, body, paths[0] if paths else ("",))
        if not listed and list_reader(source, may_be_missing=False)(body) is UNREADABLE:
            # Beside a total, a list that is wrongly taken for empty does not pass unnoticed.
            may_be_missing = evidence.is_total_sure or self.items not in self.shape.required
            listed = listed if may_be_missing and not self._has_other(body) else UNREADABLE
        if listed is UNREADABLE or not isinstance(rows, list):
            raise upstream.unusable(f"has no list where the field {self.items} comes from")
        return listed, rows, evidence

    def _has_other(self, body: Any) -> bool:
        """An API may omit a list that is empty, but then it gives no other rows, nor an error."""
        unread = [
            each
            for path, each in lists_in(body)
            if not (path and path[0] in self._in_body.keys() - {self.items})
        ]
        is_error = isinstance(body, dict) and any(map(body.get, ("error", "errors", "detail")))
        return is_error or any(each and isinstance(each[0], dict) for each in unread)

    @cached_property
    def _list_source(self) -> str:
        return self.http.sources.get(self.shape.properties[self.items].at) or json.dumps(self.items)

    @cached_property
    def row_shape(self) -> Shape | None:
        return self.shape.properties[self.items].items

    @cached_property
    def row_members(self) -> list[str] | None:
        """The members of a row that the output reads, or None if it may read any."""
        members = self._members_read(self.row_shape) if self.row_shape else None
        return None if members is None else sorted(members)

    @cached_property
    def _members(self) -> set[str] | None:
        """The same for the body itself."""
        return self._members_read(self.shape)

    def _members_read(self, shape: Shape) -> set[str] | None:
        fields, sources = shape.properties, self.http.sources
        if not fields or shape.at in sources or shape.get("additionalProperties"):
            return None
        expressions = [sources.get(child.at) or json.dumps(name) for name, child in fields.items()]
        if any(each.startswith(("@", "*", "[")) for each in expressions):
            return None
        return {quoted or word for each in expressions for quoted, word in _WORD.findall(each)}

    @cached_property
    def _has_a_list(self) -> bool:
        """Whether the output may hold a list, as any open object may."""
        return any(
            not each.types or "array" in each.types or each.get("additionalProperties")
            for _, each in self.shape.walk()
        )

    @cached_property
    def _withheld(self) -> dict[str, frozenset[str]]:
        return {place: frozenset(names) for place, names in self.http.withheld.items()}

    @cached_property
    def _sources(self) -> dict[str, Source]:
        """How to read each output field that does not simply come from its name in the body.

        The fields that toolcast adds are among them, so that the upstream cannot set those.
        """
        sources = {place: reader(expression) for place, expression in self.http.sources.items()}
        added: JsonObject = {self.items: AS_IT_IS, "next_cursor": None} if self.items else {}
        if INVALID_FIELD in self.shape.properties:
            added[INVALID_FIELD] = None
        if self.tool.untrusted:
            added[UNTRUSTED_FIELD] = list(self.tool.untrusted)
        return sources | constants(added)

    @cached_property
    def _in_body(self) -> dict[str, Shape]:
        """The output's fields that come from the answer's body."""
        return {
            name: shape
            for name, shape in self.shape.properties.items()
            if name not in (UNTRUSTED_FIELD, INVALID_FIELD)
            and shape.at not in self.http.header_sources
            and not _LITERAL.fullmatch(self.http.sources.get(shape.at, ""))
        }

    @cached_property
    def is_instead_of_content(self) -> bool:
        """Whether an answer is either JSON for this output, or else the tool's content."""
        is_optional = self.shape.required.isdisjoint(self._in_body)
        is_shared = any(part.source for part in self.tool.content.values())
        return bool(self._in_body) and is_optional and not is_shared

    def fits_page(self, rows: list[Any]) -> bool:
        """Whether the rows, which each fit, also do so together."""
        page = self.shape.properties[self.items]
        return not page.has("minItems", "uniqueItems", "contains") or page.accepts(rows)

    @cached_property
    def _read_body(self) -> Callable[[Answer], Any]:
        """How to read an answer's body: as JSON, as plain text, or not at all."""
        fields = self._in_body.values()
        if not fields:
            return lambda _: None
        if all(self.http.sources.get(shape.at) == "@" for shape in fields):
            if all(shape.is_only("string") for shape in fields):
                return _as_text
            if all(shape.types is None for shape in fields):
                return _as_it_comes
        if self.tool.read_only or self.shape.required & self._in_body.keys():
            return Answer.json
        # The write took effect, and the result needs nothing from its answer.
        return lambda answer: answer.json() if answer.content.strip() else None


def note_if_accepted(answer: Answer, notes: JsonObject) -> bool:
    """Say so if a read's answer is not ready yet."""
    if is_pending := answer.status == 202:
        note_incomplete(notes, "The API has only accepted the request (202). Ask again later.")
    return is_pending


def _as_text(answer: Answer) -> str:
    is_json_string = answer.media_type.endswith("json") and answer.content.startswith(b'"')
    return str(answer.json()) if is_json_string else answer.text


def _as_it_comes(answer: Answer) -> Any:
    """For an output that takes the whole body, whatever it is."""
    if not answer.content.strip():
        return None
    is_json = "json" in answer.media_type or answer.content.lstrip()[:1] in b"[{"
    try:
        return answer.json() if is_json else answer.text
    except UpstreamError:
        if "json" in answer.media_type:
            raise
        return answer.text
