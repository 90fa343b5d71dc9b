"""What may be written in a log or a report: no secret, no credential and none of the arguments."""

import re
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from urllib.parse import quote

from ..schema.values import cut, spell_out_hidden
from . import limits
from .secrets import MASK, mask

PRIVATE: ContextVar[object] = ContextVar("private", default=())
"""What the running code was given and may not quote: a call's arguments, or a token."""

_NAME = r"(?:passw(?:or)?d|pwd|secret|token|credentials?|key|auth(?:orization)?)"
_VALUE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s&;]+)"""
# Each keeps its first group, and masks the rest.
_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s/:@]*:)\S{1,2000}(?=@)",  # a URL's password
        r"(https?://)[^\s/:@]+(?=@)",  # a token in place of a URL's user
        rf"({_NAME} ?= ?){_VALUE}",  # in a query, a variable or a connection string
        rf"((?<!\S)--?[\w-]{{0,40}}{_NAME} +)(?!-){_VALUE}",  # after a flag
        rf"""((?:authorization|\w-{_NAME}): *)(?:(?:bearer|basic|token) +)?[^\s'"]+""",  # a header
        rf"""({_NAME}["']: *){_VALUE}""",  # in JSON
    )
]
_FRAME = re.compile(r'[ |+]*(?:File "|(?:Exception Group )?Traceback |\+?-{4})|\n')
# PostgreSQL quotes whole rows here, which may be other callers' data.
_ROW_DETAIL = re.compile(r"\n[ |]*(?:DETAIL|CONTEXT): .*?(?=\n[ |]*\[SQL: |\Z)", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_TELLING_CHARS = 4


def scrub(text: str) -> str:
    """Text without the secret settings, and without whatever has the form of a credential."""
    text = mask(text)
    for pattern in _CREDENTIALS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def about(error: object) -> str:
    """An exception's message on one line, scrubbed, and without any word of what is PRIVATE.

    Going by words finds a value even where it is quoted in part, or with escapes in it.
    """
    values = {value.casefold() for value in _values(PRIVATE.get())}
    spellings = {each for v in _values(PRIVATE.get()) for each in _spellings(v)}
    private = "\0".join(spellings).casefold()

    def masked(found: re.Match[str]) -> str:
        word = found[0].casefold()
        return MASK if word in (private if len(word) >= _TELLING_CHARS else values) else found[0]

    text = cut(scrub(_ROW_DETAIL.sub("", str(error))), limits.MESSAGE_CHARS)
    return spell_out_hidden(re.sub(r"\s*[\r\n]\s*", " ", _WORD.sub(masked, text)).rstrip())


def traceback_of(error: BaseException) -> str:
    parts = traceback.format_exception(error)
    return "".join(mask(part) if _FRAME.match(part) else about(part) + "\n" for part in parts)


def _values(value: object, is_nested: bool = False) -> Iterator[str]:
    """The outermost keys are the names of arguments, but those within may be anything."""
    if isinstance(value, dict):
        yield from value if is_nested else ()
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _values(item, is_nested=True)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _spellings(value: str) -> tuple[str, ...]:
    if value.isascii() and value.isalnum():
        return (value,)
    data = value.encode(errors="replace")
    return value, repr(value), ascii(value), repr(data), quote(data)
