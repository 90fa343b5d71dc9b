"""From a tool's JSON Schema to a spec's fields, with a named type for each target of a `$ref`."""

from collections.abc import Collection
from typing import Any

from ..schema.documents import SCHEMA_HOLDERS, SCHEMA_MAPS
from ..schema.shape import Shape
from ..schema.values import JsonObject, canonical
from ..spec import ToolSpec
from ..spec.fields import JSON_TYPES, OWN_KEYWORDS
from ..spec.references import literally
from ..spec.words import claim, snake_case, words

_OF_THE_DOCUMENT = {"$schema", "$defs", "definitions"}
_AT_THE_ROOT = {"type", "title", "properties", "required", *_OF_THE_DOCUMENT}
_NOTES = {"description", "title", "default", "examples", "deprecated", "optional"}


class CannotDeclareError(Exception):
    """Its message says why a schema stays raw."""


class Types:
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
    """For one schema. Its types join the spec's only once the result has been checked."""

    def __init__(self, tool: ToolSpec, side: str, keys: Collection[str], known: Types) -> None:
        self._tool, self._root = tool, tool.sides[side].shape
        self._keys, self._known = keys, known
        self.types: JsonObject = {}
        self.by_content: dict[str, str] = {}

    def fields(self) -> JsonObject:
        root = self._root.node
        is_said = str(root.get("description", "")).strip() in (self._tool.description or "")
        harmless = {"description": is_said, "additionalProperties": self._root.is_closed}
        if root.get("type") != "object":
            raise CannotDeclareError("it is not an object")
        for keyword in (k for k in root if k not in _AT_THE_ROOT and not harmless.get(k)):
            raise CannotDeclareError(f"it has {keyword} at its root")
        for name in sorted(self._root.required - _plainly_required(self._root)):
            flaw = "has a default" if name in self._root.properties else "is no property"
            raise CannotDeclareError(f"{name} is required, yet {flaw}")
        return self._fields(self._root)

    def _fields(self, parent: Shape) -> JsonObject:
        fields = {}
        for name in parent.node.get("properties", ()):
            field = self._field(parent.under("properties", name), name)
            if not isinstance(field, dict):
                raise CannotDeclareError(f"the schema of {name} is a boolean")
            needs_mark = name not in parent.required and "default" not in field
            fields[name] = field | ({"optional": True} if needs_mark else {})
        return fields

    def _field(self, shape: Shape, name: str = "") -> Any:
        if not shape.node:
            return {} if not shape.forbidden else False
        field: JsonObject = {}
        for keyword, value in shape.node.items():
            field |= self._keyword(shape, keyword, value, name)
        if "fields" in field:
            field.pop("required", None)
            if others := sorted(shape.required - _plainly_required(shape)):
                field["required"] = others
            # `fields` closes an object. One that was open may be meant to pass anything on.
            if field.setdefault("additionalProperties", True) is False:
                del field["additionalProperties"]
        field = _with_null_in_its_type(field)
        return ({"type": field["type"]} if "type" in field else {}) | field

    def _keyword(self, shape: Shape, keyword: str, value: Any, name: str) -> JsonObject:
        # Frameworks make a title from the name, and `optional` only repeats `required`.
        is_echo = (
            keyword == "title" and "".join(words(value)).lower() == "".join(words(name)).lower()
        )
        if is_echo or keyword in ("optional", *_OF_THE_DOCUMENT):
            return {}
        if keyword in (*OWN_KEYWORDS, "$id", "$anchor", "$dynamicRef", "$dynamicAnchor"):
            raise CannotDeclareError(f"{keyword} would mean something else in a field")
        if keyword == "$ref":
            return {"type": self._named(shape)}
        if keyword == "description":
            return {keyword: literally(value, self._keys)}
        if keyword == "properties" and shape.node.get("type") in ("object", ["object", "null"]):
            return {"fields": self._fields(shape)}
        if keyword in SCHEMA_MAPS:
            return {keyword: {key: self._field(shape.under(keyword, key), key) for key in value}}
        if keyword in SCHEMA_HOLDERS and isinstance(value, list):
            return {keyword: [self._field(shape.under(keyword, n)) for n in range(len(value))]}
        if keyword in SCHEMA_HOLDERS and isinstance(value, dict):
            return {keyword: self._field(shape.under(keyword))}
        return {keyword: value}

    def _named(self, reference: Shape) -> str:
        target = reference.target
        if target is None or not target.node:
            raise CannotDeclareError(f"{reference.node['$ref']} is not a part of this schema")
        if beside := sorted(reference.node.keys() - _NOTES - {"$ref"}):
            raise CannotDeclareError(f"it has {beside[0]} beside $ref")
        steps = [step for step in target.at.split("/") if step not in SCHEMA_HOLDERS]
        wanted = snake_case(steps[-1], "type")
        content = canonical([wanted, *(part.node for _, s in target.walk() for part in s.parts)])
        if content not in self.by_content:
            name = self._known.by_content.get(content) or self._known.free_name(wanted, *self.types)
            self.by_content[content], self.types[name] = name, {}
            self.types[name] = self._field(target, wanted)
        return self.by_content[content]


def _plainly_required(shape: Shape) -> set[str]:
    """The names that `fields` makes required by itself."""
    return {n for n, s in shape.properties.items() if n in shape.required and not s.has("default")}


def _with_null_in_its_type(field: JsonObject) -> JsonObject:
    """`anyOf: [{type: string}, {type: "null"}]` is `type: [string, "null"]`."""
    match field.get("anyOf"):
        case [{"type": str(name)} as one, {"type": "null"} as null] if len(null) == 1:
            rest = {key: value for key, value in field.items() if key != "anyOf"}
            is_plain = not one.keys() & {"enum", "const", "anyOf", "oneOf", "allOf", "not", "if"}
            if is_plain and name != "null" and rest.keys() <= _NOTES - one.keys():
                return {**one, "type": [name, "null"], **rest}
    return field
