"""Turning a spec's fields into JSON Schema.

A field is JSON Schema with two additions. Its `type` may name one of the spec's `types`, which is
then inlined. And it may have toolcast's own keywords, such as `optional` and `untrusted`, which are
taken out of the schema and recorded in a `Built`.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from ...schema.documents import SCHEMA_HOLDERS, SCHEMA_MAPS, close, dotted, pointer
from ...schema.values import JsonObject, KeyPath
from ..model import CodedField
from ..references import SpecContext
from ..source.diagnostics import did_you_mean
from .built import Built, ClosedObject, Located, RecursiveUse
from .keywords import Keywords, check_keywords, with_null
from .recursion import recursive_types

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
FIELDS_PER_SCHEMA = 10_000
FIELDS_PER_SPEC = 200_000
FIELD_DEPTH = 24

# What people write for a JSON type. These are not accepted, but lead to a hint.
_MISTAKEN_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_MISTAKEN_TYPES |= {"list": "array", "dict": "object", "map": "object", "text": "string"}
# These say where a value comes from or goes to. A trait or section takes each where it is valid.
_VALID_ON = {
    **dict.fromkeys(("attribute", "from_claim"), "a top-level input"),
    **dict.fromkeys(("secret", "env"), "a setting under `config`"),
    "to": "a top-level input of a tool that has `http` or `forward`",
    "style": "a top-level input of a tool that has `http`",
    "from": "an output field of a tool that has `http` or `forward`",
    "others_except": "an object in the output of a tool that has `http` or `forward`",
    "from_header": "a top-level output field of a tool that has `http`",
}
OWN_KEYWORDS = ("fields", "optional", "untrusted", "error", *_VALID_ON)
# A schema under these describes only part of a value, so closing it would change its meaning.
_PARTIAL = ("not", "if", "then", "else", "dependentSchemas", "contains")


class _Position(NamedTuple):
    """Where a field is: its path in the spec, its schema path and its value path."""

    spec: KeyPath
    schema: KeyPath = ()
    value: KeyPath = ()
    types: Mapping[str, int] = {}
    """The named types that it is inside, each with the length of `value` where that type began."""
    is_partial: bool = False
    """Whether it is under one of the `_PARTIAL` keywords."""
    depth: int = 0

    def under(self, keyword: str, *steps: str | int) -> "_Position":
        """The position of a subschema. `steps` is its name or index, if `keyword` holds several."""
        value = self.value
        if keyword in ("properties", "prefixItems"):
            value += steps
        elif keyword in ("items", "additionalProperties", "patternProperties"):
            value += ("*",)
        spec, schema = (*self.spec, *steps), (*self.schema, keyword, *steps)
        is_partial = self.is_partial or keyword in _PARTIAL
        return _Position(spec, schema, value, self.types, is_partial, self.depth)


class Fields:
    """Builds every schema of one spec, from that spec's named types."""

    def __init__(self, types: JsonObject, context: SpecContext) -> None:
        self._types = types
        self._recursive = recursive_types(types)
        self._context = context
        self._report = context.document.report
        self._stop = context.document.stop
        self._count = 0
        self._checked: set[KeyPath] = set()

    def check_types(self) -> None:
        """Build each named type once, so that mistakes are reported even in one that is unused."""
        for name in self._types:
            at = ("types", name)
            if name in JSON_TYPES:
                self._report(at, "bad-name", f"{name} is a JSON type already", key=True)
            else:
                self._schema({"type": name}, _Position(at), Built(is_input=True))

    def build(self, fields: JsonObject | str, at: KeyPath, *, is_input: bool) -> Built:
        """One input or output. `fields` maps names to fields, or names a type that has fields."""
        built = Built(is_input)
        built.schema = {"type": "object"}
        built.written_at[""] = at
        located = _located(fields, at) if isinstance(fields, dict) else self._fields_of(fields, at)
        self._add_fields(built.schema, located, _Position(at), built)
        if built.definitions:
            built.schema["$defs"] = built.definitions
            _move_keywords_to_uses(built)
        # A recursive type has untrusted fields at endless paths, so its whole value is marked.
        for use in built.recursive_uses:
            if self._recursive[use.type_name] & built.untrusted_types:
                built.mark_untrusted(dotted(use.value_path))
        if is_input:
            self._read_attributes(built)
        return built

    def _read_attributes(self, built: Built) -> None:
        given = built.take_top_level("attribute")
        built.attributes = {name: attribute.value for name, attribute in given.items()}
        counts = Counter(built.attributes.get(name, name) for name in built.schema["properties"])
        for attribute, at in given.values():
            if counts[attribute] > 1:
                self._report(at, "conflict", f"another field has the attribute {attribute}")

    def _fields_of(self, name: str, at: KeyPath) -> Keywords:
        """The fields of a type that is named as a whole output."""
        keywords, _ = self._inline({"type": name}, _Position(at), Built(is_input=False))
        # Any other keyword applies to a field of this type, and a whole result is not a field.
        others = keywords.keys() - {"type", "fields", "description", "title", "examples"}
        if name in (*self._types, *JSON_TYPES) and (others or "fields" not in keywords):
            has = f"has {', '.join(sorted(others))}" if "fields" in keywords else "has no `fields`"
            hint = f"Give the result a field of that type, as in `{{value: {{type: {name}}}}}`."
            self._report(at, "bad-value", f"{name} cannot be a whole result: it {has}", hint)
        return dict(keywords["fields"].value) if "fields" in keywords else {}

    def report_misplaced(self, built: Built) -> None:
        """Report the keywords such as `to` that nothing has taken.

        Those in a named type are let pass, since the type may be used where they do apply.
        """
        for keyword, uses in built.untaken_keywords.items():
            message, hint = f"`{keyword}` would do nothing here", f"It is for {_VALID_ON[keyword]}."
            for _, at in uses.values():
                if at[0] != "types":
                    self._report(at, "misplaced", message, hint, key=True)

    def _add_fields(
        self, schema: JsonObject, fields: Keywords, at: _Position, built: Built
    ) -> None:
        properties = schema.setdefault("properties", {})
        required = list(schema.get("required", []))
        for name, (declared, spec) in fields.items():
            below = at.under("properties", name)._replace(spec=spec)
            properties[name], optional = self._schema(declared, below, built)
            if not optional and name not in required:
                required.append(name)
        if required:
            schema["required"] = required
        _close(schema, at, built)

    def _schema(self, declared: Any, at: _Position, built: Built) -> tuple[Any, bool]:
        """A field's schema, and whether the field is optional."""
        if not isinstance(declared, dict):
            return declared, False
        self._check_size(at, built)
        keywords, at = self._inline(declared, at, built)
        built.written_at[pointer(at.schema)] = at.spec
        schema: JsonObject = {}
        for keyword, (value, spec) in keywords.items():
            if keyword in SCHEMA_MAPS or keyword in SCHEMA_HOLDERS:
                schema[keyword] = self._subschemas(keyword, value, at._replace(spec=spec), built)
            elif keyword == "description":
                schema[keyword] = self._context.expand(value)
            elif keyword not in OWN_KEYWORDS:
                schema[keyword] = value
        if "others_except" in keywords and not built.is_input:
            schema.setdefault("additionalProperties", True)
        if "fields" in keywords:
            self._add_fields(schema, keywords["fields"].value, at, built)
        if "allOf" in schema:
            _reopen_parts(schema, at, built)
        self._record_own_keywords(schema, keywords, at, built)
        if at.spec not in self._checked:
            self._checked.add(at.spec)
            check_keywords(self._context.document, schema, keywords)
        says_optional = "optional" in keywords and keywords["optional"].value
        return schema, says_optional or "default" in schema

    def _record_own_keywords(
        self, schema: JsonObject, keywords: Keywords, at: _Position, built: Built
    ) -> None:
        for keyword in _VALID_ON:
            if keyword in keywords:
                built.untaken_keywords.setdefault(keyword, {})[at.schema] = keywords[keyword]
        if "untrusted" in keywords:
            built.untrusted[dotted(at.value)] = keywords["untrusted"].value
            if keywords["untrusted"].value:
                built.untrusted_types.update(at.types)
        if "error" in keywords and built.is_input:
            self._add_error(schema, keywords["error"], at, built)

    def _check_size(self, at: _Position, built: Built) -> None:
        self._count += 1
        if len(built.written_at) > FIELDS_PER_SCHEMA or self._count > FIELDS_PER_SPEC:
            limit = f"{FIELDS_PER_SCHEMA} in one schema, or {FIELDS_PER_SPEC} in all"
            self._stop(at.spec, "too-large", f"with types inlined, fields number over {limit}")
        if at.depth > FIELD_DEPTH:
            self._stop(at.spec, "too-deep", f"fields nest over {FIELD_DEPTH} levels deep")

    def _inline(
        self, declared: JsonObject, at: _Position, built: Built
    ) -> tuple[Keywords, _Position]:
        """A field's keywords, merged with those of the type that it names, and of that type's type.

        Each of these is one layer. The position that is returned has those types added.
        """
        layers: list[Keywords] = []
        spec, types, nullable = at.spec, at.types, False
        while True:
            layers.append(_located(declared, spec))
            listed = declared.get("type", [])
            # Unquoted, YAML reads the type `null` as None.
            names = [name or "null" for name in (listed if isinstance(listed, list) else [listed])]
            named = next((name for name in names if name not in JSON_TYPES), None)
            if named is None:
                if isinstance(listed, list) and names:
                    layers[-1]["type"] = Located(list(dict.fromkeys(names)), (*spec, "type"))
                break
            del layers[-1]["type"]
            if not self._can_inline(named, names, (*spec, "type")):
                break
            nullable |= "null" in names
            if self._needs_reference(named, at._replace(spec=spec, types=types), layers):
                target = {"$ref": self._refer(named, at, built)}
                layers.append(_located({"anyOf": [target]} if nullable else target, spec))
                if self._types[named].get("optional") or "default" in self._types[named]:
                    layers.append(_located({"optional": True}, ("types", named)))
                break
            built.type_names.setdefault(pointer(at.schema), named)
            declared, spec = self._types[named], ("types", named)
            types = {**types, named: len(at.value)}
        keywords = _merged(layers)
        if nullable:
            if "const" in keywords:
                value, place = keywords.pop("const")
                keywords["enum"] = Located([value], place)
            keywords = {k: Located(with_null(k, v), place) for k, (v, place) in keywords.items()}
        return keywords, at._replace(types=types, depth=at.depth + 1)

    def _needs_reference(self, name: str, at: _Position, layers: list[Keywords]) -> bool:
        """Whether a named type becomes a `$ref` here, in place of being inlined.

        A recursive type does, unless the field adds fields of its own to it.
        """
        is_extended = any("fields" in layer for layer in layers)
        if name in at.types:
            self._check_inside_itself(name, at, is_extended)
            return True
        is_its_definition = at.schema in ((), ("$defs", name))
        # An alias or a branch of another type is inlined, so that an endless loop is detected.
        is_alias_or_branch = len(at.value) in at.types.values()
        must_inline = is_extended or is_its_definition or is_alias_or_branch
        return name in self._recursive and not must_inline

    def _check_inside_itself(self, name: str, at: _Position, is_extended: bool) -> None:
        place = (*at.spec, "type")
        if at.types[name] == len(at.value):
            names = list(at.types)
            cycle = " -> ".join([*names[names.index(name) :], name])
            hint = "A type can hold itself only in one of its fields or items."
            self._stop(place, "type-cycle", f"a type is defined as itself: {cycle}", hint)
        if is_extended:
            message = f"inside itself, {name} cannot be given more fields"
            self._stop(place, "type-cycle", message, "Add them to it.")

    def _refer(self, name: str, at: _Position, built: Built) -> str:
        """The `$ref` to a recursive type, whose definition is built on first use."""
        path = ("$defs", name)
        built.recursive_uses.append(RecursiveUse(name, at.schema, at.value))
        if name not in built.definitions:
            built.definitions[name] = {}  # so that uses inside it do not build it again
            position = _Position(("types", name), path, at.value, depth=at.depth)
            built.definitions[name], _ = self._schema({"type": name}, position, built)
        return f"#{quote(pointer(path), safe='/$~')}"

    def _can_inline(self, name: str, listed_types: list[str], at: KeyPath) -> bool:
        if name not in self._types:
            meant, options = _MISTAKEN_TYPES.get(name, name), [*self._types, *JSON_TYPES]
            hint = did_you_mean(meant, options, "Declare it under `types`.")
            self._report(at, "unknown-type", f"no type is named {name}", hint)
        elif set(listed_types) - {name, "null"}:
            self._report(at, "bad-value", f"only null can be listed beside {name}", "Use anyOf.")
        else:
            return True
        return False

    def _subschemas(self, keyword: str, value: Any, at: _Position, built: Built) -> Any:
        """The value of a keyword that holds schemas, with each of them built."""

        def subschema(declared: Any, *steps: str | int) -> Any:
            return self._schema(declared, at.under(keyword, *steps), built)[0]

        if keyword in SCHEMA_MAPS:
            return {name: subschema(declared, name) for name, declared in value.items()}
        if isinstance(value, list):
            return [subschema(declared, index) for index, declared in enumerate(value)]
        return subschema(value)

    def _add_error(self, schema: JsonObject, error: Located, at: _Position, built: Built) -> None:
        codes = error.value if isinstance(error.value, dict) else {"*": error.value}
        for keyword, code in codes.items():
            place = (*error.at, keyword)
            if keyword not in ("*", "required") and keyword not in schema:
                hint = did_you_mean(keyword, schema)
                self._report(place, "unknown-key", f"the field has no {keyword}", hint)
            self._context.check_code(code, place)
        built.errors[dotted(at.value)] = codes
        built.coded_fields.append(CodedField(dotted(at.value), schema, codes))


