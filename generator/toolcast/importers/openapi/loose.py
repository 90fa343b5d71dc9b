"""Reading a document that may not keep to its own format. A misshapen part counts as absent."""

import re
from typing import Any

from ...schema.values import JsonObject, as_text


class UnsupportedError(Exception):
    """Something cannot be carried into a spec. The text says why, for the user."""


def mapping(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: Any) -> str:
    return as_text(value) if isinstance(value, str | int | float) else ""


def texts(value: Any) -> list[str]:
    return list(filter(None, map(text, listed(value))))


def flag(value: Any) -> bool:
    return text(value).lower() in ("true", "yes")


def number(value: Any) -> float | None:
    """Bounds past 2^53 only restate the width of an integer, and JavaScript cannot hold them."""
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,16}(\.[0-9]+)?", value):
        value = float(value)
    if type(value) not in (int, float) or abs(value) >= 2**53:
        return None
    return int(value) if value == int(value) else float(value)
