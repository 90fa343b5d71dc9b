"""Three agent frameworks, each in strict mode, use real servers. Run by `make frameworks`."""

import asyncio
import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.frameworks import loops
from tests.frameworks.model import Model

HERE = Path(__file__).parent
BIN = HERE.parents[1] / ".venv" / "bin"
FRAMEWORKS = [loops.langchain, loops.pydantic, loops.openai_agents]
PROFILE = ["--schema-profile", "openai"]


@pytest.fixture
def network(tmp_path):
    """A store with three agents on it, and a way to run a model as the first."""
    db = str(tmp_path / "store.db")

    def join(name):
        command = [BIN / "agentnet", "--db", db, "agent", "add", name]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def run(framework, flags, model):
        server = {"command": str(BIN / "agentnet-mcp"), "args": ["--db", db, *flags]}
        asyncio.run(framework(server | {"env": {"AGENTNET_TOKEN": joined[0]["token"]}}, model))

    def rows(sql):
        with closing(sqlite3.connect(db)) as connection:
            return connection.execute(sql).fetchall()

    joined = [join(name) for name in "abc"]
    return SimpleNamespace(ids=[each["agent_id"] for each in joined], run=run, rows=rows)


@pytest.mark.parametrize("flags", [[], PROFILE], ids=["no profile", "openai"])
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_two_pages_and_a_write_that_acts_once(network, framework, flags):
    results = []

    def script():
        first = yield "agentnet_list_agents", {"limit": 2}
        second = yield "agentnet_list_agents", {"limit": 2, "cursor": first["next_cursor"]}
        write = {"participants": network.ids[1:], "idempotency_key": "k"}
        results.extend([first, second])
        for _ in range(2):
            results.append((yield "agentnet_create_thread", write))
        for _ in range(3):  # the run must outlast several errors in a row
            results.append((yield "agentnet_create_thread", write | {"subject": "Another"}))

    model = Model(script(), guesses={"subject": "Made up"})
    network.run(framework, flags, model)
    first, second, written, retried, _, _, refused = results
    assert sorted(row["id"] for row in first["agents"] + second["agents"]) == sorted(network.ids)
    assert (len(first["agents"]), "next_cursor" in second) == (2, False)
    assert written == retried
    assert "ignored_arguments" not in written
    assert (refused["error"], bool(refused["hint"])) == ("IDEMPOTENCY_CONFLICT", True)
    assert network.rows("SELECT count(*) FROM agentnet_threads") == [(1,)]
    assert model.instructions is None  # by default none of them shows the server's


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """Runs a script against a server whose one tool returns the arguments that it got."""
    out = tmp_path_factory.mktemp("notes")
    subprocess.run([BIN / "toolcast", "generate", HERE / "notes.yaml", "--out", out], check=True)

    def run(framework, flags, *calls):
        def script():
            for arguments in calls:
                results.append((yield "edit_note", arguments))

        results = []
        server = {"command": str(BIN / "python"), "args": ["-m", "notes_contract", *flags]}
        server["env"] = {"PYTHONPATH": os.pathsep.join([str(out), str(HERE)])}
        asyncio.run(framework(server, Model(script(), guesses={"body": "Made up"})))
        return results

    return run


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_under_the_profile_an_edit_gets_what_the_model_meant(notes, framework):
    retitle, clear = {"title": "New"}, {"due": {"set_null": True}}
    assert notes(framework, PROFILE, retitle, clear) == [{"got": retitle}, {"got": {"due": None}}]


@pytest.mark.parametrize(
    ("framework", "more"),
    [
        (loops.langchain, {"body": "Made up", "due": None}),
        (loops.pydantic, {"body": "Made up", "due": None}),
        (loops.openai_agents, {"due": None}),
    ],
)
def test_with_no_profile_an_edit_gets_more(notes, framework, more):
    """These calls are valid, so the server cannot tell. The manual warns of them."""
    assert notes(framework, [], {"title": "New"}) == [{"got": {"title": "New"} | more}]
