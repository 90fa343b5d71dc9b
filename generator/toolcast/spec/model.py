"""The resolved spec. Everything after loading works from these, never from YAML."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..runtime.contract import Kind, Settings, Traits
from ..runtime.prompts import PromptTraits
from ..runtime.resources import ResourceTraits
from ..schema.documents import is_bare
from ..schema.shape import Shape
from ..schema.validation import Output
from ..schema.values import JsonObject, KeyPath
from .diagnostics import Place
from .document import Document

SECTIONS: dict[Kind, str] = {"tool": "tools", "resource": "resources", "prompt": "prompts"}


@dataclass(frozen=True, kw_only=True)
class SchemaSpec:
    """A published schema, with what is known about it. Keys are JSON Pointers into it."""

    schema: JsonObject
    is_raw: bool = False
    closed: Sequence[str] = ()
    """The objects that are published open and enforced closed."""
    type_names: Mapping[str, str] = field(default_factory=dict)
    written_at: Mapping[str, KeyPath] = field(default_factory=dict)
    coded_fields: Sequence[tuple[str, JsonObject, Mapping[str, str]]] = ()
    """For each field that has `error`, its path, its schema and its codes by keyword."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The Python name that a top-level field asks for with `attribute`."""

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.schema)

    @cached_property
    def enforced(self) -> JsonObject:
        return Output(self.schema, self.closed).enforced


@dataclass(frozen=True, kw_only=True)
class ConfigSpec:
    fields: SchemaSpec
    variables: Mapping[str, str]
    """Each setting's environment variable."""
    secrets: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Intent:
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
class ToolSpec(Traits):
    key: str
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

    @property
    def published(self) -> JsonObject:
        return self.listed(self.input.schema, self.output.schema if self.output else None)

    @property
    def has_bare_result(self) -> bool:
        return self.output is not None and is_bare(self.output.schema)

    @property
    def sides(self) -> dict[str, SchemaSpec]:
        return {"input": self.input} | ({"output": self.output} if self.output else {})


@dataclass(frozen=True, kw_only=True)
class ResourceSpec(ResourceTraits, ToolSpec):
    pass


@dataclass(frozen=True, kw_only=True)
class PromptSpec(PromptTraits, ToolSpec):
    pass


@dataclass(frozen=True, kw_only=True)
class InvalidTool:
    """An entry of a server's tool list that no server could enforce."""

    name: str
    problem: str
    published: object


@dataclass(frozen=True, kw_only=True)
class Spec(Settings):
    source: str
    tools: Sequence[ToolSpec]
    resources: Sequence[ResourceSpec] = ()
    prompts: Sequence[PromptSpec] = ()
    shows_only_tools: bool = False
    """True for a saved tool list, which does not tell whether the server has anything else."""
    noise: str | None = None
    """For a running stdio server, its first line that was not JSON-RPC, or else ""."""
    namespace: str | None = None
    config: ConfigSpec | None = None
    registry: JsonObject | None = None
    enforce: bool = True
    waive: Mapping[str, str] = field(default_factory=dict)
    accept: Mapping[str, str] = field(default_factory=dict)
    document: Document | None = None
    """None where all that is known is a server's tool list."""
    invalid: Sequence[InvalidTool] = ()
    warnings: Sequence[str] = ()

    @property
    def package(self) -> str:
        return f"{self.name}_contract"

    @cached_property
    def by_name(self) -> dict[str, ToolSpec]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def offers(self) -> list[ToolSpec]:
        """The tools, resources and prompts."""
        return [*self.tools, *self.resources, *self.prompts]

    @cached_property
    def by_label(self) -> dict[str, ToolSpec]:
        return {tool.label: tool for tool in reversed(self.offers)}

    @property
    def listing(self) -> JsonObject:
        """What the server's list methods give, under their own member names."""
        others = {
            "resources": [each for each in self.resources if not each.is_template],
            "resourceTemplates": [each for each in self.resources if each.is_template],
            "prompts": self.prompts,
        }
        lists = {"tools": self.tools} | {name: each for name, each in others.items() if each}
        return {name: [tool.published for tool in each] for name, each in lists.items()}

    @property
    def entries(self) -> list[tuple[str, object]]:
        """Each tool's name and published form, the invalid ones too."""
        valid = [(tool.name, tool.published) for tool in self.tools]
        return [*valid, *((tool.name, tool.published) for tool in self.invalid)]

    def place(self, path: KeyPath) -> Place:
        return self.document.place(path, key=True) if self.document else Place(self.source)
