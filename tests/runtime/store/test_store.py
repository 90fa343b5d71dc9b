import json
import re
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

import pytest
import sqlalchemy as sa

from tests.support.processes import Stdio, call, request, run
from tests.support.specs import eventually
from toolcast.runtime.calls.supervisor import Attempt
from toolcast.runtime.store import SetupError, Store, StoreUnavailableError
from toolcast.runtime.support import limits
from toolcast.testing import Client


@pytest.mark.parametrize("fault", ["crash", "refuse", "undeclared", "huge", "commit"])
def test_any_failure_rolls_back(stored, fault):
    stored.call("act", mark="kept")
    stored.error("act", mark="lost", do=fault)
    assert stored.call("marks") == {"marks": ["kept"]}


@pytest.mark.parametrize("hang", [{"seconds": 60}, {"do": "query"}, {"do": "rows"}])
def test_a_hung_handler_loses_its_writes_and_its_locks(stored, hang):
    assert stored.error("act", hang, mark="m")["error"] == "TIMEOUT"
    assert stored.call("marks") == {"marks": []}
    stored.call("atomic_slow", mark="m", idempotency_key="k")
    assert stored.call("marks") == {"marks": ["m"]}


def test_a_deadline_just_after_the_commit_is_not_a_timeout(stored, monkeypatch):
    answer = Attempt.answer

    def delayed(attempt, reply):
        time.sleep(0 if reply.error else 1)
        answer(attempt, reply)

    monkeypatch.setattr(Attempt, "answer", delayed)
    assert stored.call("act", mark="m") == {"run": 1}


def test_a_handler_that_ends_its_transaction_is_not_a_success(stored, capsys):
    assert stored.error("act", mark="m", do="quiet commit")["error"] == "INTERNAL_ERROR"
    assert "only the runtime" in capsys.readouterr().err


@pytest.mark.parametrize("orphans", [False, True])
def test_altering_a_sqlite_table_keeps_the_rows_that_point_at_it(tmp_path, orphans):
    def migrated(number, *lines):
        head = f"revision = '{number}'\ndown_revision = {'1' if number == 2 else None!r}"
        body = "".join(f"    {line}\n" for line in lines)
        text = f"from alembic import op\n{head}\ndef upgrade():\n{body}"
        (tmp_path / f"{number}.py").write_text(text)
        with closing(Store(str(tmp_path / "a.db"), "a", tmp_path)) as store:
            store.migrate()

    migrated(
        1,
        "op.execute('CREATE TABLE a (id INTEGER PRIMARY KEY, x TEXT)')",
        "op.execute('CREATE TABLE b (a INTEGER REFERENCES a ON DELETE CASCADE)')",
        *(f"op.execute('INSERT INTO {table} VALUES (1)')" for table in ("a (id)", "b")),
    )
    if orphans:
        with pytest.raises(SetupError, match="breaks a foreign key of b"):
            migrated(2, "op.execute('DELETE FROM a')")
    else:
        migrated(2, "with op.batch_alter_table('a') as a: a.alter_column('x', server_default='')")
    with closing(sqlite3.connect(tmp_path / "a.db")) as opened:
        assert opened.execute("SELECT count(*) FROM a, b").fetchone() == (1,)
    assert (tmp_path / "a.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "head",
    [
        "revision = '2'\ndown_revision = '1'",
        "revision: str = '2'\ndown_revision: str | None = '1'",
        "revision, down_revision = '2', '1'",
        "revision = str(1 + 1)\ndown_revision = '1'",
        "revision = '2'\ndown_revision = None",
    ],
)
def test_a_new_revision_runs_however_it_is_written(tmp_path, head):
    folder = tmp_path / "100% mine, too"
    folder.mkdir()
    for table, lines in (("a", "revision = '1'\ndown_revision = None"), ("b", head)):
        upgrade = f"def upgrade():\n    op.execute('CREATE TABLE {table} (x TEXT)')"
        text = f"from alembic import op\n{lines}\n{upgrade}"
        (folder / f"{table}.py").write_text(text, "utf-8-sig", newline="\r\n")
        for _ in range(2):
            store = Store(str(tmp_path / "a.db"), "a", folder)
            with closing(store), store.transaction() as db:
                assert db.execute(f"SELECT count(*) FROM {table}").scalar() == 0


