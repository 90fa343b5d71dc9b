"""PostgreSQL as it is really run: behind poolers and networks that fail."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest
import sqlalchemy as sa

from tests.support.postgres import Cluster, free_port, through
from tests.support.processes import Http, run, with_limits
from tests.support.relay import Relay
from tests.support.specs import eventually
from toolcast.runtime.store import Store, StoreUnavailableError
from toolcast.runtime.support import limits
from toolcast.testing import Client


@pytest.fixture
def opened(lab):
    with contextlib.ExitStack() as stack:
        yield lambda url: stack.enter_context(
            contextlib.closing(Store(url, "lab", lab.handlers.store_migrations))
        )


def fill_pool(store, connections=8):
    with contextlib.ExitStack() as stack:
        for _ in range(connections):
            stack.enter_context(store.transaction()).execute("SELECT 1")


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        result = connection.execute(statement)
        return result.description and result.fetchall()


def test_connections_that_the_server_has_closed_are_replaced_unnoticed(cluster, opened):
    url = cluster.new_database()
    store = opened(f"{url}?options=-cidle_session_timeout%3D500")
    fill_pool(store)
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    eventually(lambda: administer(url, sessions) == [(1,)])
    for _ in range(8):
        with store.transaction() as db:
            assert db.execute("SELECT 1").scalar() == 1


def test_idle_connections_that_go_silent_are_replaced_unnoticed(cluster, opened, monkeypatch):
    with Relay(cluster.port) as relay:
        store = opened(through(cluster.new_database(), relay))
        fill_pool(store)
        relay.silence()
        monkeypatch.setattr(limits, "STORE_CONNECT_SECONDS", 2)
        before = relay.accepted
        fill_pool(store)
        assert relay.accepted - before == 8


@pytest.mark.parametrize("moment", ["statement", "commit", "rollback"])
def test_a_connection_that_goes_silent_in_a_transaction_frees_its_thread_and_its_locks(
    cluster, opened, moment
):
    with Relay(cluster.port) as relay:
        store = opened(through(cluster.new_database(), relay))
        transaction = store.begin(write=True, seconds=2)
        transaction.execute("LOCK TABLE marks")
        relay.silence()
        before = relay.accepted
        if moment != "rollback":
            with pytest.raises(StoreUnavailableError, match="took over 2 s"):
                transaction.commit() if moment == "commit" else transaction.execute("SELECT 1")
        transaction.close()
        assert relay.accepted - before < 10  # each cancellation is a connection
        with store.transaction() as db:
            assert db.execute("SELECT count(*) FROM marks").scalar() == 0


def test_silence_after_many_rows_frees_the_locks_too(cluster, opened):
    url = cluster.new_database()
    with Relay(cluster.port) as relay:
        transaction = opened(through(url, relay)).begin(write=True, seconds=2)
        rows = [{"mark": str(number)} for number in range(3)]
        assert transaction.execute("INSERT INTO marks VALUES (:mark)", rows).rowcount == 3
        relay.silence()
        locks = "SELECT 1 FROM pg_locks WHERE relation = 'marks'::regclass"
        eventually(lambda: not administer(url, locks))
        transaction.close()


def test_a_call_that_meets_silence_can_be_retried_and_happens_once(lab, cluster):
    with Relay(cluster.port) as relay, ThreadPoolExecutor() as pool:
        handlers, db = lab.handlers(), through(cluster.new_database(), relay)
        act, silenced = handlers.atomic, threading.Event()

        def atomic(args, ctx):
            if not silenced.is_set():
                relay.silence()
                silenced.set()
            return act(args, ctx)

        handlers.atomic = atomic
        with Client(lab.contract, handlers, db=db) as client:
            client.call("marks")

            def succeeds():
                error = pool.submit(
                    client.call, "atomic", mark="m", idempotency_key="k"
                ).exception()
                assert error is None or error.body["retryable"]
                return error is None

            eventually(succeeds, seconds=60)
            assert silenced.is_set()
            assert client.call("marks") == {"marks": ["m"]}


def test_nothing_fails_behind_pgbouncer(lab, cluster, bouncer):
    db = through(cluster.new_database(), bouncer)
    keys = sorted(map(str, range(90)))
    with Http(*lab.command, "--db", db, env=lab.env) as server, ThreadPoolExecutor(6) as pool:
        marking = [{"mark": key, "idempotency_key": key} for key in keys]
        assert all("run" in r for r in pool.map(partial(server.call, "lab_atomic_slow"), marking))
        assert server.call("lab_marks") == {"marks": keys}


def test_nothing_fails_when_another_replica_adds_a_column(cluster, opened):
    url = cluster.new_database()
    store = opened(url)
    for number in range(20):
        if number == 10:
            administer(url, "ALTER TABLE marks ADD COLUMN more text")
        with store.transaction() as db:
            assert len(db.execute("SELECT * FROM marks").keys()) == (1 if number < 10 else 2)


def test_a_standby_is_an_outage_that_ends_when_the_address_moves(lab, cluster):
    with contextlib.closing(Cluster(fsync="off")) as old, Relay(old.port) as relay:
        url = cluster.new_database()
        administer(old.url(), f"CREATE DATABASE {url.rpartition('/')[2]}")
        with contextlib.closing(Store(url, "lab", lab.handlers.store_migrations)) as store:
            store.migrate()
        with Http(*lab.command, "--db", through(url, relay), env=lab.env) as server:
            assert server.client.get("/readyz").json() == {"status": "ok"}
            old.restart_as_standby()
            write = ("lab_atomic_slow", {"mark": "m", "idempotency_key": "k"})
            assert server.call(*write)["error"] == "SERVER_UNAVAILABLE"
            assert server.call("lab_marks") == {"marks": []}
            eventually(lambda: server.client.get("/readyz").json().get("failing") == ["store"])
            relay.target = cluster.port
            assert server.call(*write) == {"run": 1}
            eventually(lambda: server.client.get("/readyz").is_success)


def test_a_replica_starts_without_its_store_and_says_so(lab):
    db = f"postgresql://test:hunter2@127.0.0.1:{free_port()}/lab"
    with Http(*with_limits("lab_contract"), "--db", db, env=lab.env) as server:
        ready = server.client.get("/readyz")
        assert (ready.status_code, ready.json()["failing"]) == (503, ["store"])
        assert server.client.get("/healthz").is_success
        assert "hunter2" not in server.stderr


@pytest.mark.parametrize(
    ("state", "is_outage"),
    [
        *((state, True) for state in ("08006", "08P01", "25006", "25P03", "40001", "40P01")),
        *((state, True) for state in ("53100", "53300", "55P03", "57014", "57P01", "58030")),
        *((state, False) for state in ("22012", "23505", "40002", "42501", "42P01", "54000")),
        *((state, False) for state in ("55000", "0A000", "P0001", "XX001")),
    ],
)
def test_errors_are_sorted_by_their_sqlstate(cluster, opened, state, is_outage):
    with (
        pytest.raises(StoreUnavailableError if is_outage else sa.exc.DBAPIError),
        opened(cluster.url()).transaction() as db,
    ):
        db.execute(f"DO $$ BEGIN RAISE SQLSTATE '{state}'; END $$")


def test_a_statement_that_the_driver_cannot_send_is_no_outage(cluster, opened):
    too_many = sa.select(sa.literal(1).in_(range(70_000)))
    with pytest.raises(sa.exc.DBAPIError, match="65535"), opened(cluster.url()).transaction() as db:
        db.execute(too_many)


def test_a_pooler_with_no_connection_to_give_is_an_outage(cluster, bouncer, opened, monkeypatch):
    url = through(cluster.new_database(), bouncer)
    with contextlib.ExitStack() as stack:
        for _ in range(20):  # the size of its pool
            stack.enter_context(psycopg.connect(url)).execute("SELECT 1")
        monkeypatch.setattr(limits, "STORE_CONNECT_SECONDS", 1)
        with pytest.raises(StoreUnavailableError):
            opened(url).check()


def test_libpq_settings_name_a_database_and_never_a_file(lab, cluster, opened, tmp_path):
    name = cluster.new_database().rpartition("/")[2]
    settings = f"host=127.0.0.1,127.0.0.1 port={cluster.port} dbname={name}"
    settings += " user=test password='a b://'"
    with opened(settings).transaction() as db:
        assert db.execute("SELECT current_database()").scalar() == name
    flags = ("--http", "127.0.0.1:0", "--db", "Server=db;Password=hunter2")
    refused = run(*lab.command, *flags, env=lab.env, cwd=tmp_path, timeout=60)
    assert (refused.returncode, "the store must be" in refused.stderr) == (2, True)
    assert "hunter2" not in refused.stderr
    assert not list(tmp_path.iterdir())
