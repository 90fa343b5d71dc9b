"""The values of unquoted YAML scalars, as in YAML 1.2: `no`, `010`, `12:30` and dates are text."""

import math
import re
from decimal import Decimal
from typing import Any

from ...schema.numbers import as_decimal

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)
_MOST_DIGITS = 400


def is_rounded(text: str | None, value: Any) -> bool:
    """Whether reading this scalar lost some of its digits."""
    return isinstance(value, float) and Decimal(text or value) != as_decimal(value)


def plain_scalar(text: str) -> Any:
    """Raises ValueError for a number that JSON cannot hold."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _INTEGER.fullmatch(text):
        if len(text) <= _MOST_DIGITS:
            return int(text, 0)
    elif _FLOAT.fullmatch(text):
        number = float(text)
        if "e" in text.lower() and number.is_integer() and abs(number) < 2**53:
            return int(number)  # so that `maxLength: 1e3` is an integer
        if math.isfinite(number):
            return number
    elif not _NOT_FINITE.fullmatch(text):
        return text
    raise ValueError(f"{text[:20]} is not a number that JSON can hold")
