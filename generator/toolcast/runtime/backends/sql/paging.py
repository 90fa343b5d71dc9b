"""Pages through a query by its `order`. A position holds the last row's values in that order.

One condition such as `a > :a OR (a = :a AND b > :b)` would make the database read all the earlier
rows again. So the rows after a position are split into ranges, each of which is one stretch of an
index, and these are read in turn until the page is full. For `order: [a, b]` they are:

    a = :a AND b > :b,    a = :a AND b IS NULL,    a > :a,    a IS NULL
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ....schema.values import dumps
from ...support import limits
from .arguments import Argument
from .declared import SortKey
from .driver import Driver, Table
from .failures import unusable
from .session import Session


class Pages:
    def __init__(self, driver: Driver, query: str, order: Sequence[SortKey]) -> None:
        self._driver, self._query, self._order = driver, query, order
        self._sign = ""
        self._columns = [f"page.{driver.column(key)}" for key in order]
        sorted_by = "ORDER BY " + ", ".join(map(_sorted, self._columns, order))
        # Only the database knows whether two rows tie, as 1.0 and 1.00 or 'a' and 'A' may.
        own = ", ".join([f"rank() OVER ({sorted_by})", *self._columns])
        self._start = f"SELECT {own}, page.* FROM (SELECT * FROM (\n{query}\n) AS page "
        self._sorted_by = sorted_by
        self.own_columns = 1 + len(order)

    def statement(self, condition: str, rows: int) -> str:
        where, sorted_by = condition and f"WHERE {condition}", self._sorted_by
        return f"{self._start}{where} {sorted_by} LIMIT {rows}) AS page {sorted_by}"

    def page(
        self, session: Session, arguments: list[Argument], position: Any, limit: int
    ) -> tuple[Table, Any]:
        """The rows after a position, and the position after them if there are more."""
        own, rows, after = self.own_columns, list[Sequence[Any]](), None
        ranges: Iterable[tuple[str, list[Any]]] = [("", [])]
        if position is not None:
            self._sign = session.compared(self._query, arguments)
            ranges = self._after(position, len(arguments))
        for number, (condition, values) in enumerate(ranges):
            statement = self.statement(condition, limit + 1 - len(rows))
            kept = [Argument("", each, "kept") for each in values]
            found = session.run(statement, arguments + kept, own)
            rows += [[(number, row[0]), *row[1:]] for row in found.rows]
            if len(rows) > limit:
                # A page that ended among rows that tie would lose the rest of them.
                rows = [row for row in rows if row[0] != rows[-1][0]]
                after = _position(rows, own)
                break
        return found._replace(columns=found.columns[own:], rows=[row[own:] for row in rows]), after

    def _after(self, position: list[Any], earlier: int) -> Iterator[tuple[str, list[Any]]]:
        """Each range's condition, and its values. `earlier` arguments come before those."""
        for depth in reversed(range(len(self._order))):
            same = ["IS NULL" if each is None else "= ?" for each in position[:depth]]
            if same[-1:] == ["= ?"]:
                same[-1] = self._driver.last_equality
            for step in self._steps(self._order[depth], position[depth] is None):
                yield self._range([*same, step], position, earlier)
        if all(each is None for each in position):
            yield "1 = 0", []  # there may be no range, and the columns are still wanted

    def _steps(self, key: SortKey, is_null: bool) -> list[str]:
        """The tests that a later value of one column passes, in their order."""
        usual = "last" if self._driver.nulls_are_largest != key.descending else "first"
        nulls_follow = (key.nulls or usual) == "last"
        if is_null:
            return [] if nulls_follow else ["IS NOT NULL"]
        return ["< ?" if key.descending else "> ?", *(["IS NULL"] if nulls_follow else [])]

    def _range(self, tests: list[str], position: list[Any], earlier: int) -> tuple[str, list[Any]]:
        parts, values = [], []
        for column, test, value in zip(self._columns, tests, position, strict=False):
            values += [value] * ("?" in test)
            placeholder = self._driver.placeholder(earlier + len(values))
            parts.append(f"{self._sign}{column} {test.replace('?', placeholder)}")
        return " AND ".join(parts), values


def _sorted(column: str, key: SortKey) -> str:
    return column + " DESC" * key.descending + (f" NULLS {key.nulls.upper()}" if key.nulls else "")


def _position(rows: list[Sequence[Any]], own: int) -> list[Any]:
    if not rows:
        error = unusable("has more rows that tie in this tool's `order` than fit in this `limit`")
        error.hint = "Call again with a higher limit. If that fails too, tell the user."
        raise error
    position = list(rows[-1][1:own])
    try:
        if len(dumps(position)) <= limits.SQL_POSITION_BYTES:
            return position
    except ValueError:  # SQLite may hold text that is not UTF-8
        pass
    raise unusable("has a value in this tool's `order` that does not fit in a cursor")
