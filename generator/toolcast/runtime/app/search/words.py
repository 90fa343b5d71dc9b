"""Splits names, descriptions and queries into words, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

# `\w` leaves out the signs that Indic and other scripts write their vowels with.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_WORD = re.compile(rf"[^\W_]+(?:[{_MARKS}]+[^\W_]*)*")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-zA-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean none after a stem.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+)"
)
_CONTRACTION = re.compile(r"(?<=\w)['\u2019](?:s|t|d|m|ll|re|ve)\b")


def words(text: str) -> list[str]:
    """In lower case. `getUser` gives `get`, `user` and `getuser`, as a query may have either."""
    text = _CONTRACTION.sub("", unicodedata.normalize("NFKC", text))
    return [part.casefold() for word in _WORD.findall(text) for part in _parts(word)]


def name_words(name: str) -> list[str]:
    """`getUser` gives only `get` and `user`."""
    return words(_HUMP.sub(" ", name))


def _parts(word: str) -> Iterator[str]:
    if not word.isascii() and _UNSPACED.search(word):
        for run in filter(None, _UNSPACED.split(word)):
            yield from _characters_and_pairs(run) if _UNSPACED.match(run) else _parts(run)
        return
    if not word.islower() and len(humps := _HUMP.split(word)) > 1:
        yield from humps
    yield word


def _characters_and_pairs(run: str) -> list[str]:
    """Without a dictionary, these are the best guess at its words."""
    return [*(each for each in run if each.isalpha()), *map("".join, pairwise(run))]
