"""Reads a document's schemas, of any OpenAPI version, into one form: `Schema`.

References and `allOf` are resolved on the way, and common mistakes are corrected.
"""

import re
from dataclasses import replace
from functools import reduce
from typing import Any

from ...schema.documents import compile_schema, plain_dashes
from ...schema.patterns import dialect_problem, has_lookaround
from ...schema.repair import from_text
from ...schema.shape import Shape
from ...schema.values import JsonObject, as_text, dumps, listed, mapping, text, type_name, without
from .excerpt import Excerpt
from .loose import UnsupportedError, flag, number
from .prose import plain, sentences
from .schemas import LOWER_BOUNDS, UPPER_BOUNDS, Schema, as_one, forms_of, intersect, types_in
from .subtypes import Subtypes, references_in, tags_of

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TYPE_ALIASES = {"file": "string", "int": "integer", "long": "integer", "float": "number"}
_TYPE_ALIASES |= {"double": "number", "bool": "boolean"}
_WORDS = ("description", "title", "default", "example")
_MARKS = ("readOnly", "writeOnly", "deprecated")
_COPIED = (*_WORDS, "format", "contentMediaType")
_FLAGS = (*_MARKS, "uniqueItems")
# A reference with only these beside it is still the type that it names.
_ONLY_DESCRIBE = {*_WORDS, *_MARKS}


class Schemas:
    """Reads the schemas of one excerpt."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self._parts: dict[str, Schema] = {}
        self._subtypes = Subtypes(excerpt.parts.items(), str)
        self._families: dict[str, JsonObject] = {}
        self._known: dict[int, tuple[Any, Schema]] = {}
        """By the `id` of what was read, which is kept so that its `id` stays its own."""
        self._as_one: dict[int, Schema] = {}

    @property
    def written(self) -> JsonObject:
        """What each reference leads to, as the document wrote it."""
        return self._excerpt.parts

    def subtypes(self, reference: str) -> list[str]:
        """The schemas that a value may have where the document names this one."""
        written = mapping(self.written.get(reference))
        is_union = "oneOf" in written or "anyOf" in written
        if not (self._lists_its_subtypes(reference) if is_union else "discriminator" in written):
            return []
        found = self._subtypes.of(reference, tags_of(written).values())
        return [each for each in found if each in self.written]

    def part(self, reference: str) -> Schema:
        """The schema that a reference leads to."""
        if reference not in self._parts:
            written = self._excerpt.part(reference)
            if self._lists_its_subtypes(reference):  # they include it, so it cannot include them
                written = without(written, "oneOf", "anyOf")
            self._parts[reference] = Schema()  # this ends the recursion if it includes itself
            try:
                self._parts[reference] = replace(self._read(written), reference=reference)
            except BaseException:
                del self._parts[reference]
                raise
        return self._parts[reference]

    def read(self, written: Any) -> Schema:
        """Read a schema. A parent also has the fields of its subtypes, which are optional."""
        if id(written) not in self._known:
            self._known[id(written)] = written, self._with_subtypes(self._read(written))
        return self._known[id(written)][1]

    def read_or_any(self, written: Any) -> Schema:
        """Like `read`, but a schema that cannot be read allows any value."""
        try:
            return self.read(written)
        except UnsupportedError:
            return Schema()

    def read_as_one(self, written: Any) -> Schema:
        """Read an answer's schema, with a union as one. A required name with no schema opens it."""
        if id(written) not in self._as_one:
            schema = as_one(self.read(written))
            has_others = schema.properties and {*schema.required} - {*schema.properties}
            self._as_one[id(written)] = schema.opened() if has_others else schema
        return self._as_one[id(written)]

    def _with_subtypes(self, schema: Schema) -> Schema:
        if not (schema.reference and self.subtypes(schema.reference)):
            return schema
        if schema.reference not in self._families:
            self._families[schema.reference] = self._family(schema.reference)
        properties = self._families[schema.reference]
        parent = replace(schema, types=("object",), properties=properties)
        return parent.with_keywords(additionalProperties=True)

    def _family(self, reference: str) -> JsonObject:
        """The fields of a parent and of its subtypes. Each added one says which have it."""
        parent = self.part(reference)
        tags = {to: tag for tag, to in tags_of(self.written[reference]).items()}
        children = [self.part(each) for each in self.subtypes(reference)]
        properties = as_one(Schema(variants=(parent, *children))).properties
        for name in properties.keys() - parent.properties.keys():
            owners = (tags.get(e.reference, e.name) for e in children if name in e.properties)
            words = plain(self._read(properties[name]).keywords.get("description"), 200)
            about = sentences(f"Only for {' or '.join(owners) or 'some kinds'}", words)
            properties[name] = {"allOf": [properties[name]], "description": about}
        return properties

    def _lists_its_subtypes(self, reference: str) -> bool:
        written = mapping(self.written.get(reference))
        variants = references_in(written.get("oneOf") or written.get("anyOf"))
        return bool(variants) and set(variants) <= set(self._subtypes.of(reference))

    def _read(self, written: Any) -> Schema:
        """Combine a schema's own keywords, its `$ref`, its `allOf` and its variants."""
        node = mapping(written)
        own = _own_keywords(node)
        parts = [self.part(node["$ref"])] if isinstance(node.get("$ref"), str) else []
        parts += [self._read(each) for each in listed(node.get("allOf"))]
        variants = self._variants(node)
        is_nullable = own.is_nullable or any(each.is_nullable for each in variants)
        variants = [each for each in variants if not each.is_only_null]
        if len(variants) == 1:
            parts += variants
        elif variants:
            parts.append(_union(variants))
        whole = reduce(intersect, [*parts, own])
        # A schema holds one union and no conditions. The fields of any others become optional.
        others = [
            form for part in parts if part.variants != whole.variants for form in part.variants
        ]
        if others := others + [self._read(each) for each in _conditional(node)]:
            more = as_one(Schema(variants=tuple(others))).properties
            more = without(more, *as_one(whole).properties)
            whole = replace(whole, properties=whole.properties | more)
            own = replace(own, properties=own.properties | more)
        typed = [part for part in parts if part.types or part.variants]
        if typed and not own.types and all(part.is_nullable for part in typed):
            is_nullable = True
        # If the other parts add nothing to the first, the schema keeps that part's name.
        significant = [part for part in (*parts, own) if not _only_describes(part)]
        is_one_type = bool(significant) and _only_repeat_the_type(significant)
        reference = significant[0].reference if is_one_type else ""
        return _with_consistent_enum(replace(whole, is_nullable=is_nullable, reference=reference))

    def _variants(self, node: JsonObject) -> list[Schema]:
        discriminator = mapping(node.get("discriminator"))
        name, tags = text(discriminator.get("propertyName")), mapping(discriminator.get("mapping"))
        variants = []
        for written in listed(node.get("oneOf") or node.get("anyOf")):
            variant = self._read(written)
            # The API tells its variants apart by this field, which they often leave as any text.
            if own := [tag for tag, to in tags.items() if to == mapping(written).get("$ref")]:
                told = Schema(properties={name: {"enum": own}}, required=(name,))
                variant = replace(intersect(variant, told), reference=variant.reference)
            variants += forms_of(variant)
        return variants


