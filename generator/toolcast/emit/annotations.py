"""Python type annotations for JSON Schemas: TypedDicts for objects, and Literals for enums."""

import keyword
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..schema.faults import SCHEMA_DEPTH
from ..schema.shape import Shape
from ..schema.values import JsonObject
from ..spec import SchemaSpec
from ..spec.words import claim
from .names import pascal
from .python import CallCode, Code, expression, literal

# In a class body, a field with one of these names would hide the type from the fields after it.
SHADOWING = frozenset({"str", "int", "float", "bool", "list", "dict", "dataclasses"})
_FROM_TYPING = {"Any", "ClassVar", "Literal", "NotRequired", "TypeAlias", "TypedDict"}
_FROM_RUNTIME = {"Absent", "JsonObject", "ToolError"}
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_INLINE_LITERAL_CHARS = 40
_WITH_DECIMALS = "WithDecimals"


@dataclass(frozen=True)
class Member:
    """One field of a TypedDict."""

    name: str
    annotation: str
    written: str = field(compare=False)
    """The annotation, in quotes if it names a class that is not finished yet."""
    doc: str = field(default="", compare=False)


@dataclass(frozen=True)
class Definition:
    """A top-level type in models.py: a TypedDict class if it has members, else `name = value`."""

    name: str
    doc: str = ""
    members: tuple[Member, ...] = ()
    value: CallCode | Code | None = None
    is_alias: bool = False


class Site(NamedTuple):
    """The place for which an annotation is wanted."""

    side: SchemaSpec
    name: str
    """What to call a class or alias that is defined here, unless the schema names it."""
    has_defaults: bool
    """Whether the runtime fills in defaults here, so that such fields are always present."""
    above: frozenset[Shape] = frozenset()
    """The shapes passed since the enclosing object. Meeting one of them again would never end."""
    depth: int = 0
    takes_decimals: bool = False
    """Whether a handler gives this value, and so may give a Decimal."""


class _ObjectKey(NamedTuple):
    """What one TypedDict stands for. Defaults decide which of its fields are required."""

    shape: Shape
    has_defaults: bool
    takes_decimals: bool


