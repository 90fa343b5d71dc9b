"""The handler of every tool with `http`: it sends the request, and makes a result of the answer."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...schema.documents import pointer
from ...schema.projection import FieldError, Projection, Source
from ...schema.repair import from_text
from ...schema.shape import Shape
from ...schema.values import JsonObject
from ..contract import INVALID_FIELD, UNTRUSTED_FIELD, Tool
from ..paging import Page
from .answer import Answer
from .client import Upstream
from .expressions import reader
from .paging import Position, Walk
from .request import Request

if TYPE_CHECKING:
    from ..context import Context

_LITERAL = re.compile("`[^`]*`")  # in JMESPath


class Proxy:
    def __init__(self, tool: Tool) -> None:
        assert tool.http
        self._tool = tool
        self._http = tool.http

    async def __call__(self, arguments: JsonObject, ctx: Context) -> object:
        tool, http, upstream = self._tool, self._http, ctx.upstream
        if tool.paginate:
            return await self._page(tool.paginate.items, arguments, ctx)
        request = http.request(arguments)
        if http.idempotency_header:
            # Some APIs take only a UUID. A call with no key of its own is a new action.
            key = uuid.UUID(upstream.key[:32], version=4) if upstream.key else uuid.uuid4()
            request.headers[http.idempotency_header.lower()] = str(key)
        gives_content = not tool.output if tool.kind == "resource" else bool(tool.content)
        if gives_content:
            return await self._content(request, upstream)
        answer = await upstream.send(request, is_write=not tool.read_only)
        return self._result(upstream, answer, {}) if tool.output else {"success": True}

    async def _content(self, request: Request, upstream: Upstream) -> object:
        from ..parts import Result
        from ..resources import Resource
        from . import bodies

        tool = self._tool
        mime = tool.mime if isinstance(tool, Resource) else None
        if accept := bodies.accept_header(tool.content if tool.kind == "tool" else {}, mime):
            request.headers.setdefault("accept", accept)
        answer = await upstream.send(request, is_write=not tool.read_only)
        if tool.kind == "resource":
            return bodies.as_contents(mime, answer, upstream)
        piece = bodies.as_piece(tool.content, answer, upstream)
        return Result(self._result(upstream, answer, {}), piece) if tool.output else piece

    async def _page(self, items: str, arguments: JsonObject, ctx: Context) -> Page[JsonObject]:
        if ctx.position is None:
            # Stored in ctx, so that the page size stays if this runs again with a lower limit.
            least = self._tool.input.shape.defaults["limit"]
            ctx.position = Position(None, max(arguments["limit"], least))
        walk = Walk(self._tool, ctx.upstream, arguments)
        answer, rows, position = await walk.take(arguments["limit"], Position(*ctx.position))
        result = self._result(ctx.upstream, answer, {_pointer_to(items): _constant(rows)})
        return Page(result, None if position is None else list(position))

    def _result(self, upstream: Upstream, answer: Answer, given: dict[str, Source]) -> JsonObject:
        """The tool's output, read from the answer. `given` overrides the source of some fields."""
        sources = self._sources | given
        for place, header in self._http.header_sources.items():
            text = answer.headers.get(header)
            sources[place] = _constant(text and from_text(self._shapes[place], text))
        body, paged = self._read_body(answer), self._tool.paginate
        try:
            projection = Projection(sources, paged.items if paged else None)
            return projection.result(self._shapes[""], body, INVALID_FIELD)
        except FieldError as error:
            raise upstream.unusable(f"does not fit this tool's output: {error}") from None

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        """The shape of each part of the output, by its pointer. The root's is the empty string."""
        assert self._tool.output
        places = (shape for _, shape in self._tool.output.shape.walk())
        return {shape.at: shape for shape in places}

    @cached_property
    def _sources(self) -> dict[str, Source]:
        """How to read each output field that does not simply come from its name in the body.

        The fields that toolcast adds are among them, so that the upstream cannot set those.
        """
        tool = self._tool
        sources = {place: reader(expression) for place, expression in self._http.sources.items()}
        if tool.paginate:
            sources[_pointer_to("next_cursor")] = _constant(None)
        if tool.untrusted:
            sources[_pointer_to(UNTRUSTED_FIELD)] = _constant(list(tool.untrusted))
        return sources

    @cached_property
    def _read_body(self) -> Callable[[Answer], Any]:
        """How to read an answer's body: as JSON, as plain text, or not at all."""
        added = {UNTRUSTED_FIELD, INVALID_FIELD}
        fields = {
            name: shape
            for name, shape in self._shapes[""].properties.items()
            if name not in added
            and shape.at not in self._http.header_sources
            and not _LITERAL.fullmatch(self._http.sources.get(shape.at, ""))
        }
        if not fields:
            return lambda _: None
        if all(
            self._http.sources.get(shape.at) == "@" and shape.is_only("string")
            for shape in fields.values()
        ):  # the output wants the whole body as a string, so it need not be JSON
            return _body_as_text
        if self._tool.read_only or self._shapes[""].required & fields.keys():
            return Answer.json
        # The write took effect, and the result needs nothing from its answer.
        return lambda answer: answer.json() if answer.content.strip() else None


def _body_as_text(answer: Answer) -> str:
    is_json_string = answer.media_type.endswith("json") and answer.content.startswith(b'"')
    return str(answer.json()) if is_json_string else answer.text


def _pointer_to(name: str) -> str:
    return pointer(("properties", name))


def _constant(value: Any) -> Source:
    return lambda _: value
