"""The base class of every trait, and the values that its methods take and return."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from ...runtime.contract.backends import USUAL, usual_of
from ...runtime.contract.tool import Kind
from ...schema.values import JsonObject, KeyPath, mapping
from ..fields.building import Fields
from ..fields.built import Built
from ..findings import Check, Server
from ..model import SECTIONS, ToolSpec
from ..references import SpecContext
from ..source.diagnostics import did_you_mean

EVERY_KIND = tuple(SECTIONS)


class Verdict(NamedTuple):
    """One change to a trait, as `diff` reports it."""

    severity: Literal["breaking", "notice"]
    kind: str
    """The first part of the change's ID. Specs name it in `accept`, so it never changes."""
    message: str


@dataclass
class Draft:
    """A tool, resource or prompt while its traits are being read."""

    kind: Kind
    declared: JsonObject
    """Its mapping in the spec, without any part that is malformed."""
    at: KeyPath
    """Its path in the spec."""
    context: SpecContext
    fields: Fields
    arguments: Built | None
    """None where the input schema is raw."""
    result: Built | None
    """None where the output schema is raw or absent."""
    backend: "BackendTrait"
    """The one that the tool's keys choose."""
    members: dict[str, Any] = field(default_factory=dict)
    """The members of the ToolSpec that the traits have set so far."""

    @property
    def read_only(self) -> bool:
        return self.kind != "tool" or bool(self.members.get("annotations", {}).get("readOnlyHint"))

    @property
    def input_schema(self) -> JsonObject:
        if self.arguments:
            return self.arguments.schema
        return _outline(self.declared["input_schema"])

    @property
    def sent_inputs(self) -> list[str]:
        """The names of the inputs that a caller gives, which those with `from_claim` are not."""
        claims = self.members.get("claims", ())
        return [name for name in self.input_schema["properties"] if name not in claims]

    @property
    def output_schema(self) -> JsonObject:
        if self.result:
            return self.result.schema
        return _outline(self.declared.get("output_schema", {}))

    def report(
        self, path: KeyPath, id: str, message: str, hint: str = "", *, key: bool = False
    ) -> None:
        """Like `Document.report`, for a path that starts inside this tool."""
        self.context.document.report((*self.at, *path), id, message, hint, key=key)

    def conflict(self, key: str, message: str, hint: str = "") -> None:
        """Report that one of this tool's keys does not go with the rest."""
        self.report((key,), "conflict", message, hint, key=True)

    def template(self, text: str, *path: str | int) -> str:
        """The runtime's template for prose at this path, in which `{name}` is an input."""
        return self.context.template(text, self.input_schema, (*self.at, *path))

    def default_and_max(self, key: str, usual_default: int, usual_max: int) -> tuple[int, int]:
        """The `default` and `max` under `key`. One that is not given is made to fit the other."""
        declared = self.declared[key]
        most = int(declared.get("max", max(usual_max, declared.get("default", 0))))
        default = int(declared.get("default", min(usual_default, most)))
        if default > most:
            self.conflict(key, f"default ({default}) is over max ({most})")
        return default, most

    def upstream_among(self, names: Collection[str], needed: str) -> str:
        """Which of these upstreams its back end reaches. `needed` says what one must have."""
        key = self.backend.key
        name = self.declared[key].get("upstream") or usual_of(names)
        if name in self.context.upstreams and name not in names:
            self.report(
                (key, "upstream"),
                "conflict",
                f"`{key}` cannot reach {name}",
                f"It needs an upstream with {needed}.",
            )
        elif not names:
            what = "for it" if self.context.upstreams else ""
            self.conflict(
                key, f"the spec has no `upstream` {what}".strip(), f"Add one, with {needed}."
            )
        elif name is None:
            hint = f"Add `upstream`, with one of {', '.join(names)}."
            self.report((key,), "missing-key", "the spec has several upstreams", hint, key=True)
        elif name not in names:
            hint = did_you_mean(name, names, "Declare it under `upstreams`.")
            self.report((key, "upstream"), "unknown-upstream", f"no upstream is named {name}", hint)
        return name or USUAL

    def add_errors(self, codes: Iterable[str]) -> None:
        self.members["errors"] = tuple(dict.fromkeys([*self.members.get("errors", ()), *codes]))

    def add_field(
        self,
        key: str,
        side: Literal["input", "output"],
        name: str,
        schema: JsonObject,
        *,
        required: bool = False,
    ) -> None:
        """Publish a field that the trait under `key` needs."""
        built = self.arguments if side == "input" else self.result
        if built is None:
            hint = f"Declare the fields under `{side}`; a raw schema is published as written."
            self.conflict(key, f"{key} needs `{side}` to add its fields to", hint)
        elif name in built.schema["properties"]:
            message = f"toolcast adds the field {name} to this tool itself"
            self.report((side, name), "conflict", message, "Remove yours.", key=True)
        else:
            built.schema["properties"][name] = schema
            built.added.add(name)
            if required:
                built.schema.setdefault("required", []).append(name)


