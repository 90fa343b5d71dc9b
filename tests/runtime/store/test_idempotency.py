import asyncio
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import Stdio, call
from tests.support.specs import eventually
from toolcast.runtime import Caller
from toolcast.runtime.store import Store
from toolcast.runtime.support import limits
from toolcast.testing import CallError, Client

KEY = {"idempotency_key": "k"}


def attempt(client, tool, arguments):
    try:
        return client.call(tool, arguments)
    except CallError as error:
        return error.code


@pytest.mark.parametrize("tool", ["once", "once_async", "atomic"])
def test_a_key_replays_conflicts_and_belongs_to_one_caller(stored, tool):
    assert stored.call(tool, KEY) == {"run": 1}
    assert stored.call(tool, KEY, do="ok", seconds="0") == {"run": 1}  # after repair and defaults
    assert stored.error(tool, KEY, do="other")["error"] == "IDEMPOTENCY_CONFLICT"
    assert stored.call("brief", KEY) == {"run": 2}
    stored.caller = Caller("another")
    assert stored.call(tool, KEY) == {"run": 3}


def test_without_its_optional_key_a_call_runs_again(stored):
    assert [stored.call("once")["run"] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize("tool", ["once", "atomic"])
def test_only_a_lasting_error_uses_the_key_up(stored, handlers, tool):
    for _ in range(2):
        assert stored.error(tool, KEY, do="busy")["error"] == "BUSY"
    assert handlers.runs == 2
    errors = [stored.error(tool, KEY, do="refuse", mark="m") for _ in range(2)]
    assert errors[0] == errors[1]
    assert handlers.runs == 3
    assert stored.call("marks") == {"marks": []}


def test_after_a_crash_only_a_transactional_call_runs_again(stored, handlers):
    crash = {**KEY, "do": "crash", "mark": "m"}
    assert [attempt(stored, "atomic", crash) for _ in range(2)] == ["INTERNAL_ERROR"] * 2
    assert [attempt(stored, "once", crash) for _ in range(2)] == [
        "INTERNAL_ERROR",
        "OUTCOME_UNKNOWN",
    ]
    assert handlers.runs == 3


def test_a_duplicate_in_flight_is_told_to_wait(lab, stored, handlers, db, monkeypatch):
    monkeypatch.setattr(limits, "DUPLICATE_WAIT_SECONDS", 0.2)
    slow = {**KEY, "seconds": 2.2, "mark": "m"}
    with ThreadPoolExecutor() as pool, Client(lab.contract, handlers, db=db) as other:
        other.call("marks")
        first = pool.submit(stored.call, "atomic_slow", slow)
        eventually(lambda: handlers.runs)
        waiting = other.error("atomic_slow", slow)
        assert (waiting["error"], waiting["retry_after_ms"]) == ("IN_PROGRESS", 1000)
        assert first.result() == other.call("atomic_slow", slow) == {"run": 1}


def test_waiting_duplicates_get_a_lasting_error_and_do_not_run(lab, stored, handlers, db):
    async def together(key):
        arguments = {"idempotency_key": key, "do": "refuse", "seconds": 0.05, "mark": "m"}
        calls = [
            stored.dispatcher.call("lab_atomic_slow", arguments, Caller("a")) for _ in range(8)
        ]
        return {reply.error for reply in await asyncio.gather(*calls)} - {"IN_PROGRESS"}

    for number in range(10):
        assert asyncio.run(together(str(number))) == {"REFUSED"}
    assert (handlers.runs, stored.call("marks")) == (10, {"marks": []})


def test_a_frozen_replica_loses_its_key(lab, cluster):
    db = cluster.new_database()
    with (
        Stdio(*lab.command, "--db", db, env=lab.env) as frozen,
        Client(lab.contract, db=db) as other,
    ):
        frozen.call("lab_marks")
        frozen.send(call("lab_atomic", {**KEY, "seconds": 30, "do": "print"}))
        eventually(lambda: "descriptor 1" in frozen.stderr)
        frozen.process.send_signal(signal.SIGSTOP)
        assert eventually(lambda: attempt(other, "atomic", KEY) == {"run": 1})


@pytest.mark.parametrize("tool", ["once", "once_async"])
def test_a_late_result_is_recorded_and_never_run_twice(stored, handlers, tool):
    late = {**KEY, "seconds": 2}
    assert attempt(stored, tool, late) == "TIMEOUT"
    assert eventually(lambda: attempt(stored, tool, late) == "OUTCOME_UNKNOWN")
    assert eventually(lambda: attempt(stored, tool, late) == {"run": 1})
    assert handlers.runs == 1


def test_a_late_result_whose_writes_were_undone_is_not_a_success(stored):
    late = {**KEY, "seconds": 0.8, "mark": "m"}
    assert attempt(stored, "once", late) == "TIMEOUT"
    time.sleep(0.6)
    assert attempt(stored, "once", late) == "OUTCOME_UNKNOWN"


def test_a_transactional_timeout_leaves_the_key_free(stored):
    assert attempt(stored, "atomic", {**KEY, "seconds": 30, "mark": "m"}) == "TIMEOUT"
    assert eventually(lambda: attempt(stored, "atomic", {**KEY, "mark": "m"}) == {"run": 2})


@pytest.mark.parametrize(
    ("how", "first", "later"),
    [
        ({"seconds": 1}, "OUTCOME_UNKNOWN", {"run": 1}),
        ({"seconds": 1, "do": "crash"}, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN"),
        ({"do": "crash"}, "INTERNAL_ERROR", "OUTCOME_UNKNOWN"),
        ({"do": "huge"}, "RESULT_TOO_LARGE", "OUTCOME_UNKNOWN"),
    ],
)
def test_a_transactional_handler_that_never_used_the_store_is_not_run_again(
    stored, handlers, how, first, later
):
    assert attempt(stored, "atomic", KEY | how) == first
    assert eventually(lambda: attempt(stored, "atomic", KEY | how) == later)
    assert attempt(stored, "atomic", KEY | {"mark": "m"}) == "IDEMPOTENCY_CONFLICT"
    assert handlers.runs == 1


def test_nor_is_one_that_was_cancelled(stored, handlers):
    async def cancel():
        calling = asyncio.create_task(stored.call_async("atomic_slow", KEY, seconds=0.5))
        while not handlers.runs:
            await asyncio.sleep(0.01)
        calling.cancel()

    asyncio.run(cancel())
    assert eventually(lambda: attempt(stored, "atomic_slow", KEY | {"seconds": 0.5}) == {"run": 1})
    assert handlers.runs == 1


def test_expired_keys_are_forgotten_and_pruned(lab, stored, db):
    stored.call("brief", KEY)
    stored.call("brief", idempotency_key="other")
    time.sleep(0.3)
    with Client(lab.contract, lab.handlers(), db=db) as restarted:
        assert restarted.call("brief", KEY, do="new") == {"run": 1}
    store = Store(db, "lab")
    with store.transaction(write=False) as transaction:
        assert transaction.execute("SELECT count(*) FROM toolcast_keys").scalar() == 1
    store.close()


def test_a_rate_limit_spares_replays_and_keeps_its_word(stored):
    stored.call("limited", KEY)
    stored.error("limited", do="refuse")
    limited = stored.error("limited", idempotency_key="next")
    assert (limited["error"], limited["retryable"]) == ("RATE_LIMITED", True)
    assert stored.call("limited", KEY) == {"run": 1}
    time.sleep(limited["retry_after_ms"] / 1000)
    assert stored.call("limited", idempotency_key="next") == {"run": 3}


def test_a_rate_limit_is_each_callers_own(stored):
    for caller in "abc":
        stored.caller = Caller(caller)
        assert [attempt(stored, "limited", {}) for _ in range(3)][2] == "RATE_LIMITED"
    assert stored.call("act") == {"run": 7}
