"""Picks out what is worth searching in a tool."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from ....schema.values import JsonObject
from ...contract.tool import Tool
from .english import STOP_WORDS
from .words import name_words, words

_T = TypeVar("_T")

# These follow how the generator composes a description. What a tool is not for would find it for
# the wrong requests, and the sentences of its traits would find every tool alike.
_LEFT_OUT = re.compile(
    r"""
    ^Avoid\ when:(?s:.*?)(?=^Returns:|\Z)
    | ^Limits\ of\ the\ arguments:(?s:.*)
    | ^(?:Read-only\ and\ safe|Has\ side\ effects\.|Destructive:|Deprecated[:.]\ ?(?:use|It|$)).*
    | ^(?:If\ next_cursor\ is|Others\ wrote).*
    | ^(?:Use\ when|Returns):
    """,
    re.MULTILINE | re.VERBOSE,
)
_END_OF_SENTENCE = re.compile(r"[.!?]\s|[\n\u3002]")
_DEPRECATED = re.compile(r"\ADeprecated\b|\b(?:is|has|been) deprecated\b")


class Fields(NamedTuple):
    """Each is a text of words, with a space between them."""

    name: str
    summary: str
    """Its title, and the first sentence of its description; or else its name."""
    text: str
    arguments: str


def fields_of(tool: Tool, name: str) -> Fields:
    """`name` is the tool's, without the namespace."""
    prose = _LEFT_OUT.sub("", tool.description or "").strip()
    summary = _END_OF_SENTENCE.split(prose, maxsplit=1)[0]
    return Fields(
        name=" ".join(dict.fromkeys(_searched(*name_words(name)).split())),
        summary=_searched(tool.title, summary) or _searched(name),
        text=_searched(name, tool.title, tool.toolset, prose),
        arguments=_searched(*_about_arguments(tool.input.schema)),
    )


def is_deprecated(tool: Tool) -> bool:
    return bool(_DEPRECATED.search(tool.description or ""))


def _searched(*texts: str | None) -> str:
    found = words(" ".join(filter(None, texts)))
    return " ".join(word for word in found if word not in STOP_WORDS)


def _about_arguments(schema: JsonObject) -> Iterator[str]:
    """The name, the description and the choices of each. A raw schema may have anything there."""
    for name, field in _member(schema, "properties", JsonObject()).items():
        yield name
        yield _member(field, "description", "")
        yield from (
            choice for choice in _member(field, "enum", list[object]()) if isinstance(choice, str)
        )


def _member(schema: object, keyword: str, empty: _T) -> _T:
    value = schema.get(keyword) if isinstance(schema, dict) else None
    return value if isinstance(value, type(empty)) else empty
