"""Keyed writes, where the server dies or the connection breaks around the commit."""

import asyncio
import contextlib
import random
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.sql.databases import INTEGER, TEXT, Database, spec_with, write
from tests.support import postgres
from tests.support.processes import HELLO, Stdio, request, with_limits
from tests.support.relay import Relay
from tests.support.specs import eventually, generate
from toolcast.runtime.backends.sql.session import Session
from toolcast.runtime.support import limits
from toolcast.testing import CallError

TABLE = "CREATE TABLE t (id SERIAL, mark TEXT)"
INSERT = "INSERT INTO t (mark) VALUES (:mark) RETURNING id"
ADD = write(INSERT, {"id": INTEGER}, {"mark": TEXT}) | {"timeout": "1s"}
BY_HANDLER = {name: ADD[name] for name in ADD if name != "sql"}
BY_HANDLER["idempotency"] = {"key": "required", "transactional": True}
COMMIT = b"COMMIT\0"  # and not the COMMITTED in a BEGIN
MOMENTS = (b"INSERT", b"pg_current_xact_id()::text", COMMIT)


class Cutter(Relay):
    """Breaks the connection just before or after a statement reaches PostgreSQL."""

    plan = None
    is_down = is_writing = False

    def pass_on(self, data, sink):
        # The driver commits once as it first connects.
        self.is_writing = bool(self.plan) and (self.is_writing or b"INSERT" in data)
        if self.is_down:
            raise OSError
        if not (self.is_writing and self.plan[0] in data and sink.getpeername()[1] == self.target):
            return sink.sendall(data)
        (_, arrives, also), self.plan = self.plan, None
        self.silence()  # so that no answer gets back
        if arrives:
            sink.sendall(data)
        also()
        self._silent.clear()
        raise OSError

    def go_down(self):
        self.is_down = True


def add(args, ctx):
    return {"id": ctx.upstreams.shop.execute(INSERT, {"mark": args.mark}).scalar()}


@pytest.fixture
def cutter(pg, cluster, monkeypatch):
    monkeypatch.setattr(limits, "SQL_OUTCOME_SECONDS", 0.3)
    with Cutter(cluster.port) as started:
        started.shop = Database(postgres.through(pg.run(TABLE).address, started))
        yield started


@pytest.mark.parametrize("tool", [ADD, BY_HANDLER, ADD | {"confirm": "Add it?"}])
@pytest.mark.parametrize("arrives", [True, False])
def test_a_retry_asks_the_database_what_became_of_the_commit(pg, cutter, db, tool, arrives):
    handlers, arguments = SimpleNamespace(add=add), {"mark": "a", "idempotency_key": "k"}
    with cutter.shop.client({"add": tool}, handlers, db=db, answers={"confirm": True}) as client:
        cutter.plan = COMMIT, arrives, cutter.go_down
        for _ in range(2):
            assert client.error("add", arguments)["error"] == "SERVER_UNAVAILABLE"
        cutter.is_down = False
        assert client.error("add", arguments, mark="b")["error"] == "IDEMPOTENCY_CONFLICT"
        results = [client.call("add", arguments) for _ in range(2)]
    assert results == [{"id": 1 if arrives else 2}] * 2 and len(pg.all("TABLE t")) == 1
    assert len(client.questions) == ("confirm" in tool) * (2 - arrives)


def test_a_write_with_no_key_is_told_the_truth_too(pg, cutter):
    with cutter.shop.client({"add": ADD}) as client:
        cutter.plan = COMMIT, True, lambda: None
        assert client.call("add", mark="a") == {"id": 1}
        cutter.plan = COMMIT, False, lambda: None
        assert client.error("add", mark="b")["error"] == "SERVER_UNAVAILABLE"
        cutter.plan = COMMIT, True, cutter.go_down
        assert client.error("add", mark="c")["error"] == "OUTCOME_UNKNOWN"
    assert pg.all("SELECT mark FROM t") == [("a",), ("c",)]


def test_a_call_that_is_too_slow_cannot_commit_after_its_retry(pg, tmp_path, monkeypatch):
    receipt, is_held, go_on = Session.receipt, threading.Event(), threading.Event()

    def held(session):
        if not is_held.is_set():
            is_held.set()
            go_on.wait(20)
        return receipt(session)

    monkeypatch.setattr(Session, "receipt", held)
    with pg.run(TABLE).client({"add": ADD}) as client:

        async def both():
            first = asyncio.create_task(client.call_async("add", mark="a", idempotency_key="k"))
            await asyncio.to_thread(is_held.wait)
            await asyncio.sleep(1.1)
            second = await client.call_async("add", mark="a", idempotency_key="k")
            go_on.set()
            with pytest.raises(CallError, match="IN_PROGRESS"):
                await first
            return second

        assert client._run(both()) == client.call("add", mark="a", idempotency_key="k")
    assert pg.all("SELECT id FROM t") == [(2,)]


