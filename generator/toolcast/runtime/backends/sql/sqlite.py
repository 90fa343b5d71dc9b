"""Statements for a SQLite file that is somebody else's."""

import base64
import contextlib
import math
import re
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ....schema.numbers import FIRST_LONG, Digits
from ....schema.values import dumps
from ...store.sqlite_file import SqliteFile
from ...support import limits
from ...support.errors import InvalidArgumentError
from .arguments import Argument
from .declared import SortKey, Statement, in_backticks
from .driver import Driver, Fault, Table

_FAULTS = {
    "SQLITE_CONSTRAINT_CHECK": ("23514", "check violation"),
    "SQLITE_CONSTRAINT_FOREIGNKEY": ("23503", "foreign key violation"),
    "SQLITE_CONSTRAINT_NOTNULL": ("23502", "not null violation"),
    "SQLITE_CONSTRAINT_PRIMARYKEY": ("23505", "unique violation"),
    "SQLITE_CONSTRAINT_ROWID": ("23505", "unique violation"),
    "SQLITE_CONSTRAINT_UNIQUE": ("23505", "unique violation"),
    "SQLITE_CONSTRAINT_TRIGGER": ("P0001", "raise exception"),
    "SQLITE_CONSTRAINT_DATATYPE": ("22000", "datatype mismatch"),
    "SQLITE_MISMATCH": ("22000", "datatype mismatch"),
    "SQLITE_TOOBIG": ("22001", "a value is too big"),
    "SQLITE_READONLY": ("25006", "read only sql transaction"),
}
# SQLite has one code for a mistake in a statement and for a value that it cannot work with.
_MISTAKE = re.compile(
    r"no such |ambiguous column|table \S+ has |near .*syntax error|unrecognized"
    r"|You did not supply a value .*::"
)
_BROKEN = re.compile(r"(?:CHECK|NOT NULL|UNIQUE) constraint failed: (?:index ')?(.+?)'?", re.DOTALL)
_COMPOUND = re.compile("COMPOUND|MERGE|RECURSIVE")


class ExistingFile(SqliteFile):
    """It is never made, and its journal mode and its log are left alone."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._inode: int | None = None

    def is_replaced(self) -> bool:
        """Exports often put a new file in the old one's place. Raises OSError if there is none."""
        earlier, self._inode = self._inode, self.path.stat().st_ino
        return earlier not in (None, self._inode)

    def connect(self, *, write: bool, foreign_keys: bool) -> sqlite3.Connection:
        raw = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=limits.LOCK_WAIT_SECONDS,  # without WAL, even a commit waits for the readers
            isolation_level=None,
            check_same_thread=False,
        )
        raw.text_factory = lambda data: data.decode(errors="surrogateescape")
        raw.execute(f"PRAGMA foreign_keys = {foreign_keys}")
        raw.execute(f"PRAGMA query_only = {not write}")
        return raw


class SqliteDriver(Driver):
    nulls_are_largest = False

    def text_of(self, statement: Statement) -> str:
        return statement.sqlite

    def column(self, key: SortKey) -> str:
        return in_backticks(key.column)

    def placeholder(self, number: int) -> str:
        return f":{number}"

    def run(self, raw: Any, sql: str, arguments: Sequence[Argument], kept: int = 0) -> Table:
        values = {_name(each, n): _value(each) for n, each in enumerate(arguments, 1)}
        earlier, cursor = raw.total_changes, raw.execute(sql, values)
        rows = [[*map(_kept, row[:kept]), *map(_as_json, row[kept:])] for row in cursor]
        if cursor.description:
            columns = column_names(each[0] for each in cursor.description)
            return Table(columns, rows, is_loosely_typed=True)
        count = raw.execute("SELECT changes()").fetchone()[0]  # it leaves out what a trigger does
        return Table([], [], count if count or raw.total_changes == earlier else None)

    def compared(self, raw: Any, query: str, arguments: Sequence[Argument]) -> str:
        """Each arm of a UNION would convert the other side in its own way. A plus prevents that."""
        plan = self.run(raw, f"EXPLAIN QUERY PLAN {query}", arguments).rows
        return "+" if any(_COMPOUND.match(step[-1]) for step in plan) else ""

    def fault(self, error: BaseException, connection: sa.Connection | None) -> Fault | None:
        name = getattr(error, "sqlite_errorname", None)
        is_general = isinstance(error, sqlite3.Error) and name in (None, "SQLITE_ERROR")
        if is_general and _MISTAKE.match(str(error)):
            return Fault("42000", "a statement has a mistake, or does not fit the schema")
        if not name:
            return None
        code, kind = _FAULTS.get(name, ("XX000", name))
        if code == "P0001":
            return Fault(code, kind, other_names=[str(error)])
        broken = _BROKEN.fullmatch(str(error))
        name = broken[1] if broken else None
        if name and code == "23505" and "index '" not in str(error):
            name = _unique_name(connection, name)
        return Fault(code, kind, name)

    def changes(self, raw: Any) -> object:
        return raw.total_changes