def _conditional(node: JsonObject) -> list[Any]:
    """The schemas that apply to some values only, beside the `oneOf` or else the `anyOf`."""
    found = [node[key] for key in ("then", "else") if key in node]
    found += mapping(node.get("dependentSchemas")).values()
    return found + (listed(node.get("anyOf")) if node.get("oneOf") else [])


def _own_keywords(node: JsonObject) -> Schema:
    """What a schema says by itself, without its `$ref`, `allOf` or variants."""
    names = [text(name).lower() or "null" for name in listed(node.get("type"))]
    keywords = {name: node[name] for name in _COPIED if node.get(name) is not None}
    keywords |= {name: True for name in _FLAGS if flag(node.get(name))}
    keywords |= _bounds(node)
    if "format" in keywords or "file" in names:
        keywords["format"] = "binary" if "file" in names else text(keywords["format"])
    if node.get("contentEncoding") == "binary":
        keywords["format"] = "binary"
    if pattern := _portable_pattern(text(node.get("pattern"))):
        keywords["pattern"] = pattern
    if isinstance(items := node.get("items"), dict | list) and "prefixItems" not in node:
        keywords["items"] = {"anyOf": items} if isinstance(items, list) else items
    extra = node.get("additionalProperties", node.get("unevaluatedProperties") or None)
    if node.get("patternProperties") or ("discriminator" in node and "properties" in node):
        extra = extra or True  # other fields are allowed, though not every one
    if isinstance(extra, dict | bool):
        keywords["additionalProperties"] = extra
    choices = [node["const"]] if "const" in node else listed(node.get("enum"))
    if choices or names == ["null"]:
        keywords["enum"] = [value for value in choices if value is not None]
    types = [kind for name in names if (kind := _TYPE_ALIASES.get(name, name)) in _TYPES]
    implied = {"properties": "object", "additionalProperties": "object", "items": "array"}
    is_doubtful = not types and "items" in node
    types = types or [kind for name, kind in implied.items() if name in node][:1]
    says_null = flag(node.get("nullable")) or flag(node.get("x-nullable")) or "null" in names
    return Schema(
        types=tuple(dict.fromkeys(types)),
        is_doubtful=is_doubtful,
        is_nullable=says_null or (None in choices and not names),
        keywords=keywords,
        properties=mapping(node.get("properties")),
        required=tuple(name for name in listed(node.get("required")) if isinstance(name, str)),
    )


