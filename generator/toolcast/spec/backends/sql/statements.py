"""Reads one statement of a tool's `query`, and writes it out for each kind of database."""

import logging
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ....runtime.backends.sql.declared import QUERIES, VERBS, Parameter, Statement, in_backticks
from .tokens import NOTHING, Token, tokens_of

logging.getLogger("sqlglot").setLevel(
    logging.ERROR
)  # it warns of each statement that it cannot parse

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
# PostgreSQL's functions that take any type, and so give a parameter none.
_TAKES_ANYTHING = re.compile(r"CONCAT(_WS)?|FORMAT|TO_JSONB?|JSONB?_BUILD_\w+|NUM_(NON)?NULLS")
_AFTER_A_SORT_KEY = ("", ",", ")", "ASC", "DESC", "NULLS", "LIMIT", "FETCH", "OFFSET")
_COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=", "BETWEEN")
_SESSION_LOCK = re.compile(r"PG_(TRY_)?ADVISORY_LOCK(_SHARED)?")
_CASTS_IN_SQLITE = {
    **dict.fromkeys(("TEXT", "VARCHAR"), "TEXT"),
    **dict.fromkeys(("INT", "INTEGER", "BIGINT", "SMALLINT", "INT4", "INT8"), "INTEGER"),
    **dict.fromkeys(("NUMERIC", "DECIMAL"), "NUMERIC"),
}


class Mistake(Exception):
    def __init__(self, id: str, message: str, hint: str, near: str = "") -> None:
        """`near` is the word of the statement to point at."""
        super().__init__(id, message, hint, near)


