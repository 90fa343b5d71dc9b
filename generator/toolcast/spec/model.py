"""The resolved spec. Everything after loading works from these, never from YAML."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..runtime.contract.claims import with_claims
from ..runtime.contract.own_tools import job_tools, search_tools
from ..runtime.contract.prompts import DeclaredPrompt
from ..runtime.contract.resources import DeclaredResource
from ..runtime.contract.server import ServerInfo
from ..runtime.contract.tool import DeclaredTool, Kind, Tool
from ..schema.documents import allows_non_object
from ..schema.shape import Shape
from ..schema.validation import Output
from ..schema.values import JsonObject, KeyPath
from ..schema.wording import with_words
from .input_words import published_input
from .source.diagnostics import Place
from .source.document import Document

SECTIONS: dict[Kind, str] = {"tool": "tools", "resource": "resources", "prompt": "prompts"}


class CodedField(NamedTuple):
    """An input field that has `error`."""

    path: str
    schema: JsonObject
    codes: Mapping[str, str]
    """The error code for each keyword that a value may break. `*` stands for any other."""


@dataclass(frozen=True, kw_only=True)
class SchemaSpec:
    """An input's or output's schema, with what else the spec said about it."""

    schema: JsonObject
    is_raw: bool = False
    """Whether it was given as JSON Schema, and not built from fields."""
    closed: Sequence[str] = ()
    """Pointers to the objects that are published as open, but may hold no undeclared field."""
    type_names: Mapping[str, str] = field(default_factory=dict)
    """By pointer, the named type that a subschema was inlined from."""
    written_at: Mapping[str, KeyPath] = field(default_factory=dict)
    """By pointer, where in the spec a subschema was written."""
    coded_fields: Sequence[CodedField] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The Python name that a top-level field asks for with `attribute`."""

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.schema)

    @cached_property
    def worded(self) -> JsonObject:
        """The schema with its constraints said in its descriptions."""
        return with_words(self.schema)

    @cached_property
    def enforced(self) -> JsonObject:
        """The schema with its `closed` objects closed."""
        return Output(self.schema, self.closed).enforced


@dataclass(frozen=True, kw_only=True)
class ConfigSpec:
    fields: SchemaSpec
    variables: Mapping[str, str]
    """Each setting's environment variable."""
    secrets: Sequence[str]
    unmarked_secrets: Sequence[str] = ()
    """Those of `secrets` that have no `secret: true`, but are sent as credentials."""


@dataclass(frozen=True, kw_only=True)
class Intent:
    """The prose from which a description is composed."""

    does: str = ""
    use_when: str = ""
    avoid_when: str = ""
    returns: str = ""


@dataclass(frozen=True, kw_only=True)
class Deprecation:
    use: str | None
    """The replacement's published name."""
    sunset: datetime.date | None


@dataclass(frozen=True, kw_only=True)
class ToolSpec(DeclaredTool):
    """A tool. Resources and prompts are subclasses of it."""

    key: str
    """Its key in the spec. Unlike `name`, this has no namespace."""
    input: SchemaSpec
    output: SchemaSpec | None = None
    intent: Intent | None = None
    """None where the description is raw."""
    trusted: Sequence[str] = ()
    """The result's fields that say `untrusted: false`."""
    deprecated: Deprecation | None = None
    waive: Mapping[str, str] = field(default_factory=dict)
    forms: Mapping[str, SchemaSpec] = field(default_factory=dict)
    """The fields of each question in `ask`."""

    @property
    def at(self) -> KeyPath:
        """Its place in the spec."""
        return SECTIONS[self.kind], self.key

    @cached_property
    def published_input(self) -> JsonObject:
        """The input's schema as agents get it: declared fields say their constraints in words."""
        side = self.input
        is_worded = self.kind == "tool" and not side.is_raw
        return published_input(side.schema, side.worded) if is_worded else side.schema

    @property
    def whole_input(self) -> SchemaSpec:
        """The input as its back end gets it: with the fields that come from claims."""
        if not self.claims:
            return self.input
        return replace(self.input, schema=with_claims(self.input.schema, self.claims))

    @cached_property
    def published(self) -> JsonObject:
        """Its entry in the server's list."""
        return self.listed(self.published_input, self.output.schema if self.output else None)

    @property
    def has_bare_result(self) -> bool:
        """Whether its result may be something other than an object."""
        return self.output is not None and allows_non_object(self.output.schema)

    @property
    def sides(self) -> dict[str, SchemaSpec]:
        return {"input": self.input} | ({"output": self.output} if self.output else {})


