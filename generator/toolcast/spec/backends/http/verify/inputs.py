"""Finds the inputs that an API refuses, and the required ones that it does not need.

A document may mark every input as required. An agent must then send values that the API refuses.
"""

import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

from .....runtime import Tool
from .....runtime.backends.http.operation import http_of
from .....schema.samples import NOTHING
from .....schema.values import JsonObject, without
from ....findings import Field, Finding, Harm, Trial
from ...trials import quote_of
from .arguments import harmless_value, made_up_inputs
from .calls import Called, Runner
from .edited import with_optional
from .names import in_yaml, plain

_UNKNOWN = re.compile(
    r"(unknown|unrecogni[sz]ed|unexpected|unsupported|unpermitted|extra|additional|no such)"
    r"[ _-]+(\w+[ _-]+)?(field|param|propert|argument|key|input|option|name)|extra_forbidden",
    re.IGNORECASE,
)
_MISSING = re.compile("missing|required", re.IGNORECASE)
_EXPECTED = re.compile("expected one of|(?<!not )(allowed|valid) (fields|param)", re.IGNORECASE)
_QUOTED_CHARS = 45
PROBES = 12
"""How many refusals of one tool are looked into."""
_ON_PURPOSE = 2
"""So many texts may be required on purpose, as a search's filter is, and be hard to guess."""


def is_bad_request(called: Called) -> bool:
    return called.error is not None and called.status in (400, 422)


def mend(tool: Tool, called: Called, findings: list[Finding]) -> Tool | None:
    """If the API does not know an input, add that, and give the tool with it renamed or gone."""
    if not (unknown := _unknown(tool, called)):
        return None
    inputs = dict(http_of(tool).inputs)
    # A refusal often lists the names that the API does know.
    spelt = set(re.findall(r"[\w-]+", _said(called)))
    for name, (part, *keys) in http_of(tool).inputs.items():
        twins = {each for each in spelt if keys and plain(each) == plain(keys[-1])}
        is_doubted = name == unknown or (keys and keys[-1] not in spelt)
        others = sorted(each for each in twins if each not in (keys[-1], keys[-1].capitalize()))
        if is_doubted and others and part != "path" and name not in tool.claims:
            inputs[name] = [part, *keys[:-1], others[0]]
            what = f"The API knows the input {name} as `{others[0]}`."
            edit = f"Write `to: {in_yaml('.'.join(inputs[name]))}`."
            findings.append(Finding(Harm.INPUT, what, edit, _field(tool, name)))
    if inputs[unknown] == http_of(tool).inputs[unknown]:
        del inputs[unknown]
        said = quote_of(called.error or {}, _QUOTED_CHARS)
        what = f"The API does not know the input {unknown}.{said}"
        edit = "Delete this input, or give it the API's name with `to`."
        findings.append(Finding(Harm.INPUT, what, edit, _field(tool, unknown)))
    return replace(tool, http=replace(http_of(tool), inputs=inputs))


def _unknown(tool: Tool, called: Called) -> str | None:
    """The input that a refusal calls unknown, which it names before any that it expected."""
    if not (is_bad_request(called) and _UNKNOWN.search(_said(called))):
        return None
    if not (names := _named(tool, called)):
        return None
    expected, to = _EXPECTED.search(_said(called)), http_of(tool).inputs[names[0]]
    return None if expected and _mention(to, called) > expected.start() else names[0]


def _named(tool: Tool, called: Called) -> list[str]:
    """The inputs of a call that its refusal mentions, in the order in which it does."""
    return _mentioned(tool, called, tool.input.shape.defaults | called.arguments)


def _mentioned(tool: Tool, called: Called, names: Container[str]) -> list[str]:
    inputs = http_of(tool).inputs
    places = {name: _mention(to, called) for name, to in inputs.items() if name in names}
    return sorted((name for name in places if places[name] >= 0), key=places.__getitem__)


