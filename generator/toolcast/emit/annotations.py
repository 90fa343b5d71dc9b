"""Python types for schemas: TypedDicts for objects, Literals for enums."""

import keyword
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ..schema.faults import SCHEMA_DEPTH
from ..schema.shape import Shape
from ..spec import SchemaSpec
from ..spec.words import claim
from .names import pascal
from .python import CallCode, Code, expression, literal

# In a class body, a field with one of these names would hide the type from the fields after it.
SHADOWING = frozenset({"str", "int", "float", "bool", "list", "dict", "dataclasses"})
_IMPORTED = {
    "Any",
    "ClassVar",
    "Literal",
    "NotRequired",
    "TypeAlias",
    "TypedDict",
    "Absent",
    "ToolError",
}
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_INLINE_LITERAL_CHARS = 40


@dataclass(frozen=True)
class Member:
    name: str
    annotation: str
    written: str = field(compare=False)
    """The annotation, in quotes if it names a class that is not finished yet."""
    doc: str = field(default="", compare=False)


@dataclass(frozen=True)
class Definition:
    """A TypedDict class if it has members, else `name = value`."""

    name: str
    doc: str = ""
    members: tuple[Member, ...] = ()
    value: CallCode | Code | None = None
    is_alias: bool = False


@dataclass(frozen=True)
class Site:
    """Where an annotation is wanted."""

    side: SchemaSpec
    name: str
    has_defaults: bool
    """Whether the runtime fills in defaults here, so that such fields are always present."""
    above: frozenset[Shape] = frozenset()
    depth: int = 0


