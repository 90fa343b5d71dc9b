"""Writes values as the YAML that a person would write: short things on one line, prose folded."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from ..schema.hidden import HIDDEN
from ..schema.values import JsonObject, dumps

_WIDTH = 100

# Older YAML readers take some of these for booleans, and anything with a digit first for a number.
_RESERVED_WORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_PLAIN = re.compile(r"(?:[^\W\d]|/)(?!.*(: | #|[: ]$))")
_SPECIAL_IN_FLOW = re.compile(r"[,\[\]{}:?]")


class Commented(JsonObject):
    """A mapping with a comment above some of its keys."""

    def __init__(self, members: JsonObject, comments: dict[str, list[str]]) -> None:
        super().__init__(members)
        self.comments = comments


def comments_of(value: Any) -> dict[str, list[str]]:
    return value.comments if isinstance(value, Commented) else {}


def each_member(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A list or a mapping with each member converted, and its comments kept. A scalar stays."""
    if isinstance(value, dict):
        return Commented({key: convert(each) for key, each in value.items()}, comments_of(value))
    return list(map(convert, value)) if isinstance(value, list) else value


def dump(document: JsonObject) -> str:
    sections = ("\n".join(entry(document, key, (key,), 0)) for key in document)
    return "\n\n".join(sections) + "\n"


def entry(
    mapping: JsonObject, key: str, path: tuple[str, ...], indent: int, *, as_block: bool = False
) -> Iterator[str]:
    """The lines of one key and its value. `path` leads from the top of the file to the value."""
    margin = " " * indent
    for comment in comments_of(mapping).get(key, ()):
        # A comment has no escapes, and YAML ends it at U+0085 or U+2028 as at a line feed.
        shown = "".join(char if _is_visible(char) else _escaped(char) for char in comment)
        yield from (f"{margin}# {line}" for line in _wrapped(shown, indent + 2))
    yield from _lines(f"{margin}{_scalar(key)}:", mapping[key], path, indent + 2, as_block)


def is_set_apart(path: tuple[str, ...]) -> bool:
    """Whether a blank line stands between an entry and the one before it."""
    return len(path) == 1 or (len(path) == 2 and path[0] in ("tools", "resources", "prompts"))


def _lines(
    lead: str, value: Any, path: tuple[str, ...], indent: int, as_block: bool = False
) -> Iterator[str]:
    """The lines of a value. The first starts with `lead`, which is its key or a list's dash."""
    margin = " " * indent
    if not (value and isinstance(value, dict | list)):
        yield from _scalar_lines(lead, value, indent)
    elif (
        not (as_block or is_set_apart(path))
        and _is_flat(value)
        and len(line := f"{lead} {_flow(value)}") <= _WIDTH
    ):
        yield line
    elif isinstance(value, dict):
        yield lead
        for number, key in enumerate(value):
            if number and is_set_apart((*path, key)):
                yield ""
            yield from entry(value, key, (*path, key), indent)
    else:
        yield lead
        for item in value:
            # Two steps are added to the path, so that nothing in a list is ever set apart.
            first, *rest = _lines(f"{margin}-", item, (*path, "-", "-"), indent + 2)
            if first == f"{margin}-":  # a block starts on the line of its dash
                first += rest.pop(0)[indent + 1 :]
            yield from (first, *rest)


def _is_flat(value: Any, depth: int = 0) -> bool:
    """Whether a value is easy to read in braces on one line.

    It is not if it nests deeply, has comments, or is a mapping of mappings.
    """
    if not isinstance(value, dict | list):
        return True
    members = value.values() if isinstance(value, dict) else value
    is_table = isinstance(value, dict) and value and all(isinstance(m, dict) for m in members)
    is_simple = depth < 3 and not is_table and not any(comments_of(value).values())
    return is_simple and all(_is_flat(member, depth + 1) for member in members)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return _scalar(value, in_flow=True)


def _scalar_lines(lead: str, value: Any, indent: int) -> Iterator[str]:
    """A scalar or an empty collection. Long or multi-line text becomes a block if it can."""
    line = f"{lead} {_flow(value) if isinstance(value, dict | list) else _scalar(value)}"
    rows = value.removesuffix("\n").split("\n") if isinstance(value, str) else [""]
    fits_a_block = all(_is_visible(row) and row == row.rstrip() for row in rows)
    if not (fits_a_block and rows[0][:1].strip() and rows[-1]):
        yield line
    elif "\n" in value:
        yield f"{lead} |" if value.endswith("\n") else f"{lead} |-"
        yield from (" " * indent + row if row else "" for row in rows)
    elif len(line) > _WIDTH and " " in value and "  " not in value:
        yield f"{lead} >-"
        yield from (" " * indent + row for row in _wrapped(value, indent))
    else:
        yield line


def _wrapped(text: str, indent: int) -> list[str]:
    width = max(_WIDTH - indent, 40)
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _scalar(value: Any, *, in_flow: bool = False) -> str:
    if isinstance(value, float):
        return repr(value)
    if not isinstance(value, str):
        return dumps(value).decode()
    if not _is_visible(value):
        return '"' + "".join(map(_escaped, value)) + '"'
    is_plain = _PLAIN.match(value) and value.lower() not in _RESERVED_WORDS
    if is_plain and not (in_flow and _SPECIAL_IN_FLOW.search(value)):
        return value
    return "'" + value.replace("'", "''") + "'"


def _is_visible(text: str) -> bool:
    return text.isprintable() and not HIDDEN.search(text)


def _escaped(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    return char if _is_visible(char) else ascii(char)[1:-1]