def refused(tool: Tool, called: Called, *, is_guess: bool) -> Finding | None:
    """What a refusal shows to be wrong in the spec. A guessed value may simply be a bad guess."""
    if not is_bad_request(called):
        return None
    said, what = _said(called), called.reason
    if not _UNKNOWN.search(said) and (name := next(iter(_named(tool, called)), None)):
        if name not in called.arguments:
            edit = "Delete its `default`, or give it one that the API takes."
        elif not is_guess or called.arguments[name] in _choices(tool, name):
            edit = "Correct this input's schema, or the example, to what the API takes."
        else:
            return None
        return Finding(Harm.INPUT, f"The API refuses {name}. {what}", edit, _field(tool, name))
    for name, to in http_of(tool).inputs.items() if _MISSING.search(said) else ():
        if name not in (*called.arguments, *tool.claims) and _mention(to, called) >= 0:
            edit = "Delete `optional`, and give the tool an example that has this input."
            return Finding(Harm.INPUT, f"The API needs {name}. {what}", edit, _field(tool, name))
    for key in ("size", "page", "offset", "cursor"):
        if (at := getattr(http_of(tool).paging, key, None)) and _mention(at, called) >= 0:
            edit = f"Correct `{key}`, or the sizes under `paginate`, to what the API takes."
            what = f"The API refuses the parameter {at[-1]}. {what}"
            return Finding(Harm.INPUT, what, edit, ("http", "paging"))
    return None


async def try_optional(runner: Runner, tool: Tool, arguments: JsonObject) -> list[Finding]:
    """Send all the optional inputs at once, and then without each that the API objects to."""
    fields = tool.input.shape.properties
    unsent = without(http_of(tool).inputs, *arguments, *tool.claims)
    values = {name: harmless_value(fields[name]) for name in unsent}
    extra = {name: value for name, value in values.items() if value is not NOTHING}
    findings: list[Finding] = []
    for _ in range(PROBES):
        if not extra or not is_bad_request(called := await runner.call(tool, arguments | extra)):
            break
        if mended := mend(tool, called, findings):
            tool = mended
            continue
        if not (name := next((each for each in _named(tool, called) if each in extra), None)):
            break
        value = extra.pop(name)
        if value in _choices(tool, name):
            # Alone, in case it was only the company of another input that the API refused.
            alone = await runner.call(tool, arguments | {name: value})
            if is_bad_request(alone) and _named(tool, alone)[:1] == [name]:
                findings += filter(None, [refused(tool, alone, is_guess=True)])
    return findings


async def spare(runner: Runner, tool: Tool, refusal: Called, trial: Trial) -> tuple[Tool, Called]:
    """Repeat a refused guess without its made-up values, but for those that the API asks for.

    It returns the tool and the call that worked so, or else those that it was given.
    """
    made_up = [name for name in made_up_inputs(tool) if name in refusal.arguments]
    needless = [name for name in made_up if name in http_of(tool).inputs]
    has_surer_cause = needless and refused(tool, refusal, is_guess=True)
    if has_surer_cause or not (needless and is_bad_request(refusal)):
        return tool, refusal
    loose = with_optional(tool, made_up)
    needed = without(refusal.arguments, *made_up)
    for _ in range(PROBES):
        called = await runner.call(loose, needed)
        if not called.is_refused:
            _report_needless(tool, needless, refusal, trial)
            return loose, called
        missed = _mentioned(tool, called, needless) if is_bad_request(called) else []
        if not missed or len(missed) == len(needless):
            break
        needed = needed | {name: refusal.arguments[name] for name in missed}
        needless = [name for name in needless if name not in missed]
    return tool, refusal


def _report_needless(tool: Tool, needless: list[str], refusal: Called, trial: Trial) -> None:
    fields, names = tool.input.shape.properties, ", ".join(needless)
    if len(needless) <= _ON_PURPOSE and all(fields[name].is_only("string") for name in needless):
        trial.notes.append(
            f"The API does not need {names}, and refused a guess, so the call went without. "
            "Add `optional: true`, or an example that works."
        )
    else:
        what = "The API refuses a call with all required inputs, and takes one with fewer."
        edit = f"Add `optional: true` to the inputs that it does not need: {names}."
        trial.add(Harm.INPUT, what + quote_of(refusal.error or {}), edit, ("input",))


def _choices(tool: Tool, name: str) -> list[Any]:
    return tool.input.shape.properties[name].choices or []


def _said(called: Called) -> str:
    """The refusal's whole body, since the runtime cuts its message short."""
    return called.exchanges[-1].text


def _mention(target: Any, called: Called) -> int:
    """Where a refusal names a parameter, or -1. The keys of its own JSON do not count."""
    pattern = rf'(?<![\w-]){re.escape(target[-1])}(?![\w-])(?!":\s*["\d])'
    found = re.search(pattern, _said(called)) if len(target) > 1 else None
    return found.start() if found else -1


def _field(tool: Tool, name: str) -> Field:
    return Field("input", tool.input.shape.properties[name].at)
