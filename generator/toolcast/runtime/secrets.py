"""Keeping the values of secret settings out of logs, errors and results."""

import base64
import contextlib
import copy
import logging
import re
import weakref
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from . import limits

MASK = "REDACTED"
# An escaped character in a URL, JSON, HTML or Python's repr. It may be escaped more than once.
_ESCAPE = r"%(?:25)?[0-9A-Fa-f]{2}|\\{1,8}+(?:[ux][0-9A-Fa-f]{2,4}|[\Wbfnrt])|&#?\w{2,7};"
_in_use: weakref.WeakSet["Secrets"] = weakref.WeakSet()


class Secrets:
    """Finds one server's secrets: as they are, as base64, or with their symbols escaped."""

    def __init__(self, values: Iterable[str]) -> None:
        given = sorted(filter(None, values), key=len, reverse=True)
        long = [value for value in given if len(value) >= limits.SECRET_CHARS]
        encoded = [base64.b64encode(value.encode()).decode().rstrip("=") for value in long]
        # A pattern that starts with plain text is found much faster than a union of patterns.
        self._long = [re.compile(_pattern(value)) for value in (*long, *encoded)]
        short = (_pattern(value) for value in given if value not in long)
        self._short = [re.compile(rf"(?<![^\W_]){each}(?![^\W_])") for each in short]
        _in_use.add(self)
        _mask_the_logging_module()

    def are_in(self, data: bytes) -> bool:
        """Whether a JSON text holds a secret. Short ones are ignored, as they may be words."""
        text = data.decode()
        return any(pattern.search(text) for pattern in self._long)

    def mask_value(self, value: Any) -> Any:
        """A copy of a JSON value, with the secrets that `are_in` finds masked."""
        if isinstance(value, Mapping):
            return {self.mask_value(key): self.mask_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask_value(item) for item in value]
        masked = _masked(str(value), self._long)  # a secret of digits may come as a number
        return value if masked == str(value) else masked

    def mask_text(self, text: str) -> str:
        """A message with all secrets masked, the short ones only where they are whole words."""
        return _masked(text, [*self._long, *self._short])


def mask(text: str) -> str:
    """Mask the secrets of every server in this process."""
    for secrets in list(_in_use):
        text = secrets.mask_text(text)
    return text


@cache
def _mask_the_logging_module() -> None:
    """Mask the records of `logging`, where libraries write their errors and the URLs they fetch."""
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        with contextlib.suppress(Exception):  # `logging` reports a bad format by itself
            text = logging.Formatter().format(copy.copy(record))
            if (masked := mask(text)) != text:
                record.msg, record.args, record.exc_info = masked, (), None
        return record

    logging.setLogRecordFactory(make_masked_record)


def _masked(text: str, patterns: Iterable[re.Pattern[str]]) -> str:
    for pattern in patterns:
        text = pattern.sub(MASK, text)
    return text


def _pattern(secret: str) -> str:
    return "".join(map(_char_pattern, secret))


def _char_pattern(char: str) -> str:
    if not char.isascii():  # each of its bytes may be escaped, or read in another encoding
        return rf"(?:{_ESCAPE}|[^\x00-\x7f]){{1,{len(char.encode())}}}"
    if char.isalnum():
        return char
    plain = {" ": "[ +]", "\\": r"\\{1,8}"}.get(char, re.escape(char))
    return f"(?:{plain}|{_ESCAPE})"
