"""A tool's query. If SQLite takes what was written for it, `verify` must get through it too."""

import sqlite3

from tests.sql.databases import INTEGER, OPTIONAL, read, rows, spec_with, write
from toolcast.spec import InputError
from toolcast.spec.backends.sql import writing
from toolcast.spec.backends.sql.statements import Mistake, Parsed

_INPUTS = {"a": INTEGER, "l": {"type": "array", "items": INTEGER}}
_DATABASE = sqlite3.connect(":memory:")
_DATABASE.execute("CREATE TABLE t (a, b)")


def run(data):
    query = data.decode(errors="replace").replace("\0", "")
    try:
        parsed = Parsed(query)
    except Mistake:
        return
    inputs = {name: _INPUTS[name] for name in _INPUTS if name in parsed.names}
    tool = (read, write)[len(data) % 2](query, rows({"a": OPTIONAL}, maxItems=5), inputs)
    try:
        spec_with({"it": tool})
        written = writing.written(parsed, ["l"])
        names = [*_INPUTS, *map(str, range(len(written.parameters) + 1))]
        _DATABASE.execute(f"EXPLAIN {written.sqlite}", dict.fromkeys(names))
    except (InputError, sqlite3.Error):
        return
    again = Parsed(written.sqlite)
    writing.as_select(again)
    assert len(list(again.neighbours())) == len(written.parameters)


def seeds():
    return [
        b"SELECT a, ':a' FROM t WHERE (:a IS NULL OR a = :a::int) AND b NOT IN :l; -- :x",
        b'WITH c AS (SELECT 1) UPDATE OR FAIL main."t" SET a = :a WHERE b IN (:l) RETURNING a',
        b"INSERT INTO [t] (a, `b`) VALUES (:a, x'00') /* ; */ RETURNING *",
        b"SELECT a[1:n], E'\\'', $t$ :a $t$, concat(:a, 'b') AS a FROM t WHERE a = ANY(:l) LIMIT 3",
    ]
