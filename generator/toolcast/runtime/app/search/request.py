"""Reads a query: the terms to look for, and whether it asks to read, write or destroy."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from . import english
from .english import STOP_WORDS
from .words import words

Term: TypeAlias = dict[str, float]
"""The ways to say one thing that a request says, with how much each counts."""

_SYNONYM = 0.7
_ASIDE = 0.25  # for a word that says little of the tool

# A value, such as a title or a path, tells more of a call's arguments than of its tool.
_VALUE = re.compile(
    r"""(
        ["\u201c] [^"\u201d]* ["\u201d]
        | (?<!\S) ' [^']* ' (?!\w)
        | (?<![\w-]) [\w-]+ [/@.] \w [\w/@.-]*
        | \b (?:called|named) \s \S+
        | \b (?:titled|saying) \s .*
    )""",
    re.VERBOSE | re.ASCII,
)


class Request(NamedTuple):
    terms: list[Term]
    effect: str | None
    """If it opens with a verb or as a question: `read`, `write` or `destructive`."""


def read_request(query: str) -> Request:
    parts = [_phrases(part) for part in _VALUE.split(query)]  # every second one is a value
    said = [phrase for part in parts for phrase in part]
    plain = {phrase for part in parts[::2] for phrase in part}
    opening = next((each for each in said if each in _EFFECTS or each not in STOP_WORDS), "")
    is_question = opening in english.QUESTION_WORDS
    # Only the first verb is the action: "list the open issues", "which issues are open?"
    verb = None if is_question else next((each for each in said if each in _VERBS), None)
    terms = [
        _term(phrase, is_verb=phrase == verb, weight=1 if phrase in plain else _ASIDE)
        for phrase in dict.fromkeys(said)
    ]
    terms = [term for term in terms if term]
    terms += _implied(query, terms, is_question=is_question)
    return Request(terms, _EFFECTS.get(opening))


def _term(phrase: str, *, is_verb: bool, weight: float) -> Term:
    synonyms = [*_things(phrase), *(_VERBS.get(phrase, ()) if is_verb else ())]
    term = dict.fromkeys(synonyms, weight * _SYNONYM)
    if phrase not in STOP_WORDS:
        is_vague = phrase in english.VAGUE_WORDS or phrase.endswith(english.ADVERB_ENDINGS)
        term[phrase] = _ASIDE if is_vague else weight
    return term


def _implied(query: str, terms: list[Term], *, is_question: bool) -> list[Term]:
    """What the request means and does not say."""
    found = []
    for pattern, things in english.SHAPES.items():
        if re.search(pattern, query) and not any(things.split()[0] in term for term in terms):
            found.append(dict.fromkeys(things.split(), _SYNONYM))
    if is_question and terms:
        found.append(dict.fromkeys(("get", "list"), _ASIDE))
    return found


def _phrases(text: str) -> list[str]:
    """Its words, but two that are known as a pair stay together."""
    found: list[str] = []
    for word in words(text):
        if found and ((pair := f"{found[-1]} {word}") in _VERBS or _things(pair)):
            found[-1] = pair
        else:
            found.append(word)
    return found


def _things(phrase: str) -> list[str]:
    forms = (phrase, phrase.removesuffix("s"), re.sub("ies$", "y", phrase))
    return next((_THINGS[form] for form in forms if form in _THINGS), [])


def _synonyms(table: Mapping[str, str]) -> dict[str, list[str]]:
    """For each phrase in the table, those that a tool may have for it."""
    found: dict[str, list[str]] = {}
    for usual, others in table.items():
        for phrase in _listed(f"{usual} {others}"):
            found.setdefault(phrase, []).extend(_listed(usual))
    return found


def _listed(text: str) -> list[str]:
    return [phrase.replace("-", " ") for phrase in text.split()]


_THINGS = _synonyms(english.THINGS)
_VERBS = _synonyms(english.READING | english.WRITING | english.DESTROYING)
_EFFECTS = {
    **dict.fromkeys(_synonyms(english.WRITING), "write"),
    **dict.fromkeys(_synonyms(english.DESTROYING), "destructive"),
    **dict.fromkeys([*_synonyms(english.READING), *english.QUESTION_WORDS], "read"),
}