def column_names(given: Iterable[str]) -> list[str]:
    """A subquery renames a second `id` to `id:1`, which would hide that there are two."""
    names: list[str] = []
    for name in given:
        stem = re.sub(r":\d+$", "", name)
        names.append(stem if stem in names else name)
    return names


def _unique_name(connection: sa.Connection | None, columns: str) -> str | None:
    """SQLite's error says `t.a, t.b`, and not the name of the constraint or index on those."""
    table = columns.partition(".")[0]
    with contextlib.suppress(sa.exc.SQLAlchemyError):
        for name, key in (unique_keys(sa.inspect(connection), table) if connection else {}).items():
            if columns == ", ".join(f"{table}.{each}" for each in key):
                return name
    return None


def unique_keys(schema: sa.Inspector, table: str) -> dict[str, Sequence[Any]]:
    """The columns of each. One with no name gets that which PostgreSQL would give it."""
    primary = schema.get_pk_constraint(table)
    keys: dict[str, Sequence[Any]] = {}
    keys[primary["name"] or f"{table}_pkey"] = primary["constrained_columns"]
    indexes = [each for each in schema.get_indexes(table) if each["unique"]]
    others: list[Any] = [*schema.get_unique_constraints(table), *indexes]
    for each in others:
        columns = each["column_names"]
        keys[each["name"] or "_".join([table, *columns, "key"])] = columns
    return keys


def _name(argument: Argument, number: int) -> str:
    """A list after IN has a name of its own, since it is empty where the input is NULL."""
    return f"{number}" if argument.kind == "kept" or argument.use == "in" else argument.name


def _value(argument: Argument) -> Any:
    value = argument.value
    if argument.kind == "kept":
        return _restored(value)
    if value is not None and argument.is_list:
        value = [_scalar(argument, each) for each in value]
    if value is not None and (argument.is_list or argument.kind == "json"):
        return dumps(value).decode()
    return _scalar(argument, value)


def _scalar(argument: Argument, value: Any) -> Any:
    if isinstance(value, Digits) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise InvalidArgumentError(f"{argument.name} has more digits than the database can hold.")
    if argument.kind == "number" and isinstance(value, int) and abs(value) < FIRST_LONG:
        return float(value)  # or else a division would round
    if argument.kind != "date-time" or value is None:
        return value
    try:  # the form of CURRENT_TIMESTAMP, since SQLite compares times as text
        return str(datetime.fromisoformat(value.upper()).astimezone(UTC).replace(tzinfo=None))
    except (ValueError, OverflowError):
        raise InvalidArgumentError(
            f"{argument.name} is no time that the database can hold."
        ) from None


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def _kept(value: Any) -> Any:
    if isinstance(value, bytes | float):
        return {type(value).__name__: value.hex()}
    return value


def _restored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return bytes.fromhex(value["bytes"]) if "bytes" in value else float.fromhex(value["float"])
