"""Finds the inputs that an API refuses, although the spec says that it takes them."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from .....runtime import Tool
from .....runtime.backends.http.operation import http_of
from .....schema.samples import NOTHING
from .....schema.values import JsonObject
from ....findings import Field, Finding, Harm
from .arguments import harmless_value
from .calls import Called, Caller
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


def is_bad_request(called: Called) -> bool:
    return called.error is not None and called.status in (400, 422)


class Mended(NamedTuple):
    tool: Tool
    findings: list[Finding]


def mend(tool: Tool, called: Called) -> Mended | None:
    """If the API does not know an input, the call with that input renamed or else left out."""
    if not (is_bad_request(called) and _UNKNOWN.search(_said(called))):
        return None
    if not (unknown := _unknown(tool, called)):
        return None
    inputs, findings = dict(http_of(tool).inputs), []
    # A refusal often lists the names that the API does know.
    spelt = set(re.findall(r"[\w-]+", _said(called)))
    for name, (part, *keys) in http_of(tool).inputs.items():
        twins = {each for each in spelt if keys and plain(each) == plain(keys[-1])}
        is_doubted = name == unknown or (keys and keys[-1] not in spelt)
        others = sorted(each for each in twins if each not in (keys[-1], keys[-1].capitalize()))
        if is_doubted and others and part != "path":
            inputs[name] = [part, *keys[:-1], others[0]]
            what = f"The API knows the input {name} as `{others[0]}`."
            edit = f"Write `to: {in_yaml('.'.join(inputs[name]))}`."
            findings.append(Finding(Harm.INPUT, what, edit, _field(tool, name)))
    if inputs[unknown] == http_of(tool).inputs[unknown]:
        del inputs[unknown]
        what = f"The API does not know the input {unknown}.{called.quote(_QUOTED_CHARS)}"
        edit = "Delete this input, or give it the API's name with `to`."
        findings.append(Finding(Harm.INPUT, what, edit, _field(tool, unknown)))
    return Mended(replace(tool, http=replace(http_of(tool), inputs=inputs)), findings)


def _unknown(tool: Tool, called: Called) -> str | None:
    """The input that a refusal calls unknown, which it names before any that it expected."""
    expected = _EXPECTED.search(_said(called))
    name = next(iter(named(tool, called)), None)
    is_expected = (
        name and expected and _mention(http_of(tool).inputs[name], called) > expected.start()
    )
    return None if is_expected else name


def named(tool: Tool, called: Called) -> list[str]:
    """The inputs of a call that its refusal mentions, in the order in which it does."""
    return mentioned(tool, called, tool.input.shape.defaults | called.arguments)


def mentioned(tool: Tool, called: Called, names: Container[str]) -> list[str]:
    places = {
        name: _mention(to, called) for name, to in http_of(tool).inputs.items() if name in names
    }
    return sorted((name for name in places if places[name] >= 0), key=places.__getitem__)


def refused(tool: Tool, called: Called, *, is_guess: bool) -> Iterator[Finding]:
    """What a refusal shows to be wrong in the spec. A guessed value may simply be a bad guess."""
    if not is_bad_request(called):
        return
    said, what = _said(called), called.reason
    for name in named(tool, called)[:1]:
        if _UNKNOWN.search(said):
            break
        if name not in called.arguments:
            edit = "Delete its `default`, or give it one that the API takes."
        elif not is_guess or called.arguments[name] in _choices(tool, name):
            edit = "Correct this input's schema, or the example, to what the API takes."
        else:
            return
        yield Finding(Harm.INPUT, f"The API refuses {name}. {what}", edit, _field(tool, name))
        return
    for name, to in http_of(tool).inputs.items() if _MISSING.search(said) else ():
        if name not in called.arguments and _mention(to, called) >= 0:
            edit = "Delete `optional`, and give the tool an example that has this input."
            yield Finding(Harm.INPUT, f"The API needs {name}. {what}", edit, _field(tool, name))
            return
    if paging := http_of(tool).paging:
        for key in ("size", "page", "offset", "cursor"):
            if (to := getattr(paging, key)) and _mention(to, called) >= 0:
                edit = f"Correct `{key}`, or the sizes under `paginate`, to what the API takes."
                what = f"The API refuses the parameter {to[-1]}. {what}"
                yield Finding(Harm.INPUT, what, edit, ("http", "paging"))
                return


async def try_optional(caller: Caller, tool: Tool, arguments: JsonObject) -> list[Finding]:
    """Send all the optional inputs at once, and then without each that the API objects to."""
    fields = tool.input.shape.properties
    values = {
        name: harmless_value(fields[name]) for name in http_of(tool).inputs if name not in arguments
    }
    extra = {name: value for name, value in values.items() if value is not NOTHING}
    findings: list[Finding] = []
    for _ in range(PROBES):
        if not extra or not is_bad_request(called := await caller.call(tool, arguments | extra)):
            break
        if mended := mend(tool, called):
            tool = mended.tool
            findings += mended.findings
            continue
        if not (name := next((each for each in named(tool, called) if each in extra), None)):
            break
        value = extra.pop(name)
        if value in _choices(tool, name):
            # Alone, in case it was only the company of another input that the API refused.
            alone = await caller.call(tool, arguments | {name: value})
            is_own = named(tool, alone)[:1] == [name] if is_bad_request(alone) else False
            findings += refused(tool, alone, is_guess=True) if is_own else ()
    return findings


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
