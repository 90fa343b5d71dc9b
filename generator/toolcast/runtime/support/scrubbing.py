"""Removes secrets, credentials and a call's arguments from text that goes into a log or report."""

import re
import traceback
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from urllib.parse import quote

from ...schema.hidden import spell_out_hidden
from ...schema.values import cut
from . import limits
from .finders import MASK
from .secrets import mask

PRIVATE: ContextVar[object] = ContextVar("private", default=())
"""What must not appear in the log: the running call's arguments, or the token being checked."""

# The patterns are compiled on first use, so that they add nothing to a server's start.
_NAME = r"(?:pass(?:w(?:or)?d)?|pwd|secret|token|credentials?|key|auth(?:orization)?)"
_FLAG = rf"--?[\w-]{{0,40}}{_NAME}"
_HEADER = rf"(?:authorization|apikey|\w-{_NAME})"
_VALUE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S+)"""
# In a match of any of these, the first group is kept and the rest is masked.
_CREDENTIALS = (
    r"(://[^\s/:]*:)(?!\d{1,5}/)\S{1,2000}(?=@)",  # a URL's password, but not its port
    r"(https?://)[^\s/:@]+(?=@)",  # a token in place of a URL's user
    rf"({_NAME} ?= ?){_VALUE}",  # in a query, a variable or a connection string
    rf"((?<!\S){_FLAG} +)(?!-){_VALUE}",
    rf"""({_HEADER}: *)(?:(?:bearer|basic|token) +)?[^\s'"]+""",
    r"(cookie: *).+",
    rf"""({_NAME}["']: *){_VALUE}""",  # in JSON
)
# The parts of a traceback that show code, and not an exception's message.
_FRAME = r'[ |+]*(?:File "|(?:Exception Group )?Traceback |\+?-{4})|\n'
# PostgreSQL quotes whole rows here, which may be other callers' data.
_ROW_DETAIL = r"(?s)\n[ |]*(?:DETAIL|CONTEXT): .*?(?=\n[ |]*\[SQL: |\Z)"
_EXCEPTION_NAME = r"[ |]*[\w.]*(?:Error|Exception|Group): "
_WORD = re.compile(r"[^\W_]+")
_MIN_MATCH_CHARS = 4  # a shorter piece of text would occur in the arguments by chance


def scrub(text: str) -> str:
    """Mask the secret settings, and anything that looks like a credential."""
    text = mask(text)
    for pattern in _CREDENTIALS:
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.IGNORECASE)
    return text


def scrub_command(command: Sequence[str]) -> str:
    """A command line with its credentials masked."""
    import shlex

    return shlex.join(scrub_arguments(command))


def scrub_arguments(command: Sequence[str]) -> list[str]:
    """Each is scrubbed by itself, since shell quoting would hide where a value ends."""
    shown = []
    for before, argument in zip(["", *command], command, strict=False):
        if re.fullmatch(_FLAG, before, re.IGNORECASE) and not argument.startswith("--"):
            shown.append(MASK)
        elif name := re.match(rf"[\w-]*{_NAME}=", argument, re.IGNORECASE):
            shown.append(name[0] + MASK)
        else:
            shown.append(scrub(argument))
    return shown


def message_of(error: object) -> str:
    """An exception's message as one scrubbed line. Use it only where PRIVATE cannot be in it."""
    return _one_line(_scrubbed_start(str(error)))


def private_message_of(error: object) -> str:
    """Like `message_of`, but it also masks what is in PRIVATE."""
    return _PrivateWords().hide_in(str(error))


def traceback_of(error: BaseException) -> str:
    """A traceback whose messages are scrubbed, and hold nothing that is in PRIVATE."""
    private = _PrivateWords()
    return "".join(
        mask(part) if re.match(_FRAME, part) else private.hide_in(part) + "\n"
        for part in traceback.format_exception(error)
    )


class _PrivateWords:
    """Masks each word of a message that also occurs in PRIVATE.

    Comparing words finds a value even if the message quotes only a part of it, or escapes it.
    """

    def __init__(self) -> None:
        self._is_too_large = len(str(PRIVATE.get())) > limits.PRIVATE_CHARS
        values = [] if self._is_too_large else list(_texts_in(PRIVATE.get()))
        short = " ".join(value for value in values if len(value) < _MIN_MATCH_CHARS)
        self._short_words = set(_WORD.findall(short.casefold()))
        text = "/".join(values)
        data = text.encode(errors="replace")
        plain_and_escaped = {text, repr(text), ascii(text), repr(data), quote(data)}
        self._private_text = "\0".join(plain_and_escaped).casefold()

    def hide_in(self, message: str) -> str:
        if self._is_too_large:  # searching so much text would hold up other calls
            kind = re.match(_EXCEPTION_NAME, message)
            return f"{kind[0] if kind else ''}{MASK}"
        return _one_line(_WORD.sub(self._masked, _scrubbed_start(message)))

    def _masked(self, word: re.Match[str]) -> str:
        """A short word is looked up together with the characters before or after it."""
        (start, end), text = word.span(), word.string
        size = max(end - start, _MIN_MATCH_CHARS)
        pieces = {text[start : start + size], text[max(end - size, 0) : end]}
        is_private = word[0].casefold() in self._short_words or any(
            len(piece) == size and piece.casefold() in self._private_text for piece in pieces
        )
        return MASK if is_private else word[0]


def _scrubbed_start(message: str) -> str:
    """The scrubbed start of a message.

    The patterns are slow on long text, so it is cut first, with room for a credential to end.
    """
    start = mask(message)[: 4 * limits.MESSAGE_CHARS]
    return cut(scrub(re.sub(_ROW_DETAIL, "", start)), limits.MESSAGE_CHARS)


def _one_line(text: str) -> str:
    return spell_out_hidden(re.sub(r"\s*[\r\n]\s*", " ", text).rstrip())


def _texts_in(value: object, is_nested: bool = False) -> Iterator[str]:
    """Every string and number in a value, and the keys of nested objects.

    The outermost keys are left out: they are the names of arguments, which are public.
    """
    if isinstance(value, dict):
        if is_nested:
            yield from value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item, is_nested=True)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
