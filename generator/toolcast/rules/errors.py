"""Rules of criterion D: a server refuses invalid calls, with errors that a model can act on.

They judge the outcomes of probes. Their examples are a server's answers to a probe, not specs.
"""

from collections.abc import Iterator

from ..schema.shape import Shape
from ..schema.values import loads
from ..spec import ToolSpec
from .outcomes import NO_CODE, Outcome
from .rule import PASSED, Check, Criterion, Subject

_GOOD = """{isError: true, content: [{type: text, text: '{"error": "INVALID_ARGUMENT"}'}]}"""


def _not_probed(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    if subject.probes is None:
        yield Check(None, "needs --probe on a live server")
    elif tool.label not in subject.probes:
        yield Check(None, "a tool that is not read-only is probed only with --allow")


def _outcomes(tool: ToolSpec, subject: Subject) -> list[Outcome]:
    return list((subject.probes or {}).get(tool.label, ()))


@Criterion.D.schema_rule(
    "violating calls were refused",
    "violating calls were accepted",
    noted="repaired",
    impact="breaks",
    hint="Enforce the schema that is published, or publish the one that is enforced.",
    bad="{content: [{type: text, text: Done.}]}",
    good=_GOOD,
)
def refuses_violations(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If a server accepts a call that its schema forbids, its handler gets input that nobody
    planned for. It is only a note if the call can be repaired without loss, as when "12" is sent
    for an integer."""
    yield from _not_probed(tool, subject)
    for outcome in _outcomes(tool, subject):
        probe = outcome.probe
        if probe is None or outcome.verdict == "unknown":
            yield Check(None, outcome.reason)
        elif outcome.verdict == "refused":
            yield PASSED
        elif probe.is_repairable:
            yield Check(True, f"repaired {probe.sent}, against {outcome.constraint}", is_note=True)
        else:
            yield Check(False, f"accepted {probe.sent}, against {outcome.constraint}")


@Criterion.D.schema_rule(
    "refusals have isError and a code",
    "refusals lack isError or a code",
    impact="misleads",
    hint="Answer with isError: true and a JSON object whose `error` is a stable code.",
    bad="{content: [{type: text, text: 'Error: bad input'}]}",
    good=_GOOD,
)
def coded_errors(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A model can recover from an error that has `isError` and a stable code. From prose alone, it
    has to guess what went wrong."""
    yield from _not_probed(tool, subject)
    reported = set()  # each kind of flaw is reported once for a tool
    for outcome in _outcomes(tool, subject):
        if outcome.lacks is None:
            continue
        kind = outcome.lacks.partition(":")[0]
        if not kind:
            yield PASSED
        elif kind not in reported:
            reported.add(kind)
            message = f"the error for {outcome.constraint} {outcome.lacks}"
            yield Check(False, message, impact="style" if kind == NO_CODE else None)


def _error_texts(tool: ToolSpec, subject: Subject) -> list[str]:
    """The texts of errors that a client might hold against the tool's output schema."""
    outcomes = _outcomes(tool, subject) if tool.output and not tool.has_bare_result else ()
    return [each.error_text for each in outcomes if each.error_text is not None]


@Criterion.D.tool_rule(
    "tools have errors that Gemini CLI does not take for results",
    "tools have errors that Gemini CLI replaces",
    applies=lambda subject: any(_error_texts(tool, subject) for tool in subject.spec.tools),
    severity="warning",
    impact="misleads",
    hint="Put a text block that is not JSON before the error's own, such as `The call failed:`.",
    bad=_GOOD,
    good="{isError: true, content: [{type: text, text: 'The call failed:'}, "
    """{type: text, text: '{"error": "INVALID_ARGUMENT"}'}]}""",
)
def error_arrives(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If an error's first text is JSON, Gemini CLI checks it against the output schema. The model
    then gets a complaint about the schema in place of the error. A toolcast server avoids this."""
    if tool.output and (texts := _error_texts(tool, subject)):
        message = "Gemini CLI takes the JSON of its errors for a result, and shows only a complaint"
        yield Check(not any(_is_unfit_json(text, tool.output.shape) for text in texts), message)


def _is_unfit_json(text: str, output: Shape) -> bool:
    try:
        value = loads(text)
    except ValueError:
        return False
    return not output.accepts(value)


@Criterion.D.schema_rule(
    "answers hold no stack trace",
    "answers hold a stack trace",
    impact="style",
    hint="Log the trace, and give the caller an incident ID.",
    bad="{isError: true, content: [{type: text, text: 'Traceback (most recent call last): ...'}]}",
    good=_GOOD,
)
def no_stack_traces(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A stack trace reveals the server's paths and code, and fills the model's context."""
    yield from _not_probed(tool, subject)
    for outcome in _outcomes(tool, subject):
        if outcome.leaks_trace:
            yield Check(False, f"a trace came back for {outcome.constraint}")
        elif outcome.probe:
            yield PASSED
