"""A server at a URL that answers a call badly."""

import gzip
import itertools
import json

import pytest

from tests.forward.fronts import ANYTHING, READ, WRITE, said, text
from tests.support.api import Api, Raw, head, reply
from tests.support.postgres import free_port
from tests.support.specs import contract_of, spec_of
from toolcast.runtime.support.request_info import RequestInfo
from toolcast.testing import Client


class Remote(Api):
    """A server of 2025 with sessions. `on_call` answers a call, by default with its token."""

    def __init__(self):
        super().__init__(self._answer)
        self.on_call = lambda seen: self.result(seen, {"content": [text({"ok": True})]})
        self.tokens = (f"fetched-token-{number}" for number in itertools.count())

    @staticmethod
    def result(seen, result, **headers):
        return reply({"jsonrpc": "2.0", "id": seen.json["id"], "result": result}, **headers)

    @property
    def calls(self):
        return [each for each in self.seen if b"tools/call" in each.body]

    def _answer(self, seen):
        if seen.path == "/token":
            return {"access_token": next(self.tokens), "token_type": "Bearer"}
        match seen.method == "POST" and seen.json["method"]:
            case "initialize":
                return self.result(seen, {"protocolVersion": "2025-11-25"}, mcp_session_id="s")
            case "tools/list":
                return self.result(seen, {"tools": [{"name": "act", "inputSchema": ANYTHING}]})
            case "tools/call":
                return self.on_call(seen)
            case "server/discover" | False:
                return reply(status=405)
        return reply(status=202)


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Remote() as started:
        yield started


def front(url, tools=None, **upstream):
    config = {"secret": {"type": "string", "secret": True}}
    spec = spec_of(
        tools or {"read": READ, "write": WRITE},
        upstream={"mcp": f"{url}/mcp/", **upstream},
        config=config,
    )
    return Client(contract_of(spec), config={"secret": "the-secret"})


def rpc_error(status, code, message="It failed after the commit."):
    return reply(
        {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}, status
    )


def events(*pieces):
    return Raw([head(content_type="text/event-stream"), *pieces])


@pytest.mark.parametrize(
    ("answer", "of_read", "of_write"),
    [
        (reply(status=401), "FORBIDDEN", "FORBIDDEN"),
        (reply(status=429, retry_after=7), "RATE_LIMITED", "RATE_LIMITED"),
        (
            reply(status=307, location="http://127.0.0.1:1/"),
            "SERVER_UNAVAILABLE",
            "SERVER_UNAVAILABLE",
        ),
        (reply(status=303, location="/done"), "SERVER_UNAVAILABLE", "OUTCOME_UNKNOWN"),
        (rpc_error(400, -32603), "UPSTREAM_REFUSED", "OUTCOME_UNKNOWN"),
        (reply(status=502), "SERVER_UNAVAILABLE", "OUTCOME_UNKNOWN"),
        (Raw(), "SERVER_UNAVAILABLE", "OUTCOME_UNKNOWN"),
        (events(b": nothing\n\n"), "SERVER_UNAVAILABLE", "OUTCOME_UNKNOWN"),
        (reply(status=202), "UPSTREAM_REFUSED", "OUTCOME_UNKNOWN"),
        (reply(b"<html>", content_type="text/html"), "UPSTREAM_REFUSED", "OUTCOME_UNKNOWN"),
        (reply(b"{", content_type="application/json"), "UPSTREAM_BAD_ANSWER", "OUTCOME_UNKNOWN"),
        (
            reply(gzip.compress(b"{}"), content_type="application/json", content_encoding="gzip"),
            "SERVER_UNAVAILABLE",
            "OUTCOME_UNKNOWN",
        ),
        (events(b"data: ", *[b"x" * 2**20] * 33), "RESULT_TOO_LARGE", "OUTCOME_UNKNOWN"),
    ],
    ids=itertools.count(),
)
def test_only_a_clear_refusal_frees_a_key(remote, answer, of_read, of_write):
    usual, remote.on_call = remote.on_call, lambda _: answer
    with front(remote.url) as client:
        error = client.error("read")
        assert error["error"] == of_read and (
            of_read != "RATE_LIMITED" or error["retry_after_ms"] == 7000
        )
        assert client.error("write", idempotency_key="k")["error"] == of_write
        remote.on_call = usual
        if of_write == "OUTCOME_UNKNOWN":
            assert client.error("write", idempotency_key="k")["error"] == of_write
        assert client.call("read" if of_write == "OUTCOME_UNKNOWN" else "write")
    assert len(remote.calls) == 3


