"""Filling in defaults, and making `5.0` an `int` where one is declared."""

import copy
from typing import Any

from .numbers import as_decimal
from .shape import Shape

# Under these keywords, adding a member that is valid by itself can make the whole value invalid.
_CROSS_MEMBER_KEYWORDS = (
    *("anyOf", "oneOf", "allOf", "not", "if", "enum", "const", "contains", "uniqueItems"),
    *("dependentRequired", "dependentSchemas", "dependencies", "maxProperties"),
    *("propertyNames", "patternProperties"),
)


def with_integers(shapes: list[Shape], value: Any) -> Any:
    """The value, with each float such as `5.0` made an `int` where the schema asks for one."""
    if not shapes:
        return value
    if isinstance(value, float):
        is_integer = value.is_integer() and any(shape.is_integer for shape in shapes)
        return int(as_decimal(value)) if is_integer else value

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
    """Every shape that may describe one property or item of a value that has one of `shapes`."""
    if len(shapes) == 1 and not shapes[0].variants:
        return [child] if (child := shapes[0].child(step)) else []
    children = (child for shape in shapes for child in shape.possible_children(step))
    return list(dict.fromkeys(children))


def with_defaults(shape: Shape | None, value: Any, filling: frozenset[Shape] = frozenset()) -> Any:
    """The value, with the default of each absent field filled in.

    Defaults inside a union are left out, because the branch that the caller meant is unknown.
    `filling` holds the fields whose defaults are being filled in further up.
    """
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


def defaults_may_clash(root: Shape) -> bool:
    """Whether a default could turn a valid call into an invalid one, as under `oneOf`."""
    return any(_ties_members(shape) and _holds_defaults(shape) for _, shape in root.walk())


def _ties_members(shape: Shape) -> bool:
    """Whether a member's own schema is not all that decides if it may be added."""
    if shape.has(*_CROSS_MEMBER_KEYWORDS):
        return True
    return shape.has("$ref") and sum("properties" in part.node for part in shape.parts) > 1


def _holds_defaults(shape: Shape) -> bool:
    below = (each for _, child in shape.members() for _, each in child.walk())
    return bool(shape.defaults) or any(each.defaults for each in below)
