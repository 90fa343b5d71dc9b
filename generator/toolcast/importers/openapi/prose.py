"""Turns a document's descriptions, which may be HTML or Markdown, into short plain text."""

import html
import re
from typing import Any

from ...schema.hidden import spell_out_hidden
from ...schema.values import cut, text

_MAX_READ_CHARS = 8_000
_NOT_TEXT = re.compile(
    r"<!--.*?-->|<(script|style)\b.*?</\1>|!\[[^\[\]]*\]\([^()]*\)", re.IGNORECASE | re.DOTALL
)
# Only real HTML tags are removed, since a description may also say `<owner>/<repo>`.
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


def plain(value: Any, max_chars: int) -> str:
    """As many whole sentences as fit, on one line, with hidden characters spelt out."""
    written = _NOT_TEXT.sub("", text(value)[:_MAX_READ_CHARS])
    written = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", written))
    written = html.unescape(_MARKUP.sub("", _LINK.sub(r"\1", written)))
    line = " ".join(spell_out_hidden(written).split())
    if len(line) <= max_chars:
        return line
    ends = [found.end() for found in _SENTENCE_END.finditer(line, 0, max_chars + 1)]
    return line[: ends[-1]] if ends else cut(line, max_chars)


def first_sentence(value: Any, max_chars: int) -> str:
    line = plain(value, max_chars)
    found = _SENTENCE_END.search(line)
    return line[: found.end()] if found else line


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, and add a full stop to each that needs one."""
    return " ".join(part if part[-1] in ".!?…:。" else f"{part}." for part in parts if part)