class Annotations:
    """Gives the annotations of one package, and collects the definitions that they need."""

    def __init__(self, argument_types: Collection[str] = ()) -> None:
        """`argument_types` are the spec's types that a handler is given anywhere."""
        self._argument_types = set(map(pascal, argument_types))
        self.definitions: list[Definition] = []
        self.imports: set[str] = set()
        """The names that are needed from `typing`."""
        self.modules: set[str] = set()
        self._taken = {*_FROM_TYPING, *_FROM_RUNTIME, "None", "True", "False"}
        self._defined: dict[tuple[str, Any], str] = {}
        """The name of each definition, by the name that it wanted and its content."""
        self._objects: dict[_ObjectKey, str] = {}
        """The name of each finished TypedDict."""
        self._unfinished: dict[_ObjectKey, str] = {}
        """The TypedDicts being defined. Each has no name until it turns out to hold itself."""
        self._recursive: dict[tuple[str, bool], tuple[str, list[JsonObject]]] = {}
        """The name and subschemas of each recursive class, by wanted name and `has_defaults`."""

    def claim(self, name: str) -> str:
        """Reserve a name in models.py. A number is added if it is taken."""
        return claim(name, self._taken)

    def of(self, shape: Shape | None, site: Site, *more: str) -> str:
        """The annotation for a shape, with `more` types added to its union."""
        names, literals = self._union(shape, site) if shape else (["Any"], [])
        if "Any" in names or not (names or literals):
            return self._use("Any")
        # Leave out what another member of the union covers.
        names = [name for name in names if not (name == "int" and "float" in names)]
        literals = [value for value in literals if type(value).__name__ not in names]
        if shape and literals:
            names.insert(0, self._literal(shape, site, literals))
        return " | ".join(sorted(dict.fromkeys([*names, *more]), key=lambda name: name == "None"))

    def typed_objects(self, shape: Shape, site: Site, without: Collection[str] = ()) -> list[str]:
        """An object's types. Arguments have only floats, so a type of theirs may need a second."""
        is_shared = self._name_in_schema(shape, site) in self._argument_types
        sites = [site._replace(takes_decimals=False), site] if is_shared else [site]
        return list(dict.fromkeys(self._typed_object(shape, each, without) for each in sites))

    def _typed_object(self, shape: Shape, site: Site, without: Collection[str] = ()) -> str:
        """The name of an object's TypedDict, or `dict[str, ...]` if it declares no field."""
        fields: dict[str, Shape | None] = dict(shape.properties)
        fields |= {name: None for name in sorted(shape.required) if name not in fields}
        fields = {name: child for name, child in fields.items() if name not in without}
        if not fields:
            value = self.of(shape.extra, site._replace(name=site.name + "Value"))
            holder = self._from_module("abc.Mapping") if _is_widened(value) else "dict"
            return f"{holder}[str, {value}]"
        if site.takes_decimals and not any(_takes_decimal(each) for _, each in shape.walk()):
            site = site._replace(takes_decimals=False)
        if site.has_defaults and shape.target and shape.target.is_recursive:
            # Without defaults, one class serves both inside a union and outside it.
            site = site._replace(has_defaults=any(each.defaults for _, each in shape.walk()))
        # References that add no fields share their target's class.
        adds_fields = "properties" in shape.node or "required" in shape.node
        target = shape if adds_fields else shape.target or shape
        key = _ObjectKey(target, site.has_defaults, site.takes_decimals)
        name = self._name_in_schema(shape, site) or site.name
        name += _WITH_DECIMALS if site.takes_decimals and name in self._argument_types else ""
        if key in self._unfinished:
            self._unfinished[key] = self._unfinished[key] or self.claim(name)
            return self._unfinished[key]
        # Another tool may have the same recursive type. Its members name the class itself, so
        # they cannot be compared before it is defined. Its subschemas can.
        known, subschemas = self._recursive.get((name, site.has_defaults), ("", []))
        if known and subschemas == _subschemas(key.shape):
            return known
        if key not in self._objects:
            self._unfinished[key] = ""
            inside = site._replace(name=name, above=frozenset())
            members = tuple(self._member(shape, n, child, inside) for n, child in fields.items())
            if claimed := self._unfinished.pop(key):
                self._recursive[name, site.has_defaults] = claimed, _subschemas(key.shape)
            self._use("TypedDict")
            definition = Definition(name, description_of(shape), members)
            self._objects[key] = self._define(definition, members, claimed)
        return self._objects[key]

    def _member(self, parent: Shape, name: str, shape: Shape | None, site: Site) -> Member:
        annotation = written = self.of(shape, site._replace(name=site.name + pascal(name)))
        if set(self._unfinished.values()).intersection(re.findall(r"\w+", annotation)):
            written = literal(annotation)
        if name not in parent.required and not (site.has_defaults and name in parent.defaults):
            self._use("NotRequired")
            annotation, written = f"NotRequired[{annotation}]", f"NotRequired[{written}]"
        return Member(name, annotation, written, description_of(shape))

    def alias(self, name: str, value: CallCode | Code) -> str:
        self._use("TypeAlias")
        return self._define(Definition(name, value=value, is_alias=True), expression(value))

    def _use(self, name: str) -> str:
        """Note that a name must be imported, and return it."""
        self.imports.add(name)
        return name

    def _from_module(self, name: str) -> str:
        """A name with its module, so that a type of the spec can be called Mapping or Decimal."""
        self.modules.add(name.partition(".")[0])
        return name

    def _name_in_schema(self, shape: Shape, site: Site) -> str | None:
        """The name of the spec's type here, or of the definition that a `$ref` points at."""
        name = site.side.type_names.get(shape.at)
        if shape.target and "/properties/" not in shape.target.at:
            name = name or shape.target.at.rpartition("/")[2]
        return pascal(name) if name else None

    def _union(self, shape: Shape, site: Site) -> tuple[list[str], list[Any]]:
        """The members of a shape's union: the names of types, and the values for one `Literal`."""
        # Through references, a schema can nest without limit.
        if site.above.intersection(shape.parts) or site.depth > SCHEMA_DEPTH:
            return ["Any"], []
        site = site._replace(above=site.above.union(shape.parts), depth=site.depth + 1)
        choices = shape.choices
        if choices and all(isinstance(choice, str | int | None) for choice in choices):
            values = [choice for choice in choices if choice is not None]
            return (["None"] if None in choices else []), values
        are_choices = all(variant.choices for variant in shape.variants)
        if shape.variants and (are_choices or not shape.has("type")):
            site = site._replace(has_defaults=False)
            unions = [self._union(variant, site) for variant in shape.variants]
            names = [name for of_variant, _ in unions for name in of_variant]
            return names, [value for _, literals in unions for value in literals]
        if shape.types is None:
            return ["Any"], []
        names = [name for json_name, name in _SCALARS.items() if json_name in shape.types]
        if site.takes_decimals and _takes_decimal(shape):
            names.append(self._from_module("decimal.Decimal"))
        if "array" in shape.types:
            items = self._items(shape, site._replace(name=site.name + "Item"))
            holder = self._from_module("abc.Sequence") if _is_widened(items) else "list"
            names.append(f"{holder}[{items}]")
        if "object" in shape.types:
            names += self.typed_objects(shape, site)
        if "null" in shape.types:
            names.append("None")
        return names, []

    def _items(self, shape: Shape, site: Site) -> str:
        """A tuple arrives as a list, whose items have the types of all its places."""
        if not shape.prefix:
            return self.of(shape.items, site)
        is_fixed = shape.get("maxItems", math.inf) <= len(shape.prefix)
        is_fixed |= shape.get("items") is False or shape.get("additionalItems") is False
        annotations = [self.of(item, site) for item in shape.prefix]
        if not is_fixed:
            annotations.append(self.of(shape.items, site))
        return "Any" if "Any" in annotations else " | ".join(dict.fromkeys(annotations))

    def _literal(self, shape: Shape, site: Site, values: list[Any]) -> str:
        unique = list({repr(value): value for value in values}.values())  # True is not 1 here
        code = CallCode(self._use("Literal"), unique, brackets="[]")
        named, inline = self._name_in_schema(shape, site), expression(code)
        if not named and len(inline) <= _INLINE_LITERAL_CHARS:
            return inline
        return self.alias(named or site.name, code)

    def _define(self, definition: Definition, content: Any, claimed: str = "") -> str:
        """Add a definition and return its name, which is `claimed` if one was needed early.

        Definitions that want the same name and have the same content become one.
        """
        key = (definition.name, content)
        if claimed or key not in self._defined:
            name = self._defined[key] = claimed or self.claim(definition.name)
            if not all(_fits_class_body(member.name) for member in definition.members):
                # TypedDict's functional form takes any string as a key.
                fields = {member.name: Code(member.written) for member in definition.members}
                definition = Definition(name, value=CallCode("TypedDict", [name, fields]))
            self.definitions.append(replace(definition, name=name))
        return self._defined[key]


def _takes_decimal(shape: Shape) -> bool:
    """Whether it is a number, or a string that is meant to hold one."""
    if shape.choices or not shape.types:
        return False
    is_numeric = shape.has("pattern") and shape.accepts("1.50") and not shape.accepts("a")
    return "number" in shape.types or is_numeric


def _is_widened(annotation: str) -> bool:
    """A `list[float]` is no `list[float | Decimal]`, so such a container must be read-only."""
    return bool(re.search(rf"\| decimal\.Decimal\b|\w{_WITH_DECIMALS}\b", annotation))


def _subschemas(shape: Shape) -> list[JsonObject]:
    return [part.node for _, each in shape.walk() for part in each.parts]


def description_of(shape: Shape | None) -> str:
    return str(shape.get("description", "")).strip() if shape else ""


def _fits_class_body(name: str) -> bool:
    usable = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return usable and not name.startswith("__")
