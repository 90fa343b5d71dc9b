"""Numbers that a double cannot hold, and keeping their digits.

Python's integers are exact at any size. Most hosts are JavaScript, though, where every number is a
double. So a number is *long* if its size is 2^53 or more, or if it has more digits than a double.
"""

import math
import os
import sys
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, Self

from pydantic_core import SchemaSerializer, core_schema

FIRST_LONG = 2**53
_PLAIN_DIGITS = 400
_SCALARS = {str, int, float, bool, type(None)}

DIGITS_MARK = "\x7f" + os.urandom(16).hex()
"""The JSON writer takes no raw text. So `Digits` is written as a string that starts with this, and
`dumps` then removes the quotes. No caller can know the mark, and its first byte is rare."""


def _serialize(number: float, info: core_schema.SerializationInfo) -> str | float:
    """Anyone else who writes JSON with pydantic gets an ordinary float."""
    return f"{DIGITS_MARK}{number!r}" if info.context == DIGITS_MARK else float(number)


class Digits(float):
    """A fraction with more digits than a double holds. `dumps` writes all of them."""

    __slots__ = ("_text",)
    __pydantic_serializer__ = SchemaSerializer(
        core_schema.any_schema(
            serialization=core_schema.plain_serializer_function_ser_schema(
                _serialize, info_arg=True
            )
        )
    )
    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = text
        return number

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._text,)

    def is_integer(self) -> bool:
        return False


Digits.__name__ = "float"  # JMESPath's functions know a number by the name of its type


def read_number(text: str) -> float:
    """A JSON number as a float if that loses nothing, and otherwise as an int or as Digits."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("a number is too large")
    if repr(number) == text:
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise ValueError("a number has too long an exponent") from None
    if exact == as_decimal(number):
        return number
    return int(exact) if exact == exact.to_integral_value() else Digits(text)


def as_decimal(number: float) -> Decimal:
    """A number as it is written. `Decimal(0.1)` would give the double's own, longer value."""
    return Decimal(repr(number))


def plain_text(number: Decimal) -> str:
    """Its digits without an exponent, unless that would take hundreds of zeros."""
    is_near = number.is_finite() and abs(number.adjusted()) <= _PLAIN_DIGITS
    return format(number, "f") if is_near else str(number)


def may_be_rounded(number: float) -> bool:
    """Whether JavaScript writes several integers as this number, so that another may be meant."""
    if not FIRST_LONG <= abs(number) <= sys.float_info.max:
        return False
    return as_decimal(number) == as_decimal(float(number))


def is_beyond_a_double(value: object) -> bool:
    """Whether a reader that has only doubles may show this value with other digits."""
    return type(value) is Digits or (type(value) is int and abs(value) >= FIRST_LONG)


def holds_long_number(value: Any) -> bool:
    """Whether an object or array has a long number at any depth. Every call pays for this."""
    for item in value.values() if isinstance(value, dict) else value:
        kind = type(item)
        if kind is str or kind is bool or item is None:
            continue
        if kind is int or kind is float:
            if abs(item) >= FIRST_LONG:
                return True
        elif kind is Digits or (isinstance(item, (dict, list)) and holds_long_number(item)):
            return True
    return False


def long_numbers(
    value: Any, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], float]]:
    """Each long number in a JSON value, with its path."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from long_numbers(item, (*path, step))
    elif holds_long_number([value]):
        yield path, value


def holds_digits(value: Any) -> bool:
    """Whether a value is Digits, or has them at any depth. Going by levels is quick at any size."""
    level = value.values() if type(value) is dict else [value]
    while Digits not in (kinds := set(map(type, level))):
        if kinds <= _SCALARS:
            return False
        above, level = level, []
        for item in filter(None, above):
            if isinstance(item, (dict, list)):
                level += item.values() if isinstance(item, dict) else item
    return True


def as_decimals(value: Any) -> Any:
    """The value for the validator, which misjudges Digits but compares a Decimal exactly."""
    return value if type(value) in _SCALARS or not holds_digits(value) else _converted(value)


def _converted(item: Any) -> Any:
    if isinstance(item, dict):
        return {name: _converted(member) for name, member in item.items()}
    if isinstance(item, list):
        return list(map(_converted, item))
    return as_decimal(item) if type(item) is Digits else item
