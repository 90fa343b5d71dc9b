"""What callers are told about jobs whose process lives."""

import json
import time

import jsonschema
import pytest

from tests.support.processes import ROOT, body, call, cancellation, request, toolcast
from tests.support.specs import eventually
from toolcast.testing import Client

RESULT = {"label": "job", "caller": "ada", "untrusted_fields": ["label"]}


def test_a_job_ends_within_its_wait_or_is_read_later_from_any_replica(plant):
    first, second = plant.replica(), plant.replica()
    second.work("report")  # so that the next answer need not wait for a first use of the store
    quick = first.work("yearly_report")
    assert quick == {"job_id": quick["job_id"], "status": "done", "result": RESULT}
    assert second.look(quick, 0) == quick
    slow = first.work("report", seconds=2)
    assert (slow["status"], slow["message"]) == ("working", "Adding up")
    assert "works_get_job" in slow["hint"]
    assert eventually(lambda: second.look(slow, 0).get("message")) == "Adding up"
    assert second.look(slow) == {"job_id": slow["job_id"], "status": "done", "result": RESULT}
    assert plant.log.count("began job") == 3


def test_every_answer_fits_the_schema_that_is_listed(small_plant):
    server = small_plant.stdio()
    listed = {each["name"]: each for each in server.ask(request("tools/list"))["result"]["tools"]}

    def checked(tool, arguments):
        result = server.ask(call(f"works_{tool}", arguments))["result"]
        jsonschema.validate(result["structuredContent"], listed[f"works_{tool}"]["outputSchema"])
        return result

    checked("yearly_report", {})
    job = checked("draw", {"seconds": 0.3, "label": "a\u202eb"})["structuredContent"]
    drawn = checked("get_job", {"job_id": job["job_id"]})
    assert [block["type"] for block in drawn["content"]][:3] == ["text", "text", "image"]
    assert drawn["structuredContent"]["content"][0]["text"].startswith("a[hidden: ")
    job = checked("report", {"seconds": 9})["structuredContent"]
    assert (
        checked("cancel_job", {"job_id": job["job_id"]})["structuredContent"]["status"]
        == "cancelled"
    )


def test_hidden_characters_are_spelt_out_in_a_result_that_comes_later(small_plant):
    server = small_plant.replica()
    result = server.look(
        server.work("secret_report", "ada+admin", label="a\u202eb"), token="ada+admin"
    )
    assert result["result"]["label"].startswith("a[hidden: ")
    assert result["result"]["changed_fields"] == ["label"]


def test_an_error_comes_at_once_or_with_the_job(small_plant):
    server = small_plant.replica()
    assert server.work("report", seconds="soon")["error"] == "INVALID_ARGUMENT"
    assert small_plant.rows("SELECT id FROM toolcast_jobs") == []
    early = server.work("yearly_report", jams=True)
    assert (early["error"], early["hint"], "job_id" in early) == (
        "JAMMED",
        "Clear it first.",
        False,
    )
    job = server.work("report", jams=True, seconds=0.6)
    late = server.look(job)
    assert (late["error"], late["tool"], late["job_id"]) == (
        "JAMMED",
        "works_report",
        job["job_id"],
    )
    assert late["hint"].startswith("The job has ended")
    assert server.look(server.work("short_lived", seconds=9))["error"] == "TIMEOUT"


def test_a_job_is_its_callers_alone_and_needs_its_tools_scopes(plant):
    server = plant.replica()
    job = server.work("secret_report", "ada+admin", seconds=0.5)
    for tool in ("get_job", "cancel_job"):
        assert server.work(tool, "bob+admin", job_id=job["job_id"])["error"] == "NOT_FOUND"
        assert server.work(tool, "ada", job_id=job["job_id"])["error"] == "FORBIDDEN"
    assert server.look(job, token="ada+admin")["status"] == "done"


def test_a_job_is_out_of_reach_where_its_tool_is_switched_off(small_plant):
    job = small_plant.replica().work("ship", seconds=1)
    assert small_plant.replica("--read-only").look(job)["error"] == "UNKNOWN_TOOL"


def test_the_store_shows_neither_a_jobs_id_nor_its_data(plant):
    server = plant.replica()
    jobs = [server.work("report", label="needle", seconds=seconds) for seconds in (0, 9)]
    eventually(lambda: plant.rows("SELECT 1 FROM toolcast_jobs WHERE message IS NOT NULL"))
    stored = repr(plant.rows("SELECT * FROM toolcast_jobs"))
    assert not any(
        text in stored for text in ("needle", "Adding", "'ada'", *(j["job_id"] for j in jobs))
    )


