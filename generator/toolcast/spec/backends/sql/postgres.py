"""What PostgreSQL says of a statement. Preparing it gives its types, and EXPLAIN its privileges."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from psycopg.pq import DiagnosticField
from psycopg.pq.abc import PGresult

from ....runtime.backends.sql.arguments import Argument
from ....runtime.backends.sql.postgres import PostgresDriver, StatementError, checked, field
from ....runtime.backends.sql.postgres_values import type_of
from .columns import Column, Family, Type
from .describing import Describer, Description, UnfitError

_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(("int2", "int4", "oid"), "integer"),
    **dict.fromkeys(("float4", "float8"), "float"),
    **dict.fromkeys(("json", "jsonb"), "json"),
    **dict.fromkeys(("timestamp", "time", "timetz", "interval"), "time"),
    "int8": "long",
    "numeric": "decimal",
    "bool": "boolean",
    "bytea": "bytes",
    "date": "date",
    "timestamptz": "date-time",
    "uuid": "uuid",
}
_TYPE = """
    SELECT format_type(oid, $2), typname::text, typcategory = 'S', typbasetype, typtypmod,
        CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' THEN typelem END,
        array(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
    FROM pg_type t WHERE oid = $1
"""
_COLUMN = """
    SELECT CASE WHEN relkind IN ('r', 'p') THEN NOT attnotnull END,
        col_description(attrelid, attnum), attndims
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid WHERE attrelid = $1 AND attnum = $2
"""
_CONSTRAINT = """
    SELECT EXISTS (SELECT FROM pg_constraint WHERE conname = $1::text)
        OR EXISTS (SELECT FROM pg_class WHERE relkind IN ('i', 'I') AND relname = $1::text)
        OR EXISTS (SELECT FROM pg_proc WHERE prolang > 14 AND strpos(prosrc, $1::text) > 0)
        OR EXISTS (SELECT FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
            WHERE attnotnull AND relname || '.' || attname = $1::text)
"""
_SEQUENCE = re.compile(r"nextval\('((?:[^']|'')+)'::regclass\)")
_EDITS = {
    "42501": "Grant it to the role, or delete the tool.",
    "42P18": "Give the parameter a cast, as in :name::text.",
}


class PostgresDescriber(Describer):
    driver: PostgresDriver

    def ask(self, sql: str, *values: object) -> Sequence[Sequence[Any]]:
        return self.driver.ask(self.raw, sql, *values)

    def describe(self, sql: str, arguments: Sequence[Argument] = ()) -> Description:
        try:
            with self._undone():
                checked(self.raw.pgconn.prepare(b"", sql.encode(), list(map(type_of, arguments))))
                described = checked(self.raw.pgconn.describe_prepared(b""))
            taken = [self._type(described.param_type(n)) for n in range(described.nparams)]
            self._check_privileges(sql, taken)
        except StatementError as error:
            if error.sqlstate.startswith(("08", "53", "57", "58")):
                raise
            said = field(error.pgresult, DiagnosticField.MESSAGE_PRIMARY)
            said = re.sub(r"\$(\d+)", lambda number: _named(arguments, int(number[1])), said)
            raise UnfitError(said, _EDITS.get(error.sqlstate, "Correct the query.")) from None
        return Description([self._column(described, n) for n in range(described.nfields)], taken)

    @contextlib.contextmanager
    def _undone(self) -> Iterator[None]:
        """An error would otherwise end the transaction."""
        self.ask("SAVEPOINT describing")
        try:
            yield
        finally:
            self.ask("ROLLBACK TO describing")
            self.ask("RELEASE describing")

    def _check_privileges(self, sql: str, taken: Sequence[Type]) -> None:
        """The plan is for any values. With NULLs, a subquery might be dropped unchecked."""
        types = f"({', '.join(each.name for each in taken)})" if taken else ""
        nulls = f"({', '.join('NULL' for _ in taken)})" if taken else ""
        try:
            with contextlib.ExitStack() as afterwards, self._undone():
                self.ask("SET LOCAL plan_cache_mode = force_generic_plan")
                self.ask(f"PREPARE toolcast_described {types} AS {sql}")
                afterwards.callback(self.ask, "DEALLOCATE toolcast_described")
                plan = self.ask(f"EXPLAIN (VERBOSE) EXECUTE toolcast_described {nulls}")
        except StatementError as error:
            if error.sqlstate == "42501":
                raise
            return  # a domain has refused a NULL, or this is a CALL
        # A sequence is checked only as a row is made.
        for name in _SEQUENCE.findall("".join(line for (line,) in plan)):
            allowed = "SELECT has_sequence_privilege($1::text, 'USAGE, UPDATE')"
            if not self.ask(allowed, name.replace("''", "'"))[0][0]:
                raise UnfitError(f"permission denied for sequence {name}", _EDITS["42501"])

    def _column(self, described: PGresult, number: int) -> Column:
        known = self.ask(_COLUMN, described.ftable(number), described.ftablecol(number))
        is_nullable, comment, depth = known[0] if known else (None, None, 0)
        kind = self._type(described.ftype(number), described.fmod(number))
        for _ in range(1, depth):
            kind = Type(kind.name, "list", item=kind)
        return Column((described.fname(number) or b"").decode(), kind, is_nullable, comment)

    def _type(self, oid: int, modifier: int = -1) -> Type:
        shown, name, is_text, base, own_modifier, item, labels = self.ask(_TYPE, oid, modifier)[0]
        if base:
            return replace(self._type(base, own_modifier), name=shown)
        if item:
            return Type(shown, "list", item=self._type(item, modifier))
        family = _FAMILIES.get(name, "text" if is_text or labels else "other")
        sizes = [int(each) for each in re.findall(r"-?\d+", shown.partition("(")[2])]
        length = sizes[0] if sizes and name in ("varchar", "bpchar") else None
        return Type(shown, family, length, labels, is_whole=not any(n > 0 for n in sizes[1:]))

    @property
    def own_name(self) -> str:
        return str(self.raw.info.dbname)

    def is_keyword(self, name: str) -> bool:
        return bool(self.ask("SELECT quote_ident($1::text)", name)[0][0] != name)

    def has_constraint(self, name: str) -> bool:
        return bool(self.ask(_CONSTRAINT, name)[0][0])


def _named(arguments: Sequence[Argument], number: int) -> str:
    return f":{arguments[number - 1].name}" if 0 < number <= len(arguments) else f"${number}"
