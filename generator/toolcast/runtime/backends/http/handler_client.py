"""`ctx.upstream`: the client with which a handler makes requests of its own."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from ....schema.projection import Projection
from ....schema.shape import Shape
from ....schema.values import ABSENT, JsonObject, dumps, loads
from ...contract.names import INVALID_FIELD, UNTRUSTED_FIELD
from ...handlers.answer import Answer
from ...handlers.invocation import Invocation
from ...handlers.notes import note_losses
from ...support.errors import SetupError, UpstreamError
from ...support.log import log_incident
from ...support.workers import running_loop
from ..expressions import constants, reader
from ..failures import projecting
from .account import Account
from .client import Client
from .request import (
    BYTES,
    FORM,
    JSON,
    PATH,
    PLACEHOLDER,
    READS,
    Request,
    all_pairs,
    encoded,
    fill_path,
)
from .sources import from_headers


def _method(name: str) -> Callable[..., Any]:
    def method(self: "HandlerClient", path: str, /, **options: Any) -> Any:
        return self.request(name, path, **options)

    return method


class HandlerClient(Client):
    """A handler knows it as `Upstream` or `AsyncUpstream`."""

    def __init__(self, account: Account, call: Invocation) -> None:
        super().__init__(account, call)
        self._unfinished_writes: dict[int, Request] = {}
        """The writes that the handler has asked for and that have not ended, by `id`."""

    get = _method("GET")
    post = _method("POST")
    put = _method("PUT")
    patch = _method("PATCH")
    delete = _method("DELETE")

    def request(
        self,
        method: str,
        path: str,
        /,
        *,
        query: Mapping[str, Any] = {},
        headers: Mapping[str, Any] = {},
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        errors: Mapping[int, str] = {},
        **path_values: Any,
    ) -> Any:
        """An Answer, or for an async handler something to await. `Upstream` has the options."""
        request = Request(method.upper(), self._target(method.upper(), path, path_values))
        request.query, request.errors = all_pairs(_without_none(query)), errors
        for name, value in _without_none(headers).items():
            request.set_header(name, value, name)
        if json is not None:
            request.set_body(dumps(json), JSON)
        elif form is not None:
            request.set_body(encoded(all_pairs(_without_none(form))).encode(), FORM)
        elif content is not None:
            request.set_body(content, BYTES)
        if self._is_write(request.method):
            self._unfinished_writes[id(request)] = request
            sending = self._write(request)
        else:
            sending = self.send(request, is_write=False)
        running = running_loop()
        if running is self._loop:  # an async handler, which awaits the coroutine
            return sending
        future = asyncio.run_coroutine_threadsafe(sending, self._loop)
        return asyncio.wrap_future(future) if running else future.result()

    async def _write(self, request: Request) -> Answer:
        try:
            return await self.send(request, is_write=True)
        finally:
            del self._unfinished_writes[id(request)]

    def project(self, answer: Any, given: JsonObject) -> JsonObject:
        """`given` has the handler's own fields. What the result lacks is said in the notes."""
        tool = self._tool
        if not (tool.project and tool.output):
            raise SetupError("ctx.project is for a handler whose tool has `project: true`")
        shape = tool.output.shape
        if unknown := given.keys() - shape.properties.keys():
            raise TypeError(f"{', '.join(sorted(unknown))} is not in the output of {tool.name}")
        is_answer = isinstance(answer, Answer)
        sources = {place: reader(each) for place, each in tool.project.sources.items()}
        headers = answer.headers if is_answer else {}
        sources |= from_headers(shape, tool.project.header_sources, headers)
        # The API cannot set the fields that toolcast adds.
        added: JsonObject = {UNTRUSTED_FIELD: list(tool.untrusted), INVALID_FIELD: None}
        added |= {"next_cursor": None} if tool.paginate else {}
        sources |= constants(added | loads(dumps(given)))
        rows = tool.paginate.items if tool.paginate else None
        projection = Projection(
            sources, rows, withheld=tool.project.withheld, deadline=self.deadline
        )
        with projecting(self.call, self.unusable):
            result = projection.result(shape, answer.json() if is_answer else answer)
        # All goes into the notes, which the handler cannot lose and `drop` does not overwrite.
        note_losses(self.call.notes, Shape({}), result, projection.losses)
        return result

    def cause_of(self, error: Exception) -> UpstreamError | None:
        """Why a handler failed, if it took a doubtful answer for a success and missed a field."""
        if not (self._doubts and isinstance(error, LookupError | TypeError)):
            return None
        log_incident(self._tool.label, error)
        return self._doubts[-1].error()

    def check(self, result: Any) -> None:
        super().check(result)
        if self._unfinished_writes:
            raise SetupError(f"{self._tool.name} returned without awaiting a write to ctx.upstream")
        if self._has_answered:
            self.call.misfit = self._misfit

    def _misfit(self, reason: str) -> UpstreamError:
        error = self.unusable(reason)
        error.no_effect = self._tool.read_only  # the handler has run to its end
        return error

    def _target(self, method: str, path: str, values: Mapping[str, Any]) -> str:
        if method in READS and path.startswith(("http://", "https://")):
            return self.url_of_link(path)
        if not PATH.fullmatch(path):
            raise SetupError(
                "ctx.upstream takes a path such as /users/{name}, with name=... and query=... "
                "for the values, so that they are encoded"
            )
        if unused := values.keys() - {name for _, name in PLACEHOLDER.findall(path)}:
            options = "query, headers, json, form, content or errors"
            raise TypeError(f"{', '.join(sorted(unused))} is not in the path, nor one of {options}")
        return fill_path(path, values)

    def _is_write(self, method: str) -> bool:
        """Whether a request is a write. Raises a SetupError if the tool may not send it.

        A read-only tool may POST, as many searches need, and that counts as a read.
        """
        tool = self._tool
        if tool.read_only and method not in (*READS, "POST"):
            raise SetupError(f"{tool.name} has `effect: read`, so it cannot send a {method}")
        is_write = not tool.read_only and method not in READS
        if is_write and tool.is_transactional:
            raise SetupError(f"{tool.name} is transactional, and no rollback undoes a {method}")
        return is_write


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ABSENT)}
