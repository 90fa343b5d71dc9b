"""`confirm` and `ask`: approvals cannot be forged or used twice, and nothing waits under a lock."""

import asyncio
import contextlib
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.support.api import Api
from tests.support.processes import HELLO, MODERN, Http, Stdio, body, call, cancellation, request
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import Caller
from toolcast.runtime.support import limits
from toolcast.runtime.support.request_info import RequestInfo
from toolcast.runtime.wire.headers import headers_for
from toolcast.spec import InputError
from toolcast.testing import Client

CAN_ASK = MODERN | {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
YES = {"confirm": {"action": "accept"}}
FORM = "ask: {how: {message: 'How?', fields: {n: {type: integer, maximum: 3}}}}"


def post(server, tool, arguments, **params):
    message = call(f"studio_{tool}", arguments, _meta=CAN_ASK, **params)
    headers = headers_for("tools/call", message["params"], {})
    return server.post(message, **headers, **{"mcp-protocol-version": "2026-07-28"}).json()


def test_an_approval_from_one_replica_works_once_on_another(studio, db):
    command = (*studio.command, "--db", db)
    with Http(*command, env=studio.env) as first, Http(*command, env=studio.env) as second:
        asked = post(first, "erase", {"name": "a"})["result"]
        assert asked["resultType"] == "input_required"
        assert asked["inputRequests"]["confirm"]["params"]["message"] == "Erase a for good?"
        state = asked["requestState"]

        def approve(server, name="a", state=state):
            return post(server, "erase", {"name": name}, inputResponses=YES, requestState=state)

        forged = state[:20] + "AB"[state[20] == "A"] + state[21:]
        for refused in (approve(second, "b"), *(approve(second, state=s) for s in (forged, "", 7))):
            assert refused["error"]["data"]["error"] == "INVALID_REQUEST_STATE"
        assert approve(second, state=None)["result"]["resultType"] == "input_required"
        with ThreadPoolExecutor(6) as pool:
            racing = list(pool.map(approve, [second, first] * 3))
        assert [body(each) for each in racing if "result" in each] == [{"count": 1}]
        assert "used already" in approve(first)["error"]["message"]
        over_rest = first.client.post("/erase", json={"name": "a"})
        assert (over_rest.status_code, over_rest.json()["error"]) == (
            428,
            "CONFIRMATION_UNAVAILABLE",
        )


@pytest.fixture
def rounds(studio):
    """One round of a call, as a 2026 client makes it."""
    with Client(studio.contract) as client:

        async def once(tool, arguments, caller, request_info):
            replies = asyncio.Queue()
            loop = asyncio.get_running_loop()
            client.dispatcher.start(
                tool,
                arguments,
                caller,
                request_info,
                lambda r: loop.call_soon_threadsafe(replies.put_nowait, r),
            )
            return await replies.get()

        def send(tool, arguments, after=None, responses=YES, caller="ann"):
            request_info = RequestInfo(
                can_ask=True, responses=responses, state=after and after.asked.state
            )
            return asyncio.run(once(f"studio_{tool}", arguments, Caller(caller), request_info))

        yield send


def test_an_approval_is_for_one_caller_and_tool_and_expires(rounds, monkeypatch):
    asked = rounds("wipe", {})
    assert rounds("wipe", {}, asked, caller="bob").error == "INVALID_REQUEST_STATE"
    assert rounds("export", {}, asked).error == "INVALID_REQUEST_STATE"
    later = time.time() + limits.QUESTION_SECONDS + 1
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert rounds("wipe", {}, asked).body["message"] == "The requestState has expired."
    assert rounds("wipe", {}, asked).body == {"count": 0}


def test_a_no_uses_up_the_question_and_leaves_the_key_free(rounds):
    arguments = {"name": "a", "idempotency_key": "k"}
    asked = rounds("erase", arguments)
    assert rounds("erase", arguments, asked, {"confirm": {"action": "cancel"}}).error == "DECLINED"
    assert rounds("erase", arguments, asked).error == "INVALID_REQUEST_STATE"
    asked = rounds("erase", arguments)
    assert rounds("erase", arguments, asked).body == {"count": 1}
    for again in (rounds("erase", arguments, asked), rounds("erase", arguments)):
        assert (again.replayed, again.body) == (True, {"count": 1})


def test_a_missing_or_invalid_answer_is_asked_for_again_but_not_for_ever(rounds):
    wrong = {"layout": {"action": "accept", "content": {"copies": 10}}}
    second = rounds("export", {}, rounds("export", {}), wrong)
    assert second.asked.params["message"] == "Which layout?\n\ncopies must be at most 9."
    assert "multipleOf" not in second.asked.params["requestedSchema"]["properties"]["copies"]
    third = rounds("export", {}, second, {"other": {}})
    last = rounds("export", {}, third, wrong)
    assert (last.asked, last.error) == (None, "CONFIRMATION_UNAVAILABLE")


def test_the_rounds_of_a_call_count_once_against_its_rate_limit(studio):
    answers = {"layout": {"style": "full", "copies": "1"}, "cover": {"wanted": False}}
    with Client(studio.contract, answers=answers) as client:
        counts = [client.call("export", idempotency_key=str(n))["count"] for n in range(5)]
        assert counts == [101, 102, 103, 104, 105]
        assert client.error("export")["error"] == "RATE_LIMITED"


def test_arguments_in_a_question_stay_text(studio):
    with Client(studio.contract, answers={"confirm": False}) as client:
        client.error("erase", name="a\u202e\n\x1b{name}\U000e0041" + "x" * 280)
    (message,) = client.questions
    assert message.startswith(r"Erase a\u202e\n\x1b{name}\U000e0041xx")
    assert message.endswith("x… for good?") and len(message) == 216


@pytest.fixture
def older(studio, tmp_path):
    """A 2025 client over stdio that can ask."""
    with Stdio(*studio.command, "--db", tmp_path / "db", env=studio.env) as server:
        server.ask(request("initialize", **HELLO | {"capabilities": {"elicitation": {}}}))
        yield server


def answer(question, **content):
    return {
        "jsonrpc": "2.0",
        "id": question["id"],
        "result": {"action": "accept", "content": content},
    }


def test_the_write_lock_is_free_while_a_person_decides(older, tmp_path):
    confirming = older.ask(call("studio_erase", {"name": "a", "idempotency_key": "k"}, id="erase"))
    asking = older.ask(call("studio_export", {"idempotency_key": "k"}, id="export"))
    with contextlib.closing(sqlite3.connect(tmp_path / "db", timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert other.execute("SELECT count(*) FROM marks").fetchone() == (0,)
    assert body(older.ask(answer(asking, copies=1))) == {"count": 101}
    assert body(older.ask(answer(confirming))) == {"count": 2}


def test_answers_find_their_questions_while_other_calls_wait(older):
    for number in range(limits.STDIO_CALLS_IN_FLIGHT + 1):
        older.send(call("studio_erase", {"name": str(number)}, id=number))
    questions = [older.receive() for _ in range(limits.STDIO_CALLS_IN_FLIGHT)]
    fifth = next(q for q in questions if q["params"]["message"] == "Erase 5 for good?")
    assert older.ask(answer(fifth))["id"] == 5
    assert older.receive()["method"] == "elicitation/create"


def test_a_question_ends_with_an_error_a_cancellation_or_the_connection(older):
    asked = older.ask(call("studio_erase", {"name": "a"}))
    refusal = {"jsonrpc": "2.0", "id": asked["id"], "error": {"code": -32601, "message": "No."}}
    assert body(older.ask(refusal))["error"] == "CONFIRMATION_UNAVAILABLE"
    asked = older.ask(call("studio_erase", {"name": "a"}, id="cancelled"))
    assert older.ask(cancellation("cancelled")) == cancellation(asked["id"])
    older.ask(call("studio_erase", {"name": "a"}))
    older.process.stdin.close()
    assert (body(older.receive())["error"], older.process.wait()) == ("CONFIRMATION_UNAVAILABLE", 0)


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
def test_a_modern_request_has_only_the_capabilities_that_it_states(older, capabilities):
    meta = MODERN | {"io.modelcontextprotocol/clientCapabilities": capabilities}
    result = older.ask(call("studio_erase", {"name": "a"}, _meta=meta))
    assert body(result)["error"] == "CONFIRMATION_UNAVAILABLE"


def client_of(tool, handler, answers, **more):
    contract = contract_of(spec_of({"it": from_yaml(tool)}, **more))
    return Client(contract, SimpleNamespace(it=handler), answers=answers)


def test_a_handler_cannot_go_on_without_its_answer():
    async def stubborn(args, ctx):
        with contextlib.suppress(BaseException):
            return {"n": ctx.ask("how").n}
        return {"n": "none"}

    tool = f"{{effect: write, idempotency: {{key: required}}, {FORM}}}"
    with client_of(tool, stubborn, None) as client:
        assert client.error("it", idempotency_key="k")["error"] == "CONFIRMATION_UNAVAILABLE"
        client.answers = {"how": {"n": 2, "other": 1}}
        assert client.call("it", idempotency_key="k") == {"n": 2}


def test_a_handler_that_has_written_upstream_is_not_run_again():
    def late(args, ctx):
        ctx.upstream.post("/things")
        return {"n": ctx.ask("how").n}

    with Api() as api:
        more = {"upstream": {"url": api.url}}
        with client_of(f"{{effect: write, {FORM}}}", late, {"how": {"n": 1}}, **more) as client:
            assert client.error("it")["error"] == "INTERNAL_ERROR"
        assert (len(api.seen), client.questions) == (1, [])


def test_nobody_is_asked_about_a_key_whose_outcome_is_unknown():
    tool = "{effect: write, idempotency: {key: required}, confirm: 'Sure?'}"
    with client_of(tool, lambda args, ctx: 1 / 0, {"confirm": True}) as client:
        assert client.error("it", idempotency_key="k")["error"] == "INTERNAL_ERROR"
        assert client.error("it", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"
        assert client.questions == ["Sure?"]


def test_proceed_is_only_for_a_client_that_could_not_be_asked_at_all(studio):
    with Client(studio.contract, answers={}) as client:
        assert client.error("wipe")["error"] == "CONFIRMATION_UNAVAILABLE"
        client.answers = None
        assert client.call("wipe") == {"count": 0}


@pytest.mark.parametrize("code", ["DECLINED", "UPSTREAM_REFUSED"])
def test_a_spec_may_not_mean_something_else_by_a_built_in_code(code):
    errors = {code: {"when": "The card was declined.", "hint": "Wait."}}
    with pytest.raises(InputError, match=f"(?s){code} is built in.*Give yours another name"):
        spec_of({"it": {"errors": [code]}}, errors=errors)
    asking = {"it": {"effect": "write", "confirm": "Sure?"}}
    spec = spec_of(asking, errors=errors, upstream={"url": "https://api.example.com"})
    assert spec.error(code).hint == "Wait."


def test_a_handler_that_changes_its_arguments_does_not_change_the_question():
    def it(args, ctx):
        args.free["deep"]["list"].append(1)
        return {"n": ctx.ask("how").n}

    tool = "{input: {free: {type: object}}, " + FORM.replace("How?", "{free}?") + "}"
    contract = contract_of(spec_of({"it": from_yaml(tool)}))
    with Client(contract, SimpleNamespace(it=it), answers={"how": {"n": 2}}) as client:
        assert client.call("it", free={"deep": {"list": []}}) == {"n": 2}
        assert client.questions == ['{"deep":{"list":[]}}?']
