"""Works out the form in which a profile publishes each place of an input schema.

References are written out. What a strict mode has no schema for becomes JSON text: a map, an
untyped or recursive value, and a union whose branches could be mistaken for one another.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ..defaults import defaults_may_clash
from ..documents import Schema
from ..numbers import FIRST_LONG
from ..shape import Shape
from ..values import JsonObject, canonical, dumps, without
from ..wording import joined, with_words
from .flattening import Flattener, types_of
from .forms import SET_NULL, Array, Form, LongInteger, Null, Object, Text, Union, can_be_told_apart
from .keywords import has_words, sort_keywords
from .table import Profile, count_choices

_MOST_DEPTH = 9  # OpenAI takes ten levels, and `Null` needs one
_MOST_PLACES = 1_000  # in one argument, since writing out references can multiply them
_OTHERS = "other_fields"
_ANNOTATIONS = ("description", "title", "default", "examples", "$schema", "$defs", "definitions")
_UNIONS = ("anyOf", "oneOf")


class _NoSchemaError(Exception):
    """The profile has no schema for this value."""


class _TooLargeError(Exception):
    """An argument has more than `_MOST_PLACES`."""


class _Place(NamedTuple):
    depth: int
    shape: Shape | None
    """The shape from which the server fills in defaults here, if it does."""

    def child(self, step: str | int) -> "_Place":
        return _Place(self.depth + 1, self.shape and self.shape.child(step))


def form_of(schema: JsonObject, profile: Profile) -> Form:
    """The form of a tool's arguments. Its `schema` is the one to publish."""
    form = _Builder(schema, profile).root()
    if profile.most_choices and count_choices(form.schema) > profile.most_choices:
        return _Builder(schema, replace(profile, keywords=profile.keywords - {"enum"})).root()
    return form


