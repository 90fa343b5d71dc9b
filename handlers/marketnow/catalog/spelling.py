"""Correcting a word that neither the catalogue nor the lexicon knows."""

import difflib
import re
from string import ascii_lowercase

from toolcast.runtime import Database

from . import index
from .lexicon import lexicon, term_of

# The shorter a word, the likelier that a word close to it is simply another word.
_SHORTEST = 4
_SHORTEST_WITH_A_WRONG_LETTER = 6
_SHORTEST_WITH_TWO_SLIPS = 7
_LONGEST = 24
_ABBREVIATION = re.compile("[^aeiouy]{3}")
_LEAST_LIKENESS = 0.84


def correct(db: Database, typed: str, newest: int) -> str | None:
    """The word that was most likely meant. Of two equally likely, the one that more skills have."""
    if not (typed.isascii() and typed.isalpha() and len(typed) <= _LONGEST):
        return None
    if len(typed) < _SHORTEST and not _ABBREVIATION.fullmatch(typed):
        return None
    slips = _one_slip_from(typed)
    if typed.endswith("s"):  # the catalogue may have only the singular of what was meant
        slips = {word.removesuffix("s"): rank for word, rank in slips.items()} | slips
    near = index.known_words(db, slips) | (slips.keys() & lexicon().spellings)
    # A guess at a word that says little would gain nothing, so it must be a likely one.
    near = {w for w in near - lexicon().filler if not (slips[w] and term_of(w) in lexicon().vague)}
    if not near and len(typed) >= _SHORTEST_WITH_TWO_SLIPS:
        alike = index.words_starting(db, typed[:3])
        alike |= {word for word in lexicon().spellings if word.startswith(typed[:3])}
        near = set(difflib.get_close_matches(typed, alike, 1, _LEAST_LIKENESS))
    if not near:
        return None
    counts = index.skill_counts(db, set(map(term_of, near)), newest)
    usable = [word for word in near if counts[term_of(word)] or word in lexicon().spellings]
    return min(usable, key=lambda w: (slips.get(w, 0), -counts[term_of(w)], w), default=None)


def _one_slip_from(typed: str) -> dict[str, int]:
    """Each word that one slip would turn into `typed`. The likelier slips get lower numbers."""
    cuts = [(typed[:at], typed[at:]) for at in range(len(typed) + 1)]
    swapped = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]]
    doubled = [head + tail[1:] for head, tail in cuts[1:-1] if head[-1] == tail[0]]
    # A first letter is seldom wrong, and changing it mostly gives a rhyme.
    left_out = [head + letter + tail for head, tail in cuts[1:] for letter in ascii_lowercase]
    extra = [head + tail[1:] for head, tail in cuts[1:-1]]
    wrong = [head + letter + tail[1:] for head, tail in cuts[1:-1] for letter in ascii_lowercase]
    kinds = [swapped + doubled + left_out if len(typed) >= _SHORTEST else swapped]
    if len(typed) >= _SHORTEST_WITH_A_WRONG_LETTER:
        kinds.append(extra + wrong)
    return {word: rank for rank, kind in reversed(list(enumerate(kinds))) for word in kind}
