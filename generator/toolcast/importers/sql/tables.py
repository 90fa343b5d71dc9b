"""Reads what a role may read of a database: its tables, with their columns, keys and comments."""

import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
import sqlglot
from sqlalchemy.dialects.postgresql import DOMAIN
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...runtime.store.transaction import savepoint
from ...spec.backends.sql import writing
from ...spec.backends.sql.columns import Column
from ...spec.backends.sql.describing import Describer, UnfitError
from ...spec.backends.sql.statements import Parsed

# Parts of other tables, whose rows are given there already.
_SHADOW_TABLES = "SELECT name FROM pragma_table_list WHERE type = 'shadow'"
_PARTITIONS = "SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)"
_IS_INHERITED = """
    SELECT 1 FROM pg_class WHERE oid = CAST(:name AS regclass) AND relkind = 'r' AND relhassubclass
"""
_PLAIN = exp.Column | exp.Identifier | exp.Literal | exp.Paren | exp.Cast | exp.DataType
_HAS_COLLATION = "SELECT 1 FROM sqlite_master WHERE name = :name AND sql LIKE '%collate%'"


@dataclass(frozen=True)
class Table:
    name: str
    written: str
    """Its name as a statement has it."""
    comment: str | None
    columns: Sequence[Column]
    """Those that the role may read."""
    key: Sequence[str]
    """The columns that name a row. Empty if there are none."""
    row_ids: Sequence[str]
    """If the key cannot tell all rows apart, the database's own columns that do, as `ctid` does."""
    references: Sequence[str]
    """The columns that are foreign keys."""


