"""I: evolution."""

import re
from collections.abc import Iterator

from ..spec import ToolSpec
from .rule import Check, Subject, server_rule, tool_rule

_SAYS_DEPRECATED = re.compile(r"\W*deprecated\b|.*\b(this|the) tool is deprecated", re.IGNORECASE)


@server_rule(
    "deprecation-path",
    "I",
    "retired tools have a live replacement and a date",
    "retired tools lack a replacement or a date",
    impact="style",
    hint="Write `deprecated: {use: KEY, sunset: YYYY-MM-DD}`, naming a tool that is staying.",
    list_hint="Name the tool that replaces it, and the date of its removal, in the description.",
    bad="tools: {get_note: {deprecated: {sunset: 2040-01-01}}}",
    good="tools: {get_note: {deprecated: {use: read_note, sunset: 2040-01-01}}, read_note: {}}",
)
def deprecation_path(subject: Subject) -> Iterator[Check]:
    """Callers can only move if they know where to, and by when."""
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
            continue
        lack = "a date" if replaced else "a replacement that is not deprecated itself"
        yield Check(replaced and dated, f"it is deprecated without {lack}", tool=tool.name)
    for old, new in spec.removed.items():
        yield Check(new is None or new in live, f"{old} points to {new}, which is deprecated")
    if not spec.document:
        yield Check(None, "a tool list does not show what was removed or is due to go")


@tool_rule(
    "sunset-ahead",
    "I",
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
    """A date that has passed teaches callers to ignore the next one. Only `lint` checks this."""
    if tool.deprecated and tool.deprecated.sunset and subject.today:
        sunset = tool.deprecated.sunset
        yield Check(sunset >= subject.today, f"its sunset, {sunset}, has passed")
