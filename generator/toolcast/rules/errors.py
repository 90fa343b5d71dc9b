"""D: structured errors, measured by probes. Each example is a server's answer to one."""

from collections.abc import Iterator

from ..spec import ToolSpec
from .outcomes import NO_CODE, Outcome
from .rule import Check, Subject, has_schemas, tool_rule

_GOOD = """{isError: true, content: [{type: text, text: '{"error": "INVALID_ARGUMENT"}'}]}"""


def _not_probed(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    if subject.probes is None:
        yield Check(None, "needs --probe on a live server")
    elif tool.label not in subject.probes:
        yield Check(None, "a tool that is not read-only is probed only with --allow")


def _outcomes(tool: ToolSpec, subject: Subject) -> list[Outcome]:
    return list((subject.probes or {}).get(tool.label, ()))


@tool_rule(
    "refuses-violations",
    "D",
    "violating calls were refused",
    "violating calls were accepted",
    covers=has_schemas,
    impact="breaks",
    hint="Enforce the schema that is published, or publish the one that is enforced.",
    bad="{content: [{type: text, text: Done.}]}",
    good=_GOOD,
)
def refuses_violations(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A server that takes what its schema forbids has drifted, and a handler sees what nobody
    planned for. Taking a call that a lossless repair makes valid is only a note."""
    yield from _not_probed(tool, subject)
    for outcome in _outcomes(tool, subject):
        probe = outcome.probe
        if probe is None or outcome.verdict == "unknown":
            yield Check(None, outcome.reason)
        elif outcome.verdict == "refused":
            yield Check(True)
        elif probe.is_repairable:
            yield Check(True, f"repaired {probe.sent}, against {outcome.constraint}", is_note=True)
        else:
            yield Check(False, f"accepted {probe.sent}, against {outcome.constraint}")


@tool_rule(
    "coded-errors",
    "D",
    "refusals have isError and a code",
    "refusals lack isError or a code",
    covers=has_schemas,
    impact="misleads",
    hint="Answer with isError: true and a JSON object whose `error` is a stable code.",
    bad="{content: [{type: text, text: 'Error: bad input'}]}",
    good=_GOOD,
)
def coded_errors(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A model recovers from an error that is flagged and has a code. Prose makes it guess."""
    yield from _not_probed(tool, subject)
    reported = set()
    for outcome in _outcomes(tool, subject):
        kind = (outcome.lacks or "").partition(":")[0]
        if outcome.lacks is not None and kind not in reported:
            message = f"the error for {outcome.constraint} {outcome.lacks}"
            yield Check(not kind, message, impact="style" if kind == NO_CODE else None)
            reported |= {kind} - {""}  # once a tool is enough


@tool_rule(
    "no-stack-traces",
    "D",
    "answers hold no stack trace",
    "answers hold a stack trace",
    covers=has_schemas,
    impact="style",
    hint="Log the trace, and give the caller an incident ID.",
    bad="{isError: true, content: [{type: text, text: 'Traceback (most recent call last): ...'}]}",
    good=_GOOD,
)
def no_stack_traces(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A trace gives away the server's paths and code, and fills the model's context."""
    yield from _not_probed(tool, subject)
    for outcome in _outcomes(tool, subject):
        if outcome.probe:
            yield Check(not outcome.leaks_trace, f"a trace came back for {outcome.constraint}")
