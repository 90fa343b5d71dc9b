"""Airflow's own document, imported and not edited, at work on a real Airflow."""

import pytest

from tests.real.compare import by_offset, compare_reads
from tests.real.imported import Imported, having

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("airflow")]
ROWS = 55  # its own pages have 50 rows, and ours at most 20
RUN = {"dag_id": "etl_00", "dag_run_id": "run_00"}
TASK = RUN | {"task_id": "extract"}


@pytest.fixture(scope="module")
def api(airflow):
    """Calls the API directly."""

    def api(path, method="GET", body=None, **query):
        return airflow.send(method, f"/api/v2{path}", body, params=query)

    for kind, row in {
        "variables": lambda n: {"key": f"var_{n:02}", "value": f"Größe {n} 🙂"},
        "pools": lambda n: {"name": f"pool_{n:02}", "slots": n + 1},
        "connections": lambda n: {"connection_id": f"db_{n:02}", "conn_type": "sqlite", "port": n},
    }.items():
        entities = [row(number) for number in range(ROWS)]
        api(f"/{kind}", "PATCH", {"actions": [{"action": "create", "entities": entities}]})
    run, asset = "/dags/etl_00/dagRuns/run_00", api("/assets", name_pattern="table_00")["assets"][0]
    api("/dags/report", "PATCH", {"is_paused": False})  # so that the asset's events are queued
    for number in range(ROWS):
        conf = {"rows": number, "tables": [{"name": "a", "where": None}]}
        new = {"dag_run_id": f"run_{number:02}", "logical_date": None, "conf": conf}
        api("/dags/etl_00/dagRuns", "POST", new)
        entry = {"key": f"key_{number:02}", "value": {"rows": [number, None, 0.5]}}
        api(f"{run}/taskInstances/extract/xcomEntries", "POST", entry)
        api("/assets/events", "POST", {"asset_id": asset["id"], "extra": {"batch": number}})
    api(f"/assets/{asset['id']}/state-store/mark", "PUT", {"value": {"at": 7}})
    api(f"{run}/taskInstances/extract/state-store/mark", "PUT", {"value": [1, "two"]})
    api(run, "PATCH", {"state": "success"})
    days = {"from_date": "2024-02-01T00:00:00Z", "to_date": "2024-02-03T00:00:00Z"}
    api("/backfills", "POST", {"dag_id": "etl_01", **days})
    return api


@pytest.fixture(scope="module")
def tools(airflow, api, tmp_path_factory):
    settings = {"url": airflow.url, "http_bearer": airflow.token}
    folder = tmp_path_factory.mktemp("imported")
    with Imported(folder, f"{airflow.url}/openapi.json", settings) as imported:
        yield imported


def test_every_read_gives_what_airflow_does(airflow, api, tools):
    known = {
        "": TASK
        | {
            "asset_id": api("/assets", name_pattern="table_00")["assets"][0]["id"],
            "asset_alias_id": 1,
            "backfill_id": 1,
            "connection_id": "db_07",
            "event_log_id": 1,
            "key": "mark",
            "option": "parallelism",
            "pool_name": "pool_07",
            "task_try_number": 0,
            "try_number": 0,
            "variable_key": "var_07",
            "version_number": 1,
            "interval": 1,
            "map_index": -1,
            "section": "core",
            "xcom_key": "key_07",
        },
        "/backfills$": {"dag_id": "etl_01"},
        "/dags/.*/queuedEvents": {"dag_id": "report"},
        "/taskInstances$": {"dag_run_id": "~"},  # of all runs
    }
    assert tools.spec["tools"]["logout"]["effect"] != "read"  # it would revoke the token
    report = compare_reads(tools, airflow.api, known, by_offset, varying={"last_parsed"})
    assert not report.faults
    assert not report.confessed
    assert len(report.compared) >= 60
    assert len(report.long_lists) >= 13
    assert report.values > 10_000


def test_verify_finds_nothing_wrong(tools):
    report = tools.verify()
    assert having(report, "fails", "loses") == set()
    empty = {tool for tool in report if "answers were empty" in str(report[tool]["notes"])}
    assert len(having(report, "ok")) >= 45
    assert len(having(report, "ok") | empty) >= 55


def names(rows, key):
    return [row[key] for row in rows]


