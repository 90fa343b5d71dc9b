"""What a tool cannot do to a database, and what a database cannot tell."""

import asyncio
import contextlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.sql.databases import INTEGER, TEXT, Database, paged, read, spec_with, walk, write
from tests.support import postgres
from tests.support.processes import HELLO, Stdio, call, cancellation, request, run
from tests.support.relay import Relay
from tests.support.specs import eventually, generate
from toolcast.runtime import Caller
from toolcast.runtime.store import SetupError, Store
from toolcast.testing import check_contract

TABLE = "CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1)"
GET, ADD = read("SELECT max(id) AS id FROM t", {"id": INTEGER}), write("INSERT INTO t VALUES (2)")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
BUSY = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state <> 'idle'"
)


def test_a_read_tool_cannot_write_through_a_function(pg):
    pg.run(f"""{TABLE}; CREATE SEQUENCE s;
        CREATE FUNCTION plain() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id';
        CREATE FUNCTION nested() RETURNS int LANGUAGE sql
            AS 'WITH a AS (DELETE FROM t RETURNING id) SELECT id FROM a';
    """)
    refused = [
        *("SELECT plain()", "SELECT nested()", "SELECT nextval('s')", "SELECT * FROM t FOR UPDATE"),
        ["SELECT set_config('transaction_read_only', 'off', true)", "SELECT plain()"],
    ]
    tools = {f"t{n}": read(query) for n, query in enumerate(refused)}
    # Before version 16, PostgreSQL lets this through. A read is never committed, though.
    reset = read(["SELECT set_config('transaction_read_only', NULL, true)", "SELECT plain()"])
    mode = read("SELECT set_config('search_path', 'nowhere', 1 = 2)")
    with pg.client(tools | {"reset": reset, "mode": mode, "get": GET}) as client:
        assert {client.error(name)["error"] for name in tools} == {"UPSTREAM_REFUSED"}
        client._run(client.dispatcher.call("reset", {}, client.caller))
        client.call("mode")
        assert client.call("get") == {"id": 1}
    assert pg.all("SELECT id, nextval('s') FROM t") == [(1, 1)]


def test_the_schema_and_the_modes_stay_as_they_were(shop, tmp_path):
    def state():
        if shop.is_postgres:
            return shop.all("SELECT relname FROM pg_class"), shop.all("TABLE pg_db_role_setting")
        modes = shop.one("PRAGMA journal_mode"), shop.one("PRAGMA schema_version")
        return modes, shop.all("SELECT * FROM sqlite_master"), os.listdir(tmp_path)

    before = shop.run(TABLE) and state()
    with shop.client({"add": ADD, "list": paged("SELECT * FROM t", ["id"], {"id": {}})}) as client:
        client.call("add", idempotency_key="k")
        assert len(walk(client, "list", [1])) == 2
    assert state() == before


def test_a_missing_file_is_not_made_and_a_replaced_one_is_followed(tmp_path):
    path = tmp_path / "odd ?#%41.db"
    with Database(str(path)).client({"get": GET, "add": ADD}) as client:
        assert {client.error(each)["error"] for each in ("get", "add")} == {"SERVER_UNAVAILABLE"}
        assert not path.exists()
        for id in (5, 6):
            Database(str(tmp_path / "new")).run(f"CREATE TABLE t AS SELECT {id} AS id")
            (tmp_path / "new").replace(path)
            assert client.call("get") == {"id": id}


