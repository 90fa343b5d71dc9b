"""No write is sent twice, and none is reported as failed when it may have happened."""

import asyncio
import contextlib
import random
import sys
import threading
import time
import uuid
from collections import Counter

import pytest

from tests.support.api import Raw, head, reply
from tests.support.processes import Stdio, body, call
from tests.support.specs import eventually, from_yaml, generate, spec_of
from tests.support.stores import slow_on_postgres
from toolcast.runtime import Caller
from toolcast.runtime.support import limits
from toolcast.testing import CallError

DECLARED = {
    "DOWN": {"when": "w", "hint": "h", "retryable": True},
    "PAUSED": {"when": "w", "hint": "h", "retryable": True, "no_effect": True},
    "LOCKED": {"when": "w", "hint": "h"},
}
OWN_KEYS = ", idempotency_header: Idempotency-Key"


def writer(http="", idempotency="{key: required}", timeout="20s"):
    return f"""
        effect: write
        idempotency: {idempotency}
        timeout: {timeout}
        http: {{request: POST /notes{http}}}
        input: {{text: {{type: string, default: x}}}}
        output: {{id: {{type: integer}}}}
    """


LOSSES = {
    "no answer": Raw(),
    "half a head": Raw([b"HTTP/1.1 20"]),
    "half a body": Raw([head(content_length=9), b'{"id"']),
    "500": reply({}, 500),
    "gateway timeout": reply(b"<p>", 504),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_write_whose_answer_is_lost_is_unknown_and_never_sent_again(wrap, api, db, loss):
    client, api.answer = wrap(writer(), db=db), LOSSES[loss]
    first = client.error("it", idempotency_key="k")
    assert (first["error"], first["retryable"]) == ("OUTCOME_UNKNOWN", False)
    api.answer = {"id": 1}
    assert client.error("it", idempotency_key="k") == first
    assert len(api.seen) == 1


def test_a_write_that_outlasts_the_timeout_is_unknown(wrap, api):
    released = threading.Event()
    api.answer = lambda _: released.wait(20) and {"id": 1}
    client = wrap(writer(timeout="3s"))
    assert [client.error("it", idempotency_key="k")["error"] for _ in range(2)][
        1
    ] == "OUTCOME_UNKNOWN"
    released.set()
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    ("tool", "code"),
    [
        (writer(idempotency="natural"), "SERVER_UNAVAILABLE"),
        (writer(idempotency="{key: optional}"), "OUTCOME_UNKNOWN"),
        (writer(OWN_KEYS, idempotency="{key: optional}"), "OUTCOME_UNKNOWN"),
    ],
)
def test_without_a_key_only_a_natural_repeat_is_invited(wrap, api, tool, code):
    api.answer = Raw()
    assert wrap(tool).error("it")["error"] == code


@pytest.mark.parametrize("status", [400, 401, 404, 409, 423, 429, 503])
def test_a_refusal_does_not_use_up_the_key(wrap, api, status):
    client = wrap(writer(", errors: {423: LOCKED, 503: PAUSED}"), errors=DECLARED)
    api.answer = reply({}, status)
    assert client.error("it", idempotency_key="k", text="wrong")["upstream_status"] == status
    api.answer = {"id": 1}
    assert client.call("it", idempotency_key="k", text="right") == {"id": 1}


