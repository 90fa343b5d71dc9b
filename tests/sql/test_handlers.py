"""A database as `ctx.upstreams.NAME`."""

from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from tests.sql.databases import TEXT, Database, spec_with
from tests.support.processes import run, script
from tests.support.specs import generate
from toolcast.runtime import NotFoundError, UpstreamError

TABLE = """CREATE TABLE t (id INTEGER CONSTRAINT small CHECK (id < 9), secret TEXT);
    INSERT INTO t VALUES (1, 'swordfish')"""
WRITE = {"effect": "write", "idempotency": {"key": "optional"}}
ONCE = WRITE | {"idempotency": {"key": "optional", "transactional": True}}


def serving(database, function, tool=WRITE, **options):
    return database.client({"act": tool}, SimpleNamespace(act=function), **options)


def ids(database):
    return [id for (id,) in database.all("SELECT id FROM t ORDER BY id")]


@pytest.mark.parametrize("tool", [WRITE, ONCE])
def test_it_commits_with_the_call_and_rolls_back_with_it(shop, tool):
    def act(args, ctx):
        ctx.upstreams.shop.execute("INSERT INTO t (id) VALUES (:id)", [{"id": 2}, {"id": 3}])
        if len(found := ctx.upstream.execute(sa.text("SELECT id FROM t")).all()) > 3:
            raise NotFoundError
        among = ctx.upstreams.shop.execute("SELECT id FROM t WHERE id IN :ids;", {"ids": [1, 7]})
        return {"count": len(found), "among": among.scalars().all()}

    with serving(shop.run(TABLE), act, tool) as client:
        for _ in range(2):
            assert client.call("act", idempotency_key="k") == {"count": 3, "among": [1]}
        assert client.error("act", idempotency_key="other")["error"] == "NOT_FOUND"
    assert ids(shop) == [1, 2, 3]


@pytest.mark.parametrize(
    "sql",
    [
        *("DELETE FROM t", "SELECT 1; COMMIT; DELETE FROM t", "/* SELECT */ COMMIT"),
        *("WITH a AS (SELECT 1) DELETE FROM t", "PRAGMA query_only = OFF", "DROP TABLE t"),
        "/* /* */ SELECT */ SET TRANSACTION READ WRITE",
    ],
)
def test_a_read_cannot_write(shop, sql):
    def act(args, ctx):
        ctx.upstreams.shop.execute(sql)
        return {}

    with serving(shop.run(TABLE), act, {"effect": "read"}) as client:
        assert client.error("act")["error"].startswith(("UPSTREAM_", "INTERNAL_"))
    assert ids(shop) == [1]


def test_an_error_can_be_caught_and_holds_no_row(shop, capfd):
    def act(args, ctx):
        with pytest.raises(UpstreamError) as caught, ctx.upstreams.shop.savepoint():
            ctx.upstreams.shop.execute("UPDATE t SET id = 9")
        assert caught.value.constraints == ["small", "check", "23514"]
        ctx.upstreams.shop.execute("UPDATE t SET id = id + 1")
        if args.then:
            raise RuntimeError from caught.value
        return {}

    with serving(shop.run(TABLE), act, WRITE | {"input": {"then": TEXT}}) as client:
        client.call("act", then="")
        assert client.error("act", then="fail")["error"] == "INTERNAL_ERROR"
    assert ids(shop) == [2] and "swordfish" not in capfd.readouterr().err


def test_a_failure_that_is_swallowed_is_no_success(pg):
    def act(args, ctx):
        ctx.upstreams.shop.execute("UPDATE t SET id = 2")
        with pytest.raises(UpstreamError):
            ctx.upstreams.shop.execute("UPDATE t SET id = 9")
        return {}

    with serving(pg.run(TABLE), act) as client:
        assert client.error("act")["error"] in ("INTERNAL_ERROR", "UPSTREAM_REFUSED")
    assert ids(pg) == [1]


def test_a_call_writes_to_one_database(shop, tmp_path, capfd):
    def act(args, ctx):
        ctx.upstreams.shop.execute("UPDATE t SET id = id + 1")
        (ctx.db if args.sql == "SELECT 0" else ctx.upstreams.other).execute(args.sql)
        return {}

    other = Database(str(tmp_path / "other.db")).run(TABLE)
    spec = {"upstreams": {"other": {"database": other.address}}}
    with serving(shop.run(TABLE), act, ONCE | {"input": {"sql": TEXT}}, spec=spec) as client:
        for sql in ("DELETE FROM t", "SELECT 0"):
            assert client.error("act", sql=sql, idempotency_key=sql)["error"] == "INTERNAL_ERROR"
        client.call("act", sql="SELECT * FROM t", idempotency_key="k")
    assert (ids(shop), ids(other)) == ([2], [1]) and "two databases" in capfd.readouterr().err


def test_an_async_handler_is_told_to_be_plain(lite, capfd):
    async def act(args, ctx):
        ctx.upstreams.shop.execute("SELECT 1")

    with serving(lite, act) as client:
        assert client.error("act")["error"] == "INTERNAL_ERROR"
    assert "write `def`" in capfd.readouterr().err


@pytest.mark.xdist_group("mypy")
def test_mypy_knows_it_as_a_database(tmp_path):
    generate(spec_with({"act": WRITE}), tmp_path)
    (tmp_path / "uses.py").write_text(
        "from toolcast.runtime import Context, Database\n"
        "def act(ctx: Context) -> Database:\n"
        "    ctx.upstreams.shop.execute('SELECT 1').scalar()\n"
        "    ctx.upstreams.shop.commit()\n"
        "    return ctx.upstreams.shop\n"
    )
    said = run(script("mypy"), "--strict", "uses.py", "demo_contract", cwd=tmp_path).stdout
    assert 'has no attribute "commit"' in said and "Found 1 error" in said


def test_a_handler_that_has_ended_does_not_run_again_when_its_commit_fails(pg):
    mails = []

    def act(args, ctx):
        pid = ctx.upstreams.shop.execute("UPDATE t SET id = 2 RETURNING pg_backend_pid()").scalar()
        mails.append(pg.one(f"SELECT pg_terminate_backend({pid}, 5000)"))
        return {}

    with serving(pg.run(TABLE), act) as client:
        for _ in range(2):
            assert client.error("act", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
    assert (mails, ids(pg)) == ([True], [1])


def test_a_value_that_python_cannot_hold_is_not_logged(pg, capfd):
    def act(args, ctx):
        return {
            "day": ctx.upstreams.shop.execute("SELECT :day::date", {"day": "12345-06-07"}).all()
        }

    with serving(pg, act) as client:
        assert "does not fit Python" in client.error("act")["message"]
    assert "12345-06" not in capfd.readouterr().err
