"""What verify sends, and what it makes of a refusal."""

import json
import socket
import sys

import pytest

from tests.support.api import Raw, reply
from tests.support.processes import run

TEXT = "{type: string}"
CHAIN = f"""
    get_task:
      http: {{request: 'GET /dags/{{dag_id}}/runs/{{run_id}}/tasks/{{taskId}}'}}
      input: {{dag_id: {TEXT}, run_id: {TEXT}, taskId: {{type: integer}}}}
      output: {{id: {{type: integer}}}}
    list_tasks:
      http: {{request: 'GET /dags/{{dag_id}}/runs/{{run_id}}/tasks'}}
      input: {{dag_id: {TEXT}, run_id: {TEXT}}}
      output: {{tasks: {{type: array}}}}
    list_runs:
      http: {{request: GET /runs}}
      output: {{runs: {{type: array}}}}
    get_pool:
      http: {{request: 'GET /pools/{{pool}}'}}
      input: {{pool: {TEXT}}}
    get_dag:
      http: {{request: 'GET /dags/{{dag_id}}'}}
      input: {{dag_id: {TEXT}}}
    delete_run:
      effect: destructive
      http: {{request: GET /purge}}
      examples: [{{arguments: {{}}}}]
    by_hand: {{}}
"""
ANSWERS = {
    "/runs": {"runs": [{"dag_id": "a", "run_id": "r1"}, {"dag_id": "b", "run_id": "r2"}]},
    "/dags/a/runs/r1/tasks": {"tasks": []},
    "/dags/b/runs/r2/tasks": {"tasks": [{"id": 7}]},
    "/dags/b/runs/r2/tasks/7": {"id": 7},
}
ONE = "it: {http: {request: GET /it}, output: {id: {type: integer}}}"


def test_ids_lead_from_tool_to_tool_and_stay_together(api, verify):
    api.answer = lambda seen: ANSWERS.get(seen.path) or reply({}, 404)
    found = verify(CHAIN)
    assert [key for key in found if found[key]["status"] == "ok"] == list(found)[-3:]
    assert {key for key in found if found[key]["status"] == "not tried"} == {
        *("get_pool", "get_dag", "delete_run", "by_hand")
    }
    assert found["get_pool"]["needs"] == ["pool"]
    assert "404" in found["get_dag"]["notes"][0]
    assert {seen.path for seen in api.seen} == {*ANSWERS, "/dags/a", "/dags/b"}


def test_a_read_that_is_named_like_a_change_needs_an_example(api, verify):
    found = verify("logout: {http: {request: GET /auth/logout}}")["logout"]
    assert (found["status"], api.seen) == ("not tried", [])
    found = verify("logout: {http: {request: GET /auth/logout}, examples: [{arguments: {}}]}")
    assert found["logout"]["status"] == "ok"


def test_inputs_that_the_api_does_not_know_are_named(api, verify):
    def answer(seen):
        for name in seen.query.keys() - {"pageSize", "q"}:
            message = f"Unknown parameter `{name}`: expected one of `pageSize`, `q`"
            return reply({"message": message}, 400)
        return {"id": 1}

    api.answer = answer
    inputs = "page_size: {type: integer}, q: {optional: true}, old: {type: boolean, optional: true}"
    found = verify(ONE.replace("output", f"input: {{{inputs}}}, output"))["it"]
    assert found["status"] == "fails"
    assert [(each["path"][-1], each["edit"][:26]) for each in found["findings"]] == [
        ("page_size", "Write `to: query.pageSize`"),
        ("old", "Delete this input, or give"),
    ]


def test_a_refused_guess_at_a_value_is_no_failure(api, verify):
    refusal = reply({"message": "bad filter"}, 400)
    for given, without, status in (
        ("optional: true", {"id": 1}, "ok"),
        ("type: string", {"id": 1}, "ok"),
        ("type: string", refusal, "not tried"),
    ):
        api.answer = lambda seen, without=without: refusal if seen.query else without
        tool = ONE.replace("output", f"input: {{filter: {{{given}}}}}, output")
        assert verify(tool)["it"]["status"] == status


def test_a_short_rate_limit_is_waited_for(api, verify):
    api.answer = lambda _: {"id": 1} if api.seen[1:] else reply({}, 429, retry_after=1)
    assert verify(ONE)["it"]["status"] == "ok"


def test_a_long_rate_limit_ends_the_run_and_is_no_pass(api, report):
    api.answer = lambda _: reply({}, 429, retry_after=3600) if api.seen[1:] else {"id": 1}
    found = report("\n".join(ONE.replace("it:", f"{name}:") for name in "abc"))
    assert (len(api.seen), found.has_passed) == (2, False)
    assert "a wait of 3600 s" in found.as_text()


def test_an_api_that_is_down_is_said_once(api, report):
    api.answer = Raw()
    found = report("\n".join(ONE.replace("it:", f"{name}:") for name in "abcde"))
    assert (len(api.seen), found.as_text().count("Check the API's URL")) == (3, 1)


def test_an_api_that_takes_no_connection_is_no_fault_of_the_spec(report):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        upstream = {"url": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        found = report("\n".join(ONE.replace("it:", f"{n}:") for n in "abcde"), upstream=upstream)
    assert (found.has_passed, found.as_json()["not tried"]) == (False, 5)
    assert found.as_text().count("The upstream cannot be checked: ConnectError") == 1


def test_a_run_that_tried_nothing_is_no_pass(api, report):
    api.answer = reply({}, 401)
    found = report(ONE)
    assert not found.has_passed
    assert "Nothing could be tried" in found.as_text()


@pytest.fixture
def command(spec_text, tmp_path):
    config = {"url": {"type": "string"}, "token": {"type": "string", "secret": True}}
    upstream = {"url": "{url}", "query": {"t": "{token}"}}
    tool = ONE.replace("http", "rate_limit: 9/minute, http")
    (tmp_path / "tools.yaml").write_text(spec_text(tool, config=config, upstream=upstream))
    env = {"DEMO_TOKEN": "open-sesame", "TOOLCAST_DB": str(tmp_path / "real.db")}
    start = (sys.executable, "-m", "toolcast", "verify", "tools.yaml")
    return lambda *words: run(*start, *words, cwd=tmp_path, env=env, input="y\n")


def test_the_command_calls_nothing_without_a_yes_or_its_settings(api, command):
    unasked, unset = command("--", "--url", api.url), command("--yes")
    assert (unasked.returncode, unset.returncode, api.seen) == (2, 2, [])
    assert all(text in unasked.stderr for text in (api.url, "it: GET /it", "--yes"))
    assert "DEMO_URL" in unset.stderr


def test_the_command_reports_in_json_and_leaves_the_store_alone(api, command, tmp_path):
    api.answer = {"id": 1}
    done = command("--yes", "--format", "json", "--", "--url", api.url)
    assert (done.returncode, json.loads(done.stdout)["tools"][0]["status"]) == (0, "ok")
    assert [path.name for path in tmp_path.iterdir()] == ["tools.yaml"]


def test_the_report_has_no_secret_and_the_apis_text_stays_text(api, command):
    api.answer = {"open-sesame": 1, "\x1b[2J\nok: all": 2}
    done = command("--yes", "--", "--url", api.url)
    assert done.returncode == 1
    assert "\\x1b[2J\\nok:" in done.stdout
    assert "open-sesame" not in done.stdout + done.stderr