@pytest.mark.parametrize("tool", ["ship", "book"])
def test_a_retry_with_the_key_finds_the_same_job(plant, tool):
    first, second = plant.replica(), plant.replica()
    arguments = {"seconds": 2, "idempotency_key": "k"}
    job = first.work(tool, **arguments)
    again = eventually(lambda: (found := second.work(tool, **arguments)).get("job_id") and found)
    assert (job["status"], again["job_id"]) == ("working", job["job_id"])
    done = second.look(job)
    assert second.work(tool, **arguments) == done == job_with(job, RESULT)
    assert second.work(tool, **arguments | {"label": "b"})["error"] == "IDEMPOTENCY_CONFLICT"
    assert (first.look(job), plant.log) == (done, ["began job", "ended job"])


def job_with(job, result):
    return {"job_id": job["job_id"], "status": "done", "result": result}


def test_a_cancelled_job_stops_and_says_what_is_known(plant):
    first, second = plant.replica(), plant.replica()
    for tool, said in {"report": "changed nothing", "ship": "may have taken effect"}.items():
        job = first.work(tool, label=tool, seconds=30)
        stopped = second.work("cancel_job", job_id=job["job_id"])
        assert stopped["status"] == "cancelled" and said in stopped["message"]
        assert first.look(job) == stopped
    job = first.work("book", label="book", seconds=30, idempotency_key="k")
    eventually(lambda: "began book" in plant.log)
    assert "changed nothing" in first.work("cancel_job", job_id=job["job_id"])["message"]
    eventually(lambda: {"stopped ship", "stopped book"} <= set(plant.log))
    assert plant.rows("SELECT * FROM works_rows") == []
    done = first.work("yearly_report")
    assert second.work("cancel_job", job_id=done["job_id"]) == done


def test_a_call_that_is_cancelled_before_its_answer_leaves_no_job_running(small_plant):
    server = small_plant.stdio()
    server.send(call("works_yearly_report", {"seconds": 30}, id=7))
    eventually(lambda: small_plant.log)
    server.send(cancellation(7))
    eventually(lambda: small_plant.rows("SELECT status FROM toolcast_jobs") == [("cancelled",)])


def test_expired_jobs_are_not_found_and_leave_the_store(plant):
    server = plant.replica()
    job = server.work("short_lived")
    assert server.look(job)["status"] == "done"
    eventually(lambda: server.look(job).get("error") == "NOT_FOUND")
    assert plant.rows("SELECT id FROM toolcast_jobs") == []


def test_each_caller_has_limits_and_loses_no_unread_result_to_them(plant):
    server = plant.replica(WORKING_JOBS=2, KEPT_JOBS=3)
    read = server.work("yearly_report")
    jobs = [server.work("report", seconds=2) for _ in range(2)]
    assert server.work("report")["error"] == "RATE_LIMITED"
    assert server.work("yearly_report", "bob")["status"] == "done"
    eventually(lambda: not plant.rows("SELECT 1 FROM toolcast_jobs WHERE status = 'working'"))
    jobs.append(server.work("report", seconds=0.5))  # which takes the room of the one that was read
    assert server.look(read)["error"] == "NOT_FOUND"
    assert "have not been read" in server.work("report")["message"]
    assert [server.look(job)["status"] for job in jobs] == ["done"] * 3
    assert server.work("yearly_report")["status"] == "done"


def test_large_results_count_against_a_limit_too(small_plant):
    server = small_plant.replica(KEPT_JOB_BYTES=20_000)
    job = server.work("report", label="x" * 20_000, seconds=0.5)
    assert server.work("report")["error"] == "RATE_LIMITED"
    assert server.look(job)["status"] == server.work("yearly_report")["status"] == "done"


def test_a_result_outlasts_an_outage_and_its_job_is_not_taken_for_dead(small_plant):
    first, second = small_plant.replica(), small_plant.replica()
    job = first.work("ship", seconds=1)
    # This job holds SQLite's write lock, so no lease can be renewed and no result stored.
    blocker = second.work("book", label="b", seconds=3, idempotency_key="k")
    time.sleep(1.2)
    assert second.look(job) == job_with(job, RESULT)
    assert first.look(blocker)["status"] == "done"
    assert sorted(small_plant.log) == ["began b", "began job", "ended b", "ended job"]


def test_over_rest_it_is_an_ordinary_call(small_plant):
    server = small_plant.replica()
    answer = server.client.get("/report?seconds=0.5", headers={"Authorization": "Bearer ada"})
    assert answer.json() == RESULT


def test_a_mock_answers_as_a_job_that_is_done(small_plant):
    server = small_plant.stdio("--mock")
    answer = server.call("works_report")
    assert (answer["status"], answer["result"]["label"]) == ("done", "job")
    assert server.call("works_get_job", {"job_id": "example"})["error"] == "NOT_IMPLEMENTED"


