"""What `toolcast host-config` prints gets a user's secret to the API, through real hosts."""

import json
import sys

import pytest

from tests.hosts.harness import CODEX, GEMINI
from tests.support.api import Api, reply
from tests.support.processes import Http, run, script, toolcast

pytestmark = pytest.mark.parametrize("host", [CODEX, GEMINI], ids=str)

SPEC = """
format: 1
server: {name: tracker, version: "1", contract: report}
config:
  url: {type: string}
  token: {type: string, secret: true, optional: true}
upstream:
  url: '{url}'
  headers: {Authorization: 'Bearer {token}'}
  auth: {caller_header: X-Tracker-Token}
tools:
  whoami: {effect: read, http: {request: GET /me}, output: {user: {type: string}}}
"""
USERS = {"Bearer ada-secret": "ada", "Bearer bob-secret": "bob", None: "nobody"}


@pytest.fixture
def api(tmp_path):
    (tmp_path / "tools.yaml").write_text(SPEC)
    assert toolcast("generate", "tools.yaml", "--out", ".", cwd=tmp_path).returncode == 0
    with Api(lambda seen: reply({"user": USERS[seen.headers.get("authorization")]})) as running:
        yield running


@pytest.mark.parametrize(
    ("secret", "user"),
    [
        ({"TRACKER_TOKEN": "ada-secret"}, "ada"),
        ({"TRACKER_TOKEN_FILE": "t"}, "bob"),
        ({}, "nobody"),
    ],
)
def test_a_server_that_the_host_starts(host, api, tmp_path, secret, user):
    (tmp_path / "t").write_text("bob-secret\n")
    env = {"TRACKER_URL": api.url, **secret}
    with host.run_printed("tools.yaml", env=env, cwd=tmp_path) as session:
        assert user in session.call("whoami", {})


def test_a_shared_server_to_which_each_user_brings_a_token(host, api, tmp_path):
    with (
        Http(sys.executable, "-m", "tracker_contract", "--url", api.url, cwd=tmp_path) as server,
        host.run_printed(
            "tools.yaml", "--remote", server.url, env={"TRACKER_TOKEN": "bob-secret"}, cwd=tmp_path
        ) as session,
    ):
        assert "bob" in session.call("whoami", {})


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_server_with_tokens_of_its_own(host, tmp_path, is_remote):
    store = ["--db", str(tmp_path / "db")]
    agent = json.loads(run(script("agentnet"), *store, "agent", "add", "scout").stdout)
    with Http(script("agentnet-mcp"), *store) as server:
        where = ["--remote", server.url] if is_remote else ["--", *store]
        env = {"AGENTNET_TOKEN": agent["token"]}
        with host.run_printed("spec/agentnet/tools.yaml", *where, env=env) as session:
            assert agent["agent_id"] in session.call("agentnet_list_agents", {})
