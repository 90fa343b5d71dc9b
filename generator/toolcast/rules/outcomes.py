"""Sends probes to a server, and judges from each answer whether the server refused the call."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

from pydantic_core import from_json

from ..runtime.calls.dispatch import Dispatcher
from ..runtime.contract.tool import Tool
from ..schema.values import JsonObject, KeyPath, cut, mapping
from .probes import UNDECLARED, Constraint, Probe, derive_probes
from .slices import slices

Send = Callable[[JsonObject], Awaitable[JsonObject]]
"""Calls one tool with these arguments, and gives the JSON-RPC response."""
Verdict = Literal["refused", "accepted", "unknown"]

NO_CODE = "has no code"
# With these codes, the call was turned away before its arguments were looked at.
_STOPPED_EARLY = ("FORBIDDEN", "RATE_LIMITED", "SERVER_UNAVAILABLE")
# Each branch starts with a letter, and not with \b, so that the search can skip to those letters.
_TRACE = re.compile(
    r'Traceback \(most recent call last\)|File \\?"[^"]+", line \d+|goroutine \d+ \[|panicked at'
    r"|at (?<!\wat )((async |new )?[\w.$<>]+ ?\([^()]*:\d+(:\d+)?\)|\S+\(.*\) in \S+:line \d+)"
)
_CODE = re.compile(r"[\w.-]+")
# A call with a made-up ID fails in any server. So a failure shows that the arguments were checked
# only if the error is about them.
_SURELY_VALIDATION = re.compile(
    r"(?i)violations|validation|-32602|(invalid|bad).?(arg|param|input)"
)
_ANOTHER_CAUSE = re.compile(r"(?i)not.?found|no such|unauthori|forbidden|credential|api.?key|token")
_MAYBE_VALIDATION = re.compile(
    r"(?i)valid|argument|parameter|required|missing|must|should|expected|allowed|malformed|schema"
    r"|pattern|range|exceed|unrecogni|too.?(long|short|large|big|small|many|few)|unknown|additional"
)


class Outcome(NamedTuple):
    """What came of one probe. `probe` is None if none could be made for the constraint."""

    constraint: Constraint
    probe: Probe | None = None
    verdict: Verdict = "unknown"
    reason: str = ""
    """Why the verdict is unknown."""
    lacks: str | None = None
    """What is wrong with the form of the error: empty if nothing is, None if there was no error."""
    leaks_trace: bool = False
    error_text: str | None = None
    """The first block of an error that has no `structuredContent`, and is not toolcast's own."""


async def probe_mock(tool: Tool, dispatcher: Dispatcher) -> list[Outcome]:
    """Probe a tool of a server that has no handlers, in slices if its input is wide."""
    outcomes: list[Outcome] = []
    done: set[tuple[KeyPath, str]] = set()
    parts = [each.of(tool) for each in slices(tool, tool.input.shape)]
    for part in parts or [tool]:
        # An object that was cut is in several slices, and its own constraints count once.
        fresh = [
            c for c in derive_probes(part, part.input.shape) if (c.path, c.keyword) not in done
        ]
        done.update((each.path, each.keyword) for each in fresh)
        outcomes += await run_probes(fresh, partial(dispatch, dispatcher, part))
    return outcomes


async def dispatch(dispatcher: Dispatcher, tool: Tool, arguments: JsonObject) -> JsonObject:
    """Send a probe through the same dispatch as any call, from a caller with every scope."""
    reply = await dispatcher.call(tool, arguments, dispatcher.local)
    return {"result": from_json(reply.to_mcp())}


async def run_probes(constraints: Iterable[Constraint], send: Send) -> list[Outcome]:
    outcomes = []
    for constraint in constraints:
        if not constraint.probes:
            outcomes.append(Outcome(constraint, reason=f"no call breaks only {constraint}"))
        for probe in constraint.probes:
            outcomes.append(judge(constraint, probe, await send(probe.arguments)))
    return outcomes


def judge(constraint: Constraint, probe: Probe, response: JsonObject) -> Outcome:
    """Tell from a JSON-RPC response whether the server refused the probe, and how well."""
    result = mapping(response.get("result"))
    blocks = result["content"] if isinstance(result.get("content"), list) else []
    texts = [str(block.get("text", "")) for block in blocks if isinstance(block, dict)]
    text = "\n".join(texts)
    data = response.get("error") or result.get("structuredContent")
    whole_answer = f"{text} {'null' if data is None else json.dumps(data)}"
    leaks_trace, error_text = bool(_TRACE.search(whole_answer)), None

    def outcome(verdict: Verdict, reason: str = "", lacks: str | None = None) -> Outcome:
        return Outcome(constraint, probe, verdict, reason, lacks, leaks_trace, error_text)

    def failed(lacks: str) -> Outcome:
        if _SURELY_VALIDATION.search(whole_answer) or _is_about(constraint, whole_answer):
            return outcome("refused", lacks=lacks)
        reason = "a call failed, but the error does not speak of its arguments"
        return outcome("unknown", reason, lacks)

    if "error" in response:
        return failed("is a protocol error, not isError, so the model may never see it")
    # An error's JSON may follow a block of prose, as `error-arrives` advises.
    objects = map(_json_object, texts if result.get("isError") else [text])
    body = next(filter(None, objects), None) or mapping(result.get("structuredContent"))
    code = _error_code(body)
    if not result.get("isError"):
        if re.match(r"(?i)\W*(error|invalid)\b", text) or (code and "error" in body):
            return failed("lacks isError")
        return outcome("accepted")
    is_ours = code and {"success", "tool", "hint"} <= body.keys()
    if not (is_ours or "structuredContent" in result) and texts:
        error_text = texts[0]
    if code in _STOPPED_EARLY:
        return outcome("unknown", f"the server answered {code}")
    # A toolcast server lists violations when it refuses; any other error came from further in.
    if is_ours and "violations" not in body:
        return outcome("accepted")
    return failed("" if code else f"{NO_CODE}: {cut(' '.join(text.split()), 80)}")


def _is_about(constraint: Constraint, error: str) -> bool:
    """Whether an error names the field, beside words that any error might use, as "missing"."""
    names = [step for step in constraint.path if isinstance(step, str) and step != "*"]
    if constraint.keyword == "additionalProperties":
        names += [UNDECLARED, "properties"]
    rest, named = error, 0
    for name in names:
        rest, count = re.subn(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", "", rest)
        named += count
    return bool(named and _MAYBE_VALIDATION.search(rest) and not _ANOTHER_CAUSE.search(rest))


def _json_object(text: str) -> JsonObject:
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _error_code(body: JsonObject) -> str | None:
    for key in ("error", "code", "error_code", "errorCode"):
        value = body.get(key)
        if isinstance(value, dict):
            value = value.get("code")
        if type(value) in (str, int) and _CODE.fullmatch(str(value)):
            return str(value)
    return None