def test_a_5xx_with_a_code_of_its_own_must_say_that_nothing_happened(wrap, api):
    api.answer = reply({}, 503)
    client = wrap(writer(", errors: {503: DOWN}"), errors=DECLARED)
    assert client.error("it", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"


def test_a_5xx_has_its_own_code_where_a_repeat_is_safe(wrap, api):
    api.answer = reply({}, 503)
    client = wrap(writer(", errors: {503: LOCKED}", "natural"), errors=DECLARED)
    assert client.error("it")["error"] == "LOCKED"


def test_a_4xx_can_be_declared_to_leave_the_outcome_unknown(wrap, api):
    client, api.answer = wrap(writer(", errors: {408: OUTCOME_UNKNOWN}")), reply({}, 408)
    assert {client.error("it", idempotency_key="k")["error"] for _ in "ab"} == {"OUTCOME_UNKNOWN"}
    assert len(api.seen) == 1


def test_a_refusal_in_the_body_of_a_200_is_one_where_the_spec_says_so(wrap, api):
    client = wrap(writer(), upstream={"failed": "ok == `false`"})
    api.answer = {"ok": False, "error": "channel_not_found"}
    error = client.error("it", idempotency_key="k")
    assert (error["error"], error["upstream_message"]) == ("UPSTREAM_REFUSED", "channel_not_found")
    api.answer = {"ok": True, "id": 1}
    assert client.call("it", idempotency_key="k") == {"id": 1}


@pytest.mark.parametrize("answer", [reply({"id": "x"}), reply(b"Created", 201)])
def test_a_bad_answer_to_a_write_says_that_it_took_effect(wrap, api, answer):
    client, api.answer = wrap(writer()), answer
    error = client.error("it", idempotency_key="k")
    assert error["error"] == "UPSTREAM_BAD_ANSWER"
    assert error["message"].startswith("It took effect")
    assert client.error("it", idempotency_key="k") == error
    assert len(api.seen) == 1


def test_an_upstream_with_keys_of_its_own_is_asked_again_under_the_same_one(wrap, api, db):
    client = wrap(writer(OWN_KEYS), db=db)
    steps = [(Raw(), "SERVER_UNAVAILABLE"), (reply({}, 409), "IN_PROGRESS")]
    steps += [(reply({}, 401), "OUTCOME_UNKNOWN")]  # the first attempt may still have worked
    for api.answer, code in steps:
        assert client.error("it", idempotency_key="k")["error"] == code
    assert "safe to send again" in client.error("it", idempotency_key="k")["hint"]
    assert client.error("it", idempotency_key="k", text="other")["error"] == "IDEMPOTENCY_CONFLICT"
    api.answer = {"id": 1}
    assert [client.call("it", idempotency_key="k") for _ in range(2)] == [{"id": 1}] * 2
    client.caller = Caller("another")
    client.call("it", idempotency_key="k")
    keys = Counter(uuid.UUID(seen.headers["idempotency-key"]) for seen in api.seen)
    assert list(keys.values()) == [5, 1]


def test_a_key_first_sent_without_the_header_is_not_sent_again_with_it(wrap, api, tmp_path):
    api.answer, db = Raw(), str(tmp_path / "db")
    for tool in (writer(), writer(OWN_KEYS)):
        assert wrap(tool, db=db).error("it", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
    assert len(api.seen) == 1


def test_a_write_whose_time_ran_out_before_it_was_sent_does_not_use_up_the_key(wrap, api):
    stalls = [1.5]

    class Handlers:
        async def it(self, args, ctx):
            if stalls:  # the event loop is busy until after the deadline
                asyncio.get_running_loop().call_soon(time.sleep, stalls.pop())
            return (await ctx.upstream.post("/notes")).json()

    def retry():
        try:
            return client.call("it", idempotency_key="k")
        except CallError as error:
            assert error.body["retryable"], error.body

    handled = writer(timeout="1s").replace("http: {request: POST /notes}", "")
    client, api.answer = wrap(handled, Handlers()), {"id": 1}
    assert eventually(retry) == {"id": 1}
    assert len(api.seen) == 1


def test_staging_and_production_can_share_a_store_and_a_key(wrap, api, tmp_path):
    api.answer, db = lambda _: {"id": len(api.seen)}, str(tmp_path / "store.db")
    clients = [wrap(writer(), db=db, upstream={"url": f"{api.url}/{name}"}) for name in "aba"]
    assert [client.call("it", idempotency_key="k")["id"] for client in clients] == [1, 2, 1]


def test_a_key_is_refused_under_other_settings_and_the_error_names_them(wrap, api, tmp_path):
    api.answer, db = lambda _: {"id": len(api.seen)}, str(tmp_path / "store.db")
    config = {"stage": {"type": "string"}, "token": {"type": "string", "secret": True}}
    spec = {"db": db, "config": config, "upstream": {"headers": {"X-As": "{stage} {token}"}}}
    settings = [{"stage": stage, "token": token} for stage, token in ("ax", "bx", "ay", "ax")]
    first, *others, same = (wrap(writer(), settings=each, **spec) for each in settings)
    assert first.call("it", idempotency_key="k") == {"id": 1}
    errors = [client.error("it", idempotency_key="k") for client in others]
    assert {error["error"] for error in errors} == {"IDEMPOTENCY_CONFLICT"}
    assert [error["message"].split(": ")[1] for error in errors] == ["stage.", "token."]
    assert (same.call("it", idempotency_key="k"), len(api.seen)) == ({"id": 1}, 1)


def test_two_installs_with_one_key_send_two_keys_for_two_writes(wrap, api):
    api.answer = {"id": 1}
    for text in ("ann", "bob", "ann"):
        wrap(writer(OWN_KEYS)).call("it", idempotency_key="k", text=text)
    ann, bob, again = (seen.headers["idempotency-key"] for seen in api.seen)
    assert ann == again != bob


def test_a_write_is_not_sent_again_once_the_api_may_have_forgotten_its_key(wrap, api, monkeypatch):
    client, api.answer = wrap(writer(OWN_KEYS)), Raw()
    for _ in range(2):
        assert client.error("it", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"
    monkeypatch.setattr(limits, "RESEND_SECONDS", 0)
    assert client.error("it", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
    assert len(api.seen) == 2


class Unreliable:
    """An API that hangs up before, while and after it acts, and may kill its caller there."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.done = Counter()
        self.kill = lambda: None
        self._keys = set()

    def __call__(self, seen):
        fault = self.random.choice(["", "", "refuse", "before", "during", "after"])
        kills = self.random.random() < 0.2
        key = seen.headers["idempotency-key"] or object()
        if fault not in ("refuse", "before") and key not in self._keys:
            self._keys.add(key)
            self.done[seen.json["text"]] += 1
        if kills:
            self.kill()
        lost = {"before": Raw(), "during": reply({}, 500), "after": LOSSES["half a body"]}
        return reply({}, 429) if fault == "refuse" else lost.get(fault, {"id": 1})


@pytest.mark.parametrize("http", ["", OWN_KEYS])
@slow_on_postgres
def test_dropped_connections_and_kills_never_double_a_write_or_hide_one(api, db, tmp_path, http):
    upstream = api.answer = Unreliable(seed=11)
    tools = {"it": from_yaml(writer(http, timeout="1s"))}
    generate(spec_of(tools, upstream={"url": api.url}), tmp_path)
    chance, outcomes, lives = random.Random(5), {}, 0
    # Enough that the API answers more of them than the timed kills can happen to cut off.
    pending = [f"note {number}" for number in range(28)]
    while pending:
        lives += 1
        with Stdio(sys.executable, "-m", "demo_contract", "--db", db, cwd=tmp_path) as server:
            upstream.kill = server.process.kill
            with contextlib.suppress(AssertionError, BrokenPipeError, ValueError):  # it was killed
                while pending:
                    text = pending[0]
                    pending.append(pending.pop(0))  # a call that gets no final answer is retried
                    server.send(call("it", {"text": text, "idempotency_key": text}))
                    if lives < 12 and chance.random() < 0.1:
                        threading.Timer(chance.random() / 100, server.process.kill).start()
                    result = body(server.receive())
                    if not result.get("retryable"):
                        outcomes[pending.pop()] = result.get("error", "OK")
    assert lives > 2
    assert max(upstream.done.values()) == 1
    assert all(upstream.done[text] == 1 for text, code in outcomes.items() if code == "OK")
    assert set(outcomes.values()) == ({"OK"} if http else {"OK", "OUTCOME_UNKNOWN"})