def _outline(raw: JsonObject) -> JsonObject:
    """The `properties` and `required` of a raw schema, in the form that declared fields have.

    Traits are read before a raw schema is checked, so anything at all may be under those keys.
    """
    properties, required = mapping(raw.get("properties")), raw.get("required")
    return {
        "properties": {name: mapping(schema) for name, schema in properties.items()},
        "required": required if isinstance(required, list) else [],
    }


class Trait:
    """All that the generator knows of one trait. A subclass overrides the parts that it has."""

    kinds: ClassVar[tuple[Kind, ...]] = ("tool",)
    """Whether tools, resources or prompts may have it."""
    keys: ClassVar[JsonObject] = {}
    """Its keys in a tool of tools.yaml, each with a JSON Schema. The docs are made from these."""
    definitions: ClassVar[JsonObject] = {}
    """Schemas that `keys` refers to as `#/$defs/NAME`. `keys.py` has short ways to write both."""
    codes: ClassVar[tuple[str, ...]] = ()
    """The errors that a call may fail with, if its tool has the member that `key` names."""
    on_change: ClassVar[Verdict | None] = None
    """What `diff` reports if that member differs. For more than that, override `changes`."""
    shows_in_lists: ClassVar[bool] = False
    """Whether a server's tool list shows it. If not, `diff` compares it only between two specs."""
    must_be_read: ClassVar[bool] = False
    """Whether a call may do harm without its sentences, which then come where no host cuts."""

    @property
    def key(self) -> str:
        return next(iter(self.keys), "")

    def read(self, draft: Draft) -> None:
        """Set the draft's members from what it declares, add fields, and report conflicts."""

    def sentences(self, tool: ToolSpec) -> Iterable[str]:
        """What the tool's description promises because of this trait."""
        return ()

    def error_codes(self, tool: ToolSpec) -> Iterable[str]:
        return self.codes if self.codes and getattr(tool, self.key) else ()

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterable[Verdict]:
        """What `diff` reports about this trait, for two versions of one tool."""
        if self.on_change and getattr(old, self.key) != getattr(new, self.key):
            yield self.on_change


class BackendTrait(Trait):
    """A trait that says where a tool's result comes from. A tool has it if it has its key.

    Its `read` runs after that of every other trait, and sets `draft.members[KEY]` to an Action.
    It need not report a malformed key, which is absent from `draft.declared`, nor a conflict with
    another back end, `wait`, `ask` or `transactional`. `draft.context.settings` names the settings.
    """

    runtime_module: ClassVar[str | None] = None
    """The module from which the generated registry imports the Action's classes."""
    has_handler: ClassVar[bool] = False
    """Whether code of the user's runs, which can ask questions and wait."""
    is_open_world: ClassVar[bool] = False
    """Whether `open_world` is true unless the tool sets it."""
    picks_fields: ClassVar[bool] = False
    """Whether its result is picked out of a larger answer, as `from` says."""
    passes_content: ClassVar[bool] = False
    """Whether that answer is MCP content already, which can be passed on whatever its kind."""

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterable[Verdict]:
        if self.runtime_module and getattr(old, self.key) != getattr(new, self.key):
            usual = Verdict("notice", f"{self.key}-changed", f"its `{self.key}` has changed")
            yield self.on_change or usual

    def checks(self, server: Server) -> list[Check]:
        """What `toolcast verify` runs, to ask if the real things still fit their tools.

        Those are the `server.contract.tools` that have its Action.
        """
        return []