@dataclass(frozen=True, kw_only=True)
class ResourceSpec(DeclaredResource, ToolSpec):
    pass


@dataclass(frozen=True, kw_only=True)
class PromptSpec(DeclaredPrompt, ToolSpec):
    pass


@dataclass(frozen=True, kw_only=True)
class InvalidTool:
    """An entry of a server's tool list that no server could enforce."""

    name: str
    problem: str
    published: object


@dataclass(frozen=True, kw_only=True)
class Spec(ServerInfo):
    """One server."""

    source: str
    """What it was read from, as messages name it."""
    tools: Sequence[ToolSpec]
    resources: Sequence[ResourceSpec] = ()
    prompts: Sequence[PromptSpec] = ()
    shows_only_tools: bool = False
    """True for a saved tool list, which does not tell whether the server has anything else."""
    is_saved_list: bool = False
    """If so, it lacks what a server says of itself, such as its instructions."""
    noise: str | None = None
    """The first line on a running server's stdout that was not JSON-RPC.

    It is empty if there was no such line, and None unless the server was run on stdio.
    """
    config: ConfigSpec | None = None
    registry: JsonObject | None = None
    enforce: bool = True
    """Whether a failed rule stops `generate`."""
    waive: Mapping[str, str] = field(default_factory=dict)
    """The rules that are waived for the whole server, each with its reason."""
    accept: Mapping[str, str] = field(default_factory=dict)
    """The breaking changes that `diff` lets pass, each with its reason."""
    document: Document | None = None
    """None where all that is known is a server's tool list."""
    invalid: Sequence[InvalidTool] = ()
    as_listed: Sequence[object] = ()
    """A server's tool list with nothing mended, which is how a host gets it."""
    is_modern: bool = False
    """Whether that list was read from a running server in the 2026 protocol."""
    warnings: Sequence[str] = ()

    @property
    def package(self) -> str:
        return f"{self.name}_contract"

    @property
    def handlers_module(self) -> str:
        """The top-level module that holds its handlers. Empty if it names none."""
        return (self.handlers or "").partition(":")[0].partition(".")[0]

    @cached_property
    def by_name(self) -> dict[str, ToolSpec]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def callables(self) -> list[ToolSpec]:
        """The tools, resources and prompts."""
        return [*self.tools, *self.resources, *self.prompts]

    @cached_property
    def by_label(self) -> dict[str, ToolSpec]:
        return {tool.label: tool for tool in reversed(self.callables)}

    @cached_property
    def _job_tools(self) -> list[ToolSpec]:
        return list(map(_as_raw, job_tools(self, self.tools)))

    @cached_property
    def _own_tools(self) -> list[ToolSpec]:
        searching = search_tools(self, self.tools) if self.search else []
        return [*map(_as_raw, searching), *self._job_tools]

    @property
    def all_tools(self) -> list[ToolSpec]:
        """Its tools, and those that `search` and `job` add."""
        return [*self.tools, *self._own_tools]

    @property
    def listed_tools(self) -> list[ToolSpec]:
        """Those that a host is given, which `search` makes few."""
        return self._own_tools if self.search else self.all_tools

    @property
    def listing(self) -> JsonObject:
        """All that it publishes without `search`, as in `{"tools": [...], "prompts": [...]}`."""
        others = {
            "resources": [each for each in self.resources if not each.is_template],
            "resourceTemplates": [each for each in self.resources if each.is_template],
            "prompts": self.prompts,
        }
        lists: dict[str, Sequence[ToolSpec]] = {"tools": [*self.tools, *self._job_tools]}
        lists |= {name: items for name, items in others.items() if items}
        return {name: [each.published for each in items] for name, items in lists.items()}

    @property
    def entries(self) -> list[tuple[str, object]]:
        """Each tool's name and published form, the invalid ones too."""
        valid = [(tool.name, tool.published) for tool in self.tools]
        return [*valid, *((tool.name, tool.published) for tool in self.invalid)]

    def place(self, path: KeyPath) -> Place:
        return self.document.place(path, key=True) if self.document else Place(self.source)


def _as_raw(tool: Tool) -> ToolSpec:
    """A tool of toolcast's own, as a server's list shows it."""
    return ToolSpec(
        key=tool.method,
        name=tool.name,
        description=tool.description,
        annotations=tool.annotations,
        input=SchemaSpec(schema=tool.input.schema, is_raw=True),
        output=SchemaSpec(schema=tool.output.schema, is_raw=True) if tool.output else None,
    )