@pytest.mark.parametrize(
    "answer", [reply(status=404), rpc_error(400, -32000, "No valid session ID")]
)
def test_a_write_is_sent_again_if_its_session_has_ended(remote, answer):
    usual = remote.on_call
    remote.on_call = lambda seen: usual(seen) if remote.calls[1:] else answer
    with front(remote.url) as client:
        assert said(client.call("write", idempotency_key="k")) == {"ok": True}
    assert sum(b'"initialize"' in each.body for each in remote.seen) == len(remote.calls) == 2


def test_a_server_that_is_down_has_been_sent_nothing(remote):
    with front(f"http://127.0.0.1:{free_port()}") as client:
        assert client.error("write", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"


def test_a_wait_that_is_asked_of_a_greeting_reaches_the_caller(remote):
    remote.answer = reply(status=429, retry_after=60)
    with front(remote.url) as client:
        error = client.error("write", idempotency_key="k")
    assert (error["error"], error["retry_after_ms"]) == ("RATE_LIMITED", 60_000)


def test_after_a_401_a_new_token_is_fetched_and_the_write_sent_once_more(remote):
    usual = remote.on_call
    remote.on_call = lambda seen: (
        reply(status=401) if seen.headers["authorization"].endswith("-0") else usual(seen)
    )
    grant = {"token_url": f"{remote.url}/token", "client_id": "us", "client_secret": "{secret}"}
    with front(remote.url, auth={"client_credentials": grant}, query={"team": "a b"}) as client:
        assert said(client.call("write", idempotency_key="k")) == {"ok": True}
    assert [each.headers["authorization"][-1] for each in remote.calls] == ["0", "1"]
    assert (remote.last.method, remote.last.path, remote.last.query) == (
        "DELETE",
        "/mcp/",
        {"team": "a b"},
    )


def test_a_renewed_token_is_masked_in_progress(remote):
    def answer(seen):
        if (token := seen.headers["authorization"]).endswith("-0"):
            return reply(status=401)
        report = {"progressToken": seen.json["id"], "progress": 1, "message": token}
        messages = (
            {"method": "notifications/progress", "params": report},
            {"id": seen.json["id"], "result": {"content": []}},
        )
        return events(
            *(f"data: {json.dumps({'jsonrpc': '2.0'} | each)}\n\n".encode() for each in messages)
        )

    reports = []
    grant = {"token_url": f"{remote.url}/token", "client_id": "us", "client_secret": "{secret}"}
    with front(remote.url, auth={"client_credentials": grant}) as client:
        remote.on_call = lambda _: reply(status=403)
        client.error("read")  # so that the session is another call's
        remote.on_call, info = answer, RequestInfo(progress=lambda *report: reports.append(report))
        client._run(client.dispatcher.call("read", {}, client.caller, info))
    assert reports == [(1, None, "Bearer REDACTED")]


@pytest.mark.parametrize("line_end", [None, "\n", "\r\n", "\r"])
def test_a_result_beside_an_error_is_no_success(remote, line_end):
    def answer(seen):
        response = {"jsonrpc": "2.0", "id": seen.json["id"], "result": {"content": [text("a")]}}
        response |= {"error": error}
        if line_end is None:
            return reply(response)
        lines = [f"data: {each}" for each in json.dumps(response, indent=1).splitlines()]
        stream = line_end.join([": ready", "", "event: message", *lines, "", ""]).encode()
        return events(*(stream[at : at + 7] for at in range(0, len(stream), 7)))

    remote.on_call, error = answer, None
    with front(remote.url) as client:
        assert client.call("read")[0]["text"] == "a"
        error = {"code": -32601, "message": "No"}
        assert client.error("read")["error"] == "UPSTREAM_BAD_ANSWER"
        assert client.error("write", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"


def test_digits_survive_a_stream_of_events(remote):
    long = "0.12345678901234567890123"

    def answer(seen):
        response = {
            "jsonrpc": "2.0",
            "id": seen.json["id"],
            "result": {"structuredContent": {"n": "N"}},
        }
        data = json.dumps(response).replace('"N"', long)
        return events(
            b"id: 1.00000000000000000001\r\ndata: ",
            data[:-9].encode(),
            data[-9:].encode(),
            b"\r\n\r\n",
        )

    remote.on_call = answer
    with front(remote.url, {"read": READ | {"output": {"n": {"type": "number"}}}}) as client:
        assert json.dumps(client.call("read")["exact_numbers"]) == f'{{"n": "{long}"}}'
