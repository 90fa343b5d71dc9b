"""Writes a statement out for each kind of database."""

import logging
import re
from collections.abc import Collection
from typing import Literal, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ....runtime.backends.sql.declared import QUERIES, Parameter, Statement, in_backticks
from .statements import Parsed

# It would warn of each statement that it cannot parse.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# PostgreSQL's functions that take any type, and so give a parameter none.
_TAKES_ANYTHING = re.compile(r"CONCAT(_WS)?|FORMAT|TO_JSONB?|JSONB?_BUILD_\w+|NUM_(NON)?NULLS")
_CASTS_IN_SQLITE = {
    **dict.fromkeys(("TEXT", "VARCHAR"), "TEXT"),
    **dict.fromkeys(("INT", "INTEGER", "BIGINT", "SMALLINT", "INT4", "INT8"), "INTEGER"),
    **dict.fromkeys(("NUMERIC", "DECIMAL"), "NUMERIC"),
}
_BEFORE_A_TABLE = ("INTO", "FROM", "OR", "REPLACE", "IGNORE", "ABORT", "FAIL", "ROLLBACK")


class _Edit(NamedTuple):
    """It replaces the tokens from the first to the last."""

    first: int
    last: int
    text: str


def written(parsed: Parsed, lists: Collection[str] = ()) -> Statement:
    """`lists` names the inputs that are lists."""
    parameters: list[Parameter] = []
    postgresql, sqlite = list[_Edit](), _names_for_sqlite(parsed)
    for number, token in enumerate(parsed.tokens):
        if not (name := token.parameter):
            continue
        first, last = _list_test(parsed, number) if name in lists else (number, number)
        is_any = name in lists and parsed.around(number, -2, -1) in (("ANY", "("), ("ALL", "("))
        parameters.append(Parameter(name, "in" if first < last or is_any else _use(parsed, number)))
        place = len(parameters)
        if first < last:
            is_not = parsed.at(first).word == "NOT"
            postgresql.append(_Edit(first, last, f"{'<> ALL' if is_not else '= ANY'}(${place})"))
            # With the plus, the other side converts the values as it would a plain list's.
            values = f"IN (SELECT +value FROM json_each(:{place}))"
            sqlite.append(_Edit(first + is_not, last, values))
        else:
            before = parsed.at(number - 1)  # in `LIMIT:n`, `LIMIT$1` would be one name
            is_glued = before.end == token.start and before.text[-1:].isalnum()
            postgresql.append(_Edit(number, number, f"{' ' * is_glued}${place}"))
            sqlite += _cast_for_sqlite(parsed, number)
    texts = _edited(parsed, postgresql), _edited(parsed, sqlite)
    return Statement(postgresql=texts[0], sqlite=texts[1], parameters=tuple(parameters))


def named_columns(parsed: Parsed) -> list[str] | None:
    """The names of its columns, in lower case, if the text alone shows them all."""
    text = _edited(parsed, _parameters_as(parsed, "(NULL)"))
    try:
        tree = sqlglot.parse_one(text, dialect="postgres")
    except (SqlglotError, RecursionError):  # it does not know all that each database does
        return None
    returning = tree.args.get("returning")
    chosen = returning.expressions if returning else getattr(tree, "selects", None) or [None]
    is_known = all(isinstance(each, exp.Alias | exp.Column) for each in chosen)
    names = [each.alias_or_name.lower() for each in chosen] if is_known else ["*"]
    return None if "*" in names or "[" in text else names


def as_select(for_sqlite: Parsed) -> str | None:
    """A query with the same columns and no parameter. None if it has no columns."""
    plain = Parsed(_edited(for_sqlite, _parameters_as(for_sqlite, "NULL")))
    if plain.verb in QUERIES:
        return plain.sql
    if not plain.has_returning:
        return None
    outer = [each for each in plain.tokens if not each.within]
    words = [each.word for each in outer]
    verb = words.index(plain.verb)
    first = next(n for n in range(verb + 1, len(words)) if words[n] not in _BEFORE_A_TABLE)
    has_parts = words[first] == "[" or words[first + 1] == "."  # `[name]` or `main.name`
    table = plain.sql[outer[first].start : outer[first + 2 * has_parts].end]
    chosen = plain.sql[outer[words.index("RETURNING")].end :]
    return f"{plain.sql[: outer[verb].start]} SELECT {chosen} FROM {table}"


def _list_test(parsed: Parsed, number: int) -> tuple[int, int]:
    """The first and last token of `NOT IN (:list)` and the like, or else the list's own."""
    is_enclosed = parsed.around(number, -2, -1, 1) == ("IN", "(", ")")
    if not (is_enclosed or parsed.at(number - 1).word == "IN"):
        return number, number
    first = number - 1 - is_enclosed
    return first - (parsed.at(first - 1).word == "NOT"), number + is_enclosed


def _use(parsed: Parsed, number: int) -> Literal["typed"] | None:
    before, after, *further = parsed.around(number, -1, 1, 2, 3)
    function = parsed.at(number).within[-1:] if {before, after} <= {"(", ",", ")"} else ()
    is_tested = after in ("ISNULL", "NOTNULL") or (after == "IS" and "NULL" in further)
    return "typed" if is_tested or any(map(_TAKES_ANYTHING.fullmatch, function)) else None


def _names_for_sqlite(parsed: Parsed) -> list[_Edit]:
    quoted = ((n, each.text) for n, each in enumerate(parsed.tokens) if each.text[0] == '"')
    return [_Edit(number, number, in_backticks(name)) for number, name in quoted]


def _cast_for_sqlite(parsed: Parsed, number: int) -> list[_Edit]:
    """SQLite has no `::`. A cast to a type that it has is written in its way."""
    parameter, (mark, name, more) = parsed.at(number).text, parsed.around(number, 1, 2, 3)
    if mark != "::" or name not in _CASTS_IN_SQLITE or more in ("(", "["):
        return []
    return [_Edit(number, number + 2, f"CAST({parameter} AS {_CASTS_IN_SQLITE[name]})")]


def _parameters_as(parsed: Parsed, text: str) -> list[_Edit]:
    return [_Edit(n, n, f" {text}") for n, each in enumerate(parsed.tokens) if each.parameter]


def _edited(parsed: Parsed, edits: list[_Edit]) -> str:
    sql, tokens = parsed.sql, parsed.tokens
    parts, position = [], tokens[0].start
    for first, last, text in sorted(edits):
        parts += [sql[position : tokens[first].start], text]
        position = tokens[last].end
    return "".join([*parts, sql[position : tokens[-1].end]])
