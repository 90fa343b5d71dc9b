"""Statements for PostgreSQL. They go through libpq's extended protocol, which takes just one."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import psycopg
import sqlalchemy as sa
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from ...store.attempts import Outcome
from ...store.connectors import Connector
from ...store.lease import driver_connection_of
from ...store.plain_cursor import PlainCursor
from .arguments import Argument
from .declared import SortKey, Statement
from .driver import Driver, Fault, Table
from .postgres_values import READERS, Reader, array_reader, text_of, type_of

_FORMS = (
    "SET LOCAL client_encoding = UTF8; SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex; "
    "SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 3;"
)
# A write that is acknowledged must be on the disk. A stricter setting stays as it is.
_DURABLE = """
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_TYPE = """
    SELECT typbasetype, CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' THEN typelem END
    FROM pg_catalog.pg_type WHERE oid = $1
"""
# A transaction's ID means nothing in another cluster. And a crash or a failover, which both reset
# the statistics, may give a lost transaction's ID to another.
_ERA = """
    (SELECT system_identifier::text FROM pg_catalog.pg_control_system()),
    (SELECT extract(epoch FROM stats_reset)::text FROM pg_catalog.pg_stat_archiver)
"""
_RECEIPT = f"SELECT pg_current_xact_id()::text, {_ERA}"
_STATUS = f"""
    SELECT CASE WHEN $1::xid8 < pg_current_xact_id() THEN pg_xact_status($1::xid8)
        ELSE 'aborted' END, {_ERA}
"""
_PARAMETER = re.compile(r"[^\n$]*portal[^\n$]*\$(\d+)")


class StatementError(Exception):
    """It has the members of psycopg's errors that we read, and none of the text."""

    def __init__(self, pgresult: PGresult) -> None:
        self.pgresult, self.sqlstate = pgresult, field(pgresult, DiagnosticField.SQLSTATE)


def field(result: PGresult, name: DiagnosticField) -> str:
    return (result.error_field(name) or b"").decode(errors="replace")


def checked(result: PGresult) -> PGresult:
    if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        return result
    if not result.error_field(DiagnosticField.SQLSTATE):
        raise psycopg.OperationalError("the connection was lost")
    raise StatementError(result)


class _OneStatement(PlainCursor):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        """With no parameter, psycopg would run several statements. Preparing them fails."""
        if not params and ";" in query:
            text = query if params is None else query.replace("%%", "%")
            checked(self.connection.pgconn.prepare(b"", text.encode(self.connection.info.encoding)))
        return super().execute(query, params, **options)


class PostgresDriver(Driver):
    nulls_are_largest = can_be_traced = True
    # With `a = 1 AND id > 7` the planner may scan by the index on `id` alone, and read most rows.
    last_equality = "BETWEEN ? AND ?"

    def __init__(self, name: str, connector: Connector) -> None:
        super().__init__(name, connector)
        self._readers = dict(READERS)

    def settings(self, *, write: bool, for_handler: bool) -> str:
        """A handler's values go through psycopg, which needs the database's usual forms."""
        return ("" if for_handler else _FORMS) + (_DURABLE if write else "")

    def text_of(self, statement: Statement) -> str:
        return statement.postgresql

    def column(self, key: SortKey) -> str:
        return key.column

    def placeholder(self, number: int) -> str:
        return f"${number}"

    def run(self, raw: Any, sql: str, arguments: Sequence[Argument], kept: int = 0) -> Table:
        values, types = list(map(text_of, arguments)), list(map(type_of, arguments))
        result = checked(raw.pgconn.exec_params(sql.encode(), values, types))
        names = [(result.fname(n) or b"").decode() for n in range(result.nfields)]
        readers = [
            str if n < kept else self._reader(raw, result.ftype(n)) for n in range(len(names))
        ]
        rows = [_row(result, number, readers) for number in range(result.ntuples)]
        return Table(names, rows, result.command_tuples)

    def _reader(self, raw: Any, oid: int) -> Reader:
        if oid not in self._readers:
            (base, item), *_ = self.ask(raw, _TYPE, oid)
            if base or not item:
                self._readers[oid] = self._reader(raw, base) if base else str
            else:
                self._readers[oid] = array_reader(self._reader(raw, item))
        return self._readers[oid]

    def ask(self, raw: Any, sql: str, *values: object) -> Sequence[Sequence[Any]]:
        """The rows for a question of our own."""
        return self.run(raw, sql, [Argument("", each, "kept") for each in values]).rows

    def refuse_several(self, connection: sa.Connection) -> None:
        driver_connection_of(connection).cursor_factory = _OneStatement

    def fault(self, error: BaseException, connection: sa.Connection | None) -> Fault | None:
        result, code = getattr(error, "pgresult", None), getattr(error, "sqlstate", None)
        if not (result and code):  # psycopg quotes a value that it cannot convert
            is_own = isinstance(error, psycopg.DataError | NotImplementedError)
            return Fault("22000", "a value does not fit Python's type") if is_own else None
        said, known = partial(field, result), DiagnosticField
        column = said(known.COLUMN_NAME) and f"{said(known.TABLE_NAME)}.{said(known.COLUMN_NAME)}"
        names = [said(known.MESSAGE_PRIMARY)] if said(known.SOURCE_FILE) == "pl_exec.c" else []
        number = _PARAMETER.match(said(known.CONTEXT))
        argument = int(number[1]) - 1 if number else None
        return Fault(code, _in_words(code), said(known.CONSTRAINT_NAME) or column, names, argument)

    def changes(self, raw: Any) -> object:
        return self.ask(raw, "SELECT pg_current_xact_id_if_assigned()::text")[0][0]

    def receipt(self, raw: Any) -> Any:
        return self.ask(raw, _RECEIPT)[0]

    def outcome(self, raw: Any, receipt: Any) -> Outcome:
        transaction, its_cluster, its_era = receipt
        status, cluster, era = self.ask(raw, _STATUS, transaction)[0]
        is_sure = cluster == its_cluster and (era == its_era or status != "committed")
        outcome: Outcome = status if is_sure else None
        return outcome


def _row(result: PGresult, number: int, readers: Sequence[Reader]) -> list[Any]:
    return [
        None if (data := result.get_value(number, column)) is None else read(data.decode())
        for column, read in enumerate(readers)
    ]


def _in_words(code: str) -> str:
    try:
        return re.sub("(?<=[a-z])(?=[A-Z])", " ", psycopg.errors.lookup(code).__name__).lower()
    except KeyError:
        return "an error of its own"
