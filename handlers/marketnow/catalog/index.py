"""The search index: which of the skills that search shows have a term, and how prominently.

A term is a word's stem. The index is two plain tables, so that SQLite and PostgreSQL run the same
queries and rank alike. `marketnow_index_terms` has a row for each term of each skill, and
`marketnow_index_words` has the words as they were written, for correcting spelling.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from toolcast.runtime import Database

from .placeholders import is_placeholder
from .stems import stem
from .words import compounds, words

FULL_PROMINENCE = 100
_MENTIONS_FOR_A_NAME = 1.5
_MENTIONS_FOR_AN_ACCOUNT = 0.3
_MENTIONS_FOR_A_DUPLICATE = 0.7
_USUAL_LENGTH = 14
_PLACEHOLDER_SHARE = 0.2
_MOST_COUNTED = 1000


@dataclass(frozen=True)
class Entries:
    """What some skills add to the index."""

    terms: dict[str, dict[int, int]]
    """For each term, its prominence in each skill, by the skill's `seq`."""
    words: set[str]


def entries(skills: Iterable[Any]) -> Entries:
    """From the `seq`, `name`, `slug`, `source_key` and both descriptions of each skill."""
    found = Entries(defaultdict(dict), set())
    for skill in skills:
        named = {*_words_of(skill.name), *words(skill.slug)}
        described = _words_of(skill.description)
        mentions: dict[str, float] = dict(Counter(map(stem, described)))
        account = _account_words(skill.source_key)
        for term, word in {stem(word): word for word in sorted(named)}.items():
            more = _MENTIONS_FOR_AN_ACCOUNT if word in account else _MENTIONS_FOR_A_NAME
            mentions[term] = mentions.get(term, 0) + more
        borrowed = _words_of(skill.duplicates_descriptions or "")
        mentions = dict.fromkeys(map(stem, borrowed), _MENTIONS_FOR_A_DUPLICATE) | mentions
        most = FULL_PROMINENCE * (_PLACEHOLDER_SHARE if is_placeholder(skill.description) else 1)
        # As in BM25, each further mention adds less, and a long description counts for less.
        damping = 0.3 + 0.15 * len(described) / _USUAL_LENGTH
        for term, count in mentions.items():
            found.terms[term][skill.seq] = round(most * count / (count + damping))
        found.words.update(filter(str.isalpha, (*named, *described, *borrowed)))
    return found


def _account_words(source_key: str) -> set[str]:
    """A slug starts with its publisher's GitHub account, which says little about the skill."""
    namespace, _, name = source_key.partition("/")
    return set(words(namespace)) - set(words(name)) if "io.github." in namespace else set()


def _words_of(text: str) -> list[str]:
    return [*words(text), *map("".join, compounds(text))]


def add(db: Database, skills: Iterable[Any]) -> None:
    new = entries(skills)
    db.execute(
        """INSERT INTO marketnow_index_terms (term, seq, prominence)
           SELECT t.key, CAST(s.key AS INTEGER), CAST(CAST(s.value AS TEXT) AS INTEGER)
           FROM json_each(:terms) t, json_each(t.value) s""",
        {"terms": json.dumps(new.terms, sort_keys=True, ensure_ascii=False)},
    )
    db.execute(
        """INSERT INTO marketnow_index_words SELECT key FROM json_each(:words)
           WHERE TRUE ON CONFLICT DO NOTHING""",  # without a WHERE, SQLite reads ON as a join's
        {"words": _as_keys(new.words)},
    )


def remove(db: Database, skill: Any) -> None:
    """Its words stay. A word whose term no skill has is never offered as a correction."""
    db.execute(
        "DELETE FROM marketnow_index_terms WHERE seq = :seq AND term IN :terms",
        {"seq": skill.seq, "terms": list(entries([skill]).terms)},
    )


def skill_counts(db: Database, terms: Collection[str], newest: int) -> Counter[str]:
    """How many skills up to the `seq` `newest` have each term.

    For a very common term this is an estimate, from how soon the first so many skills come.
    """
    # Given a plain LIMIT, PostgreSQL expects not to reach it, and so reads and sorts every row.
    found = db.execute(
        f"""SELECT asked.key, (
                SELECT CASE WHEN COUNT(*) < {_MOST_COUNTED} THEN COUNT(*)
                            ELSE COUNT(*) * :newest / MAX(seq) END
                FROM (SELECT seq FROM marketnow_index_terms
                      WHERE term = asked.key AND seq <= :newest
                      ORDER BY seq LIMIT (SELECT {_MOST_COUNTED})) first_skills
            ) FROM json_each(:terms) asked""",
        {"terms": _as_keys(terms), "newest": newest},
    )
    return Counter({term: count for term, count in found})


def known_words(db: Database, candidates: Collection[str]) -> set[str]:
    sql = "SELECT word FROM marketnow_index_words WHERE word IN :words"
    found = db.execute(sql, {"words": list(candidates)})
    return set(found.scalars())


def words_starting(db: Database, start: str) -> set[str]:
    found = db.execute(
        "SELECT word FROM marketnow_index_words WHERE word BETWEEN :start AND :end",
        {"start": start, "end": f"{start}~"},
    )
    return set(found.scalars())


def _as_keys(texts: Iterable[str]) -> str:
    """A JSON object, which both databases can read as rows with `json_each`."""
    return json.dumps(dict.fromkeys(texts), ensure_ascii=False)
