"""Finds the tools that fit a request in plain words.

SQLite's FTS5 stems the words and scores them by BM25. A tool's score is the sum of its scores for
the request's terms, and is lowered if the tool seems to be for something else.
"""

import heapq
import math
import re
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...contract.own_tools import effect_of
from ...contract.tool import Tool
from .fields import Fields, fields_of, is_deprecated
from .request import Request, Term, read_request
from .words import name_words

# Each field has its own table. In a shared one, BM25 would hold a long description against a name.
_WEIGHTS = {"name": 1, "summary": 0.5, "text": 1, "arguments": 0.3}
_SCORES = " UNION ALL ".join(
    f"SELECT rowid, -{weight} * bm25({table}) FROM {table} WHERE {table} MATCH :phrase"
    for table, weight in _WEIGHTS.items()
)
_MARKED = re.compile("<.*?>")

_WRONG_EFFECT = 0.6
_DEPRECATED = 0.7
_UNASKED_WORD = 2.5
# An edit that overwrites is destructive too.
_FITTING = {"read": {"read"}, "write": {"write", "destructive"}, "destructive": {"destructive"}}


class Index:
    """Making one takes a while. Any thread may then search it."""

    def __init__(self, tools: Sequence[Tool], namespace: str | None) -> None:
        self._tools = list(tools)
        names = [tool.name.removeprefix(f"{namespace}_" if namespace else "") for tool in tools]
        self._fields = list(map(fields_of, tools, names))
        self._effects = [effect_of(tool) if _states_effect(tool) else None for tool in tools]
        self._deprecated = list(map(is_deprecated, tools))
        self._by_name: dict[str, int] = {}
        whole = [tool.name for tool in tools]
        for spellings in (whole, names, map(_loosely, whole), map(_loosely, names)):
            for row, spelling in enumerate(spellings):
                self._by_name.setdefault(spelling, row)
        self._by_name.pop("", None)
        self._lock = threading.Lock()
        self._db = _database(self._fields)
        weakref.finalize(self, self._db.close)

    def find(self, query: str, limit: int) -> list[Tool]:
        """The best first. Those that fit equally keep their order."""
        with self._lock:
            scores = self._scores(read_request(query))
        named = self._by_name.get(query.strip(), self._by_name.get(_loosely(query)))
        if named is not None:
            scores[named] = math.inf
        best = heapq.nsmallest(limit, scores, key=lambda row: (-scores[row], row))
        return [self._tools[row] for row in best]

    def _scores(self, request: Request) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for term in request.terms:
            for row, score in self._term_scores(term).items():
                scores[row] += score
        unasked = self._unasked_words(request.terms) if scores else []
        for row in scores:
            # "Edit an issue" is not for `edit_issue_comment`. A long request names its tool less.
            scores[row] /= 1 + _UNASKED_WORD * unasked[row] / len(request.terms)
            effect = self._effects[row]
            if request.effect and effect and effect not in _FITTING[request.effect]:
                scores[row] *= _WRONG_EFFECT
            if self._deprecated[row]:
                scores[row] *= _DEPRECATED
        return scores

    def _term_scores(self, term: Term) -> dict[int, float]:
        """Only a tool's best match counts, so that it gains nothing by having many synonyms."""
        best: dict[int, float] = {}
        for phrase, weight in term.items():
            sums: dict[int, float] = defaultdict(float)
            for row, score in self._db.execute(_SCORES, {"phrase": _any_of([phrase])}):
                sums[row] += score
            for row, score in sums.items():
                # With the root, matching several terms is worth more than matching a rare one.
                best[row] = max(best.get(row, 0), weight * math.sqrt(score))
        return best

    def _unasked_words(self, terms: list[Term]) -> list[int]:
        """For each tool, how many words match no term: of its name, or of its summary if fewer."""
        phrases = _any_of(phrase for term in terms for phrase in term)
        names, summaries = self._unmatched("name", phrases), self._unmatched("summary", phrases)
        return list(map(min, names, summaries))

    def _unmatched(self, table: str, phrases: str) -> list[int]:
        rests = [getattr(each, table) for each in self._fields]
        marking = f"SELECT rowid, highlight({table}, 0, '<', '>') FROM {table}(?)"
        for row, marked in self._db.execute(marking, [phrases]):
            rests[row] = _MARKED.sub("", marked)
        return [len(set(rest.split())) for rest in rests]


def _database(fields: Sequence[Fields]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    with db:
        for table in _WEIGHTS:
            db.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(words, tokenize = porter)")
            rows = enumerate(getattr(each, table) for each in fields)
            db.executemany(f"INSERT INTO {table} (rowid, words) VALUES (?, ?)", rows)
    return db


def _any_of(phrases: Iterable[str]) -> str:
    """In quotes, nothing is search syntax. A phrase has no quote of its own."""
    return " OR ".join(f'"{phrase}"' for phrase in phrases)


def _loosely(name: str) -> str:
    """The same for `get_user`, `getUser` and "get user"."""
    return "".join(name_words(name))


def _states_effect(tool: Tool) -> bool:
    return "readOnlyHint" in (tool.annotations or {})
