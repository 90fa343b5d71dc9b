"""Run by `make conformance`."""

import json
from pathlib import Path

import pytest

from tests.interop.sign_in import DEPLOYMENTS, deployed
from tests.support.processes import body, run, script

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
