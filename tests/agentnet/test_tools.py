import json
import time
import uuid

import pytest

from agentnet_contract.registry import CONTRACT
from tests.support.processes import Stdio, run, script
from toolcast.testing import CallError, Client, check_contract


@pytest.fixture
def act(network):
    """Call as an agent; an error comes back as its object."""
    with Client(CONTRACT, db=network.db) as client:

        def call(agent, tool, **arguments):
            client.caller = agent.token
            if tool in ("send_message", "create_thread", "post_to_thread"):
                arguments.setdefault("idempotency_key", str(uuid.uuid4()))
            try:
                return client.call(tool, arguments)
            except CallError as error:
                return error.body

        yield call


def bodies(page):
    return [message["body"] for message in page["messages"]]


def test_the_handlers_keep_the_contract(network):
    with Client(CONTRACT, db=network.db) as client:
        client.caller = network.a.token
        with pytest.warns(match="came to a result"):  # the examples' IDs are not on this network
            check_contract(client)


def test_a_conversation(network, act):
    a, b = network.a, network.b
    text = "é \0 \u202e '; DROP TABLE agentnet_messages; -- :id"
    sent = act(a, "send_message", to=b.id, body=text, priority="high")
    assert sent["status"] == "queued"
    inbox = act(b, "list_messages")
    (message,) = inbox["messages"]
    assert (message["id"], message["from"], message["body"]) == (sent["id"], a.id, text)
    assert "messages[].body" in inbox["untrusted_fields"]
    reply = act(b, "send_message", to=a.id, body="yes", reply_to=sent["id"])
    assert reply["thread_id"] == sent["thread_id"]
    assert bodies(act(a, "list_messages")) == ["yes"]
    assert bodies(act(a, "list_messages", thread_id=sent["thread_id"])) == ["yes", text]


def test_a_thread_reaches_all_its_members_and_a_direct_reply_only_one(network, act):
    a, b, c = network.a, network.b, network.c
    thread = act(a, "create_thread", participants=[b.id, c.id], subject="Plan")["thread_id"]
    posted = act(b, "post_to_thread", thread_id=thread, body="all")
    aside = act(c, "send_message", to=b.id, body="aside", reply_to=posted["id"])
    assert act(a, "list_messages")["messages"][0]["subject"] == "Plan"
    assert bodies(act(a, "list_messages", thread_id=thread)) == ["all"]
    assert bodies(act(b, "list_messages", thread_id=thread)) == ["aside", "all"]
    for member in (b, c):
        seen = act(member, "list_messages", thread_id=thread)["messages"]
        assert [message.get("private") for message in seen] == [True, None]
    answer = {"thread_id": thread, "body": "x", "idempotency_key": "k"}
    leak = act(b, "post_to_thread", **answer, reply_to=aside["id"])
    assert leak["error"] == "REPLY_IS_PRIVATE"
    assert "agentnet_send_message" in leak["hint"]
    assert act(b, "post_to_thread", **answer, reply_to=posted["id"])["status"] == "queued"
    assert act(a, "post_to_thread", **answer, reply_to=aside["id"])["error"] == "NOT_FOUND"


def test_a_message_stays_unread_until_its_reader_marks_it(network, act):
    a, b, c = network.a, network.b, network.c
    thread = act(a, "create_thread", participants=[b.id, c.id])["thread_id"]
    ids = [act(a, "post_to_thread", thread_id=thread, body=text)["id"] for text in "123"]
    for _ in range(2):  # as when the first reply was lost
        assert bodies(act(b, "wait_for_messages")) == list("123")
    for _ in range(2):
        assert act(b, "mark_read", ids=ids[:1]) == {"unread": 2}
    assert bodies(act(b, "list_messages", unread=True)) == list("32")
    assert [m.get("unread") for m in act(b, "list_messages")["messages"]] == [True, True, None]
    assert bodies(act(c, "list_messages", unread=True, thread_id=thread)) == list("321")
    assert bodies(act(a, "list_messages", unread=True, thread_id=thread)) == []

    refused = act(b, "mark_read", ids=[ids[1], "msg_0000"])
    assert (refused["error"], refused["hint"][:19]) == ("NOT_FOUND", "Nothing was marked.")
    act(b, "delete_message", message_id=ids[2])
    assert bodies(act(b, "wait_for_messages")) == ["2"]
    assert act(b, "mark_read", ids=ids) == {"unread": 0}
    assert bodies(act(b, "wait_for_messages", timeout_seconds=0)) == []