class Tables:
    def __init__(self, database: Describer) -> None:
        self._database, self._schema = database, sa.inspect(database.connection)
        self._is_sqlite = database.connection.dialect.name == "sqlite"

    def quoted(self, name: str) -> str:
        """A name as a statement has it, in quotes only if it needs them."""
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name)
        is_bare = is_plain and not self._database.is_keyword(name)
        return name if is_bare else '"' + name.replace('"', '""') + '"'

    def usual_names(self) -> list[str]:
        """The tables to import if none is named. Views are not, since they may be slow to page."""
        parts = _SHADOW_TABLES if self._is_sqlite else _PARTITIONS
        with contextlib.suppress(sa.exc.OperationalError):  # SQLite before 3.37 cannot say
            return sorted({*self._schema.get_table_names()} - set(self._ask(parts)))
        return self._schema.get_table_names()

    def _ask(self, query: str, **values: str) -> Sequence[Any]:
        return self._database.connection.execute(sa.text(query), values).scalars().all()

    def read(self, given: str) -> Table:
        """Raises NoSuchTableError, or an UnfitError if it may not be read."""
        schema, name = self._find(given)
        written = ".".join(self.quoted(each) for each in (schema, name) if each)
        self._describe(f"SELECT 1 FROM {written}")
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # of odd types
            columns = self._readable(name, schema, written)
            primary = self._schema.get_pk_constraint(name, schema)["constrained_columns"]
            unique = self._schema.get_unique_constraints(name, schema)
            foreign = self._schema.get_foreign_keys(name, schema)
        readable = {each.name for each in columns}
        filled = {each.name for each in columns if not each.is_nullable}
        keys = [primary] if readable.issuperset(primary) else []
        keys += [each["column_names"] for each in unique if filled.issuperset(each["column_names"])]
        key = next(filter(None, keys), [])
        is_view = name in self._schema.get_view_names(schema)
        row_ids = [] if is_view else self._row_ids(written, bool(key) and filled.issuperset(key))
        about = None if self._is_sqlite else self._schema.get_table_comment(name, schema)["text"]
        references = [each["constrained_columns"][0] for each in foreign]
        return Table(name, written, about, columns, key, row_ids, references)

    def _readable(self, name: str, schema: str | None, written: str) -> list[Column]:
        checks = self._schema.get_check_constraints(name, schema)
        if self._is_sqlite and self._ask(_HAS_COLLATION, name=name):
            checks = []  # with NOCASE, 'A' passes for 'a'
        choices = dict(found for each in checks for found in _choices(each["sqltext"]))
        return [
            _completed(column, each, choices)
            for each in self._schema.get_columns(name, schema)
            for column in self._columns(written, [each["name"]])
        ]

    def _row_ids(self, table: str, has_key: bool) -> list[str]:
        if self._is_sqlite:
            own = [] if has_key else ["_rowid_"]
        elif has_key:  # which does not hold across the tables that inherit from it
            own = ["tableoid"] if self._ask(_IS_INHERITED, name=table) else []
        else:
            own = ["tableoid", "ctid"]
        return own if own and self._columns(table, own) else []

    def telling_apart(self, table: Table, columns: Sequence[str]) -> Sequence[str]:
        """The fewest of these, from the first on, in which no two rows are alike now.

        A view's later columns are often aggregates, whose values may differ from run to run.
        """
        driver, raw = self._database.driver, self._database.raw
        for count in range(1, len(columns)):
            chosen = ", ".join(map(self.quoted, columns[:count]))
            query = f"SELECT 1 FROM {table.written} GROUP BY {chosen} HAVING count(*) > 1 LIMIT 1"
            try:
                with savepoint(lambda sql: driver.run(raw, sql, ())):
                    if not driver.run(raw, self._for_driver(query), ()).rows:
                        return columns[:count]
            except Exception as error:
                if fault := driver.fault(error, None):
                    raise UnfitError(f"its rows cannot be read: {fault.kind}") from None
                raise
        return columns

    def _find(self, given: str) -> tuple[str | None, str]:
        """The schema and the name of a table, which may be given as SCHEMA.NAME, in any case."""
        first, _, rest = given.partition(".")
        for schema, wanted in ((None, given), (first, rest)):
            if schema is None or schema in self._schema.get_schema_names():
                names = self.all_names(schema)
                alike = [each for each in names if each.lower() == wanted.lower()]
                if wanted in names or len(alike) == 1:
                    return schema, wanted if wanted in names else alike[0]
        raise sa.exc.NoSuchTableError(given)

    def all_names(self, schema: str | None = None) -> list[str]:
        stored = [] if self._is_sqlite else self._schema.get_materialized_view_names(schema)
        return [
            *self._schema.get_table_names(schema),
            *self._schema.get_view_names(schema),
            *stored,
        ]

    def _columns(self, table: str, names: Sequence[str]) -> Sequence[Column]:
        """Empty if the role may not read them all."""
        try:
            return self._describe(f"SELECT {', '.join(map(self.quoted, names))} FROM {table}")
        except UnfitError:
            return []

    def _describe(self, query: str) -> Sequence[Column]:
        return self._database.describe(self._for_driver(query)).columns

    def _for_driver(self, query: str) -> str:
        return self._database.driver.text_of(writing.written(Parsed(query)))


def _completed(column: Column, declared: Any, choices: dict[str, list[str]]) -> Column:
    kind, is_padded = column.type, column.type.name.startswith(("character(", "bpchar"))
    if kind.labels and isinstance(declared["type"], DOMAIN):
        kind = replace(kind, family="other")  # PostgreSQL cannot compare it with a value
    elif kind.family == "text" and not (is_padded or kind.name == "citext"):
        kind = replace(kind, labels=choices.get(column.name.lower(), kind.labels))
    is_row_id = declared.get("primary_key") and kind.name.upper() == "INTEGER"
    return Column(declared["name"], kind, declared["nullable"] and not is_row_id, column.comment)


def _choices(check: str) -> Iterator[tuple[str, list[str]]]:
    """The column and the texts of `column IN (...)`, which PostgreSQL keeps as `= ANY (...)`."""
    try:
        test = sqlglot.parse_one(check, dialect="postgres").unnest()
    except SqlglotError:
        return
    is_any = isinstance(test, exp.EQ) and isinstance(test.expression, exp.Any)
    parts = [each for each in test.walk() if each is not test]
    columns = [each.name for each in parts if isinstance(each, exp.Column)]
    values = [each for each in parts if isinstance(each, exp.Literal)]
    is_list = (is_any or isinstance(test, exp.In)) and all(
        isinstance(each, _PLAIN | exp.Any | exp.Array) for each in parts
    )
    if is_list and len(columns) == 1 and all(each.is_string for each in values):
        yield columns[0].lower(), list(dict.fromkeys(each.name for each in values))
