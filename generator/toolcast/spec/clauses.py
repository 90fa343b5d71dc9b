"""Splitting prose into clauses. A clause is what goes when a tool that it names is switched off."""

import re
from collections.abc import Iterator

_LABEL = re.compile(r"(?:Use when|Avoid when|Returns): |\s*(?:[-*]|\d+\.) ")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)( +)")
_CLAUSE_END = re.compile(r"(; |, or |(?<=^Deprecated): )")


def is_ordinary_word(name: str) -> bool:
    """Whether prose may hold this name without meaning the tool, as with `search`."""
    return name.isalpha() and name[1:].islower()


def split_line(line: str) -> tuple[str, list[list[str]]]:
    """A line's label or bullet, such as `Use when: `, and its sentences.

    Each sentence is its clauses, with the text that joins them in between. One space parts two
    sentences, so each further space gives an empty sentence.
    """
    label = found[0] if (found := _LABEL.match(line)) else ""
    first, *rest = _SENTENCE_END.split(line.removeprefix(label))
    sentences = [first]
    for spaces, sentence in zip(rest[::2], rest[1::2], strict=True):
        sentences += [""] * (len(spaces) - 1) + [sentence]
    return label, [_CLAUSE_END.split(sentence) for sentence in sentences]


def clauses(text: str) -> Iterator[str]:
    for line in text.splitlines():
        for sentence in split_line(line)[1]:
            yield from map(str.strip, sentence[::2])
