"""Spans for calls and upstream requests. Only a program that has OpenTelemetry imports this."""

import contextlib
from collections.abc import Iterator, MutableMapping
from urllib.parse import urlsplit

from opentelemetry import context, propagate, trace

from ..schema.values import cut
from .contract import Tool
from .origin import Origin
from .secrets import mask
from .version import VERSION

_METHODS = {"tool": "tools/call", "resource": "resources/read", "prompt": "prompts/get"}
_NO_PROVIDER = (trace.ProxyTracerProvider, trace.NoOpTracerProvider)
_NOT_FAILURES = ("OK", "REPLAYED", "ASKED")
_tracer = trace.get_tracer("toolcast", VERSION)


def is_set_up() -> bool:
    return not isinstance(trace.get_tracer_provider(), _NO_PROVIDER)


class CallSpan:
    """One call, by the semantic conventions for MCP. Arguments and results are never recorded."""

    def __init__(self, tool: Tool | None, origin: Origin, transport: str) -> None:
        self._kind = tool.kind if tool else "tool"
        name = _METHODS[self._kind]
        attributes = {
            "mcp.method.name": name,
            "mcp.protocol.version": origin.version,
            "jsonrpc.request.id": None
            if origin.request_id is None
            else cut(str(origin.request_id)),
            "mcp.resource.uri": origin.uri and mask(origin.uri),
            "gen_ai.operation.name": "execute_tool" if self._kind == "tool" else None,
            "network.transport": {"stdio": "pipe", "http": "tcp"}.get(transport),
        }
        if tool and self._kind != "resource":
            name += f" {tool.name}"
            attributes[f"gen_ai.{self._kind}.name"] = tool.name
        # A mounted app may be inside its framework's span, which the client's own parent outranks.
        ambient = trace.get_current_span().get_span_context()
        carrier = {key: value for key, value in origin.meta.items() if isinstance(value, str)}
        has_parent = "traceparent" in carrier
        if not (has_parent or ambient.is_valid):
            carrier = {**origin.headers(), **carrier}
        parent = propagate.extract(carrier, context.get_current())
        self._span = _tracer.start_span(
            name,
            parent,
            trace.SpanKind.SERVER,
            {key: value for key, value in attributes.items() if value is not None},
            links=[trace.Link(ambient)] if has_parent and ambient.is_valid else None,
        )
        self._context = trace.set_span_in_context(self._span, parent)

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        """A task or thread that starts within this has the span as its current one."""
        token = context.attach(self._context)
        try:
            yield
        finally:
            context.detach(token)

    def end(self, outcome: str) -> None:
        self._span.set_attribute("toolcast.outcome", outcome)
        if outcome not in _NOT_FAILURES:
            self._span.set_attribute(
                "error.type", "tool_error" if self._kind == "tool" else outcome
            )
            self._span.set_status(trace.StatusCode.ERROR, outcome)
        self._span.end()


@contextlib.contextmanager
def request_span(method: str, url: str, headers: MutableMapping[str, str]) -> Iterator[list[int]]:
    """One request, whose headers gain the trace. Append the answer's status to the list."""
    parts, statuses = urlsplit(url), list[int]()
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
            yield statuses
        finally:
            if statuses:
                span.set_attribute("http.response.status_code", statuses[0])
            if not statuses or statuses[0] >= 400:
                span.set_attribute("error.type", str(statuses[0]) if statuses else "_OTHER")
                span.set_status(trace.StatusCode.ERROR)
