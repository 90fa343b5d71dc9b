"""What a rule is. Each one is a function beside its own reason, hint and examples."""

import datetime
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypeVar

from ..schema.values import KeyPath
from ..spec import Spec, ToolSpec
from .outcomes import Outcome

CRITERIA = {
    "A": "Namespaced snake_case names",
    "B": "Descriptions say when and why",
    "C": "Strict schemas",
    "D": "Structured errors",
    "E": "Bounded, typed results",
    "F": "Retry safety",
    "G": "Truthful annotations",
    "H": "Trust boundaries",
    "I": "Evolution",
    "J": "Portability",
}

Severity: TypeAlias = Literal["error", "warning", "note"]
Impact: TypeAlias = Literal["breaks", "misleads", "style"]
IMPACTS: dict[Impact, str] = {
    "breaks": "a host refuses the tool, a valid call fails, or the contract is untrue",
    "misleads": "a model will choose or call wrongly",
    "style": "it works, and could be clearer or safer",
}
"""The gravest first."""


def rank(impact: Impact) -> int:
    return list(IMPACTS).index(impact)


@dataclass(frozen=True)
class Subject:
    """What the rules judge."""

    spec: Spec
    probes: Mapping[str, Sequence[Outcome]] | None = None
    """By label; None if nothing was probed."""
    today: datetime.date | None = None
    """Only `lint` gives the date, so that generated files never change with the day."""
    strict: Sequence[str] = ()

    @cached_property
    def prefix(self) -> str:
        """The first word of most tools' names, where no namespace is declared."""
        if self.spec.namespace:
            return f"{self.spec.namespace}_"
        found = (re.match(r"[A-Za-z0-9]+[_.-]", tool.name) for tool in self.spec.tools)
        for prefix, count in Counter(match[0] for match in found if match).most_common(1):
            named = prefix[:-1].lower() in self.spec.name.split("_")
            if named or count > max(1, len(self.spec.tools) / 2):
                return prefix
        return ""


@dataclass(frozen=True)
class Check:
    """One thing that a rule looked at. `passed` is None where it could not judge."""

    passed: bool | None
    message: str = ""
    at: KeyPath = ()
    """The place in the spec; by default, the tool."""
    tool: str | None = None
    is_note: bool = False
    severity: Severity | None = None
    impact: Impact | None = None
    hint: str = ""
    """These three are given where they are not the rule's."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    id: str
    criterion: str
    reason: str
    counts: str
    """What holds of the things that pass, in the plural."""
    flaw: str
    """What holds of those that fail."""
    impact: Impact
    hint: str
    list_hint: str = ""
    """The hint for a server that has no spec, if `hint` speaks of one."""
    bad: str
    good: str
    severity: Severity = "error"
    stops_generation: bool = True
    """False for an error that a spec of the first release could have and still generate."""
    run: Callable[[Subject], Iterable[tuple[ToolSpec | None, Check]]]
    applies: Callable[[Subject], bool] = lambda subject: True


RULES: dict[str, Rule] = {}

ToolRule = TypeVar("ToolRule", bound=Callable[[ToolSpec, Subject], Iterable[Check]])
ServerRule = TypeVar("ServerRule", bound=Callable[[Subject], Iterable[Check]])


def unreadable(spec: Spec) -> list[Check]:
    return [Check(None, "a tool is invalid", tool=tool.name) for tool in spec.invalid]


def is_tool(tool: ToolSpec) -> bool:
    return tool.kind == "tool"


def has_schemas(tool: ToolSpec) -> bool:
    """A server's lists give none for a resource or prompt, but a spec does."""
    return tool.kind == "tool" or not tool.input.is_raw


def tool_rule(
    id: str,
    criterion: str,
    counts: str,
    flaw: str,
    covers: Callable[[ToolSpec], object] = is_tool,
    **about: Any,
) -> Callable[[ToolRule], ToolRule]:
    """Specs and reports name a rule by `id`. The function's docstring is the rule's reason.

    `covers` picks the tools, resources and prompts that the rule looks at.
    """

    def register(check: ToolRule) -> ToolRule:
        def run(subject: Subject) -> Iterable[tuple[ToolSpec | None, Check]]:
            for tool in filter(covers, subject.spec.offers):
                yield from ((tool, found) for found in check(tool, subject))
            yield from ((None, found) for found in unreadable(subject.spec))

        _register(id, check, criterion=criterion, counts=counts, flaw=flaw, run=run, **about)
        return check

    return register


def server_rule(
    id: str, criterion: str, counts: str, flaw: str, **about: Any
) -> Callable[[ServerRule], ServerRule]:
    """For a rule that needs all the tools at once. Its checks may each name one."""

    def register(check: ServerRule) -> ServerRule:
        def run(subject: Subject) -> Iterable[tuple[ToolSpec | None, Check]]:
            return (
                (subject.spec.by_label.get(found.tool or ""), found) for found in check(subject)
            )

        _register(id, check, criterion=criterion, counts=counts, flaw=flaw, run=run, **about)
        return check

    return register


def _register(id: str, check: Callable[..., Any], **parts: Any) -> None:
    RULES[id] = Rule(id=id, reason=" ".join((inspect.getdoc(check) or "").split()), **parts)
