"""Filling in and leaving out defaults, and making `5.0` an `int` where one is declared."""

import copy
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from .shape import Shape
from .values import same

# Keywords through which adding one member can make the whole invalid.
_ENTANGLING = (
    *("anyOf", "oneOf", "allOf", "not", "if", "enum", "const", "contains", "uniqueItems"),
    *("dependentRequired", "dependentSchemas", "dependencies", "maxProperties"),
    *("propertyNames", "patternProperties"),
)


def with_integers(shapes: list[Shape], value: Any) -> Any:
    if not shapes:
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() and any(s.is_integer for s in shapes) else value

    def member(step: str | int, item: Any) -> Any:
        if not isinstance(item, float | dict | list):
            return item
        return with_integers(possible_children(shapes, step), item)

    if isinstance(value, dict):
        return {name: member(name, item) for name, item in value.items()}
    if isinstance(value, list):
        return [member(index, item) for index, item in enumerate(value)]
    return value


def possible_children(shapes: list[Shape], step: str | int) -> list[Shape]:
    return list(dict.fromkeys(c for shape in shapes for c in shape.possible_children(step)))


def with_defaults(shape: Shape | None, value: Any, filling: frozenset[Shape] = frozenset()) -> Any:
    """Defaults inside a union are left alone: which branch the caller meant is unknown."""
    if shape is None or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [with_defaults(shape.child(i), item, filling) for i, item in enumerate(value)]
    filled = {name: with_defaults(shape.child(name), item, filling) for name, item in value.items()}
    for name, default in shape.defaults.items():
        child = shape.properties[name]
        if name not in filled and child not in filling:  # a recursive default would never end
            filled[name] = with_defaults(child, copy.deepcopy(default), filling | {child})
    return filled


def spellings(root: Shape | None, value: Any) -> Iterator[Any]:
    """The ways to write a value that has its defaults, by leaving out some of those defaults.

    The first leaves out all, and the second none. Then come those that are nearest to either.
    """
    found: dict[Shape, None] = {}

    def written(shape: Shape | None, value: Any, kept: set[Shape]) -> Any:
        if shape is None or not isinstance(value, dict | list):
            return value
        if isinstance(value, list):
            return [written(shape.child(i), item, kept) for i, item in enumerate(value)]
        members = {name: written(shape.child(name), item, kept) for name, item in value.items()}
        for name, default in shape.defaults.items():
            child = shape.properties[name]
            if name in value and same(value[name], with_defaults(child, default)):
                found[child] = None
                if child not in kept:
                    del members[name]
        return members

    yield written(root, value, set())
    fields = list(found)
    for count in range(len(fields) // 2 + 1):
        for chosen in map(set, combinations(fields, count)):
            yield written(root, value, set(fields) - chosen)
            if 0 < count < len(fields) / 2:
                yield written(root, value, chosen)


def defaults_may_clash(root: Shape) -> bool:
    """Whether a default could turn a valid call into an invalid one, as under `oneOf`."""

    def has_defaults(shape: Shape) -> bool:
        below = [shape, *(s for _, child in shape.members() for _, s in child.walk())]
        return any(s.defaults for s in below)

    return any(
        has_defaults(shape)
        for _, shape in root.walk()
        if shape.has(*_ENTANGLING) or sum("properties" in part.node for part in shape.parts) > 1
    )