class Annotations:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.imports: set[str] = set()
        self._taken = {*_IMPORTED, "JsonObject", "None", "True", "False"}
        self._defined: dict[tuple[str, Any], str] = {}
        self._objects: dict[tuple[Shape | None, bool], str] = {}
        self._unfinished: dict[tuple[Shape | None, bool], str] = {}
        """The objects being defined. One that turns out to hold itself gets its name early."""
        self._recursive: dict[tuple[str, bool], tuple[list[Any], str]] = {}

    def claim(self, name: str) -> str:
        return claim(name, self._taken)

    def of(self, shape: Shape | None, site: Site, *more: str) -> str:
        """The annotation for a shape, with `more` types added to its union."""
        names, literals = self._union(shape, site) if shape else (["Any"], [])
        if "Any" in names or not (names or literals):
            return self._use("Any")
        names = [name for name in names if not (name == "int" and "float" in names)]
        literals = [value for value in literals if type(value).__name__ not in names]
        if shape and literals:
            names.insert(0, self._literal(shape, site, literals))
        return " | ".join(sorted(dict.fromkeys([*names, *more]), key=lambda name: name == "None"))

    def typed_object(self, shape: Shape, site: Site, without: Collection[str] = ()) -> str:
        fields: dict[str, Shape | None] = dict(shape.properties)
        fields |= {name: None for name in sorted(shape.required) if name not in fields}
        fields = {name: child for name, child in fields.items() if name not in without}
        if not fields:
            return f"dict[str, {self.of(shape.extra, replace(site, name=site.name + 'Value'))}]"
        is_reference = shape.target and not {"properties", "required"} & shape.node.keys()
        if site.has_defaults and shape.target and shape.target.is_recursive:
            # Without defaults, one class serves both inside a union and outside it.
            site = replace(site, has_defaults=any(each.defaults for _, each in shape.walk()))
        key = (shape.target if is_reference else shape, site.has_defaults)
        name = self._named(shape, site) or site.name
        if key in self._unfinished:
            self._unfinished[key] = self._unfinished[key] or self.claim(name)
            return self._unfinished[key]
        # Another tool may have the same recursive type, which only its whole schema can show.
        nodes, known = self._recursive.get((name, site.has_defaults), ([], ""))
        if known and nodes == _nodes(key[0]):
            return known
        if key not in self._objects:  # once each, however many references lead here
            self._unfinished[key] = ""
            inside = replace(site, name=name, above=frozenset())
            members = tuple(self._member(shape, n, child, inside) for n, child in fields.items())
            if claimed := self._unfinished.pop(key):
                self._recursive[name, site.has_defaults] = _nodes(key[0]), claimed
            self._use("TypedDict")
            definition = Definition(name, describe(shape), members)
            self._objects[key] = self._define(definition, members, claimed)
        return self._objects[key]

    def _member(self, parent: Shape, name: str, shape: Shape | None, site: Site) -> Member:
        annotation = written = self.of(shape, replace(site, name=site.name + pascal(name)))
        if set(self._unfinished.values()).intersection(re.findall(r"\w+", annotation)):
            written = literal(annotation)
        if name not in parent.required and not (site.has_defaults and name in parent.defaults):
            annotation, written = (
                f"{self._use('NotRequired')}[{a}]" for a in (annotation, written)
            )
        return Member(name, annotation, written, describe(shape))

    def alias(self, name: str, value: CallCode | Code) -> str:
        self._use("TypeAlias")
        return self._define(Definition(name, value=value, is_alias=True), expression(value))

    def _use(self, name: str) -> str:
        self.imports.add(name)
        return name

    def _named(self, shape: Shape, site: Site) -> str | None:
        name = site.side.type_names.get(shape.at)
        if shape.target and "/properties/" not in shape.target.at:
            name = name or shape.target.at.rpartition("/")[2]
        return pascal(name) if name else None

    def _union(self, shape: Shape, site: Site) -> tuple[list[str], list[Any]]:
        # Through references, a schema can nest without limit.
        if site.above.intersection(shape.parts) or site.depth > SCHEMA_DEPTH:
            return ["Any"], []
        site = replace(site, above=site.above.union(shape.parts), depth=site.depth + 1)
        choices = shape.choices
        if choices and all(isinstance(choice, str | int | None) for choice in choices):
            return ["None"] * (None in choices), [c for c in choices if c is not None]
        are_choices = all(variant.choices for variant in shape.variants)
        if shape.variants and (are_choices or not shape.has("type")):
            each = [self._union(v, replace(site, has_defaults=False)) for v in shape.variants]
            return [n for names, _ in each for n in names], [v for _, found in each for v in found]
        if shape.types is None:
            return ["Any"], []
        names = [name for json_name, name in _SCALARS.items() if json_name in shape.types]
        if "array" in shape.types:
            names.append(f"list[{self._items(shape, replace(site, name=site.name + 'Item'))}]")
        if "object" in shape.types:
            names.append(self.typed_object(shape, site))
        return names + ["None"] * ("null" in shape.types), []

    def _items(self, shape: Shape, site: Site) -> str:
        """A tuple arrives as a list, whose items have the types of all its places."""
        if not shape.prefix:
            return self.of(shape.items, site)
        is_fixed = shape.get("maxItems", math.inf) <= len(shape.prefix)
        is_fixed |= shape.get("items") is False or shape.get("additionalItems") is False
        each = [
            self.of(item, site) for item in (*shape.prefix, *([] if is_fixed else [shape.items]))
        ]
        return "Any" if "Any" in each else " | ".join(dict.fromkeys(each))

    def _literal(self, shape: Shape, site: Site, values: list[Any]) -> str:
        unique = list({repr(value): value for value in values}.values())
        code = CallCode(self._use("Literal"), unique, brackets="[]")
        named, inline = self._named(shape, site), expression(code)
        if not named and len(inline) <= _INLINE_LITERAL_CHARS:
            return inline
        return self.alias(named or site.name, code)

    def _define(self, definition: Definition, content: Any, claimed: str = "") -> str:
        """One definition serves every place that wants the same name for the same content."""
        key = (definition.name, content)
        if claimed or key not in self._defined:
            name = self._defined[key] = claimed or self.claim(definition.name)
            if all(_fits_class_body(member.name) for member in definition.members):
                self.definitions.append(replace(definition, name=name))
            else:
                fields = {member.name: Code(member.written) for member in definition.members}
                self.definitions.append(
                    Definition(name, value=CallCode("TypedDict", [name, fields]))
                )
        return self._defined[key]


def _nodes(shape: Shape | None) -> list[Any]:
    return [part.node for _, each in (shape.walk() if shape else ()) for part in each.parts]


def describe(shape: Shape | None) -> str:
    return str(shape.get("description", "")).strip() if shape else ""


def _fits_class_body(name: str) -> bool:
    usable = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return usable and not name.startswith("__")
