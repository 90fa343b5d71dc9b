"""A server, as a generated `registry.py` describes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...schema.validation import Input
from ...schema.values import JsonObject, without, without_nulls
from ..support import limits
from ..support.errors import BUILT_IN, ErrorInfo
from .backends import USUAL, UpstreamInfo
from .names import ADDED_BY_HOST
from .tool import DeclaredTool, Tool

if TYPE_CHECKING:  # only a package that uses one of these loads its code
    from .mentions import Line
    from .prompts import Prompt
    from .resources import Resource


@dataclass(frozen=True, kw_only=True)
class Toolset:
    """A group of tools, resources and prompts that an operator switches on or off together."""

    description: str
    default: bool = True
    """Whether it is served when the operator names no toolsets."""


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """The settings that a server takes. They are validated as a tool's arguments are."""

    input: Input
    parse: Callable[[JsonObject], Any]
    variables: Mapping[str, str]
    """Each setting's environment variable."""
    secrets: Sequence[str] = ()
    unmarked_secrets: Sequence[str] = ()
    """Those of `secrets` that have no `secret: true`, but are sent as credentials."""


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)  # only a base
class ServerInfo:
    """The server-wide part of a spec."""

    name: str
    version: str
    namespace: str | None = None
    title: str | None = None
    description: str | None = None
    website: str | None = None
    icons: list[JsonObject] | None = None
    instructions: str | None = None
    handlers: str | None = None
    repair: bool = True
    search: bool = False
    """Whether tools are searched for, and not listed."""
    ignore_arguments: Sequence[str] = ()
    max_result_chars: int = limits.RESULT_CHARS
    token_env: str | None = None
    drop_undeclared_output: bool = False
    upstream: UpstreamInfo | None = None
    upstreams: Mapping[str, UpstreamInfo] = field(default_factory=dict)
    errors: Mapping[str, ErrorInfo] = field(default_factory=dict)
    removed: Mapping[str, str | None] = field(default_factory=dict)
    """A former tool's name -> the name of the one that replaces it."""
    toolsets: Mapping[str, Toolset] = field(default_factory=dict)
    mentions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each tool whose name is an ordinary word, the clauses in which it means the tool.

    The generator makes `Contract.lines` with it. A server does not read it.
    """

    @property
    def info(self) -> JsonObject:
        """The server as MCP describes one."""
        info = {"name": self.name, "version": self.version, "title": self.title}
        about = {"description": self.description, "websiteUrl": self.website, "icons": self.icons}
        return without_nulls(info | about)

    def named(self, key: str) -> str:
        """The published name of the tool with this key."""
        return f"{self.namespace}_{key}" if self.namespace else key

    @cached_property
    def all_upstreams(self) -> dict[str, UpstreamInfo]:
        return {**({USUAL: self.upstream} if self.upstream else {}), **self.upstreams}

    @property
    def has_api(self) -> bool:
        return any(each.kind == "api" for each in self.all_upstreams.values())

    @property
    def has_database(self) -> bool:
        return any(each.kind == "database" for each in self.all_upstreams.values())

    @cached_property
    def caller_headers(self) -> dict[str, UpstreamInfo]:
        """The headers that hold a caller's credential, each with an upstream that takes it."""
        return {name: each for each in self.all_upstreams.values() if (name := each.caller_header)}

    def budget(self, tool: DeclaredTool) -> int:
        return tool.max_result_chars or self.max_result_chars

    def error(self, code: str) -> ErrorInfo:
        return self.errors.get(code) or BUILT_IN[code]


@dataclass(frozen=True, kw_only=True)
class Contract(ServerInfo):
    """All that a server publishes and enforces. A generated registry has one, as `CONTRACT`."""

    tools: Sequence[Tool]
    resources: Sequence[Resource] = ()
    prompts: Sequence[Prompt] = ()
    config: Configuration | None = None
    lines: Sequence[Line] = ()
    """The lines of its text that change when a tool is switched off."""
    own_tools: Sequence[Tool] = ()
    """Those that toolcast adds. A catalogue sets them."""

    @property
    def listed_tools(self) -> Sequence[Tool]:
        return self.own_tools if self.search else [*self.tools, *self.own_tools]

    def without_ignored(self, tool: Tool, arguments: JsonObject) -> JsonObject:
        """The arguments without those that hosts add, unless the tool declares them."""
        if not (self.ignore_arguments or ADDED_BY_HOST in arguments):
            return arguments
        ignored = {*self.ignore_arguments, ADDED_BY_HOST} - tool.input.shape.properties.keys()
        return without(arguments, *ignored)

    @cached_property
    def callables(self) -> list[Tool]:
        """The tools, resources and prompts."""
        return [*self.tools, *self.resources, *self.prompts]

    @cached_property
    def by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in (*self.tools, *self.own_tools)}

    @cached_property
    def cuts_text(self) -> bool:
        """Whether any result may be text that is cut short."""
        cut = (
            "text" in each.content or (each.action and each.action.cuts_text) for each in self.tools
        )
        return bool(self.resources) or any(cut)

    @cached_property
    def gives_untrusted_text(self) -> bool:
        """Whether any result may have hidden characters that are spelt out."""
        parts = (part for each in self.callables for part in each.content.values())
        return any(part.untrusted for part in parts) or any(tool.untrusted for tool in self.tools)

    @cached_property
    def scopes(self) -> frozenset[str]:
        return frozenset(scope for tool in self.callables for scope in tool.scopes)
