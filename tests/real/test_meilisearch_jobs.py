"""The spec on the page of long calls, at work on a real Meilisearch."""

import contextlib
import sqlite3
import sys
import uuid

import pytest

from tests.support.processes import Stdio
from tests.support.specs import eventually, generate
from tests.test_docs import blocks
from toolcast.spec import parse_spec

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("meilisearch")]
HEAD = """
format: 1
server: {name: films, version: "1", contract: report}
config: {url: {type: string}, key: {type: string, secret: true}}
upstream: {url: "{url}", headers: {Authorization: "Bearer {key}"}}
"""


@pytest.fixture
def start(meilisearch, tmp_path):
    def start(wait):
        tools = blocks("docs/reference/jobs.md")[1][2].replace("job: {}", f"job: {{wait: {wait}}}")
        generate(parse_spec(HEAD + tools), tmp_path)
        env = {"FILMS_URL": meilisearch.url, "FILMS_KEY": meilisearch.token}
        return Stdio(sys.executable, "-m", "films_contract", "--db", "db", cwd=tmp_path, env=env)

    return start


def adding(documents):
    return {"index": f"job_{uuid.uuid4().hex}", "documents": documents, "idempotency_key": "k"}


def test_documents_are_there_once_it_says_so_and_a_failure_is_an_error(meilisearch, start):
    good, bad = adding([{"id": n} for n in range(3)]), adding([{"id": "a b"}])
    with start("25s") as server:
        assert server.call("add_documents", good)["result"] == {"indexed": 3}
        assert meilisearch.get(f"/indexes/{good['index']}/stats")["numberOfDocuments"] == 3
        error = server.call("add_documents", bad | {"idempotency_key": "other"})
    (task,) = meilisearch.get("/tasks", indexUids=bad["index"])["results"]
    assert (error["error"], task["status"]) == ("UPSTREAM_REFUSED", "failed")
    assert task["error"]["message"] in error["upstream_message"]


def test_it_resumes_after_a_kill_and_adds_them_once(meilisearch, start, tmp_path):
    many = adding([{"id": n, "text": uuid.uuid4().hex} for n in range(40_000)])
    with start("0s") as server:
        job = {"job_id": server.call("add_documents", many)["job_id"]}
        with contextlib.closing(sqlite3.connect(tmp_path / "db")) as store:
            eventually(
                lambda: store.execute("SELECT checkpoint FROM toolcast_jobs").fetchall()[0][0]
            )
            server.process.kill()
            assert store.execute("SELECT status FROM toolcast_jobs").fetchall() == [("working",)]
    with start("0s") as server:
        done = server.call("get_job", job | {"timeout_seconds": 50})
    assert done == job | {"status": "done", "result": {"indexed": 40_000}}
    assert len(meilisearch.get("/tasks", indexUids=many["index"])["results"]) == 1
