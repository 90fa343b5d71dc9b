"""Converts a document's schema to an input field.

The field keeps every constraint that toolcast can enforce. A large schema is cut off at some depth,
because a model has to read all of it.
"""

from dataclasses import dataclass, replace
from typing import Any

from ...schema.hidden import spell_out_hidden
from ...schema.samples import NOTHING, sample
from ...schema.shape import Shape
from ...schema.values import JsonObject, as_text, cut, one_or_list, without
from ...spec.fields.keywords import with_null
from .prose import plain, sentences
from .schema_reader import Schemas
from .schemas import Schema, is_typed, spread, types_of
from .types import NamedType

_MAX_FIELDS = 120
"""An input is described as deeply as it can be with at most this many fields."""
_MAX_DEPTH = 5

_ANY_TYPE = ["string", "number", "boolean", "object", "array"]
_MAX_FIRST_LEVEL_FIELDS = 600
_MAX_NESTING = 3 * _MAX_DEPTH  # a level may take an object, an array and a union
_DESCRIPTION_CHARS = 300
_ENFORCED_FORMATS = ("date", "uuid")
"""APIs take more than the other formats allow, such as a time with no zone or a relative URI."""


class TooLargeError(Exception):
    """An attempt to describe a schema has used up its budget. The next goes less deep."""


@dataclass(frozen=True)
class _Converted:
    field: JsonObject
    has_fields: bool = False
    """Whether it lists an object's fields, at any depth."""
    is_complete: bool = True
    """Whether nothing in it was cut off."""


def input_field(schemas: Schemas, schema: Schema, *, is_json: bool = True) -> JsonObject:
    """Convert a schema as deeply as fits.

    Below that depth, an object lists only its required fields, and allows any others.
    """
    converted = _Converted(_outline(schema), is_complete=False)
    for depth in range(_MAX_DEPTH + 1):
        budget = _MAX_FIRST_LEVEL_FIELDS if depth < 2 else _MAX_FIELDS
        try:
            converted = _Expansion(schemas, budget, is_json=is_json).field(schema, depth, ())
        except TooLargeError:
            break
        if converted.is_complete:
            break
    if not _has_type(converted.field):  # some hosts send an untyped value as a string
        return {"type": _ANY_TYPE, "items": {}} | converted.field
    return converted.field


def writable_fields(schemas: Schemas, schema: Schema) -> dict[str, Any]:
    """The fields that a request may hold, as the document wrote them."""
    undescribed: JsonObject = {n: {} for n in schema.required if n not in schema.properties}
    written = schema.properties | undescribed
    read_only = (n for n in written if "readOnly" in schemas.read_or_any(written[n]).keywords)
    return without(written, *read_only)


def description(schema: Schema) -> str:
    """The schema's description, with sentences for its default, its deprecation and the like."""
    keywords = schema.keywords
    choices = list(map(as_text, keywords.get("enum", ())))
    meanings = [
        f"{value} is {meaning}"
        for value, meaning in keywords.get("meanings", {}).items()
        if value in choices
    ]
    default = cut(spell_out_hidden(" ".join(as_text(keywords.get("default", "")).split())))
    return sentences(
        plain(keywords.get("description"), _DESCRIPTION_CHARS),
        cut(", ".join(meanings), _DESCRIPTION_CHARS),
        f"Format: {advised}" if (advised := keywords.get("advised_format")) else "",
        "In base64" if keywords.get("format") == "byte" else "",
        f"The API's default is {default}" if default else "",
        "Deprecated" if keywords.get("deprecated") else "",
    )


def _with_format_advised(schema: Schema, *, is_json: bool) -> Schema:
    """The same schema, with a doubtful format said in words and left for the API to enforce.

    Outside JSON all are doubtful, since a parameter is often a filter such as `eq.ID`, or an alias.
    """
    advised = schema.constraints().get("format")
    if not advised or (is_json and advised in _ENFORCED_FORMATS):
        return schema
    keywords = without(schema.keywords, "format") | {"advised_format": advised}
    if (example := sample(Shape({"type": "string"} | schema.constraints()))) is not NOTHING:
        keywords.setdefault("example", example)
    return replace(schema, keywords=keywords, reference="")


def described(field: JsonObject, words: str) -> JsonObject:
    return field | {"description": words} if words else field


