"""Reads values from a document that may not follow its own format.

Each function returns the type that it is named after. A value of the wrong type counts as absent.
"""

import re
from typing import Any

from ...schema.values import listed, text


class UnsupportedError(Exception):
    """Something cannot be written in a spec. The message tells the user why."""


def texts(value: Any) -> list[str]:
    return list(filter(None, map(text, listed(value))))


def flag(value: Any) -> bool:
    return text(value).lower() in ("true", "yes")


def number(value: Any) -> float | None:
    """A number, which may be written as a string.

    One past 2^53 is dropped. As a bound it only restates the width of an integer, and JavaScript
    cannot hold it.
    """
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,16}(\.[0-9]+)?", value):
        value = float(value)
    if type(value) not in (int, float) or abs(value) >= 2**53:
        return None
    return int(value) if value == int(value) else float(value)