class Parsed:
    def __init__(self, sql: str) -> None:
        """Raises a Mistake unless this is one statement of a kind that a tool may have."""
        try:
            tokens = tokens_of(sql)
        except SqlglotError:
            message = "a string, a name or a comment here does not end"
            raise Mistake("bad-sql", message, "Close it.") from None
        while tokens and tokens[-1].text == ";":
            tokens.pop()
        self.sql, self.tokens = sql, tokens
        self._words = [each.word for each in tokens if not each.within]
        """Those outside any parenthesis."""
        first = next((each for each in tokens if each.text != "("), NOTHING)
        if first.word not in VERBS:
            hint = "toolcast runs the transaction, and changes neither the schema nor the modes."
            message = f"a statement starts with one of {', '.join(VERBS)}"
            raise Mistake("bad-sql", message, hint, first.text)
        for number in range(len(tokens)):
            self._check_token(number)

    def _check_token(self, number: int) -> None:
        token, after = self.tokens[number], self._at(number + 1).text
        stays = "would stay on the connection for the next caller"
        if token.text == ";":
            hint = "Make `query` a list. Its statements run as one transaction."
            raise Mistake("bad-sql", "this is more than one statement", hint, ";")
        if token.text == "$" and after.isdigit():
            raise Mistake("bad-sql", "a parameter has a name", "Write it as :name.", "$")
        if token.word == "INTO" and not token.within and self.verb in QUERIES:
            raise Mistake("bad-sql", "this would make a table", "Use INSERT.", token.text)
        if _SESSION_LOCK.fullmatch(token.word) and after == "(":
            raise Mistake("bad-sql", f"this lock {stays}", "Use pg_advisory_xact_lock.", token.text)
        if (token.within[-1:], token.word, after) == (("SET_CONFIG",), "FALSE", ")"):
            raise Mistake("bad-sql", f"this setting {stays}", "Write true.", token.text)

    def _at(self, number: int) -> Token:
        return self.tokens[number] if 0 <= number < len(self.tokens) else NOTHING

    def _around(self, number: int, *offsets: int) -> tuple[str, ...]:
        return tuple(self._at(number + each).word for each in offsets)

    @property
    def names(self) -> list[str]:
        return [name for each in self.tokens if (name := each.parameter)]

    @property
    def verb(self) -> str:
        """What it does once any WITH is over."""
        return next((word for word in self._words if word in VERBS and word != "WITH"), "SELECT")

    @property
    def gives_rows(self) -> bool:
        return self.verb in QUERIES or self.has_returning

    @property
    def has_returning(self) -> bool:
        return "RETURNING" in self._words

    @property
    def has_limit(self) -> bool:
        pairs = zip(self._words, [*self._words[1:], ""], strict=True)
        return any(word in ("LIMIT", "FETCH") and more != "ALL" for word, more in pairs)

    @property
    def first_write(self) -> str | None:
        """The word with which it, or a part of its WITH, plainly writes."""
        for number, token in enumerate(self.tokens):
            before, after = self._around(number, -1, 1)
            starts = before in ("(", ")") and re.match(r'[\w"`\[]', after)
            if token.word in (_WRITES if starts else (*_WRITES, "CALL") if number == 0 else ()):
                return token.text
        return None

    def scalars_after_in(self, lists: Collection[str]) -> Iterator[str]:
        for number, token in enumerate(self.tokens):
            is_test = self._at(number - 1).word == "IN" and token.within[-1:] != ("POSITION",)
            if token.parameter and is_test and token.parameter not in lists:
                yield token.parameter

    def lists_among_others(self, lists: Collection[str]) -> Iterator[str]:
        """As in `IN (7, :ids)`, where the list would be one item that matches nothing."""
        for number, token in enumerate(self.tokens):
            beside = set(self._around(number, -1, 1))
            is_item = token.within[-1:] == ("IN",) and "," in beside and beside <= {"(", ",", ")"}
            if token.parameter and token.parameter in lists and is_item:
                yield token.parameter

    def sorted_by(self) -> Iterator[str]:
        """The parameters that are whole items of an ORDER BY."""
        sorting: set[tuple[str, ...]] = set()
        for number, token in enumerate(self.tokens):
            before, after = self._around(number, -1, 1)
            if (before, token.word) == ("ORDER", "BY"):
                sorting.add(token.within)
            elif token.word == "LIMIT" or before == "(":
                sorting.discard(token.within)
            is_item = before in ("BY", ",") and after in _AFTER_A_SORT_KEY
            if token.parameter and is_item and token.within in sorting:
                yield token.parameter

    def neighbours(self) -> Iterator[str | None]:
        """For each parameter, the column that it is plainly compared with, if there is one."""
        for number in (n for n, each in enumerate(self.tokens) if each.parameter):
            column, sign = self._around(number, -2, -1)
            yield column.strip("`") if sign in _COMPARISONS else None

    @cached_property
    def columns(self) -> list[str] | None:
        """Their names, in lower case, if the text alone shows them all."""
        text = self.written((), null_for_parameters=True).postgresql
        try:
            tree = sqlglot.parse_one(text, dialect="postgres")
        except (SqlglotError, RecursionError):  # it does not know all that each database does
            return None
        returning = tree.args.get("returning")
        chosen = returning.expressions if returning else getattr(tree, "selects", None) or [None]
        is_known = all(isinstance(each, exp.Alias | exp.Column) for each in chosen)
        names = [each.alias_or_name.lower() for each in chosen] if is_known else ["*"]
        return None if "*" in names or "[" in text else names

    def written(self, lists: Collection[str], *, null_for_parameters: bool = False) -> Statement:
        """`lists` names the inputs that are lists."""
        parameters: list[Parameter] = []
        edits: tuple[list[tuple[int, int, str]], ...] = ([], [])
        postgresql, sqlite = edits
        for number, token in enumerate(self.tokens):
            if token.text.startswith('"'):
                sqlite.append((number, number, in_backticks(token.text)))
            if not (name := token.parameter):
                continue
            first, last = self._list_test(number) if name in lists else (number, number)
            is_any = name in lists and self._around(number, -2, -1) in (("ANY", "("), ("ALL", "("))
            parameters.append(
                Parameter(name, "in" if first < last or is_any else self._use(number))
            )
            place = len(parameters)
            if null_for_parameters:
                postgresql.append((number, number, "(NULL)"))
                sqlite.append((number, number, "NULL"))
            elif first < last:
                is_not = self._at(first).word == "NOT"
                postgresql.append((first, last, f"{'<> ALL' if is_not else '= ANY'}(${place})"))
                # With the plus, the other side converts the values as it would a plain list's.
                values = f"IN (SELECT +value FROM json_each(:{place}))"
                sqlite.append((first + is_not, last, values))
            else:
                postgresql.append((number, number, f" ${place}"[not self._is_glued(number) :]))
                sqlite += self._cast_in_sqlite(number)
        texts = [self._edited(each) for each in edits]
        return Statement(postgresql=texts[0], sqlite=texts[1], parameters=tuple(parameters))

    def _is_glued(self, number: int) -> bool:
        """In `LIMIT:n`, `LIMIT$1` would be one name."""
        before = self._at(number - 1)
        return before.end == self._at(number).start and before.text[-1:].isalnum()

    def _list_test(self, number: int) -> tuple[int, int]:
        """The first and last token of `NOT IN (:list)` and the like, or else the list's own."""
        is_enclosed = self._around(number, -2, -1, 1) == ("IN", "(", ")")
        if not (is_enclosed or self._at(number - 1).word == "IN"):
            return number, number
        first = number - 1 - is_enclosed
        return first - (self._at(first - 1).word == "NOT"), number + is_enclosed

    def _use(self, number: int) -> Literal["typed"] | None:
        before, after = self._around(number, -1, 1)
        function = self._at(number).within[-1:] if {before, after} <= {"(", ",", ")"} else ()
        is_tested = after in ("ISNULL", "NOTNULL") or (
            after == "IS" and "NULL" in self._around(number, 2, 3)
        )
        return "typed" if is_tested or any(map(_TAKES_ANYTHING.fullmatch, function)) else None

    def _cast_in_sqlite(self, number: int) -> list[tuple[int, int, str]]:
        """SQLite has no `::`. A cast to a type that it has is written in its way."""
        mark, name, more = self._around(number, 1, 2, 3)
        if mark != "::" or name not in _CASTS_IN_SQLITE or more in ("(", "["):
            return []
        return [(number, number + 2, f"CAST({self._at(number).text} AS {_CASTS_IN_SQLITE[name]})")]

    def _edited(self, edits: list[tuple[int, int, str]]) -> str:
        """Each edit replaces the tokens from its first to its last."""
        parts, position = [], self.tokens[0].start
        for first, last, text in edits:
            parts += [self.sql[position : self.tokens[first].start], text]
            position = self.tokens[last].end
        return "".join([*parts, self.sql[position : self.tokens[-1].end]])

    def as_select(self) -> str | None:
        """For SQLite, a query with the same columns and no parameter. None if it has no columns."""
        plain = Parsed(self.written((), null_for_parameters=True).sqlite)
        if plain.verb in QUERIES:
            return plain.sql
        outer = [each for each in plain.tokens if not each.within]
        words = [each.word for each in outer]
        if "RETURNING" not in words:
            return None
        at = words.index(plain.verb) + 1
        ctes = plain.sql[: outer[at - 1].start]
        while words[at] in ("INTO", "FROM", "OR", "REPLACE", "IGNORE", "ABORT", "FAIL", "ROLLBACK"):
            at += 1
        table = plain.sql[outer[at].start : outer[at + 2 * _goes_on(words, at)].end]
        return f"{ctes} SELECT {plain.sql[outer[words.index('RETURNING')].end :]} FROM {table}"


def _goes_on(words: list[str], at: int) -> bool:
    """Whether a table's name is `main.name` or `[name]`."""
    return words[at] == "[" or words[at + 1] == "."
