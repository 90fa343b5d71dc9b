"""However a process ends cleanly, its SQLite file is whole by itself and its log is empty."""

import shutil
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from tests.support.postgres import free_port
from tests.support.processes import Http, Process, Stdio, body, call, run
from tests.support.specs import eventually
from toolcast.runtime.store import Store
from toolcast.testing import Client

UVICORN = """
import sys, uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from lab_contract.registry import CONTRACT
from toolcast.runtime import asgi_app
app = asgi_app(CONTRACT, db=sys.argv[1])
uvicorn.run({app}, port=int(sys.argv[2]))
"""
SCRIPT = """
import sys, threading, time
from toolcast.runtime.store import Store
from tests.lab.tools import ENDLESS, Tools
store, began = Store(sys.argv[1], "lab", Tools.store_migrations), threading.Semaphore(0)

def hang(write, sql, last):
    with store.transaction(write=write) as db:
        db.execute(sql)
        began.release()
        last(db)

def leave_hanging(*arguments):
    threading.Thread(target=hang, args=arguments, daemon=True).start()
    began.acquire()

if sys.argv[2] == "hanging":
    leave_hanging(False, "SELECT * FROM marks", lambda db: db.execute(ENDLESS))
with store.transaction() as db:
    db.execute("INSERT INTO marks VALUES ('kept')")
if sys.argv[2] == "hanging":
    leave_hanging(True, "INSERT INTO marks VALUES ('lost')", lambda db: time.sleep(999))
"""


@pytest.fixture
def file(lab, tmp_path):
    """A store that another process holds open, so that SQLite does not tidy up by itself."""
    path = tmp_path / "lab.db"
    with closing(Store(str(path), "lab", lab.handlers.store_migrations)) as store:
        store.migrate()
    holder = (
        "import sqlite3, sys; held = sqlite3.connect(sys.argv[1]); "
        "print(held.execute('SELECT count(*) FROM marks').fetchall(), flush=True); input()"
    )
    with Stdio(sys.executable, "-c", holder, path) as other:
        assert other.process.stdout.readline()
        yield path


def marks_in_a_copy(file):
    assert file.with_name("lab.db-wal").read_bytes() == b""
    with closing(sqlite3.connect(shutil.copy(file, file.with_name("copy.db")))) as copy:
        return sorted(mark for (mark,) in copy.execute("SELECT mark FROM marks"))


@pytest.mark.parametrize("ending", ["end of stdin", "stdio", "http"])
def test_a_server_with_a_handler_that_hung(lab, file, ending):
    kind = Http if ending == "http" else Stdio
    with kind(*lab.command, "--db", file, env=lab.env) as server:
        server.call("lab_atomic_slow", {"mark": "kept", "idempotency_key": "k"})
        assert server.call("lab_act", {"mark": "lost", "seconds": 60})["error"] == "TIMEOUT"
        server.process.stdin.close() if ending == "end of stdin" else server.process.terminate()
        assert server.process.wait(20) == 0
    assert marks_in_a_copy(file) == ["kept"]


@pytest.mark.parametrize("app", ["app", "Starlette(routes=[Mount('/', app)])"])
def test_an_asgi_app_with_a_call_in_flight(lab, file, app):
    port = free_port()

    def mark(text, seconds):
        arguments = {"mark": text, "seconds": seconds, "idempotency_key": text}
        url, message = f"http://127.0.0.1:{port}/mcp", call("lab_atomic_slow", arguments)
        return body(httpx2.post(url, json=message, trust_env=False, timeout=30).json())

    command = (sys.executable, "-c", UVICORN.format(app=app), file, port)
    with Process(*command, env=lab.env) as server, ThreadPoolExecutor() as pool:
        eventually(lambda: "Uvicorn running" in server.stderr)
        assert mark("early", 0) == {"run": 1}
        log = file.with_name("lab.db-wal")
        size, late = log.stat().st_size, pool.submit(mark, "late", 1.5)
        eventually(lambda: log.stat().st_size > size)  # its key is claimed
        server.process.terminate()
        assert late.result() == {"run": 2}
        server.process.wait(20)
    assert marks_in_a_copy(file) == ["early", "late"]


@pytest.mark.parametrize("threads", ["none", "hanging"])
def test_a_script_that_never_closes_its_store(lab, file, threads):
    done = run(sys.executable, "-c", SCRIPT, file, threads, env=lab.env, timeout=60)
    assert done.returncode == 0, done.stderr
    assert marks_in_a_copy(file) == ["kept"]


def test_the_test_client(lab, file):
    with Client(lab.contract, db=str(file)) as client:
        client.call("atomic_slow", mark="kept", idempotency_key="k")
    assert marks_in_a_copy(file) == ["kept"]


@pytest.mark.parametrize("more", [[], ["INSERT INTO marks VALUES ('second')"]])
def test_a_thread_that_wakes_after_the_end_neither_writes_nor_succeeds(lab, file, more):
    store = Store(str(file), "lab", lab.handlers.store_migrations)
    with closing(store.begin(write=True)) as transaction, transaction.connection() as connection:
        connection.exec_driver_sql("INSERT INTO marks VALUES ('first')")
        ending = threading.Thread(target=store._connector._file.finish)
        ending.start()
        ending.join()
        with pytest.raises(Exception, match=r"readonly|no transaction is active"):
            connection.exec_driver_sql(*more) if more else connection.commit()
    assert marks_in_a_copy(file) == []