def _located(mapping: JsonObject, at: KeyPath) -> Keywords:
    return {name: Located(value, (*at, name)) for name, value in mapping.items()}


def _merged(layers: list[Keywords]) -> Keywords:
    """An earlier layer's keyword replaces a later one's, except that their `fields` add up.

    `optional: true` also drops a later layer's default, since the field may then be left unset.
    """
    keywords: Keywords = {}
    fields: Keywords = {}
    for layer in reversed(layers):
        if "optional" in layer and layer["optional"].value:
            keywords.pop("default", None)
        keywords |= layer
        if "fields" in layer:
            fields |= _located(*layer["fields"])
    if "fields" not in keywords:
        return keywords
    at = keywords["fields"].at
    return {"type": Located("object", at), **keywords, "fields": Located(fields, at)}


def _move_keywords_to_uses(built: Built) -> None:
    """Give a recursive type's `to` and the like to the fields of that type, as inlining would."""
    for by_path in built.untaken_keywords.values():
        of_types = {name: by_path.pop(("$defs", name), None) for name in built.definitions}
        for use in built.recursive_uses:
            if located := of_types[use.type_name]:
                by_path.setdefault(use.schema_path, located)


def _close(schema: JsonObject, at: _Position, built: Built) -> None:
    """Make an object refuse undeclared fields, unless the spec says what to do with them.

    An output is only noted as closed. It is published open, so that it can gain fields later.
    """
    if at.is_partial or "additionalProperties" in schema or "unevaluatedProperties" in schema:
        return
    built.closed[at.schema] = ClosedObject(at.value, schema)
    if built.is_input:
        close(schema)


def _reopen_parts(schema: JsonObject, at: _Position, built: Built) -> None:
    """Reopen the parts of an `allOf`, and close the whole instead.

    Closed parts would refuse each other's fields. So would objects further down that several of
    the parts describe.
    """
    depth = len(at.schema)
    starts = ((*at.schema, "allOf"), (*at.schema, "properties"))
    inside = {path: each for path, each in built.closed.items() if path[: depth + 1] in starts}
    parts_by_value = defaultdict(set)
    for path, each in inside.items():
        parts_by_value[each.value_path].add(path[: depth + 2])
    for path, each in inside.items():
        if each.value_path == at.value or len(parts_by_value[each.value_path]) > 1:
            del built.closed[path]
            each.schema.pop("additionalProperties", None)
            each.schema.pop("unevaluatedProperties", None)
    if at.value in parts_by_value:
        _close(schema, at, built)
