"""A tool, as a generated `registry.py` describes it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from ...schema.documents import allows_non_object
from ...schema.shape import Shape
from ...schema.validation import Input, Output
from ...schema.values import JsonObject, without_nulls
from ..support import limits
from .backends import Actions

if TYPE_CHECKING:  # only a package that uses one of these loads its code
    from ...schema.profiles import Form
    from .claims import Claim
    from .jobs import Job
    from .media import Part
    from .questions import Confirm, Question


Kind: TypeAlias = Literal["tool", "resource", "prompt"]


@dataclass(frozen=True, kw_only=True)
class Idempotency:
    """How a tool treats idempotency keys. `ttl` is the seconds for which a key is remembered."""

    transactional: bool = False
    ttl: float = 86_400


@dataclass(frozen=True, kw_only=True)
class RateLimit:
    """Each caller may make this many calls in this many seconds."""

    calls: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Sources:
    """What `from`, `from_header` and `others_except` say, by pointer into the output's schema."""

    sources: Mapping[str, str] = field(default_factory=dict)
    """The JMESPath of each field that has `from`."""
    header_sources: Mapping[str, str] = field(default_factory=dict)
    """The header of the answer that a field comes from."""
    withheld: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The `others_except` of each object that has one."""


@dataclass(frozen=True, kw_only=True)
class Pagination:
    """`items` is the result field that holds a page, and `ttl` a cursor's life in seconds."""

    items: str
    ttl: float = 3_600
    page_bytes: int = limits.PAGE_BYTES
    """The most that a host is given to show, unless the page is one row."""


@dataclass(frozen=True, kw_only=True)
class Route:
    """A tool's REST route."""

    method: str
    path: str


@dataclass(frozen=True, kw_only=True)
class Example:
    """A call from the spec that should work, and what a mock returns for it."""

    arguments: JsonObject
    result: Any = None
    content: Mapping[str, str] | None = None
    """By kind of content: the text, the link's URI, or the bytes as base64."""


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)  # only a base
class ListEntry:
    """The parts of a tool that are published beside its schemas.

    A resource and a prompt are each a kind of read-only tool, and take the same path as any call.
    """

    kind: ClassVar[Kind] = "tool"
    name: str
    title: str | None = None
    description: str | None = None
    annotations: JsonObject | None = None
    icons: list[JsonObject] | None = None
    meta: JsonObject | None = None

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        return self._entry(inputSchema=input_schema, outputSchema=output_schema)

    def _entry(self, **members: Any) -> JsonObject:
        entry = {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            **members,
            "annotations": self.annotations,
            "icons": self.icons,
            "_meta": self.meta,
        }
        return without_nulls(entry)

    @cached_property
    def label(self) -> str:
        """Its name in logs, errors and reports, such as `resource:guide`."""
        return self.name if self.kind == "tool" else f"{self.kind}:{self.name}"

    def hint(self, name: str) -> bool:
        """Whether an annotation is given and true."""
        return (self.annotations or {}).get(name) is True

    @cached_property
    def read_only(self) -> bool:
        return self.kind != "tool" or self.hint("readOnlyHint")

    @cached_property
    def is_idempotent(self) -> bool:
        """Whether its annotations say that the same call twice does no more than once."""
        return self.read_only or self.hint("idempotentHint")


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)  # only a base
class DeclaredTool(Actions, ListEntry):
    """What a spec declares about a tool's behaviour. The generator's model extends this too.

    Times are in seconds, and field paths are dotted: `rows[].id`.
    """

    errors: Sequence[str] = ()
    hints: Mapping[str, str] = field(default_factory=dict)
    """By error code, what to say in place of that error's own hint."""
    field_errors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Input path -> keyword, or `*` for all -> the code that breaking it reports."""
    untrusted_inputs: Sequence[str] = ()
    untrusted: Sequence[str] = ()
    scopes: Sequence[str] = ()
    claims: Mapping[str, Claim] = field(default_factory=dict)
    """By name, the inputs that have `from_claim`."""
    timeout: float = limits.TIMEOUT_SECONDS
    idempotency: Idempotency | None = None
    rate_limit: RateLimit | None = None
    paginate: Pagination | None = None
    wait: bool = False
    """Whether the handler may hold its result back with `ctx.wake_when`."""
    job: Job | None = None
    rest: Route | None = None
    project: Sources | None = None
    """Where `ctx.project` finds the output's fields in an answer."""
    content: Mapping[str, Part] = field(default_factory=dict)
    max_result_chars: int | None = None
    toolset: str | None = None
    confirm: Confirm | None = None
    ask: Mapping[str, Question] = field(default_factory=dict)
    examples: Sequence[Example] = ()

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        """`structuredContent` repeats a tool's content, so a closed schema gains a place for it."""
        if self.job:
            from .jobs import answer_schema

            output_schema = answer_schema(output_schema)
        elif self.content and output_schema and _limits_other_members(output_schema):
            about = "The text, files and links that come with this result."
            blocks = {"type": "array", "items": {"type": "object"}, "description": about}
            properties = output_schema.get("properties", {}) | {"content": blocks}
            output_schema = output_schema | {"properties": properties}
        return super().listed(input_schema, output_schema)

    def page_bytes(self, is_rest: bool) -> float:
        """The most bytes of a page. Over REST, no host would cut it."""
        return self.paginate.page_bytes if self.paginate and not is_rest else math.inf

    @cached_property
    def has_questions(self) -> bool:
        return bool(self.confirm or self.ask)

    @property
    def may_ask(self) -> bool:
        """Whether a call may lead to a question for the user, its own or its back end's."""
        return self.has_questions or bool(self.action and self.action.relays_questions)

    @property
    def is_transactional(self) -> bool:
        return self.idempotency is not None and self.idempotency.transactional

    @property
    def needs_store(self) -> bool:
        return any((self.idempotency, self.rate_limit, self.wait, self.job, self.has_questions))

    @property
    def is_fixed(self) -> bool:
        """Whether the spec itself holds the result."""
        return False

    @property
    def needs_method(self) -> bool:
        return not (self.action or self.is_fixed)


def _limits_other_members(schema: JsonObject) -> bool:
    keywords = ("additionalProperties", "unevaluatedProperties")
    return any(schema.get(keyword, True) not in (True, {}) for keyword in keywords)


@dataclass(frozen=True, kw_only=True)
class Tool(DeclaredTool):
    """A tool as a generated registry has it. `method` is the name of its handler."""

    method: str
    input: Input
    parse: Callable[[JsonObject], Any]
    output: Output | None = None
    answers: Mapping[str, Callable[[JsonObject], Any]] = field(default_factory=dict)
    """For each question in `ask`, what validates an answer and makes it a typed value."""
    form: Form | None = None
    """Under `--schema-profile`, how the input is published and its arguments are spelt."""

    @property
    def published(self) -> JsonObject:
        return self.listed(
            (self.form or self.input).schema, self.output.schema if self.output else None
        )

    @cached_property
    def published_output(self) -> Shape | None:
        """What a client checks `structuredContent` against."""
        return Shape(self.published["outputSchema"]) if self.output else None

    @property
    def has_bare_result(self) -> bool:
        return self.output is not None and allows_non_object(self.output.schema)