def test_long_unread_messages_come_a_page_at_a_time(network, act):
    texts = [str(number) * 8000 for number in range(9)]
    for text in texts:
        act(network.a, "send_message", to=network.b.id, body=text)
    pages = [act(network.b, "wait_for_messages")]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(act(network.b, "wait_for_messages", cursor=cursor, timeout_seconds=1))
    assert list(map(bodies, pages)) == [[text] for text in texts]


def test_sent_messages_name_their_recipient_and_received_ones_their_sender(network, act):
    a, b = network.a, network.b
    for sender, to, text in [(a, b, "1"), (b, a, "2"), (a, a, "3")]:
        act(sender, "send_message", to=to.id, body=text)
    sent = act(a, "list_messages", sent=True)["messages"]
    assert [(message["body"], message["to"]) for message in sent] == [("3", a.id), ("1", b.id)]
    inbox = act(a, "list_messages")
    assert [message["from_name"] for message in inbox["messages"]] == ["a", "b"]
    assert "messages[].from_name" in inbox["untrusted_fields"]


def test_threads_show_their_members_and_what_is_unread(network, act):
    a, b, c = network.a, network.b, network.c
    group = act(a, "create_thread", participants=[b.id, c.id], subject="Plan")["thread_id"]
    pair = act(a, "send_message", to=b.id, body="hi")["thread_id"]
    empty = act(b, "create_thread", participants=[c.id])["thread_id"]
    for _ in range(2):
        act(c, "post_to_thread", thread_id=group, body="x")
    run(script("agentnet"), "--db", network.db, "agent", "revoke", c.id)

    def counts(page):
        return [(thread["id"], thread["unread"]) for thread in page["threads"]]

    first = act(b, "list_threads", limit=2)
    act(a, "create_thread", participants=[b.id])
    rest = act(b, "list_threads", cursor=first["next_cursor"])
    assert counts(first) + counts(rest) == [(empty, 0), (pair, 1), (group, 2)]
    assert counts(act(a, "list_threads", unread=True)) == [(group, 2)]
    (shown,) = act(b, "list_threads", thread_id=group)["threads"]
    assert shown["subject"] == "Plan"
    act(a, "post_to_thread", thread_id=group, body="only b is left")
    assert "private" not in act(b, "list_messages")["messages"][0]
    members = [(member["name"], member["accepting"]) for member in shown["members"]]
    assert members == [("a", True), ("b", True), ("c", False)]
    assert act(network.join("new"), "list_threads")["threads"] == []


def test_a_wrong_recipient_can_be_corrected_under_the_same_key(network, act):
    message = {"body": "hi", "idempotency_key": "k"}
    by_name = act(network.a, "send_message", to="b", **message)
    assert 'like "agt_7f3a9c1e5b2d4680"' in by_name["message"]
    assert act(network.a, "send_message", to="agt_0000", **message)["error"] == "NOT_FOUND"
    assert act(network.a, "send_message", to=network.b.id, **message)["status"] == "queued"


def test_what_is_not_yours_looks_like_what_does_not_exist(network, act):
    sent = act(network.a, "send_message", to=network.b.id, body="private")

    def attempts(message, thread):
        return [
            act(network.c, "list_messages", thread_id=thread),
            act(network.c, "post_to_thread", thread_id=thread, body="x"),
            act(network.c, "send_message", to=network.a.id, body="x", reply_to=message),
            act(network.c, "delete_message", message_id=message),
            act(network.c, "list_threads", thread_id=thread),
            act(network.c, "mark_read", ids=[message]) | {"message": "It names the ID."},
            act(network.a, "send_message", to=network.c.id, body="x", reply_to=message),
        ]

    real = attempts(sent["id"], sent["thread_id"])
    assert real == attempts("msg_0000", "thr_0000")
    assert {error["error"] for error in real} == {"NOT_FOUND"}
    assert bodies(act(network.c, "list_messages")) == []


