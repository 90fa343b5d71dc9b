"""The handler of every tool with `http`: it sends the request, and makes a result of the answer."""

from __future__ import annotations

import uuid
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ....schema.values import JsonObject
from ...contract.tool import Tool
from ...handlers.answer import Answer
from ...handlers.notes import note_incomplete
from ...handlers.page import Page
from .client import Upstream
from .output import Output, note_if_accepted
from .request import Request

if TYPE_CHECKING:
    from ...handlers.context import Context


class Proxy:
    def __init__(self, tool: Tool, budget: int) -> None:
        assert tool.http
        self._tool = tool
        self._http = tool.http
        self._budget = budget

    @cached_property
    def _output(self) -> Output:
        return Output(self._tool, self._budget)

    async def __call__(self, arguments: JsonObject, ctx: Context) -> object:
        tool, http, upstream = self._tool, self._http, ctx.upstream
        if tool.paginate:
            return await self._page(arguments, ctx)
        request = http.request(arguments)
        if http.idempotency_header:
            # Some APIs take only a UUID. A call with no key of its own is a new action.
            key = uuid.UUID(upstream.key[:32], version=4) if upstream.key else uuid.uuid4()
            request.headers[http.idempotency_header.lower()] = str(key)
        gives_content = not tool.output if tool.kind == "resource" else bool(tool.content)
        if gives_content:
            self._ask_for_content(request)
        answer = await upstream.send(request, is_write=not tool.read_only)
        if tool.read_only and not tool.output:
            note_if_accepted(answer, ctx._notes)
        if tool.read_only and gives_content and "next" in answer.links:
            note_incomplete(ctx._notes, "The API names a next page, which this tool does not read.")
        if not (gives_content or tool.output):
            return {"success": True}
        read = self._content if gives_content else self._output.result
        return await upstream.process(answer, partial(read, answer, upstream, ctx._notes))

    @property
    def _mime(self) -> str | None:
        from ...contract.resources import Resource

        return self._tool.mime if isinstance(self._tool, Resource) else None

    def _ask_for_content(self, request: Request) -> None:
        from . import bodies

        tool = self._tool
        if tool.output and self._output.is_instead_of_content:
            request.headers.setdefault("accept", "application/json, */*;q=0.5")
        elif accept := bodies.accept_header(
            tool.content if tool.kind == "tool" else {}, self._mime
        ):
            request.headers.setdefault("accept", accept)

    def _content(self, answer: Answer, upstream: Upstream, notes: JsonObject) -> object:
        from ...handlers.content import Result
        from . import bodies

        tool = self._tool
        if tool.kind == "resource":
            return bodies.as_contents(self._mime, answer, upstream)
        if not tool.output:
            return bodies.as_piece(tool.content, answer, upstream)
        output = self._output
        if not output.is_instead_of_content:
            piece = bodies.as_piece(tool.content, answer, upstream)
            return Result(output.result(answer, upstream, notes), piece)
        if answer.media_type.endswith("json") or not answer.content:
            return output.result(answer, upstream, notes)
        piece = bodies.as_piece(tool.content, answer, upstream)
        return Result(output.without_body(answer, upstream, notes), piece)

    async def _page(self, arguments: JsonObject, ctx: Context) -> Page[JsonObject]:
        from .lists.gathering import Room
        from .lists.position import Position
        from .lists.walk import Walk

        if ctx.position is None:
            # Stored in ctx, so that the page size stays if this runs again with a lower limit.
            limit, paging = self._tool.input.shape.properties["limit"], self._http.paging
            least = limit.get("maximum" if paging and paging.filters_within else "default")
            ctx.position = Position(None, max(arguments["limit"], least))
        cursor = len(arguments.get("cursor", ""))  # the next one will be about as long
        room = Room(self._budget, self._tool.page_bytes(ctx._request_info.is_rest) - cursor)
        walk = Walk(self._output, ctx.upstream, arguments, room, ctx._notes)
        return Page(*await walk.take(Position(*ctx.position)))
