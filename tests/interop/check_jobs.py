"""Jobs and tasks through the TypeScript clients. Run by `make conformance`."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.jobs.plant import Plant
from tests.support.processes import run

HERE = Path(__file__).parent
SDKS = ["1.x", "2.x", "2.x modern"]


@pytest.fixture
def plant(works, tmp_path):
    with contextlib.closing(Plant(works, str(tmp_path / "store.db"), tmp_path)) as made:
        yield made


@pytest.mark.timeout(180)
def test_a_job_outlasts_each_clients_timeout_and_runs_once(works, plant):
    def through(sdk):
        server = (*works.command, "--skip-confirmation")
        done = run("node", HERE / "long_call.mjs", sdk, *server, env=plant.env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    with ThreadPoolExecutor() as pool:
        for sdk, seen in zip(SDKS, pool.map(through, SDKS), strict=True):
            assert "timed out" in seen["plain"]
            assert [each["status"] for each in seen["answers"]] == ["working", "working", "done"]
            assert seen["answers"][-1]["result"]["label"] == sdk
            assert plant.log.count(f"began {sdk}") == 1


def test_the_extensions_own_client_runs_a_task_and_answers_its_questions(plant):
    done = run("node", HERE / "task.mjs", plant.replica().url)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["result"]["structuredContent"]["result"]["label"] == "red red"
    assert set(seen["methods"]) >= {"tools/call", "tasks/get", "tasks/update"}
