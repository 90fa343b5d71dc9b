"""Lossless repair of a failed call, for hosts that send `"12"` for 12 or null for absent."""

from decimal import Decimal
from typing import Any

from . import limits
from .defaults import possible_children
from .shape import Shape
from .values import JsonObject, loads, type_name


class Repair:
    """One walk over the declared types. It stops looking after `REPAIR_VALUES` values."""

    def __init__(self, *, drop_empty: bool) -> None:
        self._drop_empty = drop_empty
        self._budget = limits.REPAIR_VALUES

    def value(self, shapes: list[Shape], value: Any) -> Any:
        if not shapes:
            return value
        if isinstance(value, str):
            value = _decoded(shapes, value)
        if not isinstance(value, dict | list) or len(value) > self._budget:
            return value
        self._budget -= len(value)
        if isinstance(value, dict):
            return self._object(shapes, value)
        return [self.value(possible_children(shapes, i), item) for i, item in enumerate(value)]

    def _object(self, shapes: list[Shape], value: JsonObject) -> JsonObject:
        repaired = {}
        for name, item in value.items():
            children = possible_children(shapes, name)
            blank = item is None or (self._drop_empty and item == "")
            if blank and _is_optional(shapes, name) and not any(c.accepts(item) for c in children):
                continue
            repaired[name] = self.value(children, item)
        return repaired


def _is_optional(shapes: list[Shape], name: str) -> bool:
    declaring = [form for shape in shapes for form in shape.alternatives if name in form.properties]
    return bool(declaring) and not any(name in form.required for form in declaring)


def _decoded(shapes: list[Shape], text: str) -> Any:
    if any(shape.types is None or "string" in shape.types for shape in shapes):
        return text
    try:
        value = loads(text)
        if isinstance(value, float) and Decimal(repr(value)) != Decimal(text):
            return text  # digits would be lost
    except (ValueError, ArithmeticError):
        return text
    declared = {name for shape in shapes for name in shape.types or ()} - {"null"}
    found = type_name(value)
    return value if found in declared or (found == "integer" and "number" in declared) else text
