"""What a generated registry is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..schema.validation import Input, Output
from ..schema.values import JsonObject
from . import limits
from .errors import BUILT_IN, ErrorInfo

if TYPE_CHECKING:  # only a package that has an upstream loads its code
    from .upstream.api import Api
    from .upstream.operation import Http

KEY_FIELD = "idempotency_key"
UNTRUSTED_FIELD = "untrusted_fields"
INVALID_FIELD = "invalid_fields"


@dataclass(frozen=True, kw_only=True)
class Idempotency:
    transactional: bool = False
    ttl: float = 86_400


@dataclass(frozen=True, kw_only=True)
class RateLimit:
    calls: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Pagination:
    items: str
    ttl: float = 3_600


@dataclass(frozen=True, kw_only=True)
class Route:
    method: str
    path: str


@dataclass(frozen=True, kw_only=True)
class Example:
    arguments: JsonObject
    result: JsonObject | None = None


@dataclass(frozen=True, kw_only=True)
class Listing:
    """The parts of a tool that are published beside its schemas."""

    name: str
    title: str | None = None
    description: str | None = None
    annotations: JsonObject | None = None
    icons: list[JsonObject] | None = None
    meta: JsonObject | None = None

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        entry = {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": input_schema,
            "outputSchema": output_schema,
            "annotations": self.annotations,
            "icons": self.icons,
            "_meta": self.meta,
        }
        return {key: value for key, value in entry.items() if value is not None}

    def hint(self, name: str) -> bool:
        """Whether an annotation is given and true."""
        return (self.annotations or {}).get(name) is True

    @cached_property
    def read_only(self) -> bool:
        return self.hint("readOnlyHint")

    @cached_property
    def repeatable(self) -> bool:
        """Whether its annotations say that the same call twice does no more than once."""
        return self.read_only or self.hint("idempotentHint")


@dataclass(frozen=True, kw_only=True)
class Traits(Listing):
    """How a tool behaves. Times are in seconds, and field paths are dotted: `rows[].id`."""

    errors: Sequence[str] = ()
    field_errors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Input path -> keyword, or `*` for all -> the code that breaking it reports."""
    untrusted_inputs: Sequence[str] = ()
    untrusted: Sequence[str] = ()
    scopes: Sequence[str] = ()
    timeout: float = limits.TIMEOUT_SECONDS
    idempotency: Idempotency | None = None
    rate_limit: RateLimit | None = None
    paginate: Pagination | None = None
    rest: Route | None = None
    http: Http | None = None
    examples: Sequence[Example] = ()

    @property
    def needs_store(self) -> bool:
        return bool(self.idempotency or self.rate_limit)


@dataclass(frozen=True, kw_only=True)
class Tool(Traits):
    method: str
    input: Input
    parse: Callable[[JsonObject], Any]
    output: Output | None = None

    @property
    def published(self) -> JsonObject:
        return self.listed(self.input.schema, self.output.schema if self.output else None)


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """The settings that a server takes. They are validated as a tool's arguments are."""

    input: Input
    parse: Callable[[JsonObject], Any]
    variables: Mapping[str, str]
    """Each setting's environment variable."""
    secrets: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The server-wide part of a spec."""

    name: str
    version: str
    instructions: str | None = None
    handlers: str | None = None
    repair: bool = True
    ignore_arguments: Sequence[str] = ()
    max_result_chars: int = limits.RESULT_CHARS
    token_env: str | None = None
    drop_undeclared_output: bool = False
    upstream: Api | None = None
    errors: Mapping[str, ErrorInfo] = field(default_factory=dict)
    removed: Mapping[str, str | None] = field(default_factory=dict)
    """A former tool's name -> the name of the one that replaces it."""

    def error(self, code: str) -> ErrorInfo:
        return self.errors.get(code) or BUILT_IN[code]


@dataclass(frozen=True, kw_only=True)
class Contract(Settings):
    tools: Sequence[Tool]
    config: Configuration | None = None

    @cached_property
    def by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def scopes(self) -> frozenset[str]:
        return frozenset(scope for tool in self.tools for scope in tool.scopes)
