"""A job that takes longer than Codex waits for a call, and a search for its tool."""

import re
from dataclasses import replace

import pytest

from tests.hosts.codex import Codex
from tests.hosts.harness import CODEX, HOSTS


class Impatient(Codex):
    unattended = Codex.unattended + "tool_timeout_sec = 4\n"


@pytest.fixture
def env(works, tmp_path):
    return works.env | {"WORKS_LOG": tmp_path / "log", "TOOLCAST_DB": tmp_path / "store.db"}


def test_a_job_outlasts_the_timeout_and_runs_once(works, env):
    command = [*works.command, "--skip-confirmation"]
    with replace(CODEX, session=Impatient).run(command, env) as session:
        answer = session.call("works_report", {"seconds": 7})
        look = {"job_id": re.search("[0-9a-f]{32}", answer)[0], "timeout_seconds": 2}
        assert "timed out" in session.call("works_dismiss", {"label": "plain", "seconds": 7})
        while "working" in answer:
            answer = session.call("works_get_job", look)
    assert '"status":"done"' in answer and '"label":"job"' in answer
    assert env["WORKS_LOG"].read_text().count("began job") == 1


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_the_model_finds_a_tool_and_calls_it(works, env, host):
    setting = ["env", f"PYTHONPATH={env['PYTHONPATH']}"]  # which Gemini CLI would not pass on
    with host.run([*setting, *works.command, "--search"], env) as session:
        assert len(session.tools) == 6
        assert "works_yearly_report" in session.call(
            "works_search_tools", {"query": "yearly report"}
        )
        through = {"name": "works_yearly_report", "arguments": {"label": "found"}}
        assert re.search("done.*found", session.call("works_call_read_tool", through), re.DOTALL)
