"""Only a client that guesses at JSON gets a leading block. `tests/hosts` runs the real one."""

import json

import pytest

from tests.support.processes import Http, script


@pytest.mark.parametrize(("name", "blocks"), [("gemini-cli-mcp-client", 2), ("another", 1)])
def test_a_client_is_recognised_by_a_replica_that_did_not_greet_it(name, blocks, tmp_path):
    def send(server, method, headers, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return server.post(message, **headers)

    command = (script("marketnow-mcp"), "--db", tmp_path / "db")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name}}
    with Http(*command) as first:
        greeted = send(first, "initialize", {}, **hello).headers
    session = {key: value for key, value in greeted.items() if key == "mcp-session-id"}
    with Http(*command) as second:
        failed = send(second, "tools/call", session, name="marketnow_get_skill").json()["result"]
        good = send(second, "tools/call", session, name="marketnow_get_manifest").json()["result"]
    assert (len(failed["content"]), len(good["content"]), len(session)) == (blocks, 1, blocks - 1)
    assert failed["isError"] and json.loads(failed["content"][-1]["text"])["hint"]
