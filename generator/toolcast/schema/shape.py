"""`Shape`: a view of one place in a JSON Schema, which answers questions about the value there.

A shape follows `$ref` and `allOf`, so that callers need not. It has three kinds of neighbour:

- Its *parts* always apply with it: the target of its `$ref`, and each schema in its `allOf`.
- Its *variants* are the branches of its `anyOf` and `oneOf`.
- Its *members* describe what the value holds: properties and items.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from .collecting import grouped, reachable
from .documents import (
    NESTING,
    Schema,
    as_compiled,
    compile_schema,
    dialect_of,
    follow_pointer,
    has_references,
    pointer,
)
from .numbers import as_decimals
from .values import JsonObject, KeyPath, as_text, listed, type_name

if TYPE_CHECKING:
    import jsonschema_rs

Types = frozenset[str] | None
"""The JSON types allowed at a place; None where the schema does not say."""

_ROOT = "json-schema:///root"  # a path, so that a relative `$id` resolves against it


class Shape:
    """One place in a schema. There is one Shape per place, so recursive schemas form a graph."""

    def __init__(self, root: Schema, at: str = "", known: dict[str, Shape] | None = None) -> None:
        self.root = root
        self.at = at
        """Its JSON Pointer in `root`."""
        self._known = {at: self} if known is None else known
        node = follow_pointer(root, at)
        self.node: JsonObject = node if isinstance(node, dict) else {}
        self.forbidden = node is False or self.node.get("not") in ({}, True)
        """Whether the schema is `false` or the like, so that no value fits."""
        # Most shapes are plain fields. Their answers cost less to give now than on first use.
        if NESTING.isdisjoint(self.node) and "$ref" not in self.node:
            self.parts = self.alternatives = [self]
            self.keywords, self.target, self.properties = self.node, None, {}
            self.variants, self._below = [], []

    def _shape(self, at: str) -> Shape:
        if at not in self._known:
            self._known[at] = Shape(self.root, at, self._known)
        return self._known[at]

    def under(self, *steps: str | int) -> Shape:
        """The shape of the subschema at these keys, as in `under("properties", "id")`."""
        return self._shape(self.at + pointer(steps))

    def _listed(self, keyword: str) -> list[Shape]:
        held = self.node.get(keyword)
        count = len(held) if isinstance(held, list) else 0
        return [self.under(keyword, index) for index in range(count)]

    def _listed_in_parts(self, *keywords: str) -> list[Shape]:
        held = [(part, each) for part in self.parts for each in keywords if each in part.node]
        return [shape for part, each in held for shape in part._listed(each)]

    def _single(self, keyword: str) -> Shape | None:
        for part in self.parts:
            if isinstance(part.node.get(keyword), dict):
                return part.under(keyword)
        return None

    @cached_property
    def target(self) -> Shape | None:
        return self.resolve(self.node.get("$ref"))

    def resolve(self, reference: object) -> Shape | None:
        """Where a `$ref` points, if that is a JSON Pointer into this document."""
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        try:
            return self._shape(unquote(reference[1:]))
        except LookupError:
            return None

    @cached_property
    def parts(self) -> list[Shape]:
        """This schema and those that always apply with it, through `$ref` and `allOf`."""
        return reachable([self], lambda shape: [shape.target, *shape._listed("allOf")])

    @cached_property
    def variants(self) -> list[Shape]:
        """The branches of `anyOf` and `oneOf`."""
        return self._listed_in_parts("anyOf", "oneOf")

    @cached_property
    def alternatives(self) -> list[Shape]:
        """This shape and its variants at any depth."""
        return reachable([self], lambda shape: shape.variants) if self.variants else [self]

    @cached_property
    def keywords(self) -> JsonObject:
        """Each keyword's value in the first part that has it."""
        return reduce(or_, [part.node for part in reversed(self.parts)])

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.keywords.get(keyword, default)

    def has(self, *keywords: str) -> bool:
        return not self.keywords.keys().isdisjoint(keywords)

    @cached_property
    def choices(self) -> list[Any] | None:
        """The values of `enum` or `const`."""
        return [self.get("const")] if self.has("const") else self.get("enum")

    @cached_property
    def types(self) -> Types:
        if not self.variants:
            return self._types({})
        # A union may hold itself. So each starts with no types, and gains them until none does.
        known: dict[Shape, Types] = dict.fromkeys(reversed(self.alternatives), frozenset())
        before = None
        while known != before:
            before = known.copy()
            for shape in known:
                known[shape] = shape._types(known)
        return known[self]

    def _types(self, known: dict[Shape, Types]) -> Types:
        """Its types, given those of its variants."""
        if self.forbidden:
            return frozenset()
        found: Types = None
        for part in self.parts:
            if declared := part.node.get("type"):
                found = _intersect(found, frozenset(listed(declared)))
        if self.choices is not None:
            found = _intersect(found, frozenset(map(type_name, self.choices)))
        of_variants = [known[variant] for variant in self.variants]
        if of_variants and None not in of_variants:
            union = frozenset(name for types in of_variants for name in types or ())
            found = _intersect(found, union)
        return found

    def is_only(self, name: str) -> bool:
        return self.types == frozenset({name})

    @cached_property
    def is_integer(self) -> bool:
        """Whether the only numbers that it allows are integers."""
        return self.types is not None and "integer" in self.types and "number" not in self.types

    @cached_property
    def properties(self) -> dict[str, Shape]:
        found: dict[str, Shape] = {}
        for part in self.parts:
            for name in part.node.get("properties", ()):
                found.setdefault(name, part.under("properties", name))
        return found

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(name for part in self.parts for name in part.node.get("required", ()))

    @cached_property
    def is_closed(self) -> bool:
        """Whether an object can hold its declared properties only."""
        others = self.get("additionalProperties", self.get("unevaluatedProperties"))
        return others is False and not self.has("patternProperties")

    @cached_property
    def extra(self) -> Shape | None:
        """The shape of an object's undeclared properties, if they have one."""
        return self._single("additionalProperties")

    @cached_property
    def prefix(self) -> list[Shape]:
        """The shapes of a tuple's leading items. Draft 7 lists them under `items`."""
        return self._listed_in_parts("prefixItems", "items")

    @cached_property
    def items(self) -> Shape | None:
        return self._single("items")

    @cached_property
    def _patterned(self) -> list[tuple[Callable[[str], bool], Shape]]:
        return [
            (compile_schema({"pattern": key}).is_valid, part.under("patternProperties", key))
            for part in self.parts
            for key in part.node.get("patternProperties", ())
        ]

    def child(self, step: str | int) -> Shape | None:
        """The shape of one property or item."""
        if isinstance(step, int):
            return self.prefix[step] if step < len(self.prefix) else self.items
        if step in self.properties:
            return self.properties[step]
        return next((shape for matches, shape in self._patterned if matches(step)), self.extra)

    def possible_children(self, step: str | int) -> list[Shape]:
        """The shapes that one property or item has under each alternative."""
        return [child for shape in self.alternatives if (child := shape.child(step))]

    def members(self) -> list[tuple[str | int, Shape]]:
        """The declared children. `*` stands for every item, or every other key."""
        others = (self.items, self.extra, *(shape for _, shape in self._patterned))
        starred = [("*", shape) for shape in others if shape]
        return [*self.properties.items(), *enumerate(self.prefix), *starred]

    def members_at(self, step: str | int) -> list[Shape]:
        """The shapes that `members` gives with this step. Only `*` can have several."""
        return self._members_by_step.get(step, [])

    @cached_property
    def _members_by_step(self) -> dict[str | int, list[Shape]]:
        return grouped(self.members())

    def walk(self) -> Iterator[tuple[KeyPath, Shape]]:
        """This shape and each one below it, once, with the path of the value that it describes."""
        return self._walk() if self.at else iter(self._places)

    @cached_property
    def _places(self) -> list[tuple[KeyPath, Shape]]:
        """Most rules walk the whole schema, so that walk is kept."""
        return list(self._walk())

    def _walk(self) -> Iterator[tuple[KeyPath, Shape]]:
        seen: set[Shape] = set()
        pending: list[tuple[KeyPath, Shape]] = [((), self)]
        while pending:
            path, shape = pending.pop()
            if shape not in seen:
                seen.add(shape)
                yield path, shape
                pending += [(path + steps, child) for steps, child in reversed(shape._below)]

    @cached_property
    def is_recursive(self) -> bool:
        """Whether a value of this shape can hold another value of this shape."""
        seen: set[Shape] = set()
        pending = [self]
        while pending and self not in seen:
            fresh = {child for _, child in pending.pop()._below} - seen
            seen |= fresh
            pending += fresh
        return any(self in shape.parts for shape in seen)

    @cached_property
    def _below(self) -> list[tuple[KeyPath, Shape]]:
        members: list[tuple[KeyPath, Shape]] = [((step,), child) for step, child in self.members()]
        return members + [((), variant) for variant in self.variants]

    @cached_property
    def defaults(self) -> JsonObject:
        """The defaults of the optional properties, except any that break their own schema."""
        return {
            name: shape.get("default")
            for name, shape in self.properties.items()
            if name not in self.required
            and shape.has("default")
            and shape.accepts(shape.get("default"))
        }

    def about(self, name: str) -> str:
        """A property's description, choices and default, for a reader who sees no schema."""
        shape = self.properties[name]
        sentences = [shape.get("description")]
        if shape.choices:
            sentences.append(f"One of {', '.join(map(as_text, shape.choices))}.")
        if name in self.defaults:
            sentences.append(f"Default: {as_text(self.defaults[name])}.")
        return " ".join(filter(None, sentences))

    @cached_property
    def validator(self) -> jsonschema_rs.Validator:
        if not self.at:
            return compile_schema(self.root)
        if has_references(self.node):
            registry = self._shape("")._registry
            return compile_schema({"$ref": f"{_ROOT}#{quote(self.at)}"}, registry=registry)
        return compile_schema(False if self.forbidden else self.dialect | self.node)

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        from jsonschema_rs import Registry

        return Registry([(_ROOT, as_compiled(self.root))])

    @cached_property
    def dialect(self) -> JsonObject:
        return self._shape("").dialect if self.at else dialect_of(self.root)

    def accepts(self, value: Any) -> bool:
        return self.validator.is_valid(as_decimals(value))


def _intersect(first: Types, second: frozenset[str]) -> frozenset[str]:
    if first is None:
        return second
    common = first & second
    if all(types & {"integer", "number"} for types in (first, second)):
        common |= {"integer"}  # every integer is a number too
    return common