def test_a_store_opens_when_another_thread_upsets_pythons_parser(lab, stored, db):
    stored.call("act", mark="kept")
    store = Store(db, "lab", lab.handlers.store_migrations)
    upset = mock.patch("ast.parse", side_effect=SystemError("recursion depth mismatch"))
    with upset as parse, closing(store), store.transaction() as transaction:
        assert transaction.execute("SELECT mark FROM marks").scalar() == "kept"
    assert parse.called


def test_core_statements_give_all_their_rows(lab, db):
    marks = sa.table("marks", sa.column("mark"))
    with (
        closing(Store(db, "lab", lab.handlers.store_migrations)) as store,
        store.transaction() as t,
    ):
        added = t.execute(marks.insert().returning(marks.c.mark), [{"mark": m} for m in "abc"])
        assert sorted(added.scalars()) == ["a", "b", "c"]
        assert len(t.execute(sa.select(marks).execution_options(yield_per=2)).all()) == 3


def test_a_savepoint_recovers_from_a_lock_that_cannot_be_had(lab, cluster):
    store = Store(cluster.new_database(), "lab", lab.handlers.store_migrations)
    with closing(store), store.transaction() as first, store.transaction() as second:
        first.execute("LOCK TABLE marks")
        with pytest.raises(StoreUnavailableError), second.savepoint():
            second.execute("LOCK TABLE marks NOWAIT")
        assert second.execute("SELECT 1").scalar() == 1


def test_a_migration_that_waits_does_not_delay_a_timeout(lab, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as locker:
        locker.execute("PRAGMA journal_mode = WAL")
        locker.execute("BEGIN IMMEDIATE")
        with Stdio(*lab.command, "--db", tmp_path / "a.db", env=lab.env) as server:
            assert server.call("lab_act", {"mark": "m"})["error"] == "TIMEOUT"
            assert "incident" not in server.stderr


def test_a_savepoint_lets_a_handler_recover(stored):
    stored.call("act", mark="first", do="savepoint")
    assert stored.call("marks") == {"marks": ["first", "second"]}


@pytest.mark.parametrize(("tool", "why"), [("peek", "read-?only"), ("act_async", "plain handlers")])
def test_read_tools_and_async_handlers_cannot_write(stored, capsys, tool, why):
    assert stored.error(tool, mark="m")["error"] == "INTERNAL_ERROR"
    assert re.search(why, capsys.readouterr().err)
    assert stored.call("marks") == {"marks": []}


def test_several_processes_can_migrate_at_once(lab, db):
    def start(number):
        message = json.dumps(call("lab_marks"))
        return run(*lab.command, "--db", db, input=message, env=lab.env).stdout

    with ThreadPoolExecutor(4) as pool:
        assert all('"isError":false' in reply for reply in pool.map(start, range(4)))


@pytest.mark.parametrize("owner", ["toolcast", "lab"])
def test_a_store_from_a_newer_version_is_refused(lab, stored, db, owner):
    store = Store(db, "lab")
    with store.transaction() as transaction:
        transaction.execute(f"UPDATE {owner}_version SET version_num = '9999'")
    store.close()
    refused = run(*lab.command, "--db", db, "--http", "127.0.0.1:0", env=lab.env, timeout=60)
    assert refused.returncode == 2
    assert f"a newer version of {owner}" in refused.stderr


def test_a_locked_file_is_a_retryable_error_that_passes(client, monkeypatch):
    client.call("marks")
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.1)
    locker = sqlite3.connect(client.db, isolation_level=None)
    locker.execute("BEGIN IMMEDIATE")
    error = client.error("act", mark="m")
    assert (error["error"], error["retryable"]) == ("SERVER_UNAVAILABLE", True)
    assert client.error("outside", mark="m")["error"] == "OUTCOME_UNKNOWN"
    locker.close()
    client.call("act", mark="m")
    assert client.call("marks") == {"marks": ["m"]}


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_a_retryable_error_that_passes(lab, tmp_path):
    import resource

    unlimited = resource.RLIM_INFINITY
    arguments = {"mark": "x" * 900_000, "idempotency_key": "k"}
    with Stdio(*lab.command, "--db", tmp_path / "full.db", env=lab.env) as server:
        server.call("lab_marks")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (500_000, unlimited))
        assert server.call("lab_atomic_slow", arguments)["error"] == "SERVER_UNAVAILABLE"
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert server.call("lab_atomic_slow", arguments) == {"run": 2}