def test_find_dags_by_tag_and_unpause_them(api, tools):
    found = tools.rows("get_dags", tags=["table-30", "table-31"], tags_match_mode="any")
    assert names(found, "dag_id") == ["etl_30", "etl_31"]
    for dag in found:
        assert tools.call("patch_dag", dag_id=dag["dag_id"], is_paused=False)["is_paused"] is False
    running = api("/dags", paused=False, dag_id_pattern="etl_3")["dags"]
    assert names(running, "dag_id") == ["etl_30", "etl_31"]


def test_trigger_a_run_once_with_its_configuration_and_read_it_back(api, tools):
    conf = {"rows": 5, "filter": {"regions": ["eu", "us"], "since": None}}
    new = {"dag_id": "etl_02", "logical_date": None, "conf": conf, "idempotency_key": "trigger-1"}
    run = tools.call("trigger_dag_run", **new)
    assert tools.call("trigger_dag_run", **new)["dag_run_id"] == run["dag_run_id"]
    assert tools.call("get_dag_run", dag_id="etl_02", dag_run_id=run["dag_run_id"])["conf"] == conf
    (stored,) = api("/dags/etl_02/dagRuns")["dag_runs"]
    assert (stored["dag_run_id"], stored["conf"]) == (run["dag_run_id"], conf)


def test_find_the_last_of_many_runs_and_fail_it_with_a_note(api, tools):
    runs = tools.rows("get_dag_runs", dag_id="etl_00")
    assert len(runs) == ROWS
    last = max(names(runs, "dag_run_id"))
    tools.call("patch_dag_run", dag_id="etl_00", dag_run_id=last, state="failed", note="Bad input.")
    stored = api(f"/dags/etl_00/dagRuns/run_{ROWS - 1}")
    assert (stored["state"], stored["note"]) == ("failed", "Bad input.")
    assert names(tools.rows("get_dag_runs", dag_id="etl_00", state=["failed"]), "note") == [
        "Bad input."
    ]


def test_find_a_failed_task_and_clear_it(api, tools):
    run = {"dag_id": "etl_03", "dag_run_id": "nightly"}
    tools.call("trigger_dag_run", **run, logical_date="2024-03-01T00:00:00Z")
    tools.call("patch_task_instance", **run, task_id="transform", new_state="failed")
    failed = tools.rows("get_task_instances", **run, state=["failed"])
    assert names(failed, "task_id") == ["transform"]
    stored = "/dags/etl_03/dagRuns/nightly/taskInstances/transform"
    planned = tools.call("post_clear_task_instances", **run, only_failed=True, dry_run=True)
    assert names(planned["task_instances"], "task_id") == ["transform"]
    assert api(stored)["state"] == "failed"
    tools.call("post_clear_task_instances", **run, only_failed=True, dry_run=False)
    assert api(stored)["state"] is None


def test_change_a_variable_and_delete_it(airflow, api, tools):
    key = "team/größe"
    tools.call("post_variable", key=key, value='{"max": 1}', description="The limit.")
    assert "already exists" in str(tools.error("post_variable", key=key, value="2"))
    tools.call("patch_variable", variable_key=key, key=key, value="2", update_mask=["value"])
    stored = api(f"/variables/{key}")
    assert (stored["value"], stored["description"]) == ("2", "The limit.")
    assert tools.call("get_variable", variable_key=key)["value"] == "2"
    tools.call("delete_variable", variable_key=key)
    assert airflow.api.get(f"/api/v2/variables/{key}").status_code == 404
    assert tools.error("get_variable", variable_key=key)["error"] == "NOT_FOUND"


def test_load_variables_in_bulk_and_learn_which_were_refused(api, tools):
    new = [{"key": f"bulk_{number:02}", "value": str(number)} for number in range(45)]
    actions = [{"action": "create", "entities": new}, {"action": "delete", "entities": ["absent"]}]
    done = tools.call("bulk_variables", actions=actions)
    assert sorted(done["create"]["success"]) == names(new, "key")
    assert "absent" in done["delete"]["errors"][0]["error"]
    listed = tools.rows("get_variables", variable_key_pattern="bulk_", order_by=["key"])
    assert names(listed, "value") == names(new, "value")
    assert api("/variables", variable_key_pattern="bulk_")["total_entries"] == 45


def test_move_a_connection_without_seeing_or_losing_its_password(api, tools):
    named = {"connection_id": "warehouse", "conn_type": "sqlite"}
    made = tools.call("post_connection", **named, host="old.db", login="etl", password="hunter22")
    moved = {"body_connection_id": "warehouse", "host": "new.db", "update_mask": ["host"]}
    edited = tools.call("patch_connection", **named, **moved)
    read = tools.call("get_connection", connection_id="warehouse")
    assert not any("password" in result for result in (made, edited, read))
    stored = api("/connections/warehouse")
    assert (stored["host"], stored["login"], read["host"]) == ("new.db", "etl", "new.db")
    assert stored["password"]


