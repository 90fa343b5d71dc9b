"""What may be written in a log or a report: no secret, no credential and none of the arguments."""

import re
import shlex
import traceback
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from urllib.parse import quote

from ..schema.values import cut, spell_out_hidden
from . import limits
from .secrets import MASK, mask

PRIVATE: ContextVar[object] = ContextVar("private", default=())
"""What the running code was given and may not quote: a call's arguments, or a token."""

_NAME = r"(?:pass(?:w(?:or)?d)?|pwd|secret|token|credentials?|key|auth(?:orization)?)"
_FLAG = rf"--?[\w-]{{0,40}}{_NAME}"
_HEADER = rf"(?:authorization|apikey|\w-{_NAME})"
_VALUE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S+)"""
# Each keeps its first group, and masks the rest.
_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s/:]*:)(?!\d{1,5}/)\S{1,2000}(?=@)",  # a URL's password, but not its port
        r"(https?://)[^\s/:@]+(?=@)",  # a token in place of a URL's user
        rf"({_NAME} ?= ?){_VALUE}",  # in a query, a variable or a connection string
        rf"((?<!\S){_FLAG} +)(?!-){_VALUE}",
        rf"""({_HEADER}: *)(?:(?:bearer|basic|token) +)?[^\s'"]+""",
        r"(cookie: *).+",
        rf"""({_NAME}["']: *){_VALUE}""",  # in JSON
    )
]
_FRAME = re.compile(r'[ |+]*(?:File "|(?:Exception Group )?Traceback |\+?-{4})|\n')
# PostgreSQL quotes whole rows here, which may be other callers' data.
_ROW_DETAIL = re.compile(r"\n[ |]*(?:DETAIL|CONTEXT): .*?(?=\n[ |]*\[SQL: |\Z)", re.DOTALL)
_KIND = re.compile(r"[ |]*[\w.]*(?:Error|Exception|Group): ")
_WORD = re.compile(r"[^\W_]+")
_TELLING_CHARS = 4


def scrub(text: str) -> str:
    """Text without the secret settings, and without whatever has the form of a credential."""
    text = mask(text)
    for pattern in _CREDENTIALS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def scrub_command(command: Sequence[str]) -> str:
    """It goes by arguments, since a shell's quoting hides where a value ends."""
    shown = []
    for before, argument in zip(["", *command], command, strict=False):
        if re.fullmatch(_FLAG, before, re.IGNORECASE) and not argument.startswith("--"):
            shown.append(MASK)
        elif name := re.match(rf"[\w-]*{_NAME}=", argument, re.IGNORECASE):
            shown.append(name[0] + MASK)
        else:
            shown.append(scrub(argument))
    return shlex.join(shown)


def message_of(error: object) -> str:
    """The scrubbed message of an exception that cannot quote what is PRIVATE."""
    return _one_line(_start_of(str(error)))


def about(error: object) -> str:
    """The scrubbed message of any exception."""
    return _Private().hide_in(str(error))


def traceback_of(error: BaseException) -> str:
    private, parts = _Private(), traceback.format_exception(error)
    return "".join(mask(p) if _FRAME.match(p) else private.hide_in(p) + "\n" for p in parts)


class _Private:
    """Going by words finds a value even where it is quoted in part, or with escapes in it."""

    def __init__(self) -> None:
        self._is_too_large = len(str(PRIVATE.get())) > limits.PRIVATE_CHARS
        values = [] if self._is_too_large else list(_values(PRIVATE.get()))
        short = " ".join(value for value in values if len(value) < _TELLING_CHARS)
        self._short_words = set(_WORD.findall(short.casefold()))
        text = "/".join(values)
        data = text.encode(errors="replace")
        spellings = {text, repr(text), ascii(text), repr(data), quote(data)}
        self._spellings = "\0".join(spellings).casefold()

    def hide_in(self, message: str) -> str:
        if self._is_too_large:  # searching them would hold up other calls
            kind = _KIND.match(message)
            return f"{kind[0] if kind else ''}{MASK}"
        return _one_line(_WORD.sub(self._masked, _start_of(message)))

    def _masked(self, word: re.Match[str]) -> str:
        """A short word is sought together with what stands before or after it."""
        (start, end), text = word.span(), word.string
        size = max(end - start, _TELLING_CHARS)
        pieces = {text[start : start + size], text[max(end - size, 0) : end]}
        is_private = word[0].casefold() in self._short_words or any(
            len(piece) == size and piece.casefold() in self._spellings for piece in pieces
        )
        return MASK if is_private else word[0]


def _start_of(message: str) -> str:
    """The patterns are slow on long text, so they get just enough to see a credential whole."""
    start = mask(message)[: 4 * limits.MESSAGE_CHARS]
    return cut(scrub(_ROW_DETAIL.sub("", start)), limits.MESSAGE_CHARS)


def _one_line(text: str) -> str:
    return spell_out_hidden(re.sub(r"\s*[\r\n]\s*", " ", text).rstrip())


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
