"""Rules of criterion J about what MCP clients refuse, whichever model is behind them."""

from collections.abc import Iterator

from ..runtime.wire.headers import header_marks
from ..schema.documents import pointer
from ..schema.violations import show
from ..spec import Spec, ToolSpec
from .rule import Check, Criterion, Subject, is_tool
from .walk import fields, label, written_at

_HEADER_EXAMPLE = "input: {{zone: {{type: boolean, description: Which., x-mcp-header: {}}}}}"
_TUPLE_EXAMPLE = (
    "output: {{at: {{type: array, description: Where., maxItems: 2, prefixItems: [{}]{}}}}}"
)
_CLIENT_SECONDS = 60
_TWO_NUMBERS = "{type: number}, {type: number}"


def _has_headers(tool: ToolSpec) -> bool:
    return is_tool(tool) and any(header_marks(tool.input.schema))


def _has_tuples(tool: ToolSpec) -> bool:
    places = fields(tool.output) if is_tool(tool) and tool.output else ()
    return any(form.has("prefixItems") for _, shape in places for form in shape.alternatives)


@Criterion.J.server_rule(
    "servers write only JSON-RPC to stdout",
    "servers write other text to stdout",
    impact="breaks",
    hint="Write banners and logs to stderr.",
    bad="stdout: Server started",
    good="stderr: Server started",
    applies=lambda subject: subject.spec.noise is not None,
)
def quiet_stdout(subject: Subject) -> Iterator[Check]:
    """MCP allows a stdio server to write only JSON-RPC to stdout. Some clients skip any other line,
    and others show an error or disconnect. This is checked only for `-- COMMAND`."""
    yield Check(not subject.spec.noise, f"it wrote {show(subject.spec.noise)} to stdout")


@Criterion.J.tool_rule(
    "`x-mcp-header` keywords are valid",
    "`x-mcp-header` keywords are not valid",
    covers=_has_headers,
    applies=lambda subject: any(map(_has_headers, subject.spec.tools)),
    impact="breaks",
    hint="Use letters, digits and dashes, once, on a string, integer or boolean property.",
    bad=_HEADER_EXAMPLE.format("My Zone"),
    good=_HEADER_EXAMPLE.format("My-Zone"),
)
def valid_header(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A 2026 client over HTTP must leave out a tool that has an invalid `x-mcp-header`."""
    for path, name, problem in header_marks(tool.input.schema):
        message = f"x-mcp-header {show(name)} at {pointer(path) or 'the root'} {problem}"
        yield Check(not problem, message, tool.input.written_at.get(pointer(path), ()))


@Criterion.J.tool_rule(
    "tuples in results mean the same in draft-07",
    "tuples in results mean something else in draft-07",
    covers=_has_tuples,
    applies=lambda subject: any(map(_has_tuples, subject.spec.tools)),
    severity="warning",
    impact="breaks",
    hint="End the tuple with `maxItems` and leave `items` out, or return an object.",
    bad=_TUPLE_EXAMPLE.format(_TWO_NUMBERS, ", items: false"),
    good=_TUPLE_EXAMPLE.format(_TWO_NUMBERS, ""),
)
def portable_tuple(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """The TypeScript 1.x client validates results by JSON Schema draft-07, which has no
    `prefixItems`. It checks every item against `items`, and so throws an error on a valid
    result."""
    assert tool.output
    for path, shape in fields(tool.output):
        for form in shape.alternatives:
            if not form.has("prefixItems"):
                continue
            rest = form.get("items", True)
            passed = rest in (True, {}) or all(
                _has_keywords_of(each.node, rest) for each in form.prefix
            )
            message = f"{label('output', path)} has `items` beside `prefixItems`"
            yield Check(passed, message, written_at(tool.output, shape))


def _has_keywords_of(item: dict[str, object], rest: object) -> bool:
    """Whether an item's schema repeats all of `rest`, which then adds nothing to it."""
    return isinstance(rest, dict) and all(item.get(key) == rest[key] for key in rest)


@Criterion.J.tool_rule(
    "results are objects",
    "results are not objects",
    covers=lambda tool: is_tool(tool) and tool.output,
    applies=lambda subject: any(tool.has_bare_result for tool in subject.spec.tools),
    severity="note",
    impact="style",
    hint="To give every client a schema, put the value in a field of an object.",
    bad="{output: null, output_schema: {type: array, maxItems: 9, items: {type: string}}}",
    good="{output: null, output_schema: {type: object, properties: {}}}",
)
def object_result(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Since the 2026 protocol, a result may be any JSON value. But a 2025 client refuses a tool
    list in which an output schema is not an object. Such a client must be sent no output schema,
    and the result as text. A toolcast server does that."""
    yield Check(not tool.has_bare_result, "its result is not an object, which 2025 clients need")


def _sets_its_time(tool: ToolSpec, spec: Spec) -> bool:
    """A tool with `wait` ends in time by itself, and cannot be a job."""
    is_set = spec.document and "timeout" in spec.document.node(tool.at).members
    return bool(tool.job or (is_set and not tool.wait))


@Criterion.J.server_rule(
    "tools that set a time answer before clients give up",
    "tools may answer after clients have given up",
    applies=lambda subject: any(_sets_its_time(t, subject.spec) for t in subject.spec.tools),
    severity="warning",
    impact="breaks",
    hint="Add `job: {}`, which answers within 25 seconds and keeps the result for later.",
    bad="timeout: 5m",
    good="{timeout: 5m, job: {}}",
)
def long_call(subject: Subject) -> Iterator[Check]:
    """The TypeScript client, and hosts built on it, give up on a call after 60 seconds. The result
    is then lost, and the model calls again."""
    for tool in subject.spec.tools:
        if _sets_its_time(tool, subject.spec):
            seconds = min(tool.job.wait, tool.timeout) if tool.job else tool.timeout
            message = f"it may take {seconds:g} seconds to answer, and clients give up after 60"
            at = (*tool.at, "job" if tool.job else "timeout")
            hint = "Lower the job's `wait`." if tool.job else ""
            yield Check(seconds <= _CLIENT_SECONDS, message, at, tool.name, hint=hint)
