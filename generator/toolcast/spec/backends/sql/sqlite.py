"""What SQLite says of a statement. EXPLAIN compiles it, and a temporary view gives its types."""

import os
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from ....runtime.backends.sql.arguments import Argument
from ....runtime.backends.sql.sqlite import column_names, unique_keys
from ....runtime.store.sqlite import Sqlite
from ....schema.collecting import grouped
from .columns import Column, Family, Type
from .describing import Describer, Description, UnfitError
from .statements import Parsed
from .writing import as_select

# The first that matches a declared type.
_FAMILIES: dict[str, Family] = {
    "BOOL": "boolean",
    "JSON": "json",
    "DATE|TIME": "unknown",  # text in any form, or a number
    "UUID": "text",
    "BIGINT|INT8": "long",
    "^NUM|^DEC": "decimal",
    r"\b(TINY|SMALL|MEDIUM)?INT(EGER|2|4)?\b": "integer",
    "CHAR|CLOB|TEXT": "text",
    "BLOB": "bytes",
    "REAL|FLOA|DOUB": "float",
}


def type_named(declared: str) -> Type:
    found = (_FAMILIES[each] for each in _FAMILIES if re.search(each, declared.upper()))
    is_whole = not re.search(r",\s*[1-9]", declared)
    return Type(declared, next(found, "unknown"), is_whole=is_whole, is_loose=True)


class SqliteDescriber(Describer):
    def describe(self, sql: str, arguments: Sequence[Argument] = ()) -> Description:
        parsed = Parsed(sql)
        if parsed.first_write and not os.access(self._path, os.W_OK):
            raise UnfitError("the file is read-only", "Let the server write to it.")
        try:
            used = self._compile(sql, arguments)
            taken = [type_named(used.get(name or "", "")) for name in parsed.neighbours()]
            query = as_select(parsed)
            return Description(self._columns(query) if query else [], taken)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
                raise
            raise UnfitError(str(error)) from None

    def _compile(self, sql: str, arguments: Sequence[Argument]) -> dict[str, str]:
        """The declared type of each column that it uses, by a name that only one type has."""
        used: set[tuple[str, str]] = set()

        def note(action: int, table: str, column: str, *_: object) -> int:
            if action in (sqlite3.SQLITE_READ, sqlite3.SQLITE_UPDATE):
                used.add((table, column))
            return sqlite3.SQLITE_OK

        self.raw.set_authorizer(note)
        try:
            self.driver.run(self.raw, f"EXPLAIN {sql}", arguments)
        finally:
            self.raw.set_authorizer(None)
        declared = "SELECT upper(name), type FROM pragma_table_xinfo(?) WHERE name = ?"
        types = grouped({row for each in used for row in self.raw.execute(declared, each)})
        return {name: kinds[0] for name, kinds in types.items() if len(kinds) == 1}

    def _columns(self, query: str) -> list[Column]:
        """The view is this connection's alone, and is not in the file."""
        self.raw.execute("PRAGMA query_only = OFF")
        try:
            self.raw.execute(f"CREATE TEMP VIEW toolcast_described AS {query}")
            found = self.raw.execute("PRAGMA temp.table_info(toolcast_described)").fetchall()
        finally:
            self.raw.execute("DROP VIEW IF EXISTS temp.toolcast_described")
            self.raw.execute("PRAGMA query_only = ON")
        names = column_names(row[1] for row in found)
        return [Column(name, type_named(row[2])) for name, row in zip(names, found, strict=True)]

    @property
    def _path(self) -> Path:
        assert isinstance(self.driver.connector, Sqlite)
        return self.driver.connector.path

    @property
    def own_name(self) -> str:
        return self._path.stem

    def is_keyword(self, name: str) -> bool:
        try:
            return bool(
                self.raw.execute(f"SELECT {name} FROM (SELECT 7 AS `{name}`)").fetchall() != [(7,)]
            )
        except sqlite3.OperationalError:
            return True

    def has_constraint(self, name: str) -> bool:
        """A foreign key's error does not say which key it is."""
        schema, names = sa.inspect(self.connection), set[str | None]()
        for table in schema.get_table_names():
            checks = schema.get_check_constraints(table)
            names |= {each["name"] or each["sqltext"] for each in checks}
            names |= {f"{table}.{each['name']}" for each in schema.get_columns(table)}
            names |= set(unique_keys(schema, table))
        elsewhere = "SELECT 1 FROM sqlite_master WHERE type <> 'table' AND instr(sql, ?)"
        return name in names or bool(self.raw.execute(elsewhere, [name]).fetchall())
