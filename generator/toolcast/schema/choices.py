"""Checking many values against one enum."""

from collections.abc import Callable
from typing import Any

from .documents import has_references
from .shape import Shape
from .values import canonical, without


def quick_check(shape: Shape) -> Callable[[Any], bool]:
    """The same as `shape.accepts`, but with the enum's values looked up in a set.

    The validator searches an enum of non-integer numbers from the start for each value.
    """
    if "enum" not in shape.node or has_references(shape.node):
        return shape.accepts
    choices = set(map(canonical, shape.node["enum"]))
    rest = Shape(shape.dialect | without(shape.node, "enum"))
    return lambda value: canonical(value) in choices and rest.accepts(value)
