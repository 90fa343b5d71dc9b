"""A document's descriptions, which may be HTML or Markdown, as short plain text."""

import html
import re
from typing import Any

from ...schema.values import cut, spell_out_hidden
from .loose import text

_READ_CHARS = 8_000
_UNSEEN = re.compile(
    r"<!--.*?-->|<(script|style)\b.*?</\1>|!\[[^\[\]]*\]\([^()]*\)", re.IGNORECASE | re.DOTALL
)
# Only real tags go, since a description may also say `<owner>/<repo>`.
_INLINE_TAG = re.compile(
    r"</?(a|b|i|u|s|em|strong|code|span|small|sub|sup|tt|kbd|font|img|fullname)(\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_BLOCK_TAG = re.compile(
    r"</?(p|br|hr|div|pre|ul|ol|li|dl|dt|dd|h[1-6]|table|thead|tbody|tr|td|th|blockquote|details"
    r"|summary|note|para)(\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_MARKUP = re.compile(r"^ *(#{1,6} |> ?|```\w*)|\*\*", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bex)[.!?](?= )")


def plain(value: Any, most: int) -> str:
    """As many whole sentences as fit, on one line, with hidden characters spelt out."""
    written = _UNSEEN.sub("", text(value)[:_READ_CHARS])
    written = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", written))
    written = html.unescape(_MARKUP.sub("", _LINK.sub(r"\1", written)))
    line = " ".join(spell_out_hidden(written).split())
    if len(line) <= most:
        return line
    ends = [found.end() for found in _SENTENCE_END.finditer(line, 0, most + 1)]
    return line[: ends[-1]] if ends else cut(line, most)


def first_sentence(value: Any, most: int) -> str:
    line = plain(value, most)
    found = _SENTENCE_END.search(line)
    return line[: found.end()] if found else line


def sentences(*parts: str) -> str:
    """The parts that are not empty, each ending as a sentence does."""
    return " ".join(part if part[-1] in ".!?…:。" else f"{part}." for part in parts if part)