def test_a_write_waits_for_another_programs_reader(lite, monkeypatch):
    monkeypatch.setattr("toolcast.runtime.support.limits.LOCK_WAIT_SECONDS", 1.5)
    with lite.run(TABLE).client({"add": ADD}) as client, lite.connect() as other:
        other.executescript("BEGIN; SELECT * FROM t")
        assert client.error("add", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"
        with ThreadPoolExecutor(1) as pool:
            added = pool.submit(client.call, "add", idempotency_key="k")
            eventually(Path(f"{lite.address}-journal").exists)
            other.execute("COMMIT")
            assert added.result() == {"row_count": 1}
    assert lite.one("SELECT count(*) FROM t") == 2


SCHEMA = """
    CREATE TABLE parent (id INTEGER PRIMARY KEY);
    CREATE TABLE t (
        id INTEGER PRIMARY KEY, secret TEXT NOT NULL, n INTEGER CONSTRAINT small CHECK (n < 9),
        parent INTEGER REFERENCES parent DEFERRABLE INITIALLY DEFERRED,
        CONSTRAINT one_each UNIQUE (secret, n)
    );
    INSERT INTO t VALUES (1, 'swordfish', 1, NULL);
"""
TRIGGERS = (
    "CREATE TRIGGER a BEFORE DELETE ON t BEGIN SELECT RAISE(ABORT, 'no such swordfish'); END",
    """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'no such %', OLD.secret; END $$;
    CREATE TRIGGER a BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()""",
)
BREAKING = {
    "small": "UPDATE t SET n = 9",
    "one_each": "INSERT INTO t SELECT 2, secret, n, NULL FROM t",
    "unique": "INSERT INTO t SELECT * FROM t",
    "t_pkey": "INSERT INTO t VALUES (1, 'other', 2, NULL)",
    "t.secret": "UPDATE t SET secret = NULL",
    "foreign_key": "UPDATE t SET parent = 7",  # this fails only at the commit
    "no such swordfish": "DELETE FROM t",
}


@pytest.mark.parametrize("is_named", [True, False])
def test_a_broken_constraint_gives_its_code_and_no_row(shop, is_named, capfd):
    shop.run(SCHEMA + TRIGGERS[shop.is_postgres])
    tools = {
        f"t{n}": write(
            ["INSERT INTO parent VALUES (1)", query], errors={name: "NO"} if is_named else {}
        )
        for n, (name, query) in enumerate(BREAKING.items())
    }
    with shop.client(tools, spec={"errors": {"NO": {"when": "No.", "hint": "Stop."}}}) as client:
        errors = [client.error(name, idempotency_key="k") for name in tools]
        assert {each["error"] for each in errors} == {"NO" if is_named else "UPSTREAM_REFUSED"}
        assert shop.all("SELECT * FROM parent") == []
        shop.run("INSERT INTO parent VALUES (7)")
        assert client.call("t5", idempotency_key="k") == {"row_count": 1}
    log = capfd.readouterr().err
    assert "swordfish" not in f"{errors}{log}" and ("small" in log) != is_named


def test_no_other_error_quotes_a_row_or_the_password(pg, capfd):
    pg.run(f"""{SCHEMA} CREATE FUNCTION fail(code text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
        RAISE '%', (SELECT secret FROM t) USING ERRCODE = code; END $$""")
    tools = {"cast": read("SELECT secret::int FROM t")}
    tools |= {"fail": read("SELECT fail(:code)", None, {"code": TEXT})}
    codes = {"40001": "SERVER_UNAVAILABLE", "42501": "FORBIDDEN", "42P01": "UPSTREAM_CHANGED"}
    with pg.client(tools) as client:
        errors = [client.error("cast"), *(client.error("fail", code=code) for code in codes)]
    assert [each["error"] for each in errors] == ["UPSTREAM_REFUSED", *codes.values()]
    with Database(pg.address.replace("test@", "nobody:swordfish@")).client(tools) as client:
        errors.append(client.error("cast"))
    log = capfd.readouterr().err
    assert "swordfish" not in f"{errors}{log}" and 'nobody\\" does not exist' in log


def test_each_caller_gets_their_own_rows_by_a_claim_or_a_policy(pg):
    pg.run("""CREATE TABLE t (id int, owner text);
        INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'a');
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON t USING (owner = current_setting('app.user'))""")
    me = {"me": TEXT | {"from_claim": "sub"}}
    by_policy = ["SELECT set_config('app.user', :me, true)", "SELECT id FROM t"]
    ways = {pg: "SELECT id FROM t WHERE owner = :me", pg.as_role("SELECT ON t"): by_policy}
    for database, query in ways.items():
        with database.client({"mine": paged(query, ["id"], {"id": INTEGER}, me)}) as client:
            assert client.error("mine")["error"] == "FORBIDDEN"
            client.caller = Caller("a")
            assert walk(client, "mine", [1]) == [{"id": 1}, {"id": 3}]
            cursor = client.call("mine", limit=1)["next_cursor"]
            client.caller = Caller("b")
            assert walk(client, "mine") == [{"id": 2}]
            assert client.error("mine", cursor=cursor)["error"] == "INVALID_CURSOR"


def test_a_timeout_stops_the_statement_and_frees_the_key(shop):
    slow = write(["INSERT INTO t VALUES (7)", ENDLESS]) | {"timeout": "300ms"}
    with shop.run(TABLE).client({"slow": slow, "add": ADD}) as client:
        for _ in range(2):
            assert client.error("slow", idempotency_key="k")["error"] == "TIMEOUT"
            assert client.call("add") == {"row_count": 1}  # on SQLite, the lock is free again
            time.sleep(0.3)
        eventually(lambda: not shop.is_postgres or shop.one(BUSY) == 1, seconds=3)
    assert shop.one("SELECT max(id) FROM t") == 2


def served(spec, folder, address):
    generate(spec, folder)
    return (sys.executable, "-m", "demo_contract"), {"PYTHONPATH": str(folder), "DEMO_URL": address}


def test_a_cancellation_stops_the_statement(pg, tmp_path):
    command, env = served(spec_with({"slow": read(ENDLESS)}), tmp_path, pg.address)
    with Stdio(*command, env=env) as server:
        server.ask(request("initialize", **HELLO))
        server.send(call("slow", {}, id=7))
        eventually(lambda: pg.one(f"{BUSY} AND query LIKE '%RECURSIVE%'") == 2)
        server.send(cancellation(7))
        eventually(lambda: pg.one(BUSY) == 1, seconds=5)


def test_many_calls_at_once_go_through_pgbouncer(pg, bouncer):
    pooled = Database(postgres.through(pg.run(TABLE).address, bouncer))
    with pooled.client({"get": GET, "add": ADD}) as client:

        async def calls():
            adds = (client.call_async("add", idempotency_key=f"k{n // 2}") for n in range(60))
            return await asyncio.gather(*adds, *(client.call_async("get") for _ in range(60)))

        assert len(client._run(calls())) == 120
    assert pg.one("SELECT count(*) FROM t") == 31


@pytest.mark.slow
def test_a_failover_is_an_outage_that_ends_when_the_address_moves(pg, cluster, monkeypatch):
    monkeypatch.setattr("toolcast.runtime.support.limits.STORE_CONNECT_SECONDS", 1)
    with contextlib.closing(postgres.Cluster(fsync="off")) as other, Relay(other.port) as relay:
        name = pg.run(TABLE).one("SELECT current_database()")
        Database(other.url()).run(f"CREATE DATABASE {name}")
        Database(other.url(name)).run(TABLE).run("CHECKPOINT")
        other.restart_as_standby()
        with Database(postgres.through(pg.address, relay)).client(
            {"get": GET, "add": ADD}
        ) as client:
            assert client.call("get") == {"id": 1}
            assert client.error("add", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"
            relay.silence()
            relay.target = cluster.port
            assert client.call("add", idempotency_key="k") == {"row_count": 1}
            assert client.call("get") == {"id": 2}


def test_a_new_address_in_a_secrets_file_is_taken_up(tmp_path):
    for id in (5, 66):
        Database(str(tmp_path / f"{id}.db")).run(f"CREATE TABLE t AS SELECT {id} AS id")
    command, env = served(spec_with({"get": GET}), tmp_path, "")
    (secret := tmp_path / "url").write_text(f"{tmp_path}/5.db")
    with Stdio(*command, env=env | {"DEMO_URL_FILE": str(secret)}) as server:
        server.ask(request("initialize", **HELLO))
        assert server.call("get") == {"id": 5}
        secret.write_text(f"{tmp_path}/66.db")
        eventually(lambda: server.call("get") == {"id": 66})


@pytest.mark.parametrize("flags", [(), ("--read-only",), ("--http", "127.0.0.1:0")])
def test_a_store_that_cannot_make_its_tables_stops_the_start(pg, tmp_path, flags):
    reader = pg.run(TABLE).as_role("SELECT ON t")
    command, env = served(spec_with({"get": GET, "add": ADD}), tmp_path, reader.address)
    done = run(*command, "--db", reader.address, *flags, env=env, input="", timeout=30)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "cannot make its tables" in done.stderr and "`upstreams` with `database`" in done.stderr


def test_check_contract_reaches_only_a_stand_in(lite, tmp_path):
    copy = Database(str(tmp_path / "copy.db")).run(TABLE)
    tools = {"add": ADD | {"examples": [{"arguments": {}}]}}
    with lite.run(TABLE).client(tools) as client, pytest.warns(UserWarning, match="stand-in"):
        check_contract(client)
    with lite.client(tools, upstream={"shop": copy.address}) as client:
        check_contract(client)
    assert [each.one("SELECT count(*) FROM t") for each in (lite, copy)] == [1, 2]


def test_a_store_needs_only_the_rights_that_its_migration_does(pg, tmp_path):
    def migrate_with(number, statement):
        earlier = str(number - 1) if number else None
        (tmp_path / f"{number}.py").write_text(
            f"from alembic import op\nrevision, down_revision = '{number}', {earlier!r}\n"
            f"def upgrade(): op.execute({statement!r})"
        )
        with contextlib.closing(Store(owner.address, "a", tmp_path)) as store:
            store.migrate()

    owner = pg.as_role("CREATE ON SCHEMA public")
    migrate_with(0, "CREATE TABLE first (a int)")
    pg.run(f"REVOKE CREATE ON SCHEMA public FROM {owner.role}")
    migrate_with(1, "ALTER TABLE first ADD b int")
    with pytest.raises(SetupError, match="denied"):
        migrate_with(2, "CREATE TABLE second (a int)")


def test_an_upstreams_file_cannot_be_the_store(lite):
    with pytest.raises(SetupError, match="a file of its own"):
        lite.client({"add": ADD}, db=f"sqlite:///{lite.address}")
