"""Questions for a client of 2025 over HTTP, whose answer may reach another replica."""

import contextlib
import sqlite3

import pytest

from tests.jobs.plant import FORMS
from tests.support.processes import HELLO, body, call, request
from tests.support.specs import eventually

DISMISS = ("works_dismiss", {"label": "Bo"})


def answer(question, action="accept", **content):
    return {
        "jsonrpc": "2.0",
        "id": question["id"],
        "result": {"action": action, "content": content},
    }


@pytest.mark.parametrize("where", ["same", "other"])
@pytest.mark.parametrize(("action", "error"), [("accept", None), ("decline", "DECLINED")])
def test_the_answer_counts_at_either_replica(plant, where, action, error):
    first, second = plant.replica(), plant.replica()
    session = second.shake_hands()
    with first.events(*DISMISS, session) as events:
        question = next(events)
        assert (question["params"]["message"], plant.log) == ("Dismiss Bo?", [])
        taker = first if where == "same" else second
        assert taker.post(answer(question, action), "ada", **session).status_code == 202
        assert body(next(events)).get("error") == error
    assert plant.log == ([] if error else ["began Bo", "ended Bo"])
    eventually(lambda: not plant.rows("SELECT id FROM toolcast_answers"))


def test_only_the_caller_and_the_session_that_were_asked_can_answer(small_plant):
    first, second = (small_plant.replica(QUESTION_SECONDS=2) for _ in range(2))
    session, another = first.shake_hands(), first.shake_hands()
    with first.events(*DISMISS, session) as events:
        question = next(events)
        for replica in (first, second):
            replica.post(answer(question), "bob", **session)
            replica.post(answer(question), "ada", **another)
            replica.post(answer(question), "ada")
        assert body(list(events)[-1])["error"] == "CONFIRMATION_UNAVAILABLE"
    second.post(answer(question), "ada", **session)
    assert small_plant.log == []


def test_a_client_is_asked_only_with_a_session_that_says_it_can_be(small_plant):
    server = small_plant.replica()
    good = server.shake_hands()
    altered = good | {"Mcp-Session-Id": good["Mcp-Session-Id"][:-3] + "abc"}
    unable = [server.shake_hands({}), server.shake_hands({"elicitation": {"url": {}}})]
    odd = [good | {"Mcp-Session-Id": text} for text in ("x.", "x.y", "x.%%%%", "." * 9)]
    for headers in (altered, *unable, *odd, good | {"Accept": "application/json"}):
        response = server.post(call(*DISMISS), "ada", **headers)
        assert body(response.json())["error"] == "CONFIRMATION_UNAVAILABLE"
    assert small_plant.log == []


def test_nothing_runs_after_the_client_has_hung_up_or_the_server_is_told_to_end(small_plant):
    first, second = small_plant.replica(), small_plant.replica()
    session = first.shake_hands()
    with first.events(*DISMISS, session) as events:
        question = next(events)
    eventually(lambda: not small_plant.rows("SELECT id FROM toolcast_answers"))
    second.post(answer(question), "ada", **session)
    with first.events(*DISMISS, session) as events:
        next(events)
        first.process.terminate()
        assert body(list(events)[-1])["error"] == "CONFIRMATION_UNAVAILABLE"
    assert (first.process.wait(20), small_plant.log) == (0, [])


def test_get_job_asks_such_a_client_too_and_so_does_a_call_through_search(small_plant):
    first, second = small_plant.replica("--search"), small_plant.replica("--search")
    session = first.shake_hands()
    through = {"name": "works_paint", "arguments": {"seconds": 0.5}}
    with first.events("works_call_write_tool", through, session) as events:
        job = body(next(events))
    with second.events("works_get_job", {"job_id": job["job_id"]}, session) as events:
        for name in ("red", "matt"):
            first.post(answer(next(events), name=name), "ada", **session)
        assert body(next(events))["result"]["label"] == "red matt"


def test_a_mock_asks_too_and_its_question_does_not_hold_up_its_end(small_plant):
    mock = small_plant.replica("--mock")
    with mock.events(*DISMISS, mock.shake_hands()) as events:
        assert next(events)["method"] == "elicitation/create"
        mock.process.terminate()
        assert mock.process.wait(10) == 0 and "Traceback" not in mock.stderr


def test_a_client_can_connect_while_the_store_is_locked(small_plant):
    server = small_plant.replica(LOCK_WAIT_SECONDS=0.1)
    with contextlib.closing(sqlite3.connect(small_plant.db)) as locker:
        locker.execute("BEGIN IMMEDIATE")
        assert (
            "result"
            in server.post(request("initialize", **HELLO | {"capabilities": FORMS}), "ada").json()
        )
