"""What a rule is, and the decorators that register one.

A rule is a function that yields a `Check` for each thing that it looks at. Its name, with dashes,
is its ID, and its docstring is the reason that the manual prints. Its decorator gives the rest.
"""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from itertools import repeat
from typing import Any, Literal, NamedTuple, TypeAlias

from ..schema.values import KeyPath
from ..spec import Spec, ToolSpec
from .outcomes import Outcome

Severity: TypeAlias = Literal["error", "warning", "note"]
Impact: TypeAlias = Literal["breaks", "misleads", "style"]
IMPACTS: dict[Impact, str] = {
    "breaks": "a host refuses the tool, a valid call fails, or the contract is untrue",
    "misleads": "a model will choose or call wrongly",
    "style": "it works, and could be clearer or safer",
}
"""What each impact means, the worst first."""


def rank(impact: Impact) -> int:
    """A number to sort by: 0 for the worst impact."""
    return list(IMPACTS).index(impact)


@dataclass(frozen=True)
class Subject:
    """What the rules judge."""

    spec: Spec
    probes: Mapping[str, Sequence[Outcome]] | None = None
    """The outcomes of the probes by each tool's label, or None if nothing was probed."""
    today: datetime.date | None = None
    """Only `lint` gives the date, so that generated files never change with the day."""
    strict: Sequence[str] = ()
    """The strict modes that `--strict` asked for."""

    @cached_property
    def prefix(self) -> str:
        """What the tools' names should start with, such as `notes_`, or an empty string.

        It is the namespace. Without one, it is the commonest first word of the names, if most of
        them share that word or the server is named after it.
        """
        if self.spec.namespace:
            return f"{self.spec.namespace}_"
        found = (re.match(r"[A-Za-z0-9]+[_.-]", tool.name) for tool in self.spec.tools)
        for prefix, count in Counter(match[0] for match in found if match).most_common(1):
            named = prefix[:-1].lower() in self.spec.name.split("_")
            if named or count > max(1, len(self.spec.tools) / 2):
                return prefix
        return ""


class Check(NamedTuple):
    """One thing that a rule looked at. `passed` is None where it could not judge."""

    passed: bool | None
    message: str = ""
    """What is wrong, or why there is no verdict. A plain pass does not show it."""
    at: KeyPath = ()
    """The place in the spec; by default, the tool."""
    tool: str | None = None
    """In a server rule, the tool that this check is about."""
    is_note: bool = False
    """Whether it is reported even though it passed."""
    share: float = 1
    """If one check covers all of a tool's fields, the share of them that failed."""
    # Each of these, if it is given, replaces the rule's own.
    severity: Severity | None = None
    impact: Impact | None = None
    hint: str = ""


PASSED = Check(True)


@dataclass(frozen=True, kw_only=True)
class Rule:
    id: str
    criterion: str
    reason: str
    counts: str
    """Ends the sentence "3 of 3 ..." for the checks that pass, as in "names are snake_case"."""
    flaw: str
    """Ends that sentence for the checks that fail."""
    noted: str = "noted"
    """Says what became of the checks that pass with a note."""
    impact: Impact
    comes_first: bool = False
    """Whether one finding outranks any number of others of its impact, as a sign of attack does."""
    hint: str
    list_hint: str = ""
    """The hint for a server that has no spec, if `hint` speaks of one."""
    bad: str
    good: str
    """`bad` and `good` are examples in YAML. The docs print them, and a test runs them."""
    severity: Severity = "error"
    applies: Callable[[Subject], bool] = lambda subject: True
    covers: Callable[[ToolSpec], object] | None = None
    """Picks the tools, resources and prompts that a tool rule looks at. A server rule has none."""
    function: Callable[..., Iterable[Check]]

    def run(self, subject: Subject) -> Iterable[tuple[ToolSpec | None, Check]]:
        spec = subject.spec
        if self.covers is None:
            yield from ((spec.by_label.get(c.tool or ""), c) for c in self.function(subject))
            return
        for tool in filter(self.covers, spec.callables):
            yield from zip(repeat(tool), self.function(tool, subject))
        yield from zip(repeat(None), unreadable(spec))


RULES: dict[str, Rule] = {}
_ToolRule = Callable[[ToolSpec, Subject], Iterable[Check]]
_ServerRule = Callable[[Subject], Iterable[Check]]


def unreadable(spec: Spec) -> list[Check]:
    """A check with no verdict for each tool that could not be read."""
    return [Check(None, "a tool is invalid", tool=tool.name) for tool in spec.invalid]


def is_tool(tool: ToolSpec) -> bool:
    return tool.kind == "tool"


def has_schemas(tool: ToolSpec) -> bool:
    """Whether it has schemas to check. A listed resource or prompt has none of its own."""
    return tool.kind == "tool" or not tool.input.is_raw


class Criterion(Enum):
    """What rules are grouped under. Its decorators take the members of `Rule`."""

    A = "Namespaced snake_case names"
    B = "Descriptions say when and why"
    C = "Strict schemas"
    D = "Structured errors"
    E = "Bounded, typed results"
    F = "Retry safety"
    G = "Truthful annotations"
    H = "Trust boundaries"
    I = "Evolution"  # noqa: E741
    J = "Portability"

    def tool_rule(self, counts: str, flaw: str, **about: Any) -> Callable[[_ToolRule], Rule]:
        """Register a rule that looks at one tool at a time."""
        about.setdefault("covers", is_tool)
        return partial(self._register, counts=counts, flaw=flaw, **about)

    def schema_rule(self, counts: str, flaw: str, **about: Any) -> Callable[[_ToolRule], Rule]:
        """Register a tool rule that also looks at the resources and prompts that have schemas."""
        return self.tool_rule(counts, flaw, covers=has_schemas, **about)

    def server_rule(self, counts: str, flaw: str, **about: Any) -> Callable[[_ServerRule], Rule]:
        """Register a rule that needs all the tools at once. Each check may name one of them."""
        return partial(self._register, counts=counts, flaw=flaw, **about)

    def _register(self, function: _ToolRule | _ServerRule, **about: Any) -> Rule:
        id = function.__name__.replace("_", "-")
        reason = " ".join((function.__doc__ or "").split())
        RULES[id] = Rule(id=id, criterion=self.name, reason=reason, function=function, **about)
        return RULES[id]


CRITERIA = {each.name: each.value for each in Criterion}
