"""Converts a tool's JSON Schema to a spec's fields. Each target of a `$ref` becomes a type."""

import re
from collections.abc import Collection
from typing import Any

from ..schema.collecting import reachable
from ..schema.documents import SCHEMA_HOLDERS, SCHEMA_MAPS, subschemas
from ..schema.shape import Shape
from ..schema.values import JsonObject, canonical, without
from ..spec import ToolSpec
from ..spec.fields.building import JSON_TYPES, OWN_KEYWORDS
from ..spec.fields.recursion import type_names
from ..spec.references import literally
from ..spec.words import claim, snake_case

_DOCUMENT_KEYWORDS = {"$schema", "$defs", "definitions"}
_ROOT_KEYWORDS = {"type", "properties", "required", *_DOCUMENT_KEYWORDS}
_ANNOTATIONS = {"description", "title", "default", "examples", "deprecated", "optional"}


class CannotDeclareError(Exception):
    """A schema has to stay raw. The message tells the user why."""


class SpecTypes:
    """The named types of the whole spec."""

    def __init__(self) -> None:
        self.declared: JsonObject = {}
        self.by_content: dict[str, str] = {}

    def free_name(self, wanted: str, *also_taken: str) -> str:
        if wanted in JSON_TYPES:
            wanted += "_value"
        return claim(wanted, {*self.declared, *also_taken}, "_")

    def keep(self, converter: "Converter") -> None:
        self.declared |= converter.types
        self.by_content |= converter.by_content


