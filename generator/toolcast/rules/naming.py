"""Rules of criterion A: tools have snake_case names that start with a shared namespace."""

import re
from collections.abc import Iterator

from ..spec import ToolSpec
from ..spec.words import READING
from .rule import Check, Criterion, Subject
from .vocabulary import CHANGING


@Criterion.A.tool_rule(
    "names are namespaced",
    "names have no shared prefix",
    impact="style",
    hint="Set server.namespace.",
    list_hint="Start every tool's name with one prefix, such as the product's name.",
    bad="server: {namespace: null}",
    good="server: {namespace: notes}",
)
def namespaced_name(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A host shows the model the tools of many servers together. There a bare name such as `search`
    collides with another server's, or does not say what it searches."""
    prefix = subject.prefix
    is_verb = not subject.spec.namespace and prefix[:-1] in READING | CHANGING
    passed = bool(prefix) and not is_verb and tool.name.startswith(prefix)
    yield Check(passed, "the name does not start with a prefix that the server's tools share")


@Criterion.A.tool_rule(
    "names have the namespace once",
    "names have the namespace twice",
    severity="warning",
    impact="style",
    hint="Take the prefix off the key, as the namespace adds it.",
    bad="tools: {notes_count: {}}",
    good="tools: {count: {}}",
    applies=lambda subject: bool(subject.spec.namespace),
)
def namespace_once(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """toolcast puts the namespace before each tool's key. If the key already starts with it, the
    published name has it twice, which is rarely meant."""
    yield Check(not tool.key.startswith(subject.prefix), "the name has its namespace twice")


@Criterion.A.tool_rule(
    "names are snake_case",
    "names are not snake_case",
    impact="style",
    hint="Use lower-case letters, digits and single underscores.",
    bad="tools: {listNotes: {}}",
    good="tools: {list_notes: {}}",
)
def snake_case_name(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Every model API accepts snake_case, and a model recalls names better if they have one
    style."""
    passed = bool(re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", tool.name))
    yield Check(passed, "the name is not snake_case")
