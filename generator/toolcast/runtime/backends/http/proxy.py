"""Sends the request of a tool with `http`, and makes a result of the answer."""

import uuid
from functools import cached_property, partial

from ....schema.values import JsonObject
from ...contract.tool import Tool
from ...handlers.answer import Answer
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from ...handlers.page import Page
from .client import Client
from .operation import http_of
from .output import Output, note_if_accepted
from .request import Request


class Proxy:
    def __init__(self, tool: Tool, budget: int) -> None:
        self._tool = tool
        self._http = http_of(tool)
        self._budget = budget

    @cached_property
    def _output(self) -> Output:
        return Output(self._tool, self._budget)

    async def result(self, call: Invocation, upstream: Client) -> object:
        tool, http = self._tool, self._http
        if tool.paginate:
            return await self._page(call, upstream)
        request = http.request(call.values)
        if http.idempotency_header:
            # Some APIs take only a UUID. A call with no key of its own is a new action.
            key = uuid.UUID(call.sent_key[:32], version=4) if call.sent_key else uuid.uuid4()
            request.headers[http.idempotency_header.lower()] = str(key)
        gives_content = not tool.output if tool.kind == "resource" else bool(tool.content)
        if gives_content:
            self._ask_for_content(request)
        answer = await upstream.send(request, is_write=not tool.read_only)
        if tool.read_only and not tool.output:
            note_if_accepted(answer, call.notes)
        if tool.read_only and gives_content and "next" in answer.links:
            note_incomplete(call.notes, "The API names a next page, which this tool does not read.")
        if not (gives_content or tool.output):
            return {"success": True}
        read = self._content if gives_content else self._output.result
        return await upstream.process(answer, partial(read, answer, upstream, call.notes))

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

    def _content(self, answer: Answer, upstream: Client, notes: JsonObject) -> object:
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

    async def _page(self, call: Invocation, upstream: Client) -> Page[JsonObject]:
        from .lists.gathering import Room
        from .lists.position import Position
        from .lists.walk import Walk

        # The API's page size follows the caller's limit, so it stays if this runs with a lower one.
        limit, paging = self._tool.input.shape.properties["limit"], self._http.paging
        least = limit.get("maximum" if paging and paging.filters_within else "default")
        start = Position(*call.position or (None, max(call.values["limit"], least)))
        cursor = len(call.values.get("cursor", ""))  # the next one will be about as long
        room = Room(call.budget, self._tool.page_bytes(call.request_info.is_rest) - cursor)
        walk = Walk(self._output, upstream, call.values | {"limit": call.limit}, room, call.notes)
        return Page(*await walk.take(start))
