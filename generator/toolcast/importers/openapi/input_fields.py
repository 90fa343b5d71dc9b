"""A schema of the document as an input field: exact, as deep as a model can be asked to read."""

from dataclasses import dataclass, replace
from typing import Any

from ...schema.shape import Shape
from ...schema.values import JsonObject, as_text, cut, spell_out_hidden
from .prose import plain, sentences
from .schemas import Schema, Schemas, is_typed, spread, types_of
from .types import Named

FIELDS = 120
"""An input is described one level deeper for as long as it then has at most this many fields."""
DEPTH = 5

_ANY = ["string", "number", "boolean", "object", "array"]
_FIRST_LEVEL_FIELDS = 600
_STEPS = 3 * DEPTH  # a level may take an object, an array and a union
_DESCRIPTION_CHARS = 300


class _TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class _Made:
    field: JsonObject
    has_fields: bool = False
    is_whole: bool = True


def input_field(schemas: Schemas, schema: Schema) -> JsonObject:
    """Below the last level that fits, an object lists only its required fields, and takes any."""
    made = _Made(_outline(schema), is_whole=False)
    for depth in range(DEPTH + 1):
        try:
            budget = _FIRST_LEVEL_FIELDS if depth < 2 else FIELDS
            made = made if made.is_whole else _Expansion(schemas, budget).field(schema, depth, ())
        except _TooLargeError:
            break
    if not made.field.keys() & {"type", "anyOf"}:  # some hosts send an untyped value as a string
        return {"type": _ANY, "items": {}} | made.field
    return made.field


def writable(schemas: Schemas, schema: Schema) -> dict[str, Any]:
    """The fields that a request may hold, as the document wrote them."""
    undescribed: JsonObject = {n: {} for n in schema.required if n not in schema.properties}
    written = schema.properties | undescribed
    return {name: each for name, each in written.items() if not schemas.is_read_only(each)}


def description(schema: Schema) -> str:
    words = schema.keywords
    choices = list(map(as_text, words.get("enum", ())))
    meanings = [
        f"{value} is {says}"
        for value, says in words.get("meanings", {}).items()
        if value in choices
    ]
    default = cut(spell_out_hidden(" ".join(as_text(words.get("default", "")).split())))
    return sentences(
        plain(words.get("description"), _DESCRIPTION_CHARS),
        cut(", ".join(meanings), _DESCRIPTION_CHARS),
        "In base64" if words.get("format") == "byte" else "",
        f"The API's default is {default}" if default else "",
        "Deprecated" if words.get("deprecated") else "",
    )


def described(field: JsonObject, words: str) -> JsonObject:
    return field | {"description": words} if words else field


class _Expansion:
    def __init__(self, schemas: Schemas, budget: int) -> None:
        self._schemas = schemas
        self._budget = budget

    def field(self, schema: Schema, depth: int, above: tuple[str, ...]) -> _Made:
        self._budget -= 1
        if self._budget < 0:
            raise _TooLargeError
        is_circle = bool(schema.reference) and schema.reference in above
        if is_circle or len(above) > _STEPS:
            made = _Made(_outline(schema), is_whole=False)
        else:
            made = self._structure(schema, depth, (*above, schema.reference))
        field, words = made.field, description(schema)
        is_shared = made.has_fields or (made.is_whole and field.keys() - {"type", "items"})
        if schema.name and is_shared:
            own = description(self._schemas.part(schema.reference))
            partly = f"_to_depth_{depth}" if depth else "_required"
            suffix = "" if not made.has_fields else "_input" if made.is_whole else partly
            field = {"type": Named(schema.name, suffix, described(field, own))}
            words = "" if words == own else words
        field = _with_null(field) if schema.is_nullable else field
        return replace(made, field=described(field, words))

    def _structure(self, schema: Schema, depth: int, above: tuple[str, ...]) -> _Made:
        inner: list[_Made] = []

        def below(each: Schema, depth: int) -> JsonObject:
            inner.append(self.field(each, depth, above))
            return inner[-1].field

        field, is_cut = _typed(schema.types) | schema.constraints(), False
        if forms := [replace(form, is_nullable=False) for form in spread(schema)]:
            field = _any_of([below(form, depth) for form in forms])
        elif "array" in schema.types:
            field["items"] = below(self._schemas.read(schema.keywords.get("items")), depth)
        if "object" in schema.types and not forms:
            written = writable(self._schemas, schema)
            fields = {
                name: below(self._schemas.read(each), max(depth - 1, 0))
                | ({} if name in schema.required else {"optional": True})
                for name, each in written.items()
                if depth or name in schema.required
            }
            field |= {"fields": fields} if fields else {}
            extra, is_cut = schema.keywords.get("additionalProperties"), len(fields) < len(written)
            if extra and isinstance(extra, dict) and not is_cut:
                others = below(self._schemas.read(extra), max(depth - bool(fields), 0))
                field["additionalProperties"] = others or True
            elif fields and (is_cut or extra in (True, {}) or not schema.properties):
                field["additionalProperties"] = True
        example = schema.keywords.get("example")
        has_example = "pattern" in field and isinstance(example, str)
        if has_example and Shape(schema.constraints()).accepts(example):
            field["examples"] = [example]
        has_fields = "fields" in field or any(each.has_fields for each in inner)
        return _Made(field, has_fields, not is_cut and all(each.is_whole for each in inner))


def _typed(types: tuple[str, ...]) -> JsonObject:
    return {"type": list(types) if len(types) > 1 else types[0]} if types else {}


def _outline(schema: Schema) -> JsonObject:
    types = types_of(schema) if is_typed(schema) else ()
    return _typed(types) | ({"items": {}} if "array" in types else {})


def _any_of(forms: list[JsonObject]) -> JsonObject:
    """`anyOf`, even for a `oneOf`: forms that are cut short can no longer be told apart."""
    if not all(form.keys() & {"type", "anyOf"} for form in forms):
        return {}
    distinct: list[JsonObject] = []
    for form in forms:
        if not any(_unexplained(form) == _unexplained(other) for other in distinct):
            distinct.append(form)
    return {"anyOf": distinct} if distinct[1:] else _unexplained(distinct[0])


def _unexplained(field: JsonObject) -> JsonObject:
    return {keyword: value for keyword, value in field.items() if keyword != "description"}


def _with_null(field: JsonObject) -> JsonObject:
    nulls = {"type": "null", "enum": None, "anyOf": {"type": "null"}}
    return field | {
        keyword: [*(value if isinstance(value, list) else [value]), nulls[keyword]]
        for keyword, value in field.items()
        if keyword in nulls
    }
