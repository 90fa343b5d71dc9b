"""What becomes of a job whose process is killed, stopped, or only taken for dead."""

import contextlib
import math
import signal
import sys

import pytest

from tests.jobs.plant import Replica
from tests.support.processes import body, call
from tests.support.specs import eventually
from toolcast.runtime.store import Store
from toolcast.runtime.store.jobs import StoredJob


def begun(plant, replica, tool, **arguments):
    job = replica.work(tool, **{"seconds": 1.5} | arguments)
    eventually(lambda: "began job" in plant.log)
    return job


@pytest.mark.parametrize(
    ("tool", "arguments"), [("report", {}), ("polish", {}), ("book", {"idempotency_key": "k"})]
)
def test_what_is_safe_to_repeat_runs_again_once(plant, tool, arguments):
    dying, first, second = (plant.replica() for _ in range(3))
    job = begun(plant, dying, tool, **arguments)
    dying.process.kill()
    eventually(lambda: {each.look(job, 0)["status"] for each in (first, second)} == {"done"})
    assert plant.log == ["began job", "began job", "ended job"]
    assert len(plant.rows("SELECT * FROM works_rows")) == (tool == "book")


@pytest.mark.parametrize("arguments", [{}, {"idempotency_key": "k"}])
def test_any_other_write_is_of_unknown_outcome_and_never_runs_again(plant, arguments):
    dying, other = plant.replica(), plant.replica()
    job = begun(plant, dying, "ship", **arguments)
    dying.process.kill()
    assert other.look(job)["error"] == other.look(job)["error"] == "OUTCOME_UNKNOWN"
    if arguments:
        assert other.work("ship", seconds=1.5, **arguments)["error"] == "OUTCOME_UNKNOWN"
    assert plant.log == ["began job"]


def test_a_retry_with_the_key_revives_the_job_too(plant):
    dying, other = plant.replica(), plant.replica()
    job = begun(plant, dying, "book", idempotency_key="k")
    dying.process.kill()

    def retried():
        return other.work("book", seconds=1.5, idempotency_key="k")

    eventually(lambda: retried().get("status") == "done")
    assert retried()["job_id"] == job["job_id"]
    assert plant.rows("SELECT * FROM works_rows") == [("job",)]


def test_a_job_that_was_only_taken_for_dead_still_gives_its_result(plant):
    frozen, other = plant.replica(), plant.replica()
    job = begun(plant, frozen, "ship", seconds=1)
    while True:  # a process that is frozen with SQLite's write lock would hold up the other
        frozen.process.send_signal(signal.SIGSTOP)
        answer = other.look(job, 4)
        frozen.process.send_signal(signal.SIGCONT)
        if answer.get("status") != "working":
            break
    assert answer.get("error") == "OUTCOME_UNKNOWN" or answer["status"] == "done"
    eventually(lambda: other.look(job).get("status") == "done")
    assert plant.log == ["began job", "ended job"]


def test_a_job_that_keeps_killing_its_process_is_given_up(small_plant):
    replica = small_plant.replica(JOB_DEATHS=1)
    job = begun(small_plant, replica, "report", seconds=30)
    for runs in (1, 2):
        eventually(
            lambda replica=replica, runs=runs: replica.look(job, 0) and len(small_plant.log) == runs
        )
        replica.process.kill()
        replica = small_plant.replica(JOB_DEATHS=1)
    assert "too often" in replica.look(job)["message"]


def test_a_dead_job_that_is_cancelled_does_not_run_again(small_plant):
    dying, other = small_plant.replica(), small_plant.replica()
    job = begun(small_plant, dying, "polish")
    dying.process.kill()
    stopped = other.work("cancel_job", job_id=job["job_id"])
    assert stopped["status"] == "cancelled" and "may have taken effect" in stopped["message"]
    assert small_plant.log == ["began job"]


