"""Compares a tool's fields with a document's schemas, for `import --check`.

An input must allow nothing that the API refuses, and an output must need nothing that the API does
not promise. A `Shape` is always the tool's side, and a `Schema` the document's.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jmespath
import jsonschema_rs
from jsonschema_rs.canonical import Containment

from ...schema.documents import dotted
from ...schema.shape import Shape
from ...schema.values import JsonObject, KeyPath, short_json, type_name
from .input_fields import writable_fields
from .outputs import Outputs
from .schema_reader import Schemas
from .schemas import CONSTRAINTS, Schema, forms_of, types_of
from .secrets import Secrets

_NOT_FOLLOWED: JsonObject = {}
"""Stands for the result of a JMESPath expression that does more than pick fields and items."""


@dataclass(frozen=True)
class Misfit:
    """One way in which a spec and a document disagree."""

    path: KeyPath
    kind: str
    """With `path`, it identifies the misfit. Lock files store it, so never reword one."""
    message: str
    is_hint: bool = False
    """Whether the document only suggests it. If so, it never outlasts an update."""


def input_misfits(
    shape: Shape, schema: Schema, path: KeyPath, schemas: Schemas
) -> Iterator[Misfit]:
    """What an input allows and the API does not."""
    forms = forms_of(schema)
    for own in shape.alternatives:
        if own.variants or (own.is_only("null") and schema.is_nullable):
            continue
        each_form = (list(_form_misfits(own, form, path, schemas)) for form in forms)
        yield from min(each_form, key=_distance)


def _distance(misfits: list[Misfit]) -> tuple[int, int]:
    """How badly an input fits one form of a union. The nearest has its misfits deepest down."""
    return -min((len(each.path) for each in misfits), default=1000), len(misfits)


def _form_misfits(
    shape: Shape, schema: Schema, path: KeyPath, schemas: Schemas
) -> Iterator[Misfit]:
    name = dotted(path)
    allowed = [*schema.types, "null"] if schema.is_nullable else list(schema.types)
    if schema.types and (others := _types_not_in(shape.types or {"anything"}, allowed)):
        yield Misfit(path, "type", f"{name} must be {' or '.join(allowed)}, not {others}")
        return
    constraints = schema.constraints()
    constraints.pop("format", None)  # an import leaves most formats for the API to enforce
    if (choices := constraints.get("enum")) and shape.choices is not None:
        for value in shape.choices:
            if value is not None and value not in choices:
                yield Misfit(path, short_json(value), f"{name} cannot be {short_json(value)}")
        return
    for keyword, bound in constraints.items():
        if not _keeps_to(shape, keyword, bound):
            # An enum's values are no part of the kind, since a new one breaks nothing.
            kind = keyword if keyword == "enum" else f"{keyword} {short_json(bound)}"
            yield Misfit(path, kind, f"{name} must keep to {keyword} {short_json(bound)}")
    if shape.items and "items" in schema.keywords:
        items = schemas.read(schema.keywords["items"])
        yield from input_misfits(shape.items, items, (*path, "*"), schemas)
    if shape.properties and "object" in schema.types:
        members = writable_fields(schemas, schema)
        for key, field in shape.properties.items():
            if key in members:
                yield from input_misfits(field, schemas.read(members[key]), (*path, key), schemas)
            else:
                yield Misfit((*path, key), "gone", f"the API does not take {dotted((*path, key))}")
        for key in schema.required:
            if key in members and key not in shape.required and key not in shape.defaults:
                yield Misfit((*path, key), "required", f"the API requires {dotted((*path, key))}")


def _keeps_to(shape: Shape, keyword: str, bound: Any) -> bool:
    """Whether every value that the input allows is proved to satisfy this keyword."""
    if shape.get(keyword) == bound:
        return True
    own = {name: shape.get(name) for name in ("enum", *CONSTRAINTS) if shape.has(name)}
    own |= {"type": sorted(shape.types - {"null"})} if shape.types else {}
    try:
        outer, inner = (
            jsonschema_rs.canonicalize(each, validate_formats=True, offline=True)
            for each in ({keyword: bound}, own)
        )
    except ValueError:
        return False
    return bool(outer.covers(inner) == Containment.YES)


def _types_not_in(types: Iterable[str], allowed: Collection[str]) -> str:
    """The types that are not allowed, in words. An integer is allowed wherever a number is."""
    others = set(types) - set(allowed)
    if "number" in allowed:
        others.discard("integer")
    return " or ".join(sorted(others))


@dataclass(frozen=True)
class OutputFit:
    """Compares a tool's output with the schema of the API's answer."""

    outputs: Outputs
    sources: Mapping[str, str]
    """The JMESPath of each field that has `from`, by the field's pointer."""
    skipped: Collection[str] = ()
    """The fields that do not come from the body, by their pointers."""
    secrets: Secrets | None = None

    def misfits(self, shape: Shape, written: Any, path: KeyPath = ()) -> Iterator[Misfit]:
        """What a result needs and the answer does not promise."""
        schema, name = self.outputs.read(written), f"the result's {dotted(path)}"
        types = set(map(type_name, schema.keywords.get("enum", ()))) or types_of(schema)
        if path and shape.types and (others := _types_not_in(types, shape.types)):
            # An import leaves out, on purpose, a record that leads to credentials without end.
            is_hint = bool(self.secrets and self.secrets.are_in(schema))
            yield Misfit(path, "answer type", f"{name} may be {others}", is_hint)
            return
        for value in schema.keywords.get("enum", ()):
            if shape.choices is not None and not shape.accepts(value):
                shown = short_json(value)
                yield Misfit(path, f"answer {shown}", f"{name} may be {shown}")
        members = [("*", shape.items)] if shape.items else []
        for key, field in (*members, *shape.properties.items()):
            if field.at in self.skipped:
                continue
            found = schema.keywords.get("items", {}) if key == "*" else written
            if field.at in self.sources:
                found = self.follow(self.sources[field.at], found)
            elif key != "*":
                found = schema.properties.get(key)
            at = (*path, key)
            if found is None:
                yield Misfit(at, "answer gone", f"the answer has nothing for {dotted(at)}")
            elif found is not _NOT_FOLLOWED:
                yield from self.misfits(field, found, at)
                source = self.sources.get(field.at, key)
                if key in shape.required and self._may_lack(schema, source):
                    yield Misfit(at, "answer optional", f"the answer may lack {dotted(at)}")

    def follow(self, expression: str, written: Any) -> Any:
        """The schema of what JMESPath finds in an answer, or None if it finds nothing."""
        return self._visit(jmespath.compile(expression).parsed, written)

    def _may_lack(self, schema: Schema, key: str) -> bool:
        if key not in schema.properties:
            return False
        return key not in schema.required or self.outputs.read(schema.properties[key]).is_nullable

    def _visit(self, node: Any, written: Any) -> Any:
        """Evaluate one node of a parsed JMESPath expression on a schema, not on a value."""
        if written is None or written is _NOT_FOLLOWED:
            return written
        kind, children, schema = node["type"], node["children"], self.outputs.read(written)
        items = schema.keywords.get("items", {}) if "array" in schema.types else None
        if kind == "field":
            return schema.properties.get(node["value"])
        if kind in ("current", "identity", "slice"):
            return written
        if kind == "index":
            return items
        if kind in ("subexpression", "index_expression", "pipe", "flatten"):
            for child in children:
                written = self._visit(child, written)
            return written
        if kind in ("projection", "filter_projection"):
            rows = self._visit(children[0], written)
            item = self._visit(children[1], self._visit({"type": "index", "children": []}, rows))
            return item if item is None or item is _NOT_FOLLOWED else {"items": item}
        if kind == "function_expression" and len(children) == 1:
            return None if self._visit(children[0], written) is None else _NOT_FOLLOWED
        return _NOT_FOLLOWED
