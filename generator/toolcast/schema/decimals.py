"""Turning a result's Decimals, which `dumps` writes as strings, into numbers where needed."""

import math
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pydantic_core

from .defaults import possible_children
from .shape import Shape

# This turns dataclasses and models into dicts as `dumps` does, but leaves a Decimal as it is.
_TO_PYTHON = pydantic_core.SchemaSerializer({"type": "any"})


def with_decimals_as_numbers(root: Shape, original: object, written: Any) -> Any:
    """`written` is the JSON form of `original`. A string stays one if the schema allows that."""
    if not (texts := set(_decimal_texts(_TO_PYTHON.to_python(original)))):
        return written

    def converted(shapes: list[Shape], value: Any, prefer_text: bool) -> Any:
        def member(step: str | int, item: Any) -> Any:
            return converted(possible_children(shapes, step), item, prefer_text)

        if isinstance(value, dict):
            return {name: member(name, item) for name, item in value.items()}
        if isinstance(value, list):
            return [member(index, item) for index, item in enumerate(value)]
        if not isinstance(value, str) or value not in texts:
            return value
        if prefer_text and any(shape.accepts(value) for shape in shapes):
            return value
        exact = Decimal(value)
        number = int(exact) if exact == exact.to_integral_value() else float(exact)
        return number if any(shape.accepts(number) for shape in shapes) else value

    # In a union, the branch that would take the text may not be the branch that applies.
    cautious = converted([root], written, prefer_text=True)
    return cautious if root.accepts(cautious) else converted([root], written, prefer_text=False)


def _decimal_texts(value: object) -> Iterator[str]:
    if isinstance(value, Decimal) and value.is_finite() and math.isfinite(value):
        yield str(value)
    elif isinstance(value, dict | list | tuple | set | frozenset | deque):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _decimal_texts(member)