@pytest.mark.slow
def test_an_id_that_a_crash_gave_to_another_transaction_is_no_proof(monkeypatch):
    monkeypatch.setattr(limits, "SQL_OUTCOME_SECONDS", 0.1)
    with contextlib.closing(postgres.Cluster()) as cluster, Cutter(cluster.port) as cutter:
        pg = Database(cluster.new_database()).run("CREATE TABLE t (mark TEXT)").run("CHECKPOINT")
        tool = write("INSERT INTO t VALUES ('a')")
        with Database(postgres.through(pg.address, cutter)).client({"add": tool}) as client:
            for key, others in (("quiet", 0), ("busy", 5)):
                cutter.plan = COMMIT, False, cluster.stop
                assert client.error("add", idempotency_key=key)["error"] == "SERVER_UNAVAILABLE"
                cluster.start()
                for _ in range(others):
                    pg.run("INSERT INTO t VALUES ('other')")
                with contextlib.suppress(CallError):
                    client.call("add", idempotency_key=key)
            assert client.error("add", idempotency_key="busy")["error"] == "OUTCOME_UNKNOWN"
        assert pg.one("SELECT count(*) FROM t WHERE mark = 'a'") == 1


@pytest.mark.parametrize("commits", [True, False])
def test_on_sqlite_a_commit_in_doubt_is_never_made_again(lite, monkeypatch, commits):
    def dying(session):
        if commits:
            session.transaction.commit()
        raise SystemError("as if the process had died")

    tool = write("INSERT INTO t VALUES (1)") | {"timeout": "1s"}
    with lite.run("CREATE TABLE t (id)").client({"add": tool}) as client:
        with monkeypatch.context() as patch:
            patch.setattr(Session, "commit", dying)
            client.error("add", idempotency_key="k")
        assert client.error("add", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
    assert lite.one("SELECT count(*) FROM t") == commits


def test_a_key_that_a_handler_left_in_doubt_does_not_run_as_sql(pg, tmp_path):
    def add(args, ctx):
        raise RuntimeError

    store, at_most_once = str(tmp_path / "store"), BY_HANDLER | {"idempotency": ADD["idempotency"]}
    for tool, code in ((at_most_once, "INTERNAL_ERROR"), (ADD, "OUTCOME_UNKNOWN")):
        with pg.client({"add": tool}, SimpleNamespace(add=add), db=store) as client:
            assert client.error("add", mark="a", idempotency_key="k")["error"] == code


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_two_hundred_kills_and_drops_lose_and_double_nothing(pg, cutter, tmp_path):
    generate(spec_with({"add": ADD}), tmp_path)
    command = (*with_limits("demo_contract", SQL_OUTCOME_SECONDS=0.1), "--db", tmp_path / "store")
    env = {"PYTHONPATH": str(tmp_path), "DEMO_URL": cutter.shop.address}
    chance, results, seen = random.Random(31), {}, Counter()

    def started():
        server = servers.enter_context(Stdio(*command, env=env))
        server.ask(request("initialize", **HELLO))
        return server

    def send(mark):
        answer = server.call("add", {"mark": mark, "idempotency_key": mark})
        assert "id" in answer or answer["retryable"], answer
        return answer.get("id")

    def kill():
        time.sleep(chance.choice([0, 0, 0.001, 0.003]))
        server.process.kill()
        server.process.wait()

    with contextlib.ExitStack() as servers:
        server = started()
        for mark in map(str, range(200)):
            moment, arrives = chance.choices(MOMENTS, [1, 1, 4])[0], chance.random() < 0.5
            also = chance.choice([kill, kill, cutter.go_down, lambda: None])
            cutter.plan = moment, arrives, also
            if also is kill:
                with pytest.raises(AssertionError, match="the server ended"):
                    send(mark)
                servers.close()
                server = started()
            else:
                results[mark] = send(mark)
            assert cutter.plan is None
            cutter.is_down = False
            first, had_happened = results.get(mark), (mark,) in pg.all("SELECT mark FROM t")
            results[mark] = eventually(lambda: send(mark))  # noqa: B023
            assert first in (None, results[mark])
            seen[also is kill, had_happened] += 1
        assert [send(mark) for mark in results] == list(results.values())
    assert sorted(pg.all("SELECT mark, id FROM t")) == sorted(results.items())
    assert len(seen) == 4 and min(seen.values()) > 20, seen


@pytest.mark.slow
def test_another_cluster_at_the_same_address_is_not_believed(pg, cutter):
    for _ in range(20):  # so that the new cluster has not come as far as our transaction's ID
        pg.one("SELECT pg_current_xact_id()::text")
    with (
        cutter.shop.client({"add": ADD}) as client,
        contextlib.closing(postgres.Cluster("off")) as new,
    ):
        cutter.plan = COMMIT, True, cutter.go_down
        assert client.error("add", mark="a", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"
        name = pg.one("SELECT current_database()")
        Database(new.url()).run(f"CREATE DATABASE {name}")
        Database(new.url(name)).run(TABLE)
        cutter.target, cutter.is_down = new.port, False
        assert client.error("add", mark="a", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