@dataclass
class _Expansion:
    """One attempt to convert a schema. It raises TooLargeError after `budget` fields."""

    schemas: Schemas
    budget: int
    is_json: bool

    def field(self, schema: Schema, depth: int, ancestors: tuple[str, ...]) -> _Converted:
        """Convert a schema, and list optional fields for `depth` levels of objects.

        `ancestors` has the reference of each schema on the way here, which shows a cycle.
        """
        self.budget -= 1
        if self.budget < 0:
            raise TooLargeError
        schema = _with_format_advised(schema, is_json=self.is_json)
        is_cycle = bool(schema.reference) and schema.reference in ancestors
        if is_cycle or len(ancestors) > _MAX_NESTING:
            converted = _Converted(_outline(schema), is_complete=False)
        else:
            converted = self._structure(schema, depth, (*ancestors, schema.reference))
        field, words = converted.field, description(schema)
        says_more_than_its_type = converted.is_complete and field.keys() - {"type", "items"}
        if schema.name and (converted.has_fields or says_more_than_its_type):
            own = description(self.schemas.part(schema.reference))
            suffix = _type_suffix(converted, depth)
            field = {"type": NamedType(schema.name, suffix, described(field, own))}
            if words == own:
                words = ""
        if schema.is_nullable:
            field = {keyword: with_null(keyword, value) for keyword, value in field.items()}
        return replace(converted, field=described(field, words))

    def _structure(self, schema: Schema, depth: int, ancestors: tuple[str, ...]) -> _Converted:
        """The field's type, constraints and members, without its description or null."""
        inner: list[_Converted] = []

        def convert_inner(each: Schema, depth: int) -> JsonObject:
            inner.append(self.field(each, depth, ancestors))
            return inner[-1].field

        field, is_cut = _type_keyword(schema.types) | schema.constraints(), False
        if forms := [replace(form, is_nullable=False) for form in spread(schema)]:
            field = _any_of([convert_inner(form, depth) for form in forms])
        elif "array" in schema.types:
            field["items"] = convert_inner(self.schemas.read(schema.keywords.get("items")), depth)
        if "object" in schema.types and not forms:
            written = writable_fields(self.schemas, schema)
            fields = {}
            for name, each in written.items():
                if depth or name in schema.required:
                    member = convert_inner(self.schemas.read(each), max(depth - 1, 0))
                    mark = {} if name in schema.required else {"optional": True}
                    fields[name] = member | mark
            if fields:
                field["fields"] = fields
            extra, is_cut = schema.keywords.get("additionalProperties"), len(fields) < len(written)
            if extra and isinstance(extra, dict) and not is_cut:
                others = convert_inner(self.schemas.read(extra), max(depth - bool(fields), 0))
                field["additionalProperties"] = others or True
            elif fields and (is_cut or extra in (True, {}) or not schema.properties):
                field["additionalProperties"] = True
        example = schema.keywords.get("example")
        needs_example = "pattern" in field or "advised_format" in schema.keywords
        has_example = needs_example and isinstance(example, str)
        if has_example and Shape(schema.constraints()).accepts(example):
            field["examples"] = [example]
        has_fields = "fields" in field or any(each.has_fields for each in inner)
        return _Converted(field, has_fields, not is_cut and all(each.is_complete for each in inner))


def _type_suffix(converted: _Converted, depth: int) -> str:
    """One schema may give several types: a result's, and inputs that are cut off at any depth."""
    if not converted.has_fields:
        return ""
    if converted.is_complete:
        return "_input"
    return f"_to_depth_{depth}" if depth else "_required"


def _has_type(field: JsonObject) -> bool:
    return "type" in field or "anyOf" in field


def _type_keyword(types: tuple[str, ...]) -> JsonObject:
    return {"type": one_or_list(types)} if types else {}


def _outline(schema: Schema) -> JsonObject:
    """A field that has only the schema's type."""
    types = types_of(schema) if is_typed(schema) else ()
    return _type_keyword(types) | ({"items": {}} if "array" in types else {})


def _any_of(forms: list[JsonObject]) -> JsonObject:
    """A union. It is `anyOf` even for a `oneOf`, since forms that are cut off may overlap."""
    if not all(map(_has_type, forms)):
        return {}
    bare = [without(form, "description") for form in forms]
    distinct = [form for number, form in enumerate(forms) if bare[number] not in bare[:number]]
    return {"anyOf": distinct} if len(distinct) > 1 else bare[0]
