"""Problems in a user's input, each with its place and a hint on how to fix it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...runtime.support.scrubbing import scrub
from ...schema.hidden import HIDDEN
from ...schema.violations import nearest

_LINE_WIDTH = 120


@dataclass(frozen=True)
class Place:
    file: str
    line: int = 0
    column: int = 0
    source: str = ""
    """The text of the line."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True)
class Diagnostic:
    place: Place
    id: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.id}: {self.message}"]
        if self.place.source:
            start = max(0, self.place.column - _LINE_WIDTH + 20)
            shown = self.place.source[start : start + _LINE_WIDTH].replace("\t", " ")
            lines += [f"    {shown}", " " * (3 + self.place.column - start) + "^"]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(map(visible, lines))


class InputError(Exception):
    """The input cannot be used. Commands print the diagnostics and exit with 2."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = sorted(
            dict.fromkeys(diagnostics), key=lambda d: (d.place.file, d.place.line, d.place.column)
        )
        super().__init__("\n".join(map(str, self.diagnostics)))

    @classmethod
    def of(cls, source: object, id: str, message: str, hint: str = "") -> "InputError":
        """One problem with a whole file, which has no line to point at."""
        return cls([Diagnostic(Place(str(source)), id, message, hint)])


def did_you_mean(word: str, options: Iterable[str], otherwise: str = "") -> str:
    close = nearest(word, options)
    return f"Did you mean {close}?" if close else otherwise


def url_label(url: str) -> str:
    """A URL as messages and reports show it, without its user, password or query."""
    scheme, _, rest = scrub(url).partition("://")
    authority, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}"


def visible(text: str) -> str:
    """Text for one line of a terminal, with control and invisible characters written as escapes."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char if char.isprintable() and not HIDDEN.match(char) else ascii(char)[1:-1]
        for char in text
    )
