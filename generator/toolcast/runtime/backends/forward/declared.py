"""What a generated registry says of other MCP servers, and of the tools that lead to them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ....schema.values import JsonObject, as_text, fingerprint, listed, map_strings, without
from ...contract.backends import USUAL, Action, UpstreamInfo
from ...contract.names import KEY_FIELD
from ...contract.server import ServerInfo
from ...contract.tool import DeclaredTool, Sources, Tool
from ...handlers.invocation import Invocation
from ...support import limits
from ..http.api import Api
from ..settings import SETTING, fill, fill_each, settings_in

T = TypeVar("T", bound=DeclaredTool)
CALLER = "caller"
"""In a command, `{caller}` stands for a name that only this caller has."""


@dataclass(frozen=True, kw_only=True)
class Pin:
    """What the other server has said of a tool, as far as a call relies on that."""

    hints: Mapping[str, bool] = field(default_factory=dict)
    arguments: Sequence[str] = field(default_factory=tuple)
    """Their dotted paths, at any depth."""
    defaults: JsonObject = field(default_factory=dict)
    """Those that may decide what a call does: switches and modes, but not numbers."""
    schema_hash: str
    """The hash of its input's schema."""


@dataclass(frozen=True, kw_only=True)
class Forward(Action, Sources):
    """A tool's `forward`."""

    upstream: str = USUAL
    target: str
    """The other server's name for the tool or the prompt, or its template of the resource's URI."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The other server's name for each input that has `to`."""
    fixed: JsonObject = field(default_factory=dict)
    settings: Sequence[str] = field(default_factory=tuple)
    """The settings that `fixed` names, and perhaps CALLER."""
    is_raw: bool | None = None
    """Whether the tool's input is a raw schema."""
    failed: str | None = None
    errors: Mapping[str, str] = field(default_factory=dict)
    """The code for an error of the other server whose words hold a text, by that text."""
    pin: Pin | None = None

    relays_questions = cuts_text = True
    keeps_long_fractions = False  # the SDK would write them as doubles

    def arguments(self, call: Invocation, settings: JsonObject, caller: str) -> JsonObject:
        """What the other server is sent for a call."""
        # The defaults in a raw schema are the server's own, and it may tell them from given values.
        values = call.arguments if self.is_raw else call.values
        given = without(values, *added_inputs(call.tool))
        fixed = self.fixed
        if self.settings:
            known = {name: settings.get(name, caller) for name in self.settings}
            fixed = {name: _filled(value, known) for name, value in fixed.items()}
        return {self.renamed.get(name, name): value for name, value in given.items()} | fixed

    def input_for(self, argument: str | int) -> str | int:
        """The spec's name for one of the other server's arguments."""
        return next((old for old, new in self.renamed.items() if new == argument), argument)

    def shown_members(self, tool: Tool) -> set[str]:
        """The members of the other server's data that the tool's `output` names."""
        return {*(tool.output.shape.properties if tool.output else ()), *self.sources.values()}


def _filled(value: Any, known: JsonObject) -> Any:
    """A text that is just one setting becomes its value, of whatever type."""
    if isinstance(value, str) and value[1:-1] in known and SETTING.fullmatch(value):
        return known[value[1:-1]]

    def with_known(text: str) -> str:
        return SETTING.sub(lambda found: as_text(known.get(found[1], found[0])), text)

    return map_strings(value, with_known)


def added_inputs(tool: DeclaredTool) -> tuple[str, ...]:
    return ("cursor", "limit") if tool.paginate else (KEY_FIELD,) if tool.idempotency else ()


def forward_of(tool: DeclaredTool) -> Forward:
    assert isinstance(tool.forward, Forward)
    return tool.forward


def forwarded_to(upstream: str, tools: Iterable[T]) -> list[T]:
    return [each for each in tools if each.forward and each.forward.upstream == upstream]


@dataclass(frozen=True, kw_only=True)
class Command(UpstreamInfo):
    """An upstream with a `command`. In its texts, `{name}` stands for a setting."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    shared: bool = False
    max_callers: int = limits.FORWARD_PROCESSES

    kind = "server"

    def filled(self, settings: JsonObject, caller: str) -> tuple[list[str], dict[str, str]]:
        """The arguments and the variables. A setting that is a list gives several arguments."""
        settings = {CALLER: caller} | settings
        arguments: list[str] = []
        for text in self.command:
            whole = SETTING.fullmatch(text)
            arguments += map(as_text, listed(settings[whole[1]] if whole else fill(text, settings)))
        return arguments, fill_each(self.env.items(), settings)

    @property
    def settings(self) -> set[str]:
        return set(settings_in([self.command, self.env]))

    def problems(self, settings: JsonObject) -> dict[str, str]:
        why = "goes to a command, so it cannot hold a NUL character"
        return {n: why for n in self.settings & settings.keys() if "\0" in as_text(settings[n])}

    def carried(self, settings: JsonObject) -> object:
        return self.filled(settings, "")

    def whose_account(self, secrets: Collection[str]) -> str:
        process = "One process serves all callers"
        if not self.shared:
            process = "Each signed-in caller has a process of their own"
        own = ", ".join(sorted(self.settings.intersection(secrets)))
        files = "" if CALLER in self.settings else " All reach the same files."
        return f"{process}, with {f'the secret {own}' if own else 'no secret'}.{files}"


@dataclass(frozen=True, kw_only=True)
class McpUrl(Api):
    """An upstream with `mcp`. Its requests get their credentials as those of an API do."""

    shared: bool = False
    max_callers: int = limits.FORWARD_SESSIONS

    kind = "server"


def servers_of(server: ServerInfo) -> dict[str, Command | McpUrl]:
    upstreams = server.all_upstreams.items()
    return {name: each for name, each in upstreams if isinstance(each, Command | McpUrl)}


def name_for_files(caller: str) -> str:
    """A caller's ID may hold anything, and a file system may ignore its case."""
    return f"{re.sub('[^a-z0-9]+', '_', caller.lower())[:32]}-{fingerprint([caller])[:24]}"