def test_under_search_jobs_work_the_same(small_plant):
    server = small_plant.stdio("--search")
    listed = [each["name"] for each in server.ask(request("tools/list"))["result"]["tools"]]
    assert listed[4:] == ["works_get_job", "works_cancel_job"]
    through = {"name": "works_report", "arguments": {"seconds": 0.6}}
    job = body(server.ask(call("works_call_read_tool", through)))
    assert server.call("works_get_job", {"job_id": job["job_id"]})["status"] == "done"


def test_the_test_client_gets_the_answers_that_a_host_does(works, small_plant, monkeypatch):
    monkeypatch.setenv("WORKS_LOG", small_plant.env["WORKS_LOG"])
    with Client(works.contract) as client:
        job = client.call("report", seconds=0.6)
        assert job["status"] == "working"
        assert client.call("get_job", job_id=job["job_id"])["result"]["caller"] == "local"


def test_a_job_is_for_the_claims_that_it_began_with(small_plant):
    server = small_plant.replica()
    job = server.work("team_report", "ada@red")
    assert server.look(job, token="ada@blue")["error"] == "FORBIDDEN"
    assert server.look(job, token="ada@red")["status"] == "done"


def test_cancelling_stops_a_job_with_a_key_too_and_leaves_no_retry_waiting(plant):
    server, arguments = plant.replica(), {"seconds": 1.5, "idempotency_key": "k"}
    job = server.work("post", **arguments)
    eventually(lambda: plant.log)
    assert server.work("cancel_job", job_id=job["job_id"])["status"] == "cancelled"
    assert server.work("post", **arguments)["error"] == "OUTCOME_UNKNOWN"
    time.sleep(1.5)
    assert plant.log == ["began job"]


def test_a_job_with_a_key_outlives_its_first_request(small_plant):
    server, arguments = small_plant.stdio(), {"seconds": 1.5, "idempotency_key": "k"}
    server.send(call("works_ship", arguments, id=7))
    eventually(lambda: small_plant.log)
    server.send(cancellation(7))
    job = {"job_id": server.call("works_ship", arguments)["job_id"]}
    assert server.call("works_get_job", job)["status"] == "done"
    assert small_plant.log == ["began job", "ended job"]


def test_a_rate_limit_comes_before_the_job_and_counts_no_retry(small_plant):
    server = small_plant.replica()
    answers = [server.work("post", seconds=9, idempotency_key=key) for key in "aabc"]
    assert [each.get("error") for each in answers] == [None, None, None, "RATE_LIMITED"]
    assert len(small_plant.rows("SELECT id FROM toolcast_jobs")) == 2


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_jobs_that_hold_all_their_connections_can_still_be_looked_after(plant):
    server = plant.replica(POSTGRES_CONNECTIONS=4)
    jobs = [server.work("book", seconds=30, idempotency_key=key) for key in "ab"]
    eventually(lambda: len(plant.log) == 2)
    assert [server.work("cancel_job", job_id=j["job_id"])["status"] for j in jobs] == [
        "cancelled"
    ] * 2


def test_the_test_client_searches_and_answers_a_late_question(works, small_plant, monkeypatch):
    monkeypatch.setenv("WORKS_LOG", small_plant.env["WORKS_LOG"])
    answers = {"colour": {"name": "red"}, "finish": {"name": "matt"}}
    with Client(works.contract, search=True, answers=answers) as client:
        job = client.call("call_write_tool", name="works_paint", arguments={"seconds": 0.5})
        assert client.call("get_job", job_id=job["job_id"])["result"]["label"] == "red matt"


@pytest.mark.parametrize("flags", [(), ("--", "--search")])
def test_toolcast_call_follows_a_job_to_its_end(small_plant, flags):
    spec = "tests/works/tools.yaml"
    done = toolcast("call", "ship", "seconds=1", spec, *flags, cwd=ROOT, env=small_plant.env)
    answer = json.loads(done.stdout)
    assert (answer["status"], answer["job_id"] in done.stderr) == ("done", True)
    again = toolcast(
        "call", "get_job", f"job_id={answer['job_id']}", spec, cwd=ROOT, env=small_plant.env
    )
    assert json.loads(again.stdout) == answer


def test_a_handler_that_stopped_early_gives_a_retry_no_plain_success(small_plant):
    server, arguments = small_plant.replica(), {"seconds": 30, "idempotency_key": "k"}
    job = server.work("ship", **arguments)
    eventually(lambda: small_plant.log)
    server.work("cancel_job", job_id=job["job_id"])
    result = eventually(lambda: server.work("ship", **arguments).get("result"))
    assert "may have ended early" in result["incomplete"]


def test_progress_from_an_open_world_is_marked_as_untrusted(small_plant):
    server = small_plant.replica()
    assert server.work("outside_report", seconds=9)["untrusted_fields"] == ["message"]
    assert "untrusted_fields" not in server.work("report", seconds=9)
