"""Gemini CLI takes any JSON text for a result's structured half, and then refuses its own guess."""

import json
import sys

import pytest

from tests.hosts.harness import GEMINI
from tests.support.processes import Http, script
from tests.support.specs import generate, spec_of


def test_an_error_arrives_over_http(tmp_path):
    with (
        Http(script("marketnow-mcp"), "--db", tmp_path / "db") as server,
        GEMINI.run([server.url]) as session,
    ):
        assert "Find skill IDs with" in session.call("marketnow_get_skill", {"skill_id": "none"})
        assert "AI/ML" in session.call("marketnow_list_categories", {})


@pytest.mark.parametrize("value", [["a", "b"], 1234, "quoted", True, {"a": 1}])
def test_text_that_happens_to_be_json_arrives(value, tmp_path):
    text = json.dumps(value)
    tool = {"content": {"text": {}}, "examples": [{"content": {"text": text}}]}
    package = generate(spec_of({"read": tool}), tmp_path)
    with GEMINI.run([sys.executable, "-m", package.name, "--mock"], cwd=tmp_path) as session:
        assert f"\n{text}\n" in session.call("read", {})
