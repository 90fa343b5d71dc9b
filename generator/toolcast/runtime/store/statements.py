"""Turns a handler's SQL into a SQLAlchemy statement, in which `IN :name` may take a list."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.cursor import CursorFetchStrategy, FullyBufferedCursorFetchStrategy

from .database import Parameters

_IN = re.compile(r"\b(NOT\s+)?IN\s+:(\w+)", re.IGNORECASE)


def prepare(
    sql: str, parameters: Parameters | None, dialect: str
) -> tuple[sa.TextClause, Parameters | None]:
    names = _names_after_in(sql)
    if not (names and isinstance(parameters, Mapping)):
        return _statement(sql, (), dialect), parameters
    # The value may also be text, as in `POSITION('a' IN :text)`.
    lists = {
        name: list(parameters[name])
        for name in names
        if isinstance(parameters.get(name), list | tuple | set | frozenset)
    }
    return _statement(sql, tuple(lists), dialect), {**parameters, **lists}


def read_all_rows(result: sa.CursorResult[*tuple[Any, ...]]) -> None:
    """Afterwards, reading from the result cannot block or fail."""
    if result.returns_rows and type(result.cursor_strategy) is CursorFetchStrategy:
        result.cursor_strategy = FullyBufferedCursorFetchStrategy(result.cursor)


@lru_cache(maxsize=512)
def _names_after_in(sql: str) -> list[str]:
    return [name for _, name in _IN.findall(sql)]


@lru_cache(maxsize=512)
def _statement(sql: str, lists: tuple[str, ...], dialect: str) -> sa.TextClause:
    if dialect == "sqlite":
        return sa.text(sql).bindparams(*(sa.bindparam(name, expanding=True) for name in lists))

    # SQLAlchemy would write an empty list as one of integers, which cannot be compared with text.
    def as_array(found: re.Match[str]) -> str:
        if found[2] not in lists:
            return found[0]
        return f"<> ALL(:{found[2]})" if found[1] else f"= ANY(:{found[2]})"

    return sa.text(_IN.sub(as_array, sql))