class Converter:
    """Converts one schema. Its types are kept apart until the result has been checked."""

    def __init__(
        self,
        tool: ToolSpec,
        side: str,
        keys: Collection[str],
        known: SpecTypes,
        closes: bool = False,
    ) -> None:
        """With `closes`, an object stays open only if its schema says so in as many words."""
        self._closes = closes
        self._tool, self._root = tool, tool.sides[side].shape
        self._side = side
        self._tool_keys, self._known = keys, known
        self.types: JsonObject = {}
        self.by_content: dict[str, str] = {}

    def fields(self) -> JsonObject:
        root = self._root.node
        about = str(root.get("description", "")).strip()
        can_be_dropped = {
            "description": about in (self._tool.description or ""),
            "title": re.fullmatch(r"[!-~]*", root.get("title", "")),  # such as a class's name
            "additionalProperties": self._root.is_closed,
        }
        if root.get("type") != "object":
            raise CannotDeclareError("it is not an object")
        takes_nothing = self._side == "input" and "properties" in root
        if not (self._root.properties or self._root.is_closed or takes_nothing):
            raise CannotDeclareError("it names no fields, so it may hold any")
        for keyword in root:
            if keyword not in _ROOT_KEYWORDS and not can_be_dropped.get(keyword):
                raise CannotDeclareError(f"it has {keyword} at its root")
        if others := self._root.required - _plainly_required(self._root):
            name = min(others)
            flaw = "has a default" if name in self._root.properties else "is no property"
            raise CannotDeclareError(f"{name} is required, yet {flaw}")
        return self._fields(self._root)

    def _fields(self, parent: Shape) -> JsonObject:
        fields = {}
        for name in parent.node.get("properties", ()):
            field = self._field(parent.under("properties", name), name)
            if not isinstance(field, dict):
                raise CannotDeclareError(f"the schema of {name} is a boolean")
            if name not in parent.required and "default" not in field:
                field["optional"] = True
            fields[name] = field
        return fields

    def _field(self, shape: Shape, name: str = "") -> Any:
        if not shape.node:
            return False if shape.forbidden else {}
        field: JsonObject = {}
        for keyword, value in shape.node.items():
            field |= self._keyword(shape, keyword, value, name)
        if "fields" in field:
            field.pop("required", None)
            if others := sorted(shape.required - _plainly_required(shape)):
                field["required"] = others
            # `fields` closes an object. One that was open may be meant to pass anything on.
            if "unevaluatedProperties" not in field and not (self._closes and field["fields"]):
                field.setdefault("additionalProperties", True)
            if field.get("additionalProperties") is False:
                del field["additionalProperties"]
        field = _with_null_in_its_type(field)
        # A field's description replaces its type's, so it must say both.
        for named in type_names({"type": field.get("type")}):
            of_type = self.types.get(named, {}).get("description", "")
            if of_type not in field.get("description", of_type):
                field["description"] += f" {of_type}"
        return {"type": field["type"]} | field if "type" in field else field  # `type` goes first

    def _keyword(self, shape: Shape, keyword: str, value: Any, name: str) -> JsonObject:
        """What one keyword of a schema becomes in a field."""
        # Frameworks make a title from the name, and `optional` only repeats `required`.
        repeats_the_name = keyword == "title" and _letters(value) == _letters(name)
        if repeats_the_name or keyword in ("optional", *_DOCUMENT_KEYWORDS):
            return {}
        if keyword in (*OWN_KEYWORDS, "$id", "$anchor", "$dynamicRef", "$dynamicAnchor"):
            raise CannotDeclareError(f"{keyword} would mean something else in a field")
        if keyword == "$ref":
            return {"type": self._type_name(shape)}
        if keyword == "description":
            return {keyword: literally(value, self._tool_keys)}
        if keyword == "properties" and shape.node.get("type") in ("object", ["object", "null"]):
            return {"fields": self._fields(shape)}
        if keyword in SCHEMA_MAPS:
            return {keyword: {key: self._field(shape.under(keyword, key), key) for key in value}}
        if keyword in SCHEMA_HOLDERS and isinstance(value, list):
            return {keyword: [self._field(shape.under(keyword, n)) for n in range(len(value))]}
        if keyword in SCHEMA_HOLDERS and isinstance(value, dict):
            return {keyword: self._field(shape.under(keyword))}
        return {keyword: value}

    def _type_name(self, reference: Shape) -> str:
        """Declare the target of a `$ref` as a type, once, and return the type's name."""
        target = reference.target
        if target is None or not target.node:
            raise CannotDeclareError(f"{reference.node['$ref']} is not a part of this schema")
        if beside := sorted(reference.node.keys() - _ANNOTATIONS - {"$ref"}):
            raise CannotDeclareError(f"it has {beside[0]} beside $ref")
        steps = [step for step in target.at.split("/") if step not in SCHEMA_HOLDERS]
        wanted = snake_case(steps[-1], "type")
        # Tools share a type only if all that it refers to matches too.
        content = canonical([wanted, *(each.node for each in reachable([target], _targets_in))])
        if content not in self.by_content:
            name = self._known.by_content.get(content) or self._known.free_name(wanted, *self.types)
            # Register it before converting it, since it may refer to itself.
            self.by_content[content], self.types[name] = name, {}
            self.types[name] = self._field(target, wanted)
        return self.by_content[content]


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text).casefold()


def _targets_in(shape: Shape) -> list[Shape | None]:
    return [shape.under(*steps).target for steps, _ in subschemas(shape.node)]


def _plainly_required(shape: Shape) -> set[str]:
    """The required names that `fields` needs no `required` for: those with no default."""
    return {n for n, s in shape.properties.items() if n in shape.required and not s.has("default")}


def _with_null_in_its_type(field: JsonObject) -> JsonObject:
    """Write `anyOf: [{type: string}, {type: "null"}]` as `type: [string, "null"]`."""
    match field.get("anyOf"):
        case [{"type": str(name)} as one, {"type": "null"} as null] if len(null) == 1:
            rest = without(field, "anyOf")
            is_plain = not one.keys() & {"enum", "const", "anyOf", "oneOf", "allOf", "not", "if"}
            if is_plain and name != "null" and rest.keys() <= _ANNOTATIONS - one.keys():
                return {**one, "type": [name, "null"], **rest}
    return field