def test_double_the_largest_pool_and_delete_the_smallest(api, tools):
    pools = sorted(tools.rows("get_pools", pool_name_pattern="pool_"), key=lambda p: p["slots"])
    larger = {"slots": pools[-1]["slots"] * 2, "include_deferred": False, "pool": pools[-1]["name"]}
    tools.call("patch_pool", pool_name=pools[-1]["name"], **larger)
    tools.call("delete_pool", pool_name=pools[0]["name"])
    assert api(f"/pools/pool_{ROWS - 1}")["slots"] == ROWS * 2
    assert api("/pools", pool_name_pattern="pool_00")["pools"] == []


def test_hand_a_value_to_a_task_and_correct_it(api, tools):
    task = {"dag_id": "etl_00", "dag_run_id": "run_01", "task_id": "load"}
    value = {"files": [{"name": "a.csv", "rows": 3}], "done": False}
    tools.call("create_xcom_entry", **task, key="manifest", value=value)
    stored = "/dags/etl_00/dagRuns/run_01/taskInstances/load/xcomEntries/manifest"
    read = tools.call("get_xcom_entry", **task, xcom_key="manifest", deserialize=True)
    assert read["value"] == api(stored, deserialize=True)["value"] == value
    tools.call("update_xcom_entry", **task, xcom_key="manifest", value=value | {"done": True})
    assert api(stored, deserialize=True)["value"] == value | {"done": True}


def test_plan_a_backfill_start_it_and_cancel_it(api, tools):
    days = {"from_date": "2024-05-01T00:00:00Z", "to_date": "2024-05-04T00:00:00Z"}
    planned = tools.call("create_backfill_dry_run", dag_id="etl_04", **days)["backfills"]
    backfill = tools.call("create_backfill", dag_id="etl_04", **days)["id"]
    runs = api("/dags/etl_04/dagRuns")["dag_runs"]
    assert sorted(names(runs, "logical_date")) == names(planned, "logical_date")
    assert len(runs) == 4
    assert tools.call("pause_backfill", backfill_id=backfill)["is_paused"] is True
    ended = tools.call("cancel_backfill", backfill_id=backfill)
    assert api(f"/backfills/{backfill}")["completed_at"] == ended["completed_at"]


def test_announce_an_asset_and_withdraw_what_that_queued(api, tools):
    (asset,) = tools.rows("get_assets", name_pattern="table_01")
    assert names(asset["scheduled_dags"], "dag_id") == ["report"]
    tools.call("create_asset_event", asset_id=asset["id"], extra={"rows": 120})
    (event,) = tools.rows("get_asset_events", asset_id=asset["id"])
    assert event["extra"] == api("/assets/events", asset_id=asset["id"])["asset_events"][0]["extra"]
    assert event["extra"]["rows"] == 120
    assert asset["id"] in names(
        api("/dags/report/assets/queuedEvents")["queued_events"], "asset_id"
    )
    tools.call("delete_dag_asset_queued_event", dag_id="report", asset_id=asset["id"])
    queued = api("/dags/report/assets/queuedEvents")["queued_events"]
    assert asset["id"] not in names(queued, "asset_id")


def test_read_a_dags_parameters_and_correct_a_refused_run(api, tools):
    assert tools.call("get_dag_details", dag_id="etl_05")["params"]["rows"]["value"] == 10
    run = {"dag_id": "etl_05", "dag_run_id": "tuned", "logical_date": None}
    assert "'many' is not of type" in str(
        tools.error("trigger_dag_run", **run, conf={"rows": "many"})
    )
    tools.call("trigger_dag_run", **run, conf={"rows": 20})
    assert names(api("/dags/etl_05/dagRuns")["dag_runs"], "conf") == [{"rows": 20}]


def test_delete_a_run_and_find_that_in_the_audit_log(api, tools):
    run = {"dag_id": "etl_06", "dag_run_id": "mistake"}
    tools.call("trigger_dag_run", **run, logical_date=None)
    tools.call("delete_dag_run", **run)
    assert api("/dags/etl_06/dagRuns")["dag_runs"] == []
    logged = tools.rows("get_event_logs", dag_id="etl_06")
    assert names(logged, "event") == ["trigger_dag_run", "delete_dag_run"]
