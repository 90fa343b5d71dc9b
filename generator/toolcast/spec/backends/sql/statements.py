"""What the tokens of one statement show of it, and the mistakes that they show."""

import re
from collections.abc import Collection, Iterator

from sqlglot.errors import SqlglotError

from ....runtime.backends.sql.declared import QUERIES, VERBS
from .tokens import NOTHING, Token, tokens_of

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
_AFTER_A_SORT_KEY = ("", ",", ")", "ASC", "DESC", "NULLS", "LIMIT", "FETCH", "OFFSET")
_COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=", "BETWEEN")
_SESSION_LOCK = re.compile(r"PG_(TRY_)?ADVISORY_LOCK(_SHARED)?")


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
        token, after = self.tokens[number], self.at(number + 1).text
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

    def at(self, number: int) -> Token:
        return self.tokens[number] if 0 <= number < len(self.tokens) else NOTHING

    def around(self, number: int, *offsets: int) -> tuple[str, ...]:
        return tuple(self.at(number + each).word for each in offsets)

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
            before, after = self.around(number, -1, 1)
            starts = before in ("(", ")") and re.match(r'[\w"`\[]', after)
            if token.word in (_WRITES if starts else (*_WRITES, "CALL") if number == 0 else ()):
                return token.text
        return None

    def scalars_after_in(self, lists: Collection[str]) -> Iterator[str]:
        for number, token in enumerate(self.tokens):
            is_test = self.at(number - 1).word == "IN" and token.within[-1:] != ("POSITION",)
            if token.parameter and is_test and token.parameter not in lists:
                yield token.parameter

    def lists_among_others(self, lists: Collection[str]) -> Iterator[str]:
        """As in `IN (7, :ids)`, where the list would be one item that matches nothing."""
        for number, token in enumerate(self.tokens):
            beside = set(self.around(number, -1, 1))
            is_item = token.within[-1:] == ("IN",) and "," in beside and beside <= {"(", ",", ")"}
            if token.parameter and token.parameter in lists and is_item:
                yield token.parameter

    def sorted_by(self) -> Iterator[str]:
        """The parameters that are whole items of an ORDER BY."""
        sorting: set[tuple[str, ...]] = set()
        for number, token in enumerate(self.tokens):
            before, after = self.around(number, -1, 1)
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
            column, sign = self.around(number, -2, -1)
            yield column.strip("`") if sign in _COMPARISONS else None
