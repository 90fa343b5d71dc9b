"""Run by `make conformance`."""

import json
import sys
from pathlib import Path

import pytest

from tests.interop.sign_in import DEPLOYMENTS, deployed
from tests.support.api import Api
from tests.support.processes import body, run, script, toolcast
from toolcast.schema.profiles import PROFILES

pytestmark = pytest.mark.parametrize("sdk", ["1.x", "2.x", "2.x modern"])


@pytest.mark.parametrize(
    ("server", "count", "tool", "items"),
    [("agentnet", 10, "list_agents", "agents"), ("marketnow", 13, "search_skills", "skills")],
)
def test_the_typescript_clients_list_call_and_read_an_error(
    tmp_path, sdk, server, count, tool, items
):
    store = ("--db", tmp_path / "store.db")
    token = json.loads(run(script("agentnet"), *store, "agent", "add", "a").stdout)["token"]
    client = ("node", Path(__file__).with_name("clients.mjs"), sdk)
    calls = (f"{server}_{tool}", '{"limit": 1}')
    done = run(*client, *calls, script(f"{server}-mcp"), *store, env={"AGENTNET_TOKEN": token})
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["tools"], len(seen["result"]["structuredContent"][items])) == (count, 1)
    assert seen["error"]["isError"]
    assert body({"result": seen["error"]})["violations"][0]["path"] == "/limit"
    assert (seen.get("version") == "2026-07-28") == sdk.endswith("modern")


@pytest.mark.parametrize("profile", PROFILES)
def test_the_typescript_clients_take_each_schema_profile(tmp_path, sdk, profile):
    client = ("node", Path(__file__).with_name("clients.mjs"), sdk)
    server = (script("marketnow-mcp"), "--db", tmp_path / "db", "--schema-profile", profile)
    done = run(*client, "marketnow_search_skills", '{"limit": 1, "query": null}', *server)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["tools"], len(seen["result"]["structuredContent"]["skills"])) == (13, 1)
    assert body({"result": seen["error"]})["violations"][0]["path"] == "/limit"


def test_the_typescript_clients_use_each_feature(studio, sdk):
    client = ("node", Path(__file__).with_name("studio.mjs"), sdk)
    done = run(*client, *studio.command, env=studio.env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "title": "Sketch Studio",
        "tools": 6,
        "content": ["text", "image", "audio", "resource", "resource_link"],
        "off": "UNKNOWN_TOOL",
        "hook": "CLOSED",
        "declined": "DECLINED",
        "confirmed": {"count": 1},
        "asked": {"count": 203},
        "resources": ["guide", "logo", "ledger"],
        "templates": ["sketch", "size"],
        "read": '{"width":21}',
        "prompts": ["studio_review", "studio_compare"],
        "messages": 3,
        "completed": ["inch"],
    }


@pytest.mark.parametrize("deployment", DEPLOYMENTS)
def test_the_typescript_clients_sign_in_and_step_up(lab, provider, tmp_path, sdk, deployment):
    with deployed(deployment, lab, provider, tmp_path) as (url, certificate):
        client = ("node", Path(__file__).with_name("sign_in.mjs"), sdk, url)
        done = run(*client, env={"NODE_EXTRA_CA_CERTS": str(certificate)})
        assert done.returncode == 0, done.stderr
        assert [result["scopes"] for result in json.loads(done.stdout)] == [[], ["admin"]]


POSTS = """
openapi: 3.0.3
info: {title: Posts, version: '1'}
servers: [{url: 'https://posts.example.com'}]
paths:
  /latest: {get: {operationId: getLatest, responses: {200: %s}}}
  /oldest: {get: {operationId: getOldest, responses: {200: %s}}}
  /posts/{id}:
    delete:
      operationId: deletePost
      parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
      responses: {204: {description: Gone.}}
"""
POST = "{description: A post., content: {application/json: {schema: {properties: {id: %s}}}}}"


def test_an_id_that_javascript_cannot_hold_is_read_and_then_used(tmp_path, sdk):
    ids = {"/latest": 1234567890123456789, "/oldest": 2**53 + 1}
    types = ("{type: integer, format: int64}", "{type: integer}")
    (tmp_path / "api.yaml").write_text(POSTS % tuple(POST % each for each in types))
    toolcast("import", "api.yaml", "--name", "posts", "--out", "tools.yaml", cwd=tmp_path)
    assert toolcast("generate", "tools.yaml", "--out", ".", cwd=tmp_path).returncode == 0
    with Api(lambda seen: {"id": ids.get(seen.path)}) as api:
        client = ("node", Path(__file__).with_name("long_ids.mjs"), sdk)
        done = run(*client, sys.executable, "-m", "posts_contract", "--url", api.url, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert all("digits as a string" in body({"result": r})["message"] for r in seen["rounded"])
    assert [result["structuredContent"] for result in seen["exact"]] == [{"success": True}] * 2
    deleted = [each.path for each in api.seen if each.method == "DELETE"]
    assert deleted == [f"/posts/{id}" for id in ids.values()]
