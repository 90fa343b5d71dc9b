"""Rules of criterion I: a server can change without surprising its callers or its handlers."""

import re
from collections import Counter
from collections.abc import Iterator

from ..spec import ToolSpec
from ..spec.words import snake_case
from .rule import Check, Criterion, Subject
from .walk import written_at

_SAYS_DEPRECATED = re.compile(r"\W*deprecated\b|.*\b(this|the) tool is deprecated", re.IGNORECASE)


@Criterion.I.server_rule(
    "tools are current, or retired with a live replacement and a date",
    "tools are retired without a replacement or a date",
    impact="style",
    hint="Write `deprecated: {use: KEY, sunset: YYYY-MM-DD}`, naming a tool that is staying.",
    list_hint="Name the tool that replaces it, and the date of its removal, in the description.",
    bad="tools: {get_note: {deprecated: {sunset: 2040-01-01}}}",
    good="tools: {get_note: {deprecated: {use: read_note, sunset: 2040-01-01}}, read_note: {}}",
)
def deprecation_path(subject: Subject) -> Iterator[Check]:
    """Callers can move off a retired tool only if they know what replaces it, and by when."""
    spec = subject.spec
    live = {tool.name for tool in spec.tools if not tool.deprecated}
    for tool in spec.tools:
        text = tool.description or ""
        if tool.deprecated:
            replaced, dated = tool.deprecated.use in live, bool(tool.deprecated.sunset)
        elif _SAYS_DEPRECATED.match(text):
            replaced = bool(live.intersection(re.findall(r"[\w-]+", text)) - {tool.name})
            dated = bool(re.search(r"\b20\d\d\b", text))
        else:
            yield Check(True, tool=tool.name)
            continue
        lack = "a date" if replaced else "a replacement that is not deprecated itself"
        yield Check(replaced and dated, f"it is deprecated without {lack}", tool=tool.name)
    for old, new in spec.removed.items():
        yield Check(new is None or new in live, f"{old} points to {new}, which is deprecated")
    if not spec.document:
        yield Check(None, "a tool list does not show what was removed or is due to go")


@Criterion.I.tool_rule(
    "sunsets lie ahead",
    "sunsets have passed",
    severity="warning",
    impact="style",
    hint="Move the tool to `removed`, or set a later date.",
    bad="tools: {get_note: {deprecated: {use: read_note, sunset: 2020-01-01}}, read_note: {}}",
    good="tools: {get_note: {deprecated: {use: read_note, sunset: 2040-01-01}}, read_note: {}}",
    applies=lambda subject: subject.today is not None,
)
def sunset_ahead(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If a tool is still there after its sunset date, callers learn to ignore such dates. Only
    `lint` checks this."""
    if tool.deprecated and tool.deprecated.sunset and subject.today:
        sunset = tool.deprecated.sunset
        yield Check(sunset >= subject.today, f"its sunset, {sunset}, has passed")


def _clashing_inputs(tool: ToolSpec) -> dict[str, str]:
    """Each input whose Python name would be the same as another's, with that name.

    One that is already written as that name keeps it whatever the order, and so is left out.
    """
    if not tool.needs_method:
        return {}
    written = {name: tool.input.attributes.get(name, name) for name in tool.input.shape.properties}
    wanted = {name: snake_case(spelling, "field") for name, spelling in written.items()}
    counts = Counter(wanted.values())
    return {
        name: attribute
        for name, attribute in wanted.items()
        if counts[attribute] > 1 and written[name] != attribute
    }


@Criterion.I.tool_rule(
    "inputs have a Python name of their own",
    "inputs get their Python name by their order",
    covers=_clashing_inputs,
    applies=lambda subject: (
        bool(subject.spec.document) and any(map(_clashing_inputs, subject.spec.callables))
    ),
    severity="warning",
    impact="style",
    hint="Declare it under `input`, with `attribute: NAME`.",
    bad="input: {ID: {type: boolean, description: Whether to show it.}}",
    good="input: {ID: {type: boolean, description: Whether to show it., attribute: show_id}}",
)
def stable_attribute(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Inputs such as `-a` and `-A` reach a handler as `a` and `a_2`. If their order changes, they
    swap meanings, and no type checker notices."""
    for name, attribute in _clashing_inputs(tool).items():
        message = f"{name} and another input would both be `{attribute}` in Python"
        yield Check(False, message, written_at(tool.input, tool.input.shape.properties[name]))
