"""Keeping the values of secret settings out of logs, errors and results."""

import base64
import html
import json
import re
import weakref
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from . import limits

MASK = "REDACTED"
_in_use: weakref.WeakSet["Secrets"] = weakref.WeakSet()


class Secrets:
    """Some secrets, each in the spellings that an API or a traceback may give it."""

    def __init__(self, values: Iterable[str]) -> None:
        long: set[str] = set()
        short: set[str] = set()
        for value in filter(None, values):
            (long if len(value) >= limits.SECRET_CHARS else short).update(_spellings(value))
        self._long = sorted(long, key=len, reverse=True)
        self._as_json = [json.dumps(text, ensure_ascii=False)[1:-1].encode() for text in long]
        words = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
        self._short = re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])") if short else None
        _in_use.add(self)

    def are_in(self, data: bytes) -> bool:
        """Whether a JSON text holds one. A short secret may be an ordinary word, and is let be."""
        return any(spelling in data for spelling in self._as_json)

    def mask_value(self, value: Any) -> Any:
        """A JSON value without the secrets that `are_in` finds."""
        if isinstance(value, Mapping):
            return {self.mask_value(key): self.mask_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask_value(item) for item in value]
        for spelling in self._long if isinstance(value, str) else ():
            value = value.replace(spelling, MASK)
        return value

    def mask_text(self, text: str) -> str:
        text = self.mask_value(text)
        return self._short.sub(MASK, text) if self._short else text


def mask(text: str) -> str:
    """A message without the secrets of any server in this process."""
    for secrets in list(_in_use):
        text = secrets.mask_text(text)
    return text


def _spellings(value: str) -> set[str]:
    as_json = json.dumps(value)[1:-1]
    encoded = {quote(value), quote(value, safe=""), quote_plus(value)}
    return {
        value,
        as_json,
        as_json.replace("/", "\\/"),
        repr(value)[1:-1],
        html.escape(value),
        base64.b64encode(value.encode()).decode().rstrip("="),
        *encoded,
        *(re.sub("%..", lambda escape: escape[0].lower(), text) for text in encoded),
    }
