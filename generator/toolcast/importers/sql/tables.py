"""Reads what a role may read of a database: its tables, with their columns, keys and comments."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...spec.backends.sql.columns import Column
from ...spec.backends.sql.describing import Describer, UnfitError
from ...spec.backends.sql.statements import Parsed

_PARTITIONS = "SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)"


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
    place: Sequence[str]
    """With no key, the database's own columns that tell rows apart, if it has any."""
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
        """A partition's rows are in its table already, and a view may be slow to page through."""
        connection = self._database.connection
        parts = set() if self._is_sqlite else set(connection.exec_driver_sql(_PARTITIONS).scalars())
        return sorted(set(self._schema.get_table_names()) - parts)

    def read(self, given: str) -> Table:
        """Raises LookupError if there is no such table, and UnfitError if it may not be read."""
        schema, name = self._find(given)
        written = ".".join(self.quoted(each) for each in (schema, name) if each)
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # of odd types
            declared = self._schema.get_columns(name, schema)
            primary = self._schema.get_pk_constraint(name, schema)["constrained_columns"]
            unique = [
                each["column_names"] for each in self._schema.get_unique_constraints(name, schema)
            ]
            foreign = self._schema.get_foreign_keys(name, schema)
            checks = self._schema.get_check_constraints(name, schema)
            comment = (
                None if self._is_sqlite else self._schema.get_table_comment(name, schema)["text"]
            )
        choices = dict(found for each in checks for found in _choices(each["sqltext"]))
        columns = [
            _completed(column, each, choices)
            for each in declared
            for column in self._columns(written, [each["name"]])
        ]
        if not columns:
            self._describe(f"SELECT * FROM {written}")  # which says why
            raise UnfitError("it has no column")
        sure = {each.name for each in columns if each.is_nullable is False or each.name in primary}
        key = next((each for each in (primary, *unique) if each and sure.issuperset(each)), [])
        own = ["rowid"] if self._is_sqlite else ["tableoid", "ctid"]
        is_stored = name not in self._schema.get_view_names(schema)
        place = own if is_stored and not key and self._columns(written, own) else []
        references = [each["constrained_columns"][0] for each in foreign]
        return Table(name, written, comment, columns, key, place, references)

    def _find(self, given: str) -> tuple[str | None, str]:
        """A name may have its schema before a dot, and may be in another case."""
        first, _, rest = given.partition(".")
        for schema, wanted in ((None, given), (first, rest)):
            if schema is None or schema in self._schema.get_schema_names():
                names = self.all_names(schema)
                alike = [each for each in names if each.lower() == wanted.lower()]
                if wanted in names or len(alike) == 1:
                    return schema, wanted if wanted in names else alike[0]
        raise LookupError(given)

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
        return self._database.describe(
            self._database.driver.text_of(Parsed(query).written(()))
        ).columns


def _completed(column: Column, declared: Any, choices: dict[str, list[str]]) -> Column:
    labels = choices.get(column.name.lower()) if column.type.family == "text" else None
    kind = replace(column.type, labels=labels) if labels else column.type
    is_row_id = declared.get("primary_key") and kind.name.upper() == "INTEGER"
    return column._replace(
        name=declared["name"], type=kind, is_nullable=declared["nullable"] and not is_row_id
    )


def _choices(check: str) -> Iterator[tuple[str, list[str]]]:
    """The column and the texts of `column IN (...)`, which PostgreSQL keeps as `= ANY (...)`."""
    try:
        test = sqlglot.parse_one(check, dialect="postgres").unnest()
    except SqlglotError:
        return
    is_any = isinstance(test, exp.EQ) and isinstance(test.expression, exp.Any)
    plain = (
        exp.Column,
        exp.Identifier,
        exp.Literal,
        exp.Paren,
        exp.Cast,
        exp.DataType,
        exp.Any,
        exp.Array,
    )
    parts = [each for each in test.walk() if each is not test]
    columns = [each.name for each in parts if isinstance(each, exp.Column)]
    values = [each for each in parts if isinstance(each, exp.Literal)]
    is_list = (is_any or isinstance(test, exp.In)) and all(
        isinstance(each, plain) for each in parts
    )
    if is_list and len(columns) == 1 and all(each.is_string for each in values):
        yield columns[0].lower(), list(dict.fromkeys(each.name for each in values))
