"""Jobs as the tasks of 2026, and the questions that a job may ask."""

import pytest

from tests.jobs.plant import FORMS, TASKS
from tests.support.processes import body
from tests.support.specs import eventually

KEY = "io.modelcontextprotocol/tasks"


def accept(name=None):
    return {"action": "accept", "content": {"name": name} if name else {}}


def test_a_client_that_declares_the_extension_gets_a_task_at_once(plant):
    first, second = plant.replica(), plant.replica()
    assert first.result("server/discover")["capabilities"]["extensions"] == {KEY: {}}
    task = first.result("tools/call", name="works_yearly_report", arguments={"seconds": 1})
    assert (task["resultType"], task["status"]) == ("task", "working")
    eventually(lambda: second.result("tasks/get", taskId=task["taskId"]).get("statusMessage"))
    ended = second.task_once(task, "completed")
    assert ended["result"]["structuredContent"] == second.look({"job_id": task["taskId"]})
    assert ended["createdAt"] == task["createdAt"] < ended["lastUpdatedAt"]
    plain = first.result("tools/call", {}, name="works_yearly_report")
    assert (plain["resultType"], plain["structuredContent"]["status"]) == ("complete", "done")


def test_a_tools_error_completes_its_task_and_a_refusal_makes_none(small_plant):
    server = small_plant.replica()
    task = server.result("tools/call", name="works_report", arguments={"jams": True})
    ended = server.task_once(task, "completed")
    assert (ended["result"]["isError"], body(ended)["hint"]) == (True, "Clear it first.")
    refused = server.result("tools/call", name="works_report", arguments={"seconds": "soon"})
    assert (refused["resultType"], refused["isError"]) == ("complete", True)


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_each_method_needs_the_extension_and_the_tasks_owner(small_plant, method):
    server = small_plant.replica()
    task = server.result("tools/call", name="works_report", arguments={"seconds": 30})
    lacking = server.modern(method, {}, taskId=task["taskId"])
    assert (lacking.status_code, lacking.json()["error"]["code"]) == (400, -32021)
    for token, task_id in (("bob", task["taskId"]), ("ada", "unknown"), ("ada", "x" * 999)):
        assert server.modern(method, token=token, taskId=task_id).json()["error"]["code"] == -32602
    assert server.result("tasks/get", taskId=task["taskId"])["status"] == "working"
    server.result("tasks/cancel", taskId=task["taskId"])
    assert server.result("tasks/get", taskId=task["taskId"])["status"] == "cancelled"


def test_the_user_confirms_before_there_is_a_task_and_not_again_after_a_death(plant):
    dying, other = plant.replica(), plant.replica()
    scrap = {"name": "works_scrap", "arguments": {"seconds": 1.5, "idempotency_key": "k"}}
    asked = dying.result("tools/call", TASKS | FORMS, **scrap)
    assert (asked["resultType"], plant.rows("SELECT id FROM toolcast_jobs")) == (
        "input_required",
        [],
    )
    answer = {"requestState": asked["requestState"], "inputResponses": {"confirm": accept()}}
    task = dying.result("tools/call", TASKS | FORMS, **scrap, **answer)
    eventually(lambda: plant.log)
    dying.process.kill()
    assert body(other.task_once(task, "completed"))["status"] == "done"
    assert plant.rows("SELECT * FROM works_rows") == [("job",)]


def test_a_task_waits_for_each_answer_on_no_replica_in_particular(plant):
    first, second = plant.replica(), plant.replica()
    task = first.result("tools/call", TASKS | FORMS, name="works_paint", arguments={"seconds": 0.8})
    (colour,) = first.task_once(task, "input_required")["inputRequests"]
    first.process.kill()
    second.result("tasks/update", taskId=task["taskId"], inputResponses={"other": accept("no")})
    second.result("tasks/update", taskId=task["taskId"], inputResponses={colour: accept("red")})
    ((finish, question),) = second.task_once(task, "input_required")["inputRequests"].items()
    assert question["params"]["message"] == "Which finish?"
    second.result("tasks/update", taskId=task["taskId"], inputResponses={colour: accept("blue")})
    second.result("tasks/update", taskId=task["taskId"], inputResponses={finish: accept("matt")})
    assert body(second.task_once(task, "completed"))["result"]["label"] == "red matt"


def test_without_tasks_get_job_puts_the_question(small_plant):
    server = small_plant.replica()
    started = server.result("tools/call", FORMS, name="works_paint", arguments={"seconds": 0.6})
    look = {
        "name": "works_get_job",
        "arguments": {"job_id": started["structuredContent"]["job_id"]},
    }
    (key,) = server.result("tools/call", FORMS, **look)["inputRequests"]
    assert server.look(look["arguments"])["error"] == "CONFIRMATION_UNAVAILABLE"
    said_no = server.result(
        "tools/call", FORMS, **look, inputResponses={key: {"action": "decline"}}
    )
    assert body({"result": said_no})["error"] == "DECLINED"


def test_a_question_that_comes_early_is_part_of_the_call_and_leaves_no_job(small_plant):
    server = small_plant.replica()
    server.work("report")
    asked = server.result("tools/call", FORMS, name="works_paint")
    assert list(asked["inputRequests"]) == ["colour"]
    assert small_plant.rows("SELECT tool FROM toolcast_jobs") == [("works_report",)]


def test_a_job_that_waits_for_an_answer_can_be_cancelled(small_plant):
    server = small_plant.replica()
    task = server.result(
        "tools/call", TASKS | FORMS, name="works_paint", arguments={"seconds": 0.8}
    )
    server.task_once(task, "input_required")
    assert server.work("cancel_job", job_id=task["taskId"])["status"] == "cancelled"


def test_only_a_look_that_gives_the_result_lets_it_make_room(small_plant):
    server = small_plant.replica(KEPT_JOBS=1)
    task = {"taskId": server.result("tools/call", name="works_report")["taskId"]}
    eventually(lambda: small_plant.rows("SELECT status FROM toolcast_jobs") == [("done",)])
    server.result("tasks/cancel", **task)
    server.result("tasks/update", **task)
    assert server.work("report")["error"] == "RATE_LIMITED"
    assert server.result("tasks/get", **task)["status"] == "completed"
