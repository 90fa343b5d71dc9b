"""From what a user typed to the terms to look for, and the weight of each."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from toolcast.runtime import Database

from . import index, spelling
from .lexicon import lexicon, term_of
from .stems import stem
from .words import compounds, words

_MOST_WORDS = 32
_MOST_CORRECTIONS = 8
_LONGEST_PHRASE = 4
# What is left of a word's weight if it is vague, or if its spelling was a guess.
_VAGUE = 0.3
_CORRECTED = 0.9


@dataclass(frozen=True)
class Concept:
    """One word or phrase of a query, with the weight of each indexed term that answers it."""

    literal: dict[str, float]
    """The word itself, and those that mean the same."""
    related: dict[str, float]
    weight: float
    """What a perfect match would be worth."""
    skills: int
    """About how many skills have a literal term."""


@dataclass(frozen=True)
class Query:
    words: list[Concept]
    phrases: list[Concept]
    corrections: dict[str, str]
    is_idiom: bool
    """As in "to do list": the words that are left without the filler would mislead."""


def parse(db: Database, text: str, newest: int) -> Query:
    """Skills whose `seq` is above `newest` have no say, so every page gets the same weights."""
    typed = words(text)
    counts = index.skill_counts(db, _terms_to_count(typed), newest)
    said = _with_compounds_joined(typed, compounds(text), counts)
    corrections = _corrections(db, said, counts, newest)
    said = [words(corrections[word])[0] if word in corrections else word for word in said]
    if said != typed:
        counts = index.skill_counts(db, _terms_to_count(said), newest)

    terms = _terms(said)
    phrases = list(dict.fromkeys(_phrases(said)))[:_MOST_WORDS]
    # The words of a known phrase mean little alone: a pull request is not about pulling.
    vague = lexicon().vague.union(*phrases)
    guessed = set(map(term_of, corrections.values()))
    concepts = []
    for term in terms:
        literal = {term: 1.0, **lexicon().same.get(term, {}), **_written_as_one(term, said)}
        share = (_VAGUE if term in vague else 1) * (_CORRECTED if term in guessed else 1)
        concepts.append(_concept(literal, _related(term), share, counts, newest))
    needs_filler = any(not set(terms).issuperset(phrase) for phrase in phrases)
    return Query(
        words=concepts,
        phrases=[_concept({}, lexicon().related[each], 1, counts, newest) for each in phrases],
        corrections=corrections,
        is_idiom=needs_filler and lexicon().vague.issuperset(terms),
    )


def _concept(
    literal: dict[str, float],
    related: dict[str, float],
    share: float,
    counts: Counter[str],
    size: int,
) -> Concept:
    def weight_for(skills: int) -> float:
        # Rare words weigh more, but below one skill in a hundred, rarity is mostly chance.
        return share * math.log(1 + size / (skills + 1 + size / 100))

    skills = sum(counts[term] for term in literal)
    weight = weight_for(skills)
    return Concept(
        literal={term: weight * part for term, part in literal.items() if counts[term]},
        related={
            term: min(weight, weight_for(counts[term])) * part
            for term, part in related.items()
            if counts[term] and term not in literal
        },
        weight=weight,
        skills=skills,
    )


def _terms(said: list[str]) -> list[str]:
    """Those of the words that say something, or of all the words if none does."""
    telling = [word for word in said if word not in lexicon().filler] or said
    return list(dict.fromkeys(map(stem, telling)))[:_MOST_WORDS]


def _terms_to_count(said: list[str]) -> set[str]:
    """All that a query of these words may look for."""
    terms = {*_terms(said), *(stem(first + second) for first, second in pairwise(said))}
    others = [lexicon().same.get(term, {}) | _related(term) for term in terms]
    return terms.union(*others, *(lexicon().related[phrase] for phrase in _phrases(said)))


def _related(term: str) -> dict[str, float]:
    """What is related to the term, or else to a word that means the same."""
    options = (lexicon().related.get((each,)) for each in (term, *lexicon().same.get(term, ())))
    return next(filter(None, options), {})


def _phrases(said: list[str]) -> Iterator[tuple[str, ...]]:
    terms = tuple(stem(word) for word in said if word not in lexicon().inside_phrases)
    for length in range(2, _LONGEST_PHRASE + 1):
        for start in range(len(terms) - length + 1):
            if (phrase := terms[start : start + length]) in lexicon().related:
                yield phrase


def _written_as_one(term: str, said: list[str]) -> dict[str, float]:
    """Spreadsheet answers both words of "spread sheet"."""
    pairs = [pair for pair in pairwise(said) if lexicon().filler.isdisjoint(pair)]
    return {stem("".join(pair)): 1.0 for pair in pairs if term in map(stem, pair)}


def _is_known(word: str, counts: Counter[str]) -> bool:
    return bool(counts[stem(word)]) or lexicon().knows(word)


def _with_compounds_joined(
    typed: list[str], hyphenated: list[tuple[str, str]], counts: Counter[str]
) -> list[str]:
    """To-do becomes todo. Go-kart stays two words, unless gokart is known."""
    said: list[str] = []
    for word in typed:
        if said and (said[-1], word) in hyphenated and _is_known(said[-1] + word, counts):
            said[-1] += word
        else:
            said.append(word)
    return said


def _corrections(
    db: Database, said: list[str], counts: Counter[str], newest: int
) -> dict[str, str]:
    halves = {word for pair in pairwise(said) if counts[stem("".join(pair))] for word in pair}
    unknown = [w for w in dict.fromkeys(said) if not _is_known(w, counts) and w not in halves]
    guesses = {word: spelling.correct(db, word, newest) for word in unknown[:_MOST_CORRECTIONS]}
    return {word: meant for word, meant in guesses.items() if meant}
