"""What search knows of English, read from `common_words.toml` and `synonyms.toml`."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .stems import stem
from .words import words

# How much a skill's word counts, where the request's own word would count 1.
_SAME = 0.85
_SUBJECT = 0.9
_NEAR_THE_SUBJECT = 0.65


@dataclass(frozen=True)
class Lexicon:
    filler: set[str]
    """Words that say nothing."""
    inside_phrases: set[str]
    """Words that do not break a phrase, so that "book a table" is "book table"."""
    vague: set[str]
    """Terms that say little."""
    same: dict[str, dict[str, float]]
    """For a term, those that mean the same, and how much each counts."""
    related: dict[tuple[str, ...], dict[str, float]]
    """For a term or a phrase, the terms of the skills that would help."""
    spellings: set[str]
    """Every word in the two files."""

    def knows(self, word: str) -> bool:
        term = stem(word)
        is_listed = term in self.vague or term in self.same or (term,) in self.related
        return is_listed or word in self.spellings


def term_of(word: str) -> str:
    return stem(words(word)[0])


@cache
def lexicon() -> Lexicon:
    common, synonyms = _read("common_words.toml"), _read("synonyms.toml")
    inside_phrases = set(common["inside_phrases"].split())
    same: dict[str, dict[str, float]] = defaultdict(dict)
    for group in synonyms["same"]:
        terms = list(map(term_of, group.split()))
        for term in terms:
            same[term] |= {other: _SAME for other in terms if other != term}
    related: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for listed, everyday in synonyms["related"].items():
        subject, *others = listed.split()
        helpful = dict.fromkeys(map(term_of, others), _NEAR_THE_SUBJECT)
        helpful[term_of(subject)] = _SUBJECT
        for phrase in (subject, *everyday.split(",")):
            known = related[
                tuple(stem(word) for word in words(phrase) if word not in inside_phrases)
            ]
            known |= {term: max(share, known.get(term, 0)) for term, share in helpful.items()}
    texts = [*common.values(), *synonyms["same"], *synonyms["related"]]
    texts += synonyms["related"].values()
    return Lexicon(
        filler=set(common["filler"].split()),
        inside_phrases=inside_phrases,
        vague=set(map(stem, common["vague"].split())),
        same=dict(same),
        related=dict(related),
        spellings=set(" ".join(texts).replace(",", " ").split()),
    )


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