def test_postgres_going_down_is_a_retryable_error_that_passes(lab, cluster):
    with Client(lab.contract, lab.handlers(), db=cluster.new_database()) as client:
        client.call("atomic_slow", mark="before", idempotency_key="k")
        cluster.stop()
        try:
            assert client.error("marks")["retryable"] is True
        finally:
            cluster.start()
        assert eventually(lambda: client.call("marks")) == {"marks": ["before"]}


def test_an_outage_that_a_handler_catches_is_still_an_outage(lab, cluster):
    handlers = lab.handlers()
    arguments = {"do": "savepoint", "mark": "m", "seconds": 2, "idempotency_key": "k"}
    with Client(lab.contract, handlers, db=cluster.new_database()) as client:
        with ThreadPoolExecutor() as pool:
            error = pool.submit(client.error, "atomic_slow", arguments)
            eventually(lambda: handlers.runs)
            cluster.stop()
            cluster.start()
        assert error.result()["error"] == "SERVER_UNAVAILABLE"


def test_nothing_heavy_is_loaded_or_opened_until_a_call_needs_the_store(lab, tmp_path):
    def serve(*messages, flags=()):
        text = "\n".join(map(json.dumps, messages))
        env = {**lab.env, "XDG_DATA_HOME": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"}
        log = run(*lab.command, *flags, input=text, env=env).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    generator = {"jinja2", "yaml", "jsonschema", "typer", "rich"}
    assert "jsonschema_rs" not in serve(request("tools/list"))
    assert not serve(request("tools/list")) & {"argparse", "difflib", "rfc8785"}
    loaded = serve(request("tools/list"), call("lab_echo"))
    loaded |= serve(call("lab_atomic", {"idempotency_key": "k"}), flags=["--mock"])
    assert not loaded & {*generator, "sqlalchemy", "alembic", "mcp", "mcp_types", "pydantic"}
    assert not loaded & {"httpx2", "jmespath", "toolcast.runtime.upstream"}
    assert not list(tmp_path.iterdir())
    assert serve(call("lab_marks")) & {*generator, "sqlalchemy"} == {"sqlalchemy"}
    assert "alembic" not in serve(call("lab_marks"))  # the store is up to date by now
    with sqlite3.connect(tmp_path / "toolcast" / "lab.db") as opened:
        assert opened.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    "url",
    [
        *("mysql://h/db", "sqlite://", ":memory:", "postgresql://h:x/db", "postgresql:/h/db"),
        *("sqlite://data/a.db", "sqlite:a.db", "sqlite:///a.db?mode=ro", "user=me port=5433"),
    ],
)
def test_an_unusable_url_is_explained(url):
    with pytest.raises(SetupError, match="the store must be"):
        Store(url, "lab")


def test_an_unknown_kind_of_store_stops_the_start(lab):
    refused = run(*lab.command, "--db", "mysql://h/db", env=lab.env, input="")
    assert (refused.returncode, "the store must be" in refused.stderr) == (2, True)
