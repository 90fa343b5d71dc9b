"""`http.poll`, against an API whose every answer the test decides."""

import contextlib
import sys

import pytest

from tests.jobs.plant import QUICK
from tests.support.api import Api, Raw, reply
from tests.support.processes import Stdio, with_limits
from tests.support.specs import contract_of, eventually, generate, spec_of
from toolcast.runtime.support import limits
from toolcast.spec import InputError
from toolcast.testing import Client

POLL = {
    "request": "GET /tasks/{task.id}",
    "until": "status == 'succeeded'",
    "failed": "status == 'failed'",
}
ACCEPTED = reply(
    {"task": {"id": 7}, "link": "/links/7", "status": "succeeded"}, 202, location="/l/7"
)
WORKING, DONE = {"status": "working"}, {"status": "succeeded", "count": 3}
KEY = {"idempotency_key": "k"}


def spec(poll=POLL, **more):
    add = {
        "effect": "write",
        "idempotency": {"key": "optional"},
        "http": {"request": "POST /{index}/rows", "fixed": {"headers": {"V": "2"}}, "poll": poll},
        "input": {"index": {"type": "string", "default": "films"}},
        "output": {"count": {"type": "integer"}},
    }
    url = {"url": {"type": "string", "default": "http://127.0.0.1:9"}}
    others = {"colour": {"type": "string", "default": "red"}}
    others["account"] = {"type": "string", "default": "ours"}
    upstream = {"url": "{url}", "headers": {"Account": "{account}"}}
    return spec_of({"add": add | more}, upstream=upstream, config=url | others)


@contextlib.contextmanager
def polling(*answers, first=ACCEPTED, **more):
    left = list(answers)

    def answer(seen):
        return first if seen.method == "POST" else left.pop(0) if left[1:] else left[0]

    with Api(answer) as api, Client(contract_of(spec(**more)), upstream=api.url) as client:
        yield api, client


def test_the_result_is_the_last_answer_however_many_fail_on_the_way():
    hiccups = (
        reply({}, 503),
        Raw(),
        reply({}, 429, retry_after=0),
        reply(status=202),
        WORKING | {"ok": False},
    )
    with polling(WORKING, *hiccups, DONE) as (api, client):
        assert client.call("add", KEY) == client.call("add", KEY) == {"count": 3}
    assert [each.target for each in api.seen] == ["/films/rows", *["/tasks/7"] * 7]
    assert api.last.headers["V"] == "2"


@pytest.mark.parametrize(
    ("asking", "target"),
    [
        ({}, "/l/7"),
        ({"request": "GET {link}"}, "/links/7"),
        ({"request": "GET /{index}/tasks?id={task.id}"}, "/films/tasks?id=7"),
    ],
)
def test_where_it_asks(asking, target):
    with polling(DONE, poll={"until": POLL["until"]} | asking) as (api, client):
        assert client.call("add") == {"count": 3}
    assert api.last.target == target


def test_work_that_fails_is_an_error_in_the_apis_words_and_its_key_keeps_that():
    with polling({"status": "failed", "error": {"message": "No such index."}}) as (api, client):
        for _ in range(2):
            error = client.error("add", KEY)
            assert error["error"] == "UPSTREAM_REFUSED"
            assert (
                error["upstream_message"] == 'No such index. GET /tasks/7 gave {"status":"failed"}'
            )
    assert len(api.seen) == 2


@pytest.mark.parametrize("answer", [WORKING, reply({}, 404), reply(b"<html>"), reply({}, 503)])
def test_a_write_whose_end_is_never_seen_is_no_success_and_is_not_sent_again(answer):
    with polling(answer, timeout="1s") as (api, client):
        for _ in range(2):
            assert not client.error("add", KEY)["retryable"]
        assert client.error("add", KEY)["error"] == "OUTCOME_UNKNOWN"
    assert [each.method for each in api.seen].count("POST") == 1


