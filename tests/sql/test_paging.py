"""Pages, compared with the database's own ORDER BY."""

import itertools
import random

import pytest

from tests.sql.databases import INTEGER, MILLION, OPTIONAL, TEXT, paged, walk
from toolcast.runtime.backends.sql.session import Session

ID = {"id": INTEGER}
# For each column, its type on PostgreSQL and on SQLite, and a few values, so that most rows tie.
COLUMNS = {
    "n": ("bigint", "INTEGER", ["0", "-1", "9007199254740992", "9007199254740993"]),
    "t": ('text COLLATE "C"', "TEXT COLLATE NOCASE", ["''", "'a'", "'A'", "'é'", "'10'", "'9'"]),
    "f": ("real", "REAL", ["0.1", "0.30000000000000004", "0.3", "1e-30", "-0.0"]),
    "d": ("numeric", "NUMERIC", ["1.0", "1.00", "1", "0.10000000000000000000001", "0.1"]),
    "at": ("timestamptz", "DATETIME", ["'2026-03-04 14:00:00.000001'", "'infinity'"]),
    "b": ("bytea", "", ["'a'", "'b'", "'\\x00'"]),
    '"Order"': ("mood", "TEXT", ["'sad'", "'glad'"]),
}
WAYS = [a + b for a in ("", " asc", " desc") for b in ("", " nulls first", " NULLS LAST")]


def fill(shop, chance):
    mixed = [] if shop.is_postgres else ["x'00'", "x'ff'", "7", "7.5", "9e999"]
    types = ", ".join(f"{name} {each[not shop.is_postgres]}" for name, each in COLUMNS.items())
    pools = [["NULL", *each[2], *(mixed if name == "b" else ())] for name, each in COLUMNS.items()]
    values = ", ".join(f"({n}, {', '.join(map(chance.choice, pools))})" for n in range(60))
    shop.run("CREATE TYPE mood AS ENUM ('sad', 'glad');" * shop.is_postgres + "SELECT 1")
    shop.run(f"CREATE TABLE t (id INTEGER PRIMARY KEY, {types}); INSERT INTO t VALUES {values}")


def test_every_kind_of_order_gives_each_row_once_and_in_its_place(shop):
    fill(shop, chance := random.Random(31))
    orders = [[column + way] for column, way in itertools.product(COLUMNS, WAYS)]
    for count in (2, 3, 4) * 15:
        orders.append([each + chance.choice(WAYS) for each in chance.sample([*COLUMNS], count)])
    orders = [[*order, "id" + chance.choice(WAYS)] for order in orders]
    query, inputs = (
        "SELECT * FROM t WHERE :skip IS NULL OR id <> :skip",
        {"skip": INTEGER | OPTIONAL},
    )
    tools = {f"t{n}": paged(query, order, ID, inputs) for n, order in enumerate(orders)}
    with shop.client(tools) as client:
        for tool, order in zip(tools, orders, strict=True):
            limits = [chance.choice([1, 2, 3, 7, 20]) for _ in range(5)]
            expected = shop.all(f"SELECT id FROM t WHERE id <> 5 ORDER BY {', '.join(order)}")
            assert [(row["id"],) for row in walk(client, tool, limits, skip=5)] == expected, order


def test_an_order_that_is_not_unique_loses_no_row_in_silence(shop):
    fill(shop, random.Random(1))
    with shop.client({name: paged("SELECT * FROM t", [name], ID) for name in "tdn"}) as client:
        for tool in "tdn":
            assert sorted(row["id"] for row in walk(client, tool, [45])) == list(range(60))
            assert "tie" in client.error(tool, limit=2)["message"]


def test_rows_that_come_and_go_shift_no_page(shop):
    shop.run("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (10), (20), (30), (40)")
    with shop.client({"list": paged("SELECT id FROM t", ["id"], ID)}) as client:
        cursor = client.call("list", limit=2)["next_cursor"]
        shop.run("DELETE FROM t WHERE id <= 20; INSERT INTO t VALUES (5), (35)")
        assert client.call("list", cursor=cursor) == {"rows": [{"id": n} for n in (30, 35, 40)]}


def test_large_rows_make_short_pages_and_a_long_key_says_why_it_fails(shop):
    values = ", ".join(f"({n}, '{n:03}{'x' * 3000}')" for n in range(12))
    shop.run(f"CREATE TABLE t (id INTEGER, body TEXT); INSERT INTO t VALUES {values}")
    tools = {name: paged("SELECT * FROM t", [name], ID | {"body": TEXT}) for name in ("id", "body")}
    with shop.client(tools) as client:
        assert len(client.call("id")["rows"]) == 3
        assert [row["id"] for row in walk(client, "id")] == list(range(12))
        assert "does not fit in a cursor" in client.error("body", limit=1)["message"]


def test_a_cursor_does_not_outlive_its_order(lite, tmp_path):
    lite.run("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2)")
    up, down = (
        lite.client({"list": paged("SELECT id FROM t", [each], ID)}, db=str(tmp_path / "store"))
        for each in ("id", "id desc")
    )
    with up, down:
        cursor = up.call("list", limit=1)["next_cursor"]
        assert down.error("list", cursor=cursor)["error"] == "INVALID_CURSOR"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("order", "late"),
    [(["status", "id"], ["shipped", 299979]), (["total desc", "id"], [0, 990000])],
)
def test_a_late_page_of_a_million_rows_reads_few(shop, order, late, monkeypatch):
    """The database counts its own work: pages of its cache on PostgreSQL, and steps on SQLite."""
    work, run = [], Session.run

    def counting(session, sql, arguments, kept):
        if shop.is_postgres:
            plan = run(session, f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {sql}", arguments)
            counts = plan.rows[0][0][0]["Plan"]
            work.append(counts["Shared Hit Blocks"] + counts["Shared Read Blocks"])
        else:
            with session.connection() as connection:
                connection.connection.set_progress_handler(lambda: work.append(1), 50)
        return run(session, sql, arguments, kept)

    monkeypatch.setattr(Session, "run", counting)
    monkeypatch.setattr("toolcast.runtime.backends.sql.paging._position", lambda *_: late)
    with shop.run(MILLION).client({"list": paged("SELECT * FROM orders", order, ID)}) as client:
        cursor = client.call("list")["next_cursor"]
        first, work[:] = sum(work), []
        assert client.call("list", cursor=cursor)["rows"]
    assert 0 < sum(work) <= 6 * first  # each of four ranges goes down the index, and none scans


def test_a_union_of_text_and_numbers_loses_no_row(lite):
    lite.run("""CREATE TABLE a (id INTEGER, k TEXT);
        INSERT INTO a VALUES (1, '1'), (2, '10'), (3, '9');
        CREATE TABLE b (id INTEGER, k INT); INSERT INTO b VALUES (4, 2), (5, 10), (6, 100);
        CREATE VIEW ab AS SELECT * FROM a UNION ALL SELECT * FROM b;
        CREATE VIEW ba AS SELECT * FROM b UNION ALL SELECT * FROM a""")
    tools = {name: paged(f"SELECT * FROM {name}", ["k", "id"], ID) for name in ("ab", "ba")}
    with lite.client(tools) as client:
        for tool in tools:
            assert sorted(row["id"] for row in walk(client, tool, [1])) == [1, 2, 3, 4, 5, 6]
