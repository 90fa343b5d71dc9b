"""Reads from an answer's headers whether a rate limit is used up, and how long to wait."""

import contextlib
import email.utils
import math
import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime

_LONGEST_WAIT_SECONDS = 86_400
_PREFIXES = ("ratelimit-", "x-ratelimit-", "x-rate-limit-")
_PARAMETER = re.compile(r"(\w+)=([\d.]+)")
# A number from here on is a time since 1970 and not a duration: in seconds, or in milliseconds.
_FIRST_SECOND, _FIRST_MILLISECOND = 1e9, 1e12


def is_throttled(headers: Mapping[str, str]) -> bool:
    return "retry-after" in headers or any(True for _ in _resets(headers))


def retry_after_ms(headers: Mapping[str, str]) -> int | None:
    """The wait that Retry-After asks for, or else the time until a used-up limit is reset."""
    for texts in ([headers.get("retry-after", "")], _resets(headers)):
        if waits := [wait for text in texts if (wait := _seconds(text, headers)) is not None]:
            return round(min(max(*waits, 0), _LONGEST_WAIT_SECONDS) * 1000)
    return None


def _resets(headers: Mapping[str, str]) -> Iterator[str]:
    """When each limit that is used up ends. Many APIs name their limits in every answer."""
    limits = [(headers.get(f"{p}remaining"), headers.get(f"{p}reset")) for p in _PREFIXES]
    # The IETF's drafts have `"name";r=0;t=30` for each limit, or else `remaining=0, reset=30`.
    field = headers.get("ratelimit", "")
    for item in field.split(",") if ";" in field else [field]:
        named = dict(_PARAMETER.findall(item))
        limits.append((named.get("r", named.get("remaining")), named.get("t", named.get("reset"))))
    for remaining, reset in limits:
        if (reset or remaining) and not (remaining or "").strip("0. "):
            yield reset or ""


def _seconds(text: str, headers: Mapping[str, str]) -> float | None:
    """A duration or a time, as seconds from now. The API's clock counts, since ours may differ."""
    now = _time(headers.get("date", "")) or time.time()
    try:
        number = float(text)
    except ValueError:
        return None if (then := _time(text)) is None else then - now
    if not math.isfinite(number):
        return None
    number /= 1000 if number >= _FIRST_MILLISECOND else 1
    return number - now if number >= _FIRST_SECOND else number


def _time(text: str) -> float | None:
    for read in (email.utils.parsedate_to_datetime, datetime.fromisoformat):
        with contextlib.suppress(ValueError, OverflowError):
            return read(text).timestamp()
    return None
