"""Repairing invalid arguments, for hosts that send `"12"` for 12 or null for an absent value."""

import re
from decimal import Decimal
from typing import Any

from . import limits
from .collecting import grouped
from .defaults import possible_children
from .numbers import FIRST_LONG, holds_long_number
from .shape import Shape
from .values import JsonObject, loads, type_name

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
BOOLEANS = {word: True for word in ("true", "yes", "on", "1")}
BOOLEANS |= {word: False for word in ("false", "no", "off", "0")}


class Repair:
    """One attempt to repair a value. It stops looking after `REPAIR_VALUES` values.

    The two options are guesses, which are safe only for a tool that reads. `drop_empty` treats ""
    as an absent value. `spell_integers` turns 417 into "417", though the model may have written
    "0417".

    With `only_long_numbers`, it does no more than read those from strings, which is the only way
    in which some hosts can send them.
    """

    def __init__(
        self, *, drop_empty: bool, spell_integers: bool, only_long_numbers: bool = False
    ) -> None:
        self._only_long_numbers = only_long_numbers
        self._drop_empty = drop_empty
        self._spell_integers = spell_integers
        self._budget = limits.REPAIR_VALUES
        self._enums: dict[Shape, dict[Decimal | str, list[str]]] = {}

    def value(self, shapes: list[Shape], value: Any) -> Any:
        if not shapes:
            return value
        if isinstance(value, str):
            parsed = _parsed_as_json(shapes, value)
            is_long = isinstance(parsed, int | float) and holds_long_number([parsed])
            value = parsed if is_long or not self._only_long_numbers else value
        elif isinstance(value, int | float) and not self._only_long_numbers:
            is_valid = any(shape.accepts(value) for shape in shapes)
            return value if is_valid else self._as_string(shapes, value)
        if not isinstance(value, dict | list) or len(value) > self._budget:
            return value
        self._budget -= len(value)
        if isinstance(value, dict):
            return self._object(shapes, value)
        return [self.value(possible_children(shapes, i), item) for i, item in enumerate(value)]

    def _as_string(self, shapes: list[Shape], value: float) -> Any:
        """The string that a host turned into this number or boolean, if only one is possible."""
        key = str(value).lower() if isinstance(value, bool) else Decimal(repr(value))
        self._enums |= {shape: _enum_strings(shape) for shape in shapes if shape not in self._enums}
        choices = {text for shape in shapes for text in self._enums[shape].get(key, ())}
        if choices:
            return choices.pop() if len(choices) == 1 else value
        # From 2^53 on, a host written in JavaScript has rounded the number.
        is_exact = type(value) is int and abs(value) < FIRST_LONG
        wants_text = any(s.types and "string" in s.types for s in shapes)
        wants_number = any(s.types and s.types & {"integer", "number"} for s in shapes)
        if self._spell_integers and is_exact and wants_text and not wants_number:
            return str(value)
        return value

    def _object(self, shapes: list[Shape], value: JsonObject) -> JsonObject:
        repaired = {}
        for name, item in value.items():
            if self._only_long_numbers and not _may_spell_a_number(item):
                repaired[name] = item
                continue
            children = possible_children(shapes, name)
            blank = item is None or (self._drop_empty and item == "")
            may_go = blank and is_optional(shapes, name)
            if may_go and not any(child.accepts(item) for child in children):
                continue
            repaired[name] = self.value(children, item)
        return repaired


def _may_spell_a_number(value: Any) -> bool:
    if isinstance(value, str):
        return value.rstrip()[-1:].isdigit()
    return isinstance(value, (dict, list))


def from_text(shape: Shape, text: str) -> Any:
    """Parse a variable, a flag or a header as the shape's type. Text that fails stays text."""
    if shape.types is None or "string" in shape.types:
        return text
    word = text.strip()
    if "boolean" in shape.types and word.lower() in BOOLEANS:
        return BOOLEANS[word.lower()]
    if "array" in shape.types and not word.startswith("["):
        items = [item.strip() for item in word.split(",") if item.strip()]
        return [from_text(shape.items, item) for item in items] if shape.items else items
    return _parsed_as_json([shape], word)


def _enum_strings(shape: Shape) -> dict[Decimal | str, list[str]]:
    """The strings of an enum. One such as "1.0" is keyed by its number, and any other by itself."""
    texts = [c for form in shape.alternatives for c in form.choices or () if isinstance(c, str)]
    return grouped((Decimal(text) if _NUMBER.fullmatch(text) else text, text) for text in texts)


def is_optional(shapes: list[Shape], name: str) -> bool:
    declaring = [form for shape in shapes for form in shape.alternatives if name in form.properties]
    return bool(declaring) and not any(name in form.required for form in declaring)


def _parsed_as_json(shapes: list[Shape], text: str) -> Any:
    """The JSON value in a string, if the shapes want its type and not a string. Else the string."""
    if any(shape.types is None or "string" in shape.types for shape in shapes):
        return text
    try:
        value = loads(text)
    except ValueError:
        return text
    declared = {name for shape in shapes for name in shape.types or ()} - {"null"}
    found = type_name(value)
    return value if found in declared or (found == "integer" and "number" in declared) else text
