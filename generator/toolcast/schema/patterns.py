"""Reading regular expressions: anchors, dialects, and strings that match."""

import importlib
import random
import re
import string
import warnings
from collections.abc import Iterator
from typing import Any

from .documents import LOOSE_DASH, plain_dashes

_TOKEN = re.compile(
    r"\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:<[=!]|P?<\w+>|[a-z-]*[:=!>)])|.", re.DOTALL
)
_ALPHABET = (
    string.ascii_lowercase + string.digits + string.ascii_uppercase + string.punctuation + " "
)
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_LONGEST = 100_000


def is_anchored(pattern: str) -> bool:
    return _anchored(_TOKEN.findall(pattern), "^", 0) and _anchored(
        _TOKEN.findall(pattern), "$", -1
    )


def _anchored(tokens: list[str], anchor: str, end: int) -> bool:
    """Whether every alternative has the anchor at that end, perhaps inside a group."""
    branches: list[list[list[str]]] = [[]]
    depth = 0
    for token in tokens:
        if depth == 0 and token == "|":
            branches.append([])
            continue
        if depth == 0:
            branches[-1].append([])
        branches[-1][-1].append(token)
        depth += (token[0] == "(") - (token[-1] == ")" and token[0] != "\\")
    edges = [branch[end] if branch else [] for branch in branches]
    return all(
        edge == [anchor] or (len(edge) > 2 and _anchored(edge[1:-1], anchor, end)) for edge in edges
    )


def dialect_problem(pattern: str) -> str | None:
    """The first construct that ECMA-262 and this runtime's engine would read differently."""
    previous = ""
    for token in _TOKEN.findall(pattern):
        if token in (r"\b", r"\B"):
            return f"{token} counts non-ASCII letters in some engines only"
        flags = re.fullmatch(r"\(\?([a-z-]+[:)]|P<\w+>|>)", token)
        follows = (token == "+" and previous in ("+", "*", "?", "}")) or (
            previous in (r"\x", r"\p", r"\P") and (token == "{") == (previous == r"\x")
        )
        in_class = token[0] == "[" and (
            token.startswith("[[:") or "&&" in token or LOOSE_DASH.search(token)
        )
        if flags or follows or in_class or token in (r"\A", r"\Z", r"\z"):
            return f"{previous * follows}{token} is not ECMA-262 in Unicode mode"
        previous = token
    return None


def has_lookaround(pattern: str) -> bool:
    return any(token in ("(?=", "(?!", "(?<=", "(?<!") for token in _TOKEN.findall(pattern))


def has_word_boundary(pattern: str) -> bool:
    return any(token in (r"\b", r"\B") for token in _TOKEN.findall(pattern))


def has_backreference(pattern: str) -> bool:
    return any(re.fullmatch(r"\\[1-9k]", token) for token in _TOKEN.findall(pattern))


def matching(pattern: str, least: int, most: int) -> Iterator[str]:
    """Strings that probably match, shortest first, always the same ones. The caller checks them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # The standard library's parser has no public name.
            tree = importlib.import_module("re._parser").parse(
                re.sub(r"\(\?<(?=\w)", "(?P<", plain_dashes(pattern))
            )
    except (re.error, OverflowError, RecursionError):
        return
    stretches = [0, 1, *(n - shorter for n in (least, most) for shorter in range(8)), 2, 3, 5, 8]
    for seed, stretch in enumerate(n for n in stretches if 0 <= n <= _LONGEST):
        yield _Writer(seed, stretch).write(tree)


class _Writer:
    def __init__(self, seed: int, stretch: int) -> None:
        self._random = random.Random(seed) if seed else None
        self._spare = stretch
        self._each = stretch if stretch < 9 else 0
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
                return str(self._pick(_members(value)))
            case "BRANCH":
                return self.write(self._pick(value[1]))
            case "SUBPATTERN":
                return self.write(value[-1])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = value
                more = min(most - least, self._each or self._spare)
                self._spare -= min(more, self._spare)
                count = min(least + more, _LONGEST) if self._written < _LONGEST else 0
                return "".join(self.write(body) for _ in range(count))
        return ""


def _members(items: Any) -> list[str]:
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
