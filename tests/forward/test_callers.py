"""Each caller's state, questions and progress stay their own."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.forward.fronts import READ, WRITE, published, said, served
from tests.support.processes import HELLO, MODERN, Http, Stdio, body, call, request
from tests.support.specs import eventually, spec_of
from toolcast.runtime import Caller
from toolcast.runtime.support import limits

ASKS = MODERN | {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
ADA = {"action": "accept", "content": {"name": "Ada"}}


def count_for(client, name):
    client.caller = Caller(name)
    return said(client.call("read"))["count"]


@pytest.mark.parametrize(("shared", "counts"), [(False, [1, 1, 2]), (True, [1, 2, 3])])
def test_each_caller_has_a_process_unless_it_is_shared(stranger, shared, counts):
    with stranger.client(upstream={"shared": shared}) as client:
        assert [count_for(client, name) for name in ("ada", "bo", "ada")] == counts


def test_past_the_limit_only_an_idle_caller_makes_room(stranger, monkeypatch):
    with stranger.client(upstream={"max_callers": 2}) as client:
        assert [count_for(client, name) for name in ("ada", "bo", "ada")] == [1, 1, 2]
        client.caller = Caller("cy")
        assert client.error("write", effect="a")["error"] == "SERVER_UNAVAILABLE"
        monkeypatch.setattr(limits, "FORWARD_IDLE_SECONDS", 0)
        assert [count_for(client, name) for name in ("cy", "ada", "bo")] == [1, 3, 1]


def test_a_callers_name_is_safe_in_a_path_and_their_own(stranger):
    names = set()
    with stranger.client(upstream={"env": {"FILE": "{caller}"}}) as client:
        for id in ("../Ada", "../ada", "anyone"):
            client.caller = Caller(id)
            names.add(said(client.call("read"))["env"]["FILE"])
    assert len(names - {"anyone"}) == 3 and not set("./") & set("".join(names))


@pytest.mark.slow
def test_two_signed_in_callers_have_a_memory_each(tmp_path, provider):
    people = {"entities": {"type": "array", "items": {}}}
    tools = {
        "create_entities": {"effect": "write", "forward": {}, "input": people},
        "read_graph": {"effect": "read", "forward": {}, "output": people},
    }
    upstream = {
        "command": published("memory"),
        "env": {"MEMORY_FILE_PATH": f"{tmp_path}/{{caller}}"},
    }
    command, env = served(spec_of(tools, upstream=upstream), tmp_path)

    def remember(name):
        token = provider.token(sub=name)
        for number in range(10):
            entity = {"name": f"{name}{number}", "entityType": name, "observations": []}
            server.call("create_entities", {"entities": [entity]}, token)
        return [each["entityType"] for each in server.call("read_graph", {}, token)["entities"]]

    with Http(*command, *provider.flags, env=env) as server, ThreadPoolExecutor(2) as pool:
        assert list(pool.map(remember, ["ada", "bo"])) == [["ada"] * 10, ["bo"] * 10]


def post(server, token, arguments, **more):
    headers = {
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": "write",
    }
    return server.post(call("write", arguments, _meta=ASKS, **more), token, **headers).json()


def answer_to(asked):
    return {"requestState": asked["result"]["requestState"], "inputResponses": {"forward": ADA}}


def test_a_held_call_keeps_its_key_and_goes_on_only_for_its_own_request(
    stranger, tmp_path, provider
):
    command, env = served(stranger.spec({"write": WRITE | {"timeout": "3s"}}), tmp_path)
    ada, bo = provider.token(), provider.token(sub="bo")
    given = {"do": "ask", "effect": "a", "idempotency_key": "k"}
    with Http(*command, *provider.flags, env=env) as server:
        eventually(lambda: "pid" in body(post(server, ada, {})))
        asked = post(server, ada, given)
        assert asked["result"]["inputRequests"]["forward"]["params"]["message"] == "Who?"
        assert body(post(server, ada, given))["error"] == "IN_PROGRESS"
        for token, arguments in ((bo, given), (ada, given | {"effect": "b"})):
            refusal = post(server, token, arguments, **answer_to(asked))["error"]
            assert refusal["data"]["error"] == "INVALID_REQUEST_STATE"
        time.sleep(2)  # it is past its timeout now, but the user's time does not count
        assert body(post(server, ada, given, **answer_to(asked))) == ADA
        assert "error" in post(server, ada, given, **answer_to(asked))
        assert body(post(server, ada, given)) == ADA
    assert stranger.effects == ["a"]


def test_a_question_that_may_be_for_another_person_is_not_asked(stranger, tmp_path, provider):
    command, env = served(stranger.spec(upstream={"shared": True}), tmp_path)
    with Http(*command, *provider.flags, env=env) as server, ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, server, provider.token(), {"do": "ask", "wait": 1})
        eventually(lambda: stranger.seen("tools/call"))
        second = post(server, provider.token(sub="bo"), {"wait": 2})
        assert "cannot be asked" in body(first.result())["upstream_message"]
        assert "inputRequests" not in second["result"]


def test_a_question_that_outlasts_its_call_does_not_reach_the_next_caller(stranger):
    with stranger.client(
        upstream={"shared": True}, options={"answers": {"forward": True}}
    ) as client:
        client.caller = Caller("ada")
        client.call("write", do="ask later")
        client.caller = Caller("bo")
        assert len(client.call("read", wait=1.5)) == 1 and client.questions == []


def test_an_older_client_is_asked_after_it_has_confirmed(stranger, tmp_path):
    command, env = served(stranger.spec({"write": WRITE | {"confirm": "Sure?"}}), tmp_path)
    question = {"message": "Who\u202e?", "requestedSchema": {"type": "object", "properties": {}}}
    with Stdio(*command, env=env) as server:
        server.ask(request("initialize", **HELLO | {"capabilities": {"elicitation": {}}}))
        message, asked = server.ask(call("write", {"do": "ask", "question": question})), []
        while "method" in message:
            asked.append(message["params"]["message"])
            message = server.ask({"jsonrpc": "2.0", "id": message["id"], "result": ADA})
    assert asked == ["Sure?", "Who[hidden: \\u202e]?"] and body(message) == ADA


@pytest.mark.parametrize(
    ("given", "answers"),
    [
        ({}, None),
        (
            {"question": {"mode": "url", "message": "Sign in", "url": "https://example.com"}},
            {"forward": True},
        ),
        ({"method": "sampling/createMessage"}, {"forward": True}),
    ],
)
def test_what_cannot_be_asked_is_refused(stranger, given, answers):
    with stranger.client(options={"answers": answers}) as client:
        error = client.error("write", given, do="ask")
        assert error["error"] == (
            "UPSTREAM_REFUSED" if "method" in given else "CONFIRMATION_UNAVAILABLE"
        )
        assert "Nothing was done" not in error["message"] and client.questions == []


def test_progress_is_passed_on_with_nothing_hidden(stranger, tmp_path):
    command, env = served(stranger.spec({"read": READ}), tmp_path)
    with Stdio(*command, env=env) as server:
        server.send(call("read", {"do": "progress"}, _meta={"progressToken": "t"}))
        *reports, result = (server.receive() for _ in range(3))
    about = {"progressToken": "t", "total": 2, "message": "Half[hidden: \\u200b]"}
    assert [each["params"] for each in reports] == [about | {"progress": n} for n in (1, 2)]
    assert "pid" in json.dumps(result)
