"""`Schema`, the one form that a document's schemas are read into, and the ways to combine them."""

from dataclasses import dataclass, field, replace
from typing import Any

from ...schema.collecting import grouped
from ...schema.documents import known_formats
from ...schema.values import JsonObject, without

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_NUMERIC = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
_CONSTRAINTS_BY_TYPE = {
    "string": ("format", "pattern", "minLength", "maxLength"),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": ("minItems", "maxItems", "uniqueItems"),
}
CONSTRAINTS = {name for names in _CONSTRAINTS_BY_TYPE.values() for name in names}


@dataclass(frozen=True)
class Schema:
    """One level of a schema.

    The schemas of its properties and items stay as the document wrote them. Read one with
    `Schemas.read` when it is needed.
    """

    types: tuple[str, ...] = ()
    """Without null. Empty where any value is allowed."""
    is_nullable: bool = False
    keywords: JsonObject = field(default_factory=dict)
    properties: JsonObject = field(default_factory=dict)
    required: tuple[str, ...] = ()
    variants: tuple["Schema", ...] = ()
    reference: str = ""
    """The `$ref` that leads to this schema, if there is one."""
    is_doubtful: bool = False
    """Whether its type is a guess, since the document gives none for `items`, or two that clash."""

    @property
    def name(self) -> str:
        """Its name in the document, such as `Pet`, or an empty string."""
        file, _, target = self.reference.partition("#")
        name = target.rpartition("/")[2] or file.rpartition("/")[2].rpartition(".")[0]
        return "" if "/paths/" in target or name.isdecimal() else name

    @property
    def is_binary(self) -> bool:
        is_raw = "contentMediaType" in self.keywords and self.types in ((), ("string",))
        return is_raw or self.keywords.get("format") == "binary"

    @property
    def is_open(self) -> bool:
        """Whether the document says that an object may have more than its `properties`."""
        return self.keywords.get("additionalProperties", False) is not False

    @property
    def is_only_null(self) -> bool:
        return self.is_nullable and self.keywords.get("enum") == []

    def with_keywords(self, **keywords: Any) -> "Schema":
        return replace(self, keywords=self.keywords | keywords)

    def opened(self) -> "Schema":
        return self if self.is_open else self.with_keywords(additionalProperties=True)

    def constraints(self) -> JsonObject:
        """Its own keywords that toolcast can enforce, for the types that it has."""
        if choices := self.keywords.get("enum"):
            return {"enum": choices}
        names = (name for kind in self.types for name in _CONSTRAINTS_BY_TYPE.get(kind, ()))
        found = {name: self.keywords[name] for name in names if name in self.keywords}
        return found if found.get("format") in known_formats() else without(found, "format")


def spread(schema: Schema) -> list[Schema]:
    """The variants of a union, each combined with what the union says of them all."""
    shared = replace(schema, variants=(), keywords={})
    is_bare = not (shared.properties or shared.required)
    return [
        replace(
            intersect(shared, each),
            reference=each.reference if is_bare else "",
            is_nullable=each.is_nullable or schema.is_nullable,
        )
        for each in schema.variants
    ]


def forms_of(schema: Schema) -> list[Schema]:
    """Its variants, or the schema itself if it has none."""
    return spread(schema) or [schema]


def types_of(schema: Schema) -> tuple[str, ...]:
    """The types that any of its forms has."""
    return types_in(forms_of(schema))


def types_in(forms: list[Schema]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(kind for form in forms for kind in form.types))


def is_typed(schema: Schema) -> bool:
    return all(form.types for form in forms_of(schema))


def merged(schema: Schema) -> Schema:
    """A union of objects as one object that has the fields of them all. Any other is unchanged."""
    forms = spread(schema)
    if not forms or any(form.types != ("object",) for form in forms):
        return schema
    return replace(as_one(schema), keywords=schema.keywords)


def as_one(schema: Schema) -> Schema:
    """A union as one schema that allows all its forms. It has no type if one of them has none."""
    if not (forms := [as_one(form) for form in spread(schema)]):
        return schema
    written = grouped(member for form in forms for member in form.properties.items())
    keywords = dict(schema.keywords)
    if items := [form.keywords.get("items", {}) for form in forms if "array" in form.types]:
        keywords.setdefault("items", _any_of(items))
    objects = [form for form in forms if "object" in (form.types or ("object",))]
    others = [form.keywords.get("additionalProperties", not form.properties) for form in objects]
    if others := [each for each in others if each is not False]:
        keywords["additionalProperties"] = _any_of(others)
    return replace(
        schema,
        types=types_in(forms) if all(form.types for form in forms) else (),
        variants=(),
        keywords=keywords,
        properties={name: _any_of(each) for name, each in written.items()},
        required=tuple(n for n in forms[0].required if all(n in form.required for form in forms)),
        is_doubtful=any(form.is_doubtful for form in forms),
    )


def _any_of(written: list[Any]) -> Any:
    distinct = [each for count, each in enumerate(written) if each not in written[:count]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def intersect(first: Schema, second: Schema) -> Schema:
    """What both schemas allow. Where that cannot be written exactly, the result allows more."""
    keywords = first.keywords | second.keywords
    for name in first.keywords.keys() & second.keywords.keys():
        one, other = first.keywords[name], second.keywords[name]
        if name in LOWER_BOUNDS or name in UPPER_BOUNDS:
            keywords[name] = max(one, other) if name in LOWER_BOUNDS else min(one, other)
        elif name == "enum":
            keywords[name] = [value for value in other if value in one] or other
        elif name == "items":
            keywords[name] = {"allOf": [one, other]}
    properties = first.properties | second.properties
    for name in first.properties.keys() & second.properties.keys():
        properties[name] = {"allOf": [first.properties[name], second.properties[name]]}
    common = [kind for kind in second.types if kind in first.types]
    is_integer = {"integer", "number"} == {*first.types, *second.types}
    typed = [each for each in (first, second) if each.types]
    do_clash = len(typed) == 2 and not (common or is_integer)
    return Schema(
        is_doubtful=do_clash or (bool(typed) and all(each.is_doubtful for each in typed)),
        types=tuple(common or (["integer"] if is_integer else second.types or first.types)),
        keywords=keywords,
        properties=properties,
        required=tuple(dict.fromkeys([*first.required, *second.required])),
        variants=first.variants or second.variants,
    )