class _Builder:
    def __init__(self, schema: JsonObject, profile: Profile) -> None:
        self._schema, self._profile = schema, profile
        self._flattener = Flattener(schema)
        self._places_left = _MOST_PLACES

    def root(self) -> Form:
        node, shape = self._flattener.flat(self._schema, is_root=True), Shape(self._schema)
        form = self._object(node, _Place(0, None if defaults_may_clash(shape) else shape))
        _describe(form, node)
        if form.null_is_absent:
            _add_words(form.schema, "Send null for an optional field that you do not give.")
        return form

    def _field(self, schema: Schema, place: _Place, *, is_optional: bool, is_filled: bool) -> Form:
        """`is_filled` says that the server puts the field's default in place of an absent one."""
        node = self._flattener.flat(schema)
        takes_null = is_optional and self._profile.requires_all
        if place.depth == 1:
            self._places_left = _MOST_PLACES
        try:
            branches = self._branches(node, place)
            if is_filled and node["default"] is None:  # so null need not be sent
                branches = _without_null(branches) or branches
            elif takes_null and branches != _without_null(branches):
                branches = [*_without_null(branches), Null()]
            if not (branches and can_be_told_apart(branches)):
                raise _NoSchemaError
        except (_NoSchemaError, _TooLargeError) as error:
            if isinstance(error, _TooLargeError) and place.depth > 1:
                raise
            branches = [self._text(node)]
        branches += self._for_long_integers(node, branches)
        if takes_null:
            branches = [*_without_null(branches), _null()]
        form = self._union(branches)
        if is_optional and node.get("default") is not None:
            is_kept = "default" in self._profile.keywords and _is_spelt_as_it_is(form)
            (form.schema if is_kept else form.dropped)["default"] = node["default"]
        _describe(form, node)
        if any(isinstance(branch, Null) for branch in branches):
            mark = _as_code({SET_NULL: True})
            _add_words(form.schema, f"To make it null, send {mark}; a plain null means not given.")
        return self._in_dialect(form)

    def _branches(self, node: JsonObject, place: _Place) -> list[Form]:
        """A form for each kind of value that a flat schema takes. Each has one type."""
        self._places_left -= 1
        if self._places_left < 0:
            raise _TooLargeError
        if "$ref" in node or "$dynamicRef" in node:
            raise _NoSchemaError
        union = next((keyword for keyword in _UNIONS if keyword in node), None)
        if union and not (node.get("properties") and "type" in node):
            shared = without(node, union, *_ANNOTATIONS)
            found = []
            for variant in node[union]:
                merged = self._flattener.flat({"allOf": [shared, variant]})
                branches = self._branches(merged, place._replace(shape=None))
                if branches and merged.get("description"):
                    _lead_with(branches[0].schema, merged["description"])
                found += branches
            return found
        if (types := types_of(node)) is None:
            raise _NoSchemaError
        return [self._of_type(node, kind, place) for kind in types]

    def _for_long_integers(self, node: JsonObject, branches: list[Form]) -> list[Form]:
        """One more branch, if a valid integer could be refused as rounded by the host."""
        if not self._profile.spells_long_integers or _is_no_id(node):
            return []
        if any(branch.schema["type"] == "string" for branch in branches):
            return []
        integers = [b.schema | b.dropped for b in branches if b.schema["type"] == "integer"]
        return [LongInteger()] if any(map(_may_be_long, integers)) else []

    def _of_type(self, node: JsonObject, kind: str, place: _Place) -> Form:
        if kind not in ("object", "array"):
            return Form(**self._constrained(node, kind))
        if "enum" in node or place.depth >= _MOST_DEPTH:
            raise _NoSchemaError
        return self._object(node, place) if kind == "object" else self._array(node, place)

    def _constrained(self, node: JsonObject, kind: str) -> dict[str, Any]:
        """The `schema` and `dropped` of a value of one type, apart from its members."""
        kept, worded, quoted = sort_keywords(node, kind, self._profile)
        if choices := quoted.pop("enum", None):
            _add_words(kept, f"One of {_as_code(choices)}.")
        if quoted:
            _add_words(kept, self._must_fit(quoted))
        return {"schema": kept, "dropped": worded}

    def _array(self, node: JsonObject, place: _Place) -> Form:
        if isinstance(node.get("items"), list):  # a tuple, as draft 7 writes it
            node = node | {"prefixItems": node["items"], "items": node.get("additionalItems", True)}
        items, below = node.get("items", True), place.child(0)
        if prefix := node.get("prefixItems"):
            if items is False:
                node = {"maxItems": len(prefix)} | node
            has_more = node.get("maxItems", len(prefix) + 1) > len(prefix)
            kinds = {canonical(each): each for each in [*prefix, *([items] if has_more else [])]}
            items, below = {"anyOf": list(kinds.values())}, below._replace(shape=None)
        item = self._flattener.flat(items)
        branches = self._branches(item, below)
        if not (branches and can_be_told_apart(branches)):
            raise _NoSchemaError
        member = self._union(branches + self._for_long_integers(item, branches))
        _lead_with(member.schema, item.get("description"))
        form = Array(**self._constrained(node, "array"), items=self._in_dialect(member))
        form.schema["items"] = member.schema
        form.dropped["items"] = member.dropped
        return form

    def _object(self, node: JsonObject, place: _Place) -> Object:
        needed = node.get("required", ())
        declared = self._declared(node)
        is_open = self._is_open(node, is_root=not place.depth)
        if place.depth and not declared and (is_open or self._profile.is_openapi):
            raise _NoSchemaError
        filled = place.shape.defaults if place.shape else {}
        fields = {
            name: self._field(
                schema, place.child(name), is_optional=name not in needed, is_filled=name in filled
            )
            for name, schema in declared.items()
        }
        with_default = [name for name in filled if "default" in fields[name].schema]
        others = None
        if is_open:
            others = _OTHERS
            while others in fields:
                others += "_"
            fields[others] = self._others(node)
            with_default.append(others)
        optional = [name for name in fields if name not in needed]
        required = [
            name
            for name in fields
            if name in needed
            or self._profile.requires_all
            or (self._profile.requires_defaults and name in with_default)
        ]
        flat = {name: self._flattener.flat(declared[name]) for name in needed if name in declared}
        form = Object(
            **self._constrained(node, "object"),
            fields=fields,
            required=needed,
            null_is_absent=frozenset(optional if self._profile.requires_all else ()),
            tags={
                name: each["enum"]
                for name, each in flat.items()
                if "enum" in each and fields[name].is_plain
            },
            others=others,
        )
        form.schema["properties"] = {name: each.schema for name, each in fields.items()}
        form.schema["required"] = required
        if not self._profile.is_openapi:
            form.schema["additionalProperties"] = False
        return form

    def _declared(self, node: JsonObject) -> dict[str, Schema]:
        """An object's fields, with those that it has only in some cases or only requires."""
        declared: dict[str, Schema] = dict(node.get("properties", {}))
        cases: dict[str, list[Schema]] = {}
        for case in self._cases(node):
            for name, schema in case.get("properties", {}).items():
                if name not in declared and schema not in cases.setdefault(name, []):
                    cases[name].append(schema)
        declared |= {name: {"anyOf": schemas} for name, schemas in cases.items()}
        rest = True if "patternProperties" in node else node.get("additionalProperties", True)
        declared |= {name: rest for name in node.get("required", ()) if name not in declared}
        return {name: schema for name, schema in declared.items() if schema is not False}

    def _cases(self, node: JsonObject) -> Iterator[JsonObject]:
        """The schemas that apply to an object only in some cases."""
        schemas = [*node.get("anyOf", ()), *node.get("oneOf", ())]
        schemas += [node[keyword] for keyword in ("then", "else") if keyword in node]
        return map(self._flattener.flat, [*schemas, *node.get("dependentSchemas", {}).values()])

    def _is_open(self, node: JsonObject, *, is_root: bool) -> bool:
        """Whether it takes undeclared fields.

        Most tools take undeclared arguments only because they never thought to refuse them, so the
        root must say that it does, or have a rule that may ask for one.
        """
        rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
        if "patternProperties" in node or rest is not None:
            return "patternProperties" in node or rest is not False
        _, worded, quoted = sort_keywords(node, "object", self._profile)
        return not is_root or bool(worded or quoted)

    def _others(self, node: JsonObject) -> Form:
        rules = {
            keyword: node[keyword]
            for keyword in ("additionalProperties", "unevaluatedProperties", "patternProperties")
            if node.get(keyword, True) not in ({}, True)
        }
        text = self._text({"type": "object"} | rules)
        form = self._union([text, _null()]) if self._profile.requires_all else text
        _describe(form, {"description": "Any fields but those listed, or {} for none."})
        return form

    def _text(self, node: JsonObject) -> Form:
        worded = {key: value for key, value in node.items() if has_words(key, value)}
        rest = without(node, *worded, *_ANNOTATIONS)
        schema = {"type": "string"}
        if rest.get("type") in ("object", "array"):
            _add_words(schema, f"Send the {rest.pop('type')} as JSON text.")
        else:
            _add_words(schema, "Send it as JSON text, in which a string has quotes of its own.")
        if rest:
            _add_words(schema, self._must_fit(rest))
        return Text(schema=schema, dropped=without(worded, "default"))

    def _must_fit(self, schema: JsonObject) -> str:
        definitions = self._flattener.definitions(schema).items()
        where = "".join(f", where {name} is {_as_code(each)}" for name, each in definitions)
        return f"It must fit {_as_code(schema)}{where}."

    def _union(self, branches: list[Form]) -> Form:
        real = _without_null(branches)
        if len(real) < len(branches):  # one null is enough
            branches = [*real, _null()]
        if len(branches) == 1:
            return branches[0]
        form = Union(schema={"anyOf": [each.schema for each in branches]}, branches=branches)
        values = [each for each in real if not isinstance(each, Null | LongInteger)]
        if len(values) != 1:
            form.dropped = {"anyOf": [{"type": b.schema["type"]} | b.dropped for b in values]}
        else:  # some hosts show only the field's own description
            form.dropped = values[0].dropped
            _lead_with(form.schema, values[0].schema.pop("description", None))
        return form

    def _in_dialect(self, form: Form) -> Form:
        if self._profile.is_openapi and isinstance(form, Union):
            first, *more = [each.schema for each in _without_null(list(form.branches))]
            _lead_with(first, form.schema.get("description"))
            first |= without(form.schema, "anyOf", "description")
            if len(form.branches) > 1 + len(more):
                first["nullable"] = True
            form.schema = {"anyOf": [first, *more]} if more else first
        return form


