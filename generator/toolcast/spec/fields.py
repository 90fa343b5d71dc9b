"""From a spec's fields to JSON Schema: named types inlined, toolcast's keywords taken out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from ..schema.documents import SCHEMA_HOLDERS, SCHEMA_MAPS, close, dotted, pointer
from ..schema.values import JsonObject, KeyPath
from .built import Built
from .diagnostics import InputError, did_you_mean
from .keywords import Keywords, check_keywords
from .recursion import recursive_types
from .references import References

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
FIELDS_PER_SCHEMA = 10_000
FIELDS_PER_SPEC = 200_000
FIELD_DEPTH = 24

_ALIASES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_ALIASES |= {"list": "array", "dict": "object", "map": "object", "text": "string"}
# These say where a value comes from or goes to, and each has a meaning in one place only.
_WIRING = {
    "attribute": "a top-level input",
    **dict.fromkeys(("secret", "env"), "a setting under `config`"),
    **dict.fromkeys(("to", "style"), "a top-level input of a tool that has `http`"),
    "from": "an output field of a tool that has `http`",
    "from_header": "a top-level output field of a tool that has `http`",
}
OWN_KEYWORDS = ("fields", "optional", "untrusted", "error", *_WIRING)
_NULLS = {"type": "null", "enum": None, "anyOf": {"type": "null"}, "oneOf": {"type": "null"}}
_EVERY = ("items", "additionalProperties", "patternProperties")
# A schema under these describes only part of a value, so closing it would change its meaning.
_PARTIAL = ("not", "if", "then", "else", "dependentSchemas", "contains")


@dataclass(frozen=True)
class _At:
    spec: KeyPath
    schema: KeyPath = ()
    value: KeyPath = ()
    types: Mapping[str, int] = field(default_factory=dict)
    """The named types around this place, each with the length of `value` where it began."""
    whole: bool = True
    depth: int = 0


class Fields:
    def __init__(self, types: JsonObject, references: References) -> None:
        self._types = types
        self._recursive = recursive_types(types)
        self._references = references
        self._report = references.document.report
        self._document = references.document
        self._count = 0
        self._checked: set[KeyPath] = set()

    def check_types(self) -> None:
        """So that a type that nothing uses yet is still sound."""
        for name in self._types:
            if name in JSON_TYPES:
                self._report(
                    ("types", name), "bad-name", f"{name} is a JSON type already", key=True
                )
            else:
                self._schema({"type": name}, _At(("types", name)), Built(is_input=True))

    def build(self, fields: JsonObject | str, at: KeyPath, *, is_input: bool) -> Built:
        """`fields` may be the name of a type, whose fields they then are."""
        built = Built(is_input)
        built.schema = {"type": "object"}
        built.written_at[""] = at
        located = _located(fields, at) if isinstance(fields, dict) else self._fields_of(fields, at)
        self._add_fields(built.schema, located, _At(at), built)
        if built.definitions:
            built.schema["$defs"] = built.definitions
        for name, path in built.references:  # no list of paths could reach every depth
            if self._recursive[name] & built.untrusted_types:
                built.mark_whole(path)
        if is_input:
            self._pin_attributes(built)
        return built

    def _pin_attributes(self, built: Built) -> None:
        pins = {str(place[1]): pin for place, pin in built.take("attribute", top_only=True).items()}
        built.attributes = {name: attribute for name, (attribute, _) in pins.items()}
        wanted = Counter(built.attributes.get(name, name) for name in built.schema["properties"])
        for attribute, at in (pin for pin in pins.values() if wanted[pin[0]] > 1):
            self._report(at, "conflict", f"another field has the attribute {attribute}")

    def _fields_of(self, name: str, at: KeyPath) -> Keywords:
        keywords, _ = self._inline({"type": name}, _At(at), Built(is_input=False))
        # These describe a field of that type, and a whole result is not a field.
        others = keywords.keys() - {"type", "fields", "description", "title", "examples"}
        if name in (*self._types, *JSON_TYPES) and (others or "fields" not in keywords):
            has = f"has {', '.join(sorted(others))}" if "fields" in keywords else "has no `fields`"
            hint = f"Give the result a field of that type, as in `{{value: {{type: {name}}}}}`."
            self._report(at, "bad-value", f"{name} cannot be a whole result: it {has}", hint)
        return dict(keywords["fields"][0]) if "fields" in keywords else {}

    def report_untaken(self, built: Built) -> None:
        """A type may serve in several places, so what it says need not apply in each."""
        for keyword, uses in built.wiring.items():
            for at in (at for _, at in uses.values() if at[0] != "types"):
                message, hint = (
                    f"`{keyword}` would do nothing here",
                    f"It is for {_WIRING[keyword]}.",
                )
                self._report(at, "misplaced", message, hint, key=True)

    def _add_fields(self, schema: JsonObject, fields: Keywords, at: _At, built: Built) -> None:
        properties = schema.setdefault("properties", {})
        required = list(schema.get("required", []))
        for name, (declared, spec) in fields.items():
            below = replace(
                at,
                spec=spec,
                schema=(*at.schema, "properties", name),
                value=(*at.value, name),
            )
            properties[name], optional = self._schema(declared, below, built)
            if not optional and name not in required:
                required.append(name)
        if required:
            schema["required"] = required
        _close(schema, at, built)

    def _schema(self, declared: Any, at: _At, built: Built) -> tuple[Any, bool]:
        """A field's schema, and whether the field is optional."""
        if not isinstance(declared, dict):
            return declared, False
        self._check_size(at, built)
        keywords, at = self._inline(declared, at, built)
        built.written_at[pointer(at.schema)] = at.spec
        schema: JsonObject = {}
        for keyword, (value, spec) in keywords.items():
            if keyword not in OWN_KEYWORDS:
                schema[keyword] = self._keyword(keyword, value, replace(at, spec=spec), built)
        if "fields" in keywords:
            self._add_fields(schema, keywords["fields"][0], at, built)
        if "allOf" in schema:
            _join_parts(schema, at, built)
        own = {name: keywords[name][0] for name in OWN_KEYWORDS if name in keywords}
        for keyword in (name for name in _WIRING if name in own):
            built.wiring.setdefault(keyword, {})[at.schema] = keywords[keyword]
        if "untrusted" in own:
            built.untrusted[dotted(at.value)] = own["untrusted"]
            built.untrusted_types.update(at.types if own["untrusted"] else ())
        if "error" in own and built.is_input:
            self._add_error(schema, *keywords["error"], at, built)
        if at.spec not in self._checked:
            self._checked.add(at.spec)
            check_keywords(self._document, schema, keywords)
        return schema, bool(own.get("optional")) or "default" in schema

    def _check_size(self, at: _At, built: Built) -> None:
        self._count += 1
        if len(built.written_at) > FIELDS_PER_SCHEMA or self._count > FIELDS_PER_SPEC:
            limit = f"{FIELDS_PER_SCHEMA} in one schema, or {FIELDS_PER_SPEC} in all"
            self._report(at.spec, "too-large", f"with types inlined, fields number over {limit}")
        elif at.depth > FIELD_DEPTH:
            self._report(at.spec, "too-deep", f"fields nest over {FIELD_DEPTH} levels deep")
        else:
            return
        raise InputError(self._document.problems)

    def _inline(self, declared: JsonObject, at: _At, built: Built) -> tuple[Keywords, _At]:
        """Lay the field's keywords over those of the type that it names, and so on down."""
        layers: list[Keywords] = []
        spec, types, nullable = at.spec, at.types, False
        while True:
            layers.append(_located(declared, spec))
            listed = declared.get("type", [])
            names = [name or "null" for name in (listed if isinstance(listed, list) else [listed])]
            named = next((name for name in names if name not in JSON_TYPES), None)
            if named is None:
                if isinstance(listed, list) and names:
                    layers[-1]["type"] = (list(dict.fromkeys(names)), (*spec, "type"))
                break
            del layers[-1]["type"]
            if not self._can_inline(named, names, (*spec, "type")):
                break
            nullable |= "null" in names
            if self._needs_reference(named, replace(at, spec=spec, types=types), layers):
                target = {"$ref": self._refer(named, at, built)}
                layers.append(_located({"anyOf": [target]} if nullable else target, spec))
                break
            built.type_names.setdefault(pointer(at.schema), named)
            declared, spec = self._types[named], ("types", named)
            types = {**types, named: len(at.value)}
        keywords = {name: value for layer in reversed(layers) for name, value in layer.items()}
        if "fields" in keywords:  # a field adds to its type's
            each = (_located(*layer["fields"]) for layer in reversed(layers) if "fields" in layer)
            merged = {name: value for fields in each for name, value in fields.items()}
            keywords["fields"] = (merged, keywords["fields"][1])
            keywords = {"type": ("object", keywords["fields"][1])} | keywords
        if nullable and "const" in keywords:
            value, spec = keywords.pop("const")
            keywords["enum"] = ([value], spec)
        for name, null in _NULLS.items() if nullable else ():
            if name in keywords:
                value, spec = keywords[name]
                listed = value if isinstance(value, list) else [value]
                keywords[name] = (listed if null in listed else [*listed, null], spec)
        return keywords, replace(at, types=types, depth=at.depth + 1)

    def _needs_reference(self, name: str, at: _At, layers: list[Keywords]) -> bool:
        """A type that holds itself is published once, under `$defs`, unless it is added to."""
        is_extended = any("fields" in layer for layer in layers)
        if name in at.types:
            self._check_inside_itself(name, at, is_extended)
            return True
        is_its_definition = at.schema in ((), ("$defs", name))
        # Where one type is an alias or a branch of another, inlining finds any endless loop.
        is_within_a_type = len(at.value) in at.types.values()
        must_inline = is_extended or is_its_definition or is_within_a_type
        return name in self._recursive and not must_inline

    def _check_inside_itself(self, name: str, at: _At, is_extended: bool) -> None:
        if at.types[name] == len(at.value):
            cycle = " -> ".join([*list(at.types)[list(at.types).index(name) :], name])
            message = f"a type is defined as itself: {cycle}"
            hint = "A type can hold itself only in one of its fields or items."
        elif is_extended:
            message, hint = f"inside itself, {name} cannot be given more fields", "Add them to it."
        else:
            return
        self._report((*at.spec, "type"), "type-cycle", message, hint)
        raise InputError(self._document.problems)

    def _refer(self, name: str, at: _At, built: Built) -> str:
        place = ("$defs", name)
        built.references.append((name, dotted(at.value)))
        if name not in built.definitions:
            built.definitions[name] = {}
            home = _At(("types", name), place, at.value, depth=at.depth)
            built.definitions[name] |= self._schema({"type": name}, home, built)[0]
        return f"#{quote(pointer(place), safe='/$~')}"

    def _can_inline(self, name: str, beside: list[str], at: KeyPath) -> bool:
        if name not in self._types:
            options = [*self._types, *JSON_TYPES]
            hint = did_you_mean(_ALIASES.get(name, name), options, "Declare it under `types`.")
            self._report(at, "unknown-type", f"no type is named {name}", hint)
        elif set(beside) - {name, "null"}:
            self._report(at, "bad-value", f"only null can be listed beside {name}", "Use anyOf.")
        else:
            return True
        return False

    def _keyword(self, keyword: str, value: Any, at: _At, built: Built) -> Any:
        if keyword == "description":
            return self._references.expand(value)
        if keyword not in SCHEMA_MAPS and keyword not in SCHEMA_HOLDERS:
            return value

        def below(declared: Any, *steps: str | int) -> Any:
            named = keyword in ("properties", "prefixItems")
            step = ("*",) if keyword in _EVERY else steps if named else ()
            inner = replace(
                at,
                spec=(*at.spec, *steps),
                schema=(*at.schema, keyword, *steps),
                value=(*at.value, *step),
                whole=at.whole and keyword not in _PARTIAL,
            )
            return self._schema(declared, inner, built)[0]

        if keyword in SCHEMA_MAPS:
            return {name: below(declared, name) for name, declared in value.items()}
        if isinstance(value, list):
            return [below(declared, index) for index, declared in enumerate(value)]
        return below(value)

    def _add_error(
        self, schema: JsonObject, given: Any, spec: KeyPath, at: _At, built: Built
    ) -> None:
        codes: dict[str, str] = given if isinstance(given, dict) else {"*": given}
        for keyword, code in codes.items():
            if keyword not in ("*", "required") and keyword not in schema:
                hint = did_you_mean(keyword, schema)
                self._report((*spec, keyword), "unknown-key", f"the field has no {keyword}", hint)
            self._references.code(code, (*spec, keyword))
        built.errors[dotted(at.value)] = codes
        built.coded_fields.append((dotted(at.value), schema, codes))


def _located(mapping: JsonObject, at: KeyPath) -> Keywords:
    return {name: (value, (*at, name)) for name, value in mapping.items()}


def _close(schema: JsonObject, at: _At, built: Built) -> None:
    if at.whole and not {"additionalProperties", "unevaluatedProperties"} & schema.keys():
        built.closed[at.schema] = (at.value, schema)
        if built.is_input:
            close(schema)


def _join_parts(schema: JsonObject, at: _At, built: Built) -> None:
    """Parts that describe one object would refuse each other's fields, so close only the whole."""
    depth = len(at.schema)
    below = {
        place: found
        for place, found in built.closed.items()
        if place[:depth] == at.schema and place[depth : depth + 1] in (("allOf",), ("properties",))
    }
    parts = defaultdict(set)
    for place, (path, _) in below.items():
        parts[path].add(place[depth : depth + 2])
    for place, (path, node) in below.items():
        if path == at.value or len(parts[path]) > 1:
            del built.closed[place]
            node.pop("additionalProperties", None)
            node.pop("unevaluatedProperties", None)
    if at.value in parts:
        _close(schema, at, built)