@pytest.mark.parametrize(
    ("tool", "arguments"), [("report", {}), ("book", {"idempotency_key": "k"}), ("stamp", {})]
)
def test_sigterm_hands_over_what_can_be_resumed_with_no_wait_for_its_lease(plant, tool, arguments):
    leaving, other = (plant.replica(JOB_LEASE_SECONDS=600) for _ in range(2))
    job = begun(plant, leaving, tool, seconds=2.5, **arguments)
    leaving.process.terminate()
    assert leaving.process.wait(30) == 0
    assert "ended job" not in plant.log
    assert other.look(job)["status"] == "done"
    assert len(plant.rows("SELECT * FROM works_rows")) == (tool != "report")
    assert plant.rows("SELECT deaths FROM toolcast_jobs") == [(0,)]


def test_sigterm_lets_any_other_write_finish_if_it_can(plant):
    leaving, other = plant.replica(SHUTDOWN_SECONDS=8), plant.replica()
    job, endless = begun(plant, leaving, "ship"), leaving.work("ship", label="b", seconds=99)
    leaving.process.terminate()
    assert leaving.process.wait(30) == 0
    assert other.look(job)["status"] == "done"
    assert other.look(endless)["error"] == "OUTCOME_UNKNOWN"
    assert [line for line in plant.log if "began" in line] == ["began job", "began b"]


def test_a_host_that_ends_gets_its_jobs_id_and_the_next_process_its_result(small_plant):
    first = small_plant.stdio()
    first.send(call("works_yearly_report", {"seconds": 1.5}))
    eventually(lambda: small_plant.log)
    first.process.stdin.close()
    job = body(first.receive())
    assert (job["status"], first.process.wait(30)) == ("working", 0)
    assert small_plant.stdio().call("works_get_job", {"job_id": job["job_id"]})["status"] == "done"


def test_a_job_that_began_unasked_is_not_confirmed_and_run_anew_after_a_death(small_plant):
    dying, other = small_plant.replica("--skip-confirmation"), small_plant.replica()
    job = begun(small_plant, dying, "scrap")
    dying.process.kill()
    assert "not safe to repeat" in other.look(job)["message"]
    assert small_plant.log == ["began job"]


def test_an_error_of_a_later_run_does_not_deny_what_the_first_did(plant):
    dying, other = plant.replica(), plant.replica()
    job = begun(plant, dying, "polish", jams=True)
    dying.process.kill()
    assert other.look(job)["error"] == "OUTCOME_UNKNOWN"


def test_no_later_run_replaces_a_result(db):
    with contextlib.closing(Store(db, "works")) as store:
        first = StoredJob(
            id="j", owner="o", tool="t", claims="", expires_at=math.inf, leased_until=0
        )
        first.lease = "returned"
        store.jobs.add(first)
        second = store.jobs.read("j", "o")
        assert store.jobs.take(second, 60) and store.jobs.end(first, "done", 60, reply="result")
        assert not store.jobs.end(second, "cancelled", 60)
        assert store.jobs.read("j", "o").reply == "result"


def test_a_job_that_outlives_its_key_does_not_run_again(small_plant):
    dying, other = small_plant.replica(), small_plant.replica()
    job = begun(small_plant, dying, "wire", idempotency_key="k")
    dying.process.kill()
    assert "key has expired" in other.look(job)["message"]
    assert small_plant.log == ["began job"]


MOUNTED = """
import socket, sys, uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from toolcast.runtime import asgi_app
from works_contract.registry import CONTRACT

listener = socket.create_server(("127.0.0.1", 0))
print('{"listening":"http://127.0.0.1:%d/mcp"}' % listener.getsockname()[1], file=sys.stderr)
app = Starlette(routes=[Mount("/", asgi_app(CONTRACT))])
uvicorn.Server(uvicorn.Config(app)).run([listener])
"""


def test_a_mounted_app_hands_over_its_jobs_too(small_plant):
    with Replica(sys.executable, "-c", MOUNTED, env=small_plant.env | {"WORKS_AUTH": "1"}) as app:
        write, read = begun(small_plant, app, "ship", seconds=2), app.work("report", seconds=4)
        app.process.terminate()
        app.process.wait(20)
    other = small_plant.replica()
    assert [other.look(job)["status"] for job in (write, read)] == ["done", "done"]
    assert small_plant.rows("SELECT deaths FROM toolcast_jobs") == [(0,), (0,)]
