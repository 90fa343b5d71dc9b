"""Keeping secret settings and tokens out of logs, errors and results."""

import base64
import contextlib
import copy
import logging
import sys
import weakref
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any, TextIO

from ...schema.values import cut
from . import limits
from .finders import MASK, Finder, SettingFinder, TokenFinder

_in_use: weakref.WeakSet["Secrets"] = weakref.WeakSet()

OF_CALL: ContextVar[Sequence[TokenFinder]] = ContextVar("tokens", default=())
"""The tokens that the running call has sent. They are masked for that call alone, since a caller
who brings a token could otherwise have any text masked for all."""


class Secrets:
    """Masks one server's secrets, in the order of its finders."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._finders: list[Finder] = [SettingFinder(values)]

    def mask_everywhere(self) -> "Secrets":
        """Have `mask` find these too, for as long as this object lives."""
        _in_use.add(self)
        _mask_the_logging_module()
        return self

    def with_tokens(self, tokens: Sequence[TokenFinder]) -> "Secrets":
        both: Secrets = object.__new__(Secrets)
        both._finders = _in_order(self._finders, tokens)
        return both

    def are_in(self, data: bytes) -> bool:
        """Whether a JSON text may hold a secret."""
        text = data.decode()
        return any(each.is_in(text) for each in self._finders)

    def mask_text(self, text: str) -> str:
        """A text with all secrets masked, the short ones only where they are whole words."""
        return _masked(text, self._finders, short_too=True)

    def mask_scalar(self, value: Any) -> Any:
        """The same object, if it holds no secret. A secret of digits may come as a number."""
        if not isinstance(value, str):
            return MASK if _masked(str(value), self._finders, short_too=False) == MASK else value
        masked = self.mask_text(value)
        return value if masked == value else masked

    def mask_base64(self, encoded: str) -> str:
        """Bytes as base64. Latin-1 maps each byte to one character."""
        try:
            text = base64.b64decode(encoded).decode("latin-1")
        except ValueError:
            return _masked(encoded, self._finders, short_too=False)
        masked = _masked(text, self._finders, short_too=False)
        return encoded if masked == text else base64.b64encode(masked.encode("latin-1")).decode()


def _in_order(settings: list[Finder], tokens: Sequence[TokenFinder]) -> list[Finder]:
    """A mask within a secret hides it from later finders, so what a caller has chosen comes last.

    A fetched token comes first, as it may hold a setting.
    """
    fetched = [each for each in tokens if not each.is_brought]
    return [*fetched, *settings, *(each for each in tokens if each.is_brought)]


def _masked(text: str, finders: Iterable[Finder], *, short_too: bool) -> str:
    for each in finders:
        text = each.masked(text, short_too)
    return text


def holds_mask(text: str) -> bool:
    """Whether a JSON text holds the mask, as it is or within base64."""
    return MASK in text or _mask_finder().is_in(text)


@cache
def _mask_finder() -> Finder:
    return SettingFinder([MASK])


def mask(text: str) -> str:
    """Mask the secret settings of every server in this process, and the running call's tokens."""
    if not _in_use:  # listing a weak set is slow
        return text
    settings = [finder for secrets in list(_in_use) for finder in secrets._finders]
    return _masked(text, _in_order(settings, OF_CALL.get()), short_too=True)


def masked_start(text: str, most: int) -> str:
    """The start of a text of any length. It is masked first, as a cut would hide a secret."""
    return cut(mask(text[: most + 2 * limits.SECRET_FILE_CHARS]).strip(), most)


class MaskedStream:
    """Stands in for stdout or stderr, so that what a handler prints is masked too."""

    def __init__(self, stream: TextIO) -> None:
        self.unmasked = stream

    def write(self, text: str) -> int:
        self.unmasked.write(mask(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unmasked, name)


def mask_printing() -> None:
    """Mask what this process prints. That is for a process that is nothing but the server."""
    if _in_use:
        sys.stdout, sys.stderr = MaskedStream(sys.stdout), MaskedStream(sys.stderr)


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