def _is_no_id(node: JsonObject) -> bool:
    """An ID has no default. A page number has one, and often no bound."""
    return node.get("default") is not None or node.get("format") == "int32" or "enum" in node


def _may_be_long(integer: JsonObject) -> bool:
    bounds = (integer.get(name, FIRST_LONG) for name in ("maximum", "exclusiveMaximum"))
    return "enum" not in integer and all(bound >= FIRST_LONG for bound in bounds)


def _null() -> Form:
    return Form(schema={"type": "null"})


def _without_null(branches: list[Form]) -> list[Form]:
    return [branch for branch in branches if branch.schema["type"] != "null"]


def _is_spelt_as_it_is(form: Form) -> bool:
    """An object is not, since it may require more fields than the full schema does."""
    if isinstance(form, Union):
        return all(map(_is_spelt_as_it_is, form.branches))
    if isinstance(form, Array):
        return _is_spelt_as_it_is(form.items)
    return type(form) in (Form, LongInteger)


def _describe(form: Form, node: JsonObject) -> None:
    """Give a field the author's words, then those for what was dropped, then the form's own."""
    about = {key: node[key] for key in ("description", "examples") if key in node}
    _lead_with(form.schema, with_words(form.dropped | about).get("description"))


def _lead_with(schema: JsonObject, text: str | None) -> None:
    if text and text != schema.get("description"):
        schema["description"] = joined(text, schema.get("description", ""))


def _add_words(schema: JsonObject, text: str) -> None:
    schema["description"] = joined(schema.get("description", ""), text)


def _as_code(value: Any) -> str:
    return f"`{dumps(value).decode()}`"