def _bounds(node: JsonObject) -> JsonObject:
    """The numeric keywords, in the form of JSON Schema 2020-12."""
    names = (*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf")
    bounds = {name: value for name in names if (value := number(node.get(name))) is not None}
    for name, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if flag(node.get(exclusive)) and name in bounds:  # as before OpenAPI 3.1
            bounds[exclusive] = bounds.pop(name)
    return {name: value for name, value in bounds.items() if _is_useful_bound(name, value)}


def _is_useful_bound(name: str, value: float) -> bool:
    """Whether it is valid, and rules something out."""
    if name in ("minLength", "minItems"):
        return isinstance(value, int) and value > 0
    if name in ("maxLength", "maxItems"):
        return isinstance(value, int) and value >= 0
    return name != "multipleOf" or value > 0


def _portable_pattern(pattern: str) -> str | None:
    """The pattern, or None if engines would differ on it. The API then enforces it."""
    pattern = plain_dashes(pattern)
    pattern = re.sub(r"(?<!\\)\\[zZ]$", "$", re.sub(r"^\\A", "^", pattern))
    if re.fullmatch(r"/.+/[a-z]*", pattern) or dialect_problem(pattern) or has_lookaround(pattern):
        return None
    try:
        return pattern if pattern.isprintable() and compile_schema({"pattern": pattern}) else None
    except ValueError:
        return None


def _only_describes(schema: Schema) -> bool:
    has_structure = schema.types or schema.properties or schema.required or schema.variants
    return not has_structure and schema.keywords.keys() <= _ONLY_DESCRIBE


def _only_repeat_the_type(parts: list[Schema]) -> bool:
    """Whether all the parts after the first only repeat its type."""
    first, *others = parts
    return all(o.types == first.types and _only_describes(replace(o, types=())) for o in others)


def _union(variants: list[Schema]) -> Schema:
    """A union of the variants. If they are all enums, it is one enum."""
    if not all("enum" in each.keywords and "object" not in each.types for each in variants):
        return Schema(variants=tuple(variants))
    keywords: JsonObject = {"enum": [value for each in variants for value in each.keywords["enum"]]}
    # A number means nothing to a model without the title that it has in the document.
    keywords["meanings"] = {
        as_text(each.keywords["enum"][0]): plain(each.keywords["title"], 40)
        for each in variants
        if "title" in each.keywords
        and len(each.keywords["enum"]) == 1
        and "string" not in each.types
    }
    return Schema(types_in(variants), keywords=keywords)


def _with_consistent_enum(schema: Schema) -> Schema:
    """Make the enum agree with the type, as in many documents it does not."""
    keywords, types = dict(schema.keywords), schema.types
    if not (choices := keywords.get("enum")):
        return schema
    del keywords["enum"]
    if types == ("array",) and not isinstance(choices[0], list):  # it was meant for the items
        keywords["items"] = {"allOf": [keywords.get("items"), {"enum": choices}]}
        return replace(schema, keywords=keywords)
    types = types or tuple(dict.fromkeys(map(type_name, choices)))
    shape = Shape({"type": list(types)})
    typed = [v if shape.accepts(v) else from_text(shape, as_text(v)) for v in choices]
    if kept := {dumps(v): v for v in typed if shape.accepts(v) and not isinstance(v, dict | list)}:
        keywords["enum"] = list(kept.values())
    return replace(schema, types=types, keywords=keywords, variants=() if kept else schema.variants)
