"""OpenTelemetry spans for calls and upstream requests.

This module is imported only if the program has imported OpenTelemetry itself.
"""

import contextlib
from collections.abc import Callable, Iterator, MutableMapping
from urllib.parse import urlsplit

from opentelemetry import context, propagate, trace

from ...schema.values import cut, without_nulls
from .request_info import RequestInfo
from .secrets import mask
from .version import VERSION

_METHODS = {"tool": "tools/call", "resource": "resources/read", "prompt": "prompts/get"}
_NO_PROVIDER = (trace.ProxyTracerProvider, trace.NoOpTracerProvider)
_NOT_FAILURES = ("OK", "REPLAYED", "ASKED")
# JSON-RPC's "invalid params" and MCP's "resource not found". The conventions do not count a
# request that the server was right to refuse as the server's failure.
_CALLERS_FAULTS = (-32602, -32002)
_tracer = trace.get_tracer("toolcast", VERSION)


def is_set_up() -> bool:
    return not isinstance(trace.get_tracer_provider(), _NO_PROVIDER)


class CallSpan:
    """The span of one call, by the conventions for MCP. It records no arguments or results."""

    def __init__(
        self, kind: str, tool: str | None, request_info: RequestInfo, transport: str
    ) -> None:
        """`tool` is None if the server has nothing of the name that was asked for."""
        self._kind = kind
        self._rpc_code = request_info.rpc_code
        name = _METHODS[self._kind]
        request_id = None if request_info.request_id is None else cut(str(request_info.request_id))
        attributes = {
            "mcp.method.name": name,
            "mcp.protocol.version": request_info.version,
            "jsonrpc.request.id": request_id,
            "mcp.resource.uri": request_info.uri and mask(request_info.uri),
            "gen_ai.operation.name": "execute_tool" if self._kind == "tool" else None,
            "network.transport": {"stdio": "pipe", "http": "tcp"}.get(transport),
        }
        if tool and self._kind != "resource":
            name += f" {tool}"
            attributes[f"gen_ai.{self._kind}.name"] = tool
        # The parent is the span that `_meta` names. Failing that, it is the current span, such as
        # that of the framework in which the app is mounted, or the one that the headers name.
        ambient = trace.get_current_span().get_span_context()
        carrier = {key: value for key, value in request_info.meta.items() if isinstance(value, str)}
        has_parent = "traceparent" in carrier
        if not (has_parent or ambient.is_valid):
            carrier = {**request_info.headers(), **carrier}
        parent = propagate.extract(carrier, context.get_current())
        self._span = _tracer.start_span(
            name,
            parent,
            trace.SpanKind.SERVER,
            without_nulls(attributes),
            links=[trace.Link(ambient)] if has_parent and ambient.is_valid else None,
        )
        self._context = trace.set_span_in_context(self._span, parent)

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        """Make this the current span, also for any task or thread that starts in the block."""
        token = context.attach(self._context)
        try:
            yield
        finally:
            context.detach(token)

    def end(self, outcome: str, message: str | None = None) -> None:
        """`message` is that of the error, if the call ended with one."""
        span = self._span
        span.set_attribute("toolcast.outcome", outcome)
        if message is not None and (code := self._rpc_code(outcome)):
            span.set_attribute("rpc.status_code", str(code))
            if code not in _CALLERS_FAULTS:
                span.set_attribute("error.type", str(code))
                span.set_status(trace.StatusCode.ERROR, message)
        elif outcome not in _NOT_FAILURES:
            span.set_attribute("error.type", "tool_error" if self._kind == "tool" else outcome)
            span.set_status(trace.StatusCode.ERROR, outcome)
        span.end()


@contextlib.contextmanager
def request_span(
    method: str, url: str, headers: MutableMapping[str, str]
) -> Iterator[Callable[[int], None]]:
    """The span of one upstream request. It adds the trace context to `headers`.

    It yields a function to call with the answer's status. Without one, the request has failed.
    """
    parts = urlsplit(url)
    status: int | None = None

    def set_status(answered: int) -> None:
        nonlocal status
        status = answered

    attributes = {
        "http.request.method": method,
        "server.address": parts.hostname or "",
        "url.full": mask(f"{parts.scheme}://{parts.netloc}{parts.path}"),  # a query may be secret
    }
    with _tracer.start_as_current_span(
        method,
        kind=trace.SpanKind.CLIENT,
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        propagate.inject(headers)
        try:
            yield set_status
        finally:
            if status is not None:
                span.set_attribute("http.response.status_code", status)
            if status is None or status >= 400:
                span.set_attribute("error.type", "_OTHER" if status is None else str(status))
                span.set_status(trace.StatusCode.ERROR)
