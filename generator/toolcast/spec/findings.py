"""What `toolcast verify` asks of a back end's check, and what that check finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol

from ..runtime import Caller, Contract, Tool
from ..runtime.app.config import Config
from ..runtime.support import limits
from ..runtime.support.secrets import mask
from ..schema.values import JsonObject, KeyPath, cut
from .source.project import Project

_NAME_CHARS = 120
Status = Literal["fails", "loses", "not tried", "ok"]
THE_OUTPUT = "object, fields: ..."
"""In an edit, the type that `output` has now. The report puts its name here, if it has one."""


class Harm(IntEnum):
    """What a finding costs, worst first."""

    FAILS = 0
    INPUT = 1
    """The back end refuses an input that the spec offers."""
    REFUSED = 2
    """It refuses the call, and nothing shows which part of the spec is to blame."""
    ROWS = 3
    VALUES = 4


class Field(NamedTuple):
    """A field of a tool's input or output, by its pointer into the schema."""

    side: Literal["input", "output"]
    pointer: str
    keyword: str | None = None
    """The keyword to edit, which may be in the type that the field names."""


class Section(NamedTuple):
    """A part of the spec outside any tool, such as `upstream`."""

    path: KeyPath


@dataclass(frozen=True)
class Finding:
    harm: Harm
    what: str
    edit: str
    at: Field | Section | KeyPath = ()
    """Where to make the edit: in a field, in a section, or at these keys below the tool."""
    only_widens: bool = False
    """Whether all that came through before the edit still does, so that it can break no tool."""


@dataclass
class Trial:
    """What came of trying one tool."""

    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    why_not: str | None = None
    """Why it was not tried, if it was not."""
    is_unfinished: bool = False
    """Whether it was a limit or an outage that kept it from being tried."""
    needs: Sequence[str] = ()
    """The inputs for which an example must have real values, so that it can be tried."""
    tried_with: str = ""
    """The arguments of the call, as they may be shown."""
    missing_keys: JsonObject = field(default_factory=dict)
    """What the tool could declare, and does not. The report prints it as YAML."""

    def add(self, harm: Harm, what: str, edit: str, at: Field | Section | KeyPath) -> None:
        self.findings.append(Finding(harm, what, edit, at))

    @property
    def status(self) -> Status:
        if self.findings:
            return "fails" if min(each.harm for each in self.findings) < Harm.ROWS else "loses"
        return "not tried" if self.why_not else "ok"


class Difference(NamedTuple):
    """Something that an upstream says now, and did not say when it was pinned."""

    subject: str
    what: str
    old: str | None = None
    new: str | None = None
    is_unused: bool = False
    """Whether it is about a tool, resource or prompt that the spec leaves out."""


class Server(NamedTuple):
    """The server whose tools are tried, as its operator has set it up."""

    contract: Contract
    config: Config
    caller: Caller
    """Who the calls are made as."""
    db: str | None = None
    """Its store, for the tokens that it keeps there. A check writes nothing else to it."""
    project: Project | None = None
    """The files beside its spec."""
    timeout: float = limits.FORWARD_START_SECONDS
    """How long an upstream may take to start and say what it has."""


class Check(Protocol):
    """Tries the tools of one back end, and changes nothing there."""

    @property
    def target(self) -> str:
        """What it will reach, as the user is told before agreeing."""

    @property
    def planned(self) -> Sequence[Tool]:
        """The tools that it may call, which are all reads. The user is asked about these."""

    @property
    def differences(self) -> Sequence[Difference]:
        """Once it has run, all that has changed in its upstream, whether or not a tool suffers."""

    def describe(self, tool: Tool) -> str:
        """What a call of a planned tool does to the back end, in a few words."""

    async def run(self, step: Callable[[], None]) -> dict[str, Trial]:
        """A trial for each of its tools, by label. It calls `step` once for each planned one."""


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of a list, and how many more there are."""
    texts = [cut(mask(str(name)), _NAME_CHARS) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
