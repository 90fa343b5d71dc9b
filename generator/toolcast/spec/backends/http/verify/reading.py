"""What a tool's output declares of an answer, read without judging it.

The runtime does the same job and more. This is a second opinion, and shares only JMESPath with it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Final

from .....runtime import Tool
from .....runtime.backends.expressions import reader
from .....runtime.backends.http.operation import http_of
from .....runtime.contract.names import ADDED_FIELDS
from .....schema.collecting import grouped
from .....schema.projection import UNREADABLE
from .....schema.shape import Shape
from .....schema.values import KeyPath, mapping
from .names import type_of

GONE: Final = object()
"""Stands for a value that the result does not have."""

Leaves = frozenset[tuple[KeyPath, str]]
_NAME = re.compile(r'"((?:[^"\\]|\\.)*)"|([A-Za-z_]\w*)')


class Reading:
    def __init__(self, tool: Tool) -> None:
        assert tool.output
        self.root = tool.output.shape
        http = http_of(tool)
        self.sources, self.headers, self.withheld = http.sources, http.header_sources, http.withheld
        self.paging_names = _names_in((http.paging and http.paging.next) or "")
        """The members that the paging may read."""
        added = {name for name in ADDED_FIELDS if name != "next_cursor" or tool.paginate}
        self._added = {shape for name, shape in self.root.properties.items() if name in added}

    def fields(self, shape: Shape) -> dict[str, Shape]:
        """An object's fields that come from the answer's body."""
        return {
            name: child
            for name, child in shape.properties.items()
            if child not in self._added and child.at not in self.headers
        }

    def member(self, name: str, shape: Shape, raw: Any) -> Any:
        """A field's value in the raw value that holds it: None if it has none, or UNREADABLE."""
        if source := self.sources.get(shape.at):
            return reader(source)(raw)
        return mapping(raw).get(name)

    def item(self, shape: Shape, raw: Any) -> Any:
        return reader(self.sources[shape.at])(raw) if shape.at in self.sources else raw

    def is_whole(self, shape: Shape) -> bool:
        """Whether a field reads all of the value that holds it."""
        return self.sources.get(shape.at) == "@"

    def is_built(self, shape: Shape) -> bool:
        """Whether an object has a field with `from`, so that any value can be its source."""
        return any(child.at in self.sources for child in self.fields(shape).values())

    def names_read(self, shape: Shape) -> set[str]:
        """The members of a raw object that its fields may read."""
        names = set()
        for name, child in self.fields(shape).items():
            source = self.sources.get(child.at)
            if source == "@" and child.properties and not child.is_recursive:
                names |= self.names_read(child)
            names |= _names_in(source) if source else {name}
        return names

    def passes_on(self, shape: Shape, name: str) -> bool:
        """Whether an object lets an undeclared member through."""
        if name in self.withheld.get(shape.at, ()):
            return False
        others = shape.get("additionalProperties")
        is_open = others is True or not (shape.properties or others is False)
        return is_open or bool(shape.child(name))

    def form(self, shape: Shape, raw: Any, got: Any = GONE) -> Shape:
        """The branch of a union that a value is closest to."""
        if not shape.variants:
            return shape
        branches = [b for b in shape.alternatives if not b.variants and has_type(b, raw)]
        if not isinstance(raw, dict):
            return max(branches, key=lambda each: fits(each, raw), default=shape)

        def closeness(branch: Shape) -> tuple[bool, int]:
            is_taken = got is not GONE and fits(branch, got)
            explains = is_taken and all(n in branch.properties or n in raw for n in mapping(got))
            return explains, len(branch.properties.keys() & raw.keys())

        return max(branches, key=closeness, default=shape)

    def declared(self, shape: Shape | None, raw: Any) -> Any:
        """What the result would hold if every value were valid."""
        if shape is None or raw is None or raw is UNREADABLE:
            return None if raw is UNREADABLE else raw
        shape = self.form(shape, raw)
        if isinstance(raw, dict) or self.is_built(shape):
            others = {n: each for n, each in mapping(raw).items() if self.passes_on(shape, n)}
            return others | {
                name: self.declared(child, self.member(name, child, raw))
                for name, child in self.fields(shape).items()
            }
        if isinstance(raw, list) and (items := shape.items):
            return [self.declared(items, self.item(items, each)) for each in raw]
        return raw


def _names_in(expression: str) -> set[str]:
    return {quoted or bare for quoted, bare in _NAME.findall(expression)}


def has_type(shape: Shape, value: Any) -> bool:
    kinds = ("integer", "number") if type_of(value) == "integer" else (type_of(value),)
    return shape.types is None or not shape.types.isdisjoint(kinds)


def fits(shape: Shape, value: Any) -> bool:
    try:
        return shape.accepts(value)
    except ValueError:  # JSON cannot carry it
        return False


def text_of(scalar: Any) -> str:
    """Text that a scalar shares with its exact conversions, as 5, 5.0 and "5" do."""
    if isinstance(scalar, float) and scalar.is_integer():
        return str(int(scalar))
    return str(scalar).lower() if isinstance(scalar, bool) else str(scalar)


def leaves(value: Any) -> Leaves:
    return frozenset(_leaves(value, ()))


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, (*path, name))
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, (*path, "*"))
    elif value is not None:
        yield path, text_of(value)


def pair_up(expected: Sequence[Leaves], given: Sequence[Any]) -> dict[int, Any]:
    """By the index of each expected row, the given row that was made from it.

    Of several that are alike, the earliest is taken.
    """
    waiting = grouped((expected[index], index) for index in reversed(range(len(expected))))
    pairs, inexact = {}, []
    for row in given:
        if alike := waiting.get(found := leaves(row)):
            pairs[alike.pop()] = row
        else:
            inexact.append((row, found))
    for row, found in inexact:
        if free := [index for index in range(len(expected)) if index not in pairs]:
            pairs[max(free, key=lambda index: len(expected[index] & found))] = row
    return pairs
