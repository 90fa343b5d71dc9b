"""Lengths of time: reading them from a spec, and writing them in a description."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
_WORDS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


def seconds(written: str | float) -> float:
    """The seconds in a duration such as `30s` or `minute`. A bare number is seconds already."""
    if not isinstance(written, str):
        return written
    if written in _WORDS:
        return _WORDS[written]
    number, unit = re.findall(r"[0-9.]+|[a-z]+", written)
    total = round(float(number) * _SECONDS[unit], 6)
    return int(total) if total.is_integer() else total


def in_words(total: float) -> str:
    """A number of seconds in the largest unit that divides it, as in `2 hours`."""
    fitting = ((word, size) for word, size in _WORDS.items() if total % size == 0)
    word, size = next(fitting, ("second", 1))
    return f"{total / size:g} {word}{'' if total == size else 's'}"
