"""SQL as sqlglot's tokens, so that a colon or a semicolon in a string or a comment is just text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot.dialects.postgres import Postgres


class _Tokenizer(Postgres.Tokenizer):
    """The spec does not say which database it is for, so this reads SQLite's backticks too."""

    IDENTIFIERS = ['"', "`"]
    COMMANDS = set()  # it would take all that follows CALL for one string


class Token(NamedTuple):
    text: str
    """As it was written. A parameter, with its colon, is one token."""
    start: int
    end: int
    within: tuple[str, ...]
    """For each parenthesis that is open, the word before it."""

    @property
    def word(self) -> str:
        return self.text.upper()

    @property
    def parameter(self) -> str | None:
        return self.text[1:] if _PARAMETER.fullmatch(self.text) else None


NOTHING = Token("", 0, 0, ())
_PARAMETER = re.compile(r":\w+")
_BEFORE_A_SLICE = re.compile(r"[\w\])]")


def tokens_of(sql: str) -> list[Token]:
    """Raises sqlglot's TokenError if a string or a comment does not end."""
    tokens: list[Token] = []
    within: tuple[str, ...] = ()
    brackets = 0
    for start, end in _spans(sql):
        text, last = sql[start:end], tokens[-1] if tokens else NOTHING
        brackets += (text == "[") - (text == "]")
        within = within[:-1] if text == ")" else within
        is_slice = brackets and _BEFORE_A_SLICE.match(sql, max(last.start - 1, 0))  # a[1:n]
        if last.text == ":" and last.end == start and re.fullmatch(r"\w+", text) and not is_slice:
            tokens[-1] = last._replace(text=":" + text, end=end)
        else:
            tokens.append(Token(text, start, end, within))
        within = (*within, last.word) if text == "(" else within
    return tokens


def _spans(sql: str) -> Iterator[tuple[int, int]]:
    """sqlglot makes one token of such words as ORDER BY, of which the first may be a parameter."""
    for token in _Tokenizer(dialect=Postgres()).tokenize(sql):
        start, end = token.start, token.end + 1
        if re.fullmatch(r"\w+(\s+\w+)+", sql[start:end]):
            yield from (each.span() for each in re.compile(r"\w+").finditer(sql, start, end))
        else:
            yield start, end