@pytest.mark.parametrize(
    ("first", "poll"),
    [
        (reply({}, 202), POLL),
        (reply({"task": {"id": "../keys"}}, 202), POLL),
        (reply({}, 202), {"until": "done"}),
        (reply({}, 202, location="http://127.0.0.1:9/tasks/7"), {"until": "done"}),
    ],
)
def test_a_first_answer_that_leads_nowhere_or_elsewhere_is_not_followed(first, poll):
    with polling(DONE, first=first, poll=poll) as (api, client):
        error = client.error("add")
    assert error["error"] == "OUTCOME_UNKNOWN" and "accepted" in error["message"]
    assert len(api.seen) == 1


@pytest.mark.parametrize("arguments", [{}, KEY])
@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_the_next_process_goes_on_polling_and_sends_nothing_again(tmp_path, db, ending, arguments):
    generate(spec(job={"wait": "0s"}), tmp_path)
    with Api(lambda seen: ACCEPTED if seen.method == "POST" else WORKING) as api:
        command = (*with_limits("demo_contract", **QUICK), "--db", db, "--url", api.url)
        with Stdio(*command, cwd=tmp_path) as first:
            job = {"job_id": first.call("add", arguments)["job_id"]}
            eventually(lambda: len(api.seen) > 1)
            getattr(first.process, ending)()
            first.process.wait(10)
        api.answer = DONE
        with Stdio(*command, cwd=tmp_path) as second:
            done = second.call("get_job", job)
            assert done == job | {"status": "done", "result": {"count": 3}}
            assert not arguments or second.call("add", arguments) == done
    assert [each.method for each in api.seen].count("POST") == 1


def test_a_job_is_not_polled_for_at_another_api(tmp_path):
    generate(spec(job={"wait": "0s"}), tmp_path)
    command = (sys.executable, "-m", "demo_contract", "--db", tmp_path / "db", "--url")
    with (
        Api(lambda seen: ACCEPTED if seen.method == "POST" else WORKING) as api,
        Api(DONE) as other,
    ):
        with Stdio(*command, api.url, cwd=tmp_path) as first:
            job = {"job_id": first.call("add")["job_id"]}
            first.process.terminate()
            first.process.wait(10)
        with Stdio(*command, other.url, cwd=tmp_path) as second:
            assert second.call("get_job", job)["error"] == "OUTCOME_UNKNOWN"
    assert other.seen == []


@pytest.mark.parametrize(
    ("poll", "said"),
    [
        (POLL | {"until": "status =="}, "JMESPath"),
        (POLL | {"request": "GET /tasks/{task-id}"}, "JMESPath"),
        (POLL | {"request": "GET /a b"}, "plain path"),
        (POLL | {"request": "POST /tasks"}, "GET"),
        ({"request": "GET /tasks"}, "until"),
    ],
)
def test_a_mistake_is_found_in_the_spec(poll, said):
    with pytest.raises(InputError, match=said):
        spec(poll)


def test_a_poll_that_hangs_is_sent_again(monkeypatch):
    monkeypatch.setattr(limits, "POLL_ANSWER_SECONDS", 0.3)
    with polling(Raw(hangs_up=False), DONE) as (_, client):
        assert client.call("add") == {"count": 3}


def test_a_test_that_never_comes_true_shows_what_it_read():
    with polling(DONE, timeout="1s", poll={"until": "state.name == 'x' && !count"}) as (_, client):
        assert client.error("add")["upstream_message"] == 'GET /l/7 gave {"state":null,"count":3}'


@pytest.mark.parametrize("arguments", [{}, KEY])
@pytest.mark.parametrize(("flag", "goes_on"), [("--colour", True), ("--account", False)])
def test_only_a_setting_of_the_api_keeps_a_poll_from_going_on(tmp_path, flag, goes_on, arguments):
    generate(spec(job={"wait": "0s"}), tmp_path)
    with Api(lambda seen: ACCEPTED if seen.method == "POST" else WORKING) as api:
        command = (sys.executable, "-m", "demo_contract", "--db", "db", "--url", api.url)
        with Stdio(*command, cwd=tmp_path) as first:
            job = {"job_id": first.call("add", arguments)["job_id"]}
            first.process.terminate()
            first.process.wait(10)
        api.answer = DONE
        with Stdio(*command, flag, "other", cwd=tmp_path) as second:
            answer = second.call("get_job", job)
    assert (answer.get("status") or answer["error"]) == ("done" if goes_on else "OUTCOME_UNKNOWN")
    assert [each.method for each in api.seen].count("POST") == 1