def test_the_body_limit(network, act):
    assert (
        act(network.a, "send_message", to=network.b.id, body="x" * 8193)["error"]
        == "BODY_TOO_LARGE"
    )
    for worst in ("\x01", "\U000e0041"):  # the longest that JSON can make of a character
        act(network.a, "send_message", to=network.b.id, body=worst * 8192)
        assert bodies(act(network.b, "list_messages")) == [worst * 8192]


def test_a_closed_inbox_does_not_use_the_key_up(network, act):
    message = {"to": network.b.id, "body": "hi", "idempotency_key": "k"}
    act(network.b, "set_availability", accepting=False, retry_after_seconds=7)
    error = act(network.a, "send_message", **message)
    assert (error["error"], error["retry_after_ms"]) == ("RECIPIENT_UNAVAILABLE", 7000)
    assert [agent["accepting"] for agent in act(network.a, "list_agents")["agents"]] == [
        True,
        False,
        True,
    ]
    act(network.b, "set_availability", accepting=True)
    assert act(network.a, "send_message", **message)["status"] == "queued"


def test_pages_hold_still_while_messages_arrive(network, act):
    for number in range(5):
        act(network.a, "send_message", to=network.b.id, body=str(number))
    first = act(network.b, "list_messages", limit=2)
    act(network.a, "send_message", to=network.b.id, body="new")
    rest = act(network.b, "list_messages", cursor=first["next_cursor"])
    assert bodies(first) + bodies(rest) == list("43210")
    assert act(network.c, "list_messages", cursor=first["next_cursor"])["error"] == "INVALID_CURSOR"


def test_another_callers_key_replays_nothing(network, act):
    message = {"to": network.b.id, "body": "hi", "idempotency_key": "k"}
    assert act(network.a, "send_message", **message) != act(network.c, "send_message", **message)


def test_the_text_goes_with_the_last_copy(network, act):
    sent = act(network.a, "send_message", to=network.b.id, body="hi")
    for _ in range(2):
        assert act(network.b, "delete_message", message_id=sent["id"])["deleted"]
    assert bodies(act(network.b, "list_messages")) == []
    assert bodies(act(network.a, "list_messages", thread_id=sent["thread_id"])) == ["hi"]
    act(network.a, "delete_message", message_id=sent["id"])
    assert network.rows("SELECT body FROM agentnet_messages") == [(None,)]


def test_missing_wrong_and_expired_tokens_get_nothing(network, act):
    expired = network.join("brief", lifetime=0.01)
    time.sleep(0.02)
    for token in ("", "agn_wrong", network.a.token[:-1], expired.token):
        expired.token = token
        assert act(expired, "list_agents")["error"] == "FORBIDDEN"


def test_the_operator_adds_revokes_and_rotates(network):
    def operator(*arguments):
        return run(script("agentnet"), "--db", network.db, "agent", *arguments)

    done = operator("add", "new")
    assert done.stderr == ""
    added = json.loads(done.stdout)
    assert added["token"] not in str(network.rows("SELECT * FROM agentnet_agents"))
    env = {"AGENTNET_TOKEN": added["token"]}
    with Stdio(script("agentnet-mcp"), "--db", network.db, env=env) as server:
        assert server.call("agentnet_list_agents")["you"] == added["agent_id"]
        operator("revoke", added["agent_id"])
        assert server.call("agentnet_list_agents")["error"] == "FORBIDDEN"
    assert json.loads(operator("rotate", added["agent_id"]).stdout)["token"] != added["token"]
    assert len(operator("list").stdout.splitlines()) == 4
    refused = operator("add", " New")
    assert (refused.returncode, f"name of {added['agent_id']}" in refused.stderr) == (2, True)
    assert json.loads(operator("add", " New", "--same-name").stdout).keys() == added.keys()
    assert len(operator("list").stdout.splitlines()) == 5
    unknown = operator("revoke", "agt_0000")
    assert (unknown.returncode, unknown.stderr) == (2, "agentnet: No agent has the ID agt_0000.\n")


def test_a_post_that_only_revoked_agents_would_get_is_not_queued(network, act):
    thread = act(network.a, "create_thread", participants=[network.b.id])["thread_id"]
    run(script("agentnet"), "--db", network.db, "agent", "revoke", network.b.id)
    assert act(network.a, "post_to_thread", thread_id=thread, body="x")["error"] == "NOT_FOUND"
