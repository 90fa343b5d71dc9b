"""Analysing regular expressions: their anchors, their portability, and strings that match."""

import importlib
import random
import re
import string
import warnings
from collections.abc import Iterator
from typing import Any

from .documents import LOOSE_DASH, plain_dashes

# One piece of a pattern: an escape, a character class, the opening of a group, or a character.
_TOKEN = re.compile(
    r"\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:<[=!]|P?<\w+>|[a-z-]*[:=!>)])|.", re.DOTALL
)
_ALPHABET = (
    string.ascii_lowercase + string.digits + string.ascii_uppercase + string.punctuation + " "
)
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_LONGEST = 100_000
_FEW_REPEATS = 8


def is_anchored(pattern: str) -> bool:
    """Whether a pattern must match the whole string, and not just a part of it."""
    tokens = _TOKEN.findall(pattern)
    return _has_anchor(tokens, "^", 0) and _has_anchor(tokens, "$", -1)


def _has_anchor(tokens: list[str], anchor: str, index: int) -> bool:
    """Whether every alternative has the anchor at that index, perhaps inside a group."""
    for terms in _alternatives(tokens):
        term = terms[index] if terms else []
        is_group = len(term) > 2
        if term != [anchor] and not (is_group and _has_anchor(term[1:-1], anchor, index)):
            return False
    return True


def _alternatives(tokens: list[str]) -> list[list[list[str]]]:
    """Split at each top-level `|`, and then into terms. A term is one token or a whole group."""
    alternatives: list[list[list[str]]] = [[]]
    depth = 0
    for token in tokens:
        if depth == 0 and token == "|":
            alternatives.append([])
            continue
        terms = alternatives[-1]
        if depth == 0:
            terms.append([])
        terms[-1].append(token)
        if token.startswith("("):
            depth += 1
        if token.endswith(")") and not token.startswith("\\"):
            depth -= 1
    return alternatives


def dialect_problem(pattern: str) -> str | None:
    """The first construct that ECMA-262 and this runtime's engine would read differently."""
    previous = ""
    for token in _TOKEN.findall(pattern):
        if token in (r"\b", r"\B"):
            return f"{token} counts non-ASCII letters in some engines only"
        if _is_foreign_pair(previous, token):
            return f"{previous}{token} is not ECMA-262 in Unicode mode"
        if _is_foreign(token):
            return f"{token} is not ECMA-262 in Unicode mode"
        previous = token
    return None


def _is_foreign(token: str) -> bool:
    """Whether only other dialects have a token, as with inline flags or POSIX classes."""
    if token.startswith("["):
        return token.startswith("[[:") or "&&" in token or bool(LOOSE_DASH.search(token))
    return bool(re.fullmatch(r"\\[AZz]|\(\?([a-z-]+[:)]|P<\w+>|>)", token))


def _is_foreign_pair(first: str, second: str) -> bool:
    if first == r"\x":  # as in \x{41}
        return second == "{"
    if first in (r"\p", r"\P"):  # as in \pL
        return second != "{"
    return first in ("+", "*", "?", "}") and second == "+"  # a possessive quantifier


def has_lookaround(pattern: str) -> bool:
    return any(token in ("(?=", "(?!", "(?<=", "(?<!") for token in _TOKEN.findall(pattern))


def has_word_boundary(pattern: str) -> bool:
    return any(token in (r"\b", r"\B") for token in _TOKEN.findall(pattern))


def has_backreference(pattern: str) -> bool:
    return any(re.fullmatch(r"\\[1-9k]", token) for token in _TOKEN.findall(pattern))


def matching(pattern: str, least: int, most: int) -> Iterator[str]:
    """Strings that probably match, with lengths that aim at the range from `least` to `most`.

    The shortest comes first, and every run gives the same ones. The caller must check them.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            # The standard library's parser has no public name.
            tree = importlib.import_module("re._parser").parse(
                re.sub(r"\(\?<(?=\w)", "(?P<", plain_dashes(pattern))
            )
    except (re.error, OverflowError, RecursionError):
        return
    # The pattern's fixed parts take up some of the length, so also aim a little below each bound.
    near_bounds = [length - fixed for length in (least, most) for fixed in range(8)]
    extra_repeats = [n for n in (0, 1, *near_bounds, 2, 3, 5, 8) if 0 <= n <= _LONGEST]
    for seed, extra in enumerate(extra_repeats):
        yield _Writer(seed, extra).write(tree)


class _Writer:
    """Writes one string for a parsed pattern. With seed 0, it takes the first of every choice.

    `extra_repeats` is how far quantifiers go beyond their minimum. A small number applies to each
    quantifier, and a large one is shared among them.
    """

    def __init__(self, seed: int, extra_repeats: int) -> None:
        self._random = random.Random(seed) if seed else None
        self._extra_left = extra_repeats
        self._extra_for_each = extra_repeats if extra_repeats <= _FEW_REPEATS else 0
        self._written = 0

    def _pick(self, options: Any) -> Any:
        return options[int(self._random.random() * len(options)) if self._random else 0]

    def write(self, tree: Any) -> str:
        return "".join(self._node(str(kind), value) for kind, value in tree)

    def _node(self, kind: str, value: Any) -> str:
        self._written += 1
        if self._written > 2 * _LONGEST:
            return ""
        match kind:
            case "LITERAL":
                return chr(value)
            case "ANY" | "NOT_LITERAL":
                return "b" if value == ord("a") else str(self._pick(_ALPHABET))
            case "IN":
                return str(self._pick(_class_members(value)))
            case "BRANCH":
                return self.write(self._pick(value[1]))
            case "SUBPATTERN":
                return self.write(value[-1])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = value
                more = min(most - least, self._extra_for_each or self._extra_left)
                self._extra_left -= min(more, self._extra_left)
                count = min(least + more, _LONGEST) if self._written < _LONGEST else 0
                return "".join(self.write(body) for _ in range(count))
        return ""


def _class_members(items: Any) -> list[str]:
    """Some of the characters that a parsed character class matches."""
    found: list[str] = []
    for kind, value in items:
        if str(kind) == "LITERAL":
            found.append(chr(value))
        elif str(kind) == "RANGE":
            found += map(chr, (value[0], (value[0] + value[1]) // 2, value[1]))
        elif str(kind) == "CATEGORY":
            escape = _CATEGORIES[str(value).rpartition("_")[2]]
            found += re.findall(escape.upper() if "NOT" in str(value) else escape, _ALPHABET)
    if str(items[0][0]) == "NEGATE":
        spans = [value for kind, value in items if str(kind) == "RANGE"]
        outside = (c for c in _ALPHABET if not any(low <= ord(c) <= high for low, high in spans))
        found = [char for char in outside if char not in found]
    return [char for char in found if not "\ud800" <= char <= "\udfff"] or ["é"]
