import asyncio
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import jsonschema
import pytest
from mcp import Client
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from tests.support.processes import MODERN, Http, body, call, cancellation, request
from tests.support.specs import contract_of, eventually, spec_of
from toolcast.runtime import asgi_app
from toolcast.runtime.support import limits
from toolcast.spec import InputError


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdk_client_in_both_eras(http, mode):
    async def session():
        reports = []

        async def on_progress(*report):
            reports.append(report)

        async with Client(http.url, mode=mode) as client:
            who = await client.call_tool("lab_whoami")
            assert who.structured_content == {"caller": "anonymous", "scopes": []}
            assert (await client.call_tool("lab_admin")).is_error
            await client.call_tool("lab_act", {"do": "progress"}, progress_callback=on_progress)
        return reports

    assert asyncio.run(session()) == [(1, 2, "half")]


def test_requests_that_are_turned_away(http):
    listing, as_json = request("tools/list"), {"Content-Type": "application/json"}
    oversize = b" " * (limits.MESSAGE_BYTES + 1)
    assert http.post(listing, Host="elsewhere.example").status_code == 421
    assert http.post(listing, Origin="https://elsewhere.example").status_code == 403
    assert http.post(listing, Accept="text/html").status_code == 406
    assert http.post(request("tools/list", _meta=MODERN)).status_code == 400  # headers must agree
    assert http.client.get("/mcp").status_code == 405
    assert http.client.post("/mcp", content="{}").status_code == 415
    assert http.client.post("/mcp", content='{"a": NaN}', headers=as_json).status_code == 400
    for content in (oversize, iter([oversize])):
        assert http.client.post("/mcp", content=content, headers=as_json).status_code == 413
    assert http.post(listing, Origin="http://localhost:3000").status_code == 200
    assert http.client.get("/healthz").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ([("Host", "TOOLS.example:8443")], 200),
        ([("Host", "tools.example.evil.example")], 421),
        ([("Host", "tools.example:x")], 421),
        ([("Host", "localhost"), ("Host", "localhost")], 421),
        ([("Origin", "https://App.example")], 200),
        ([("Origin", "https://app.example:8443")], 403),
        ([("Origin", "https://ports.example:8443")], 200),
        ([("Origin", "moz-extension://1234")], 200),
        ([("Origin", "https://any.example")], 403),
        ([("Origin", "null")], 403),
        ([("Origin", "moz-extension://1234"), ("Origin", "https://any.example")], 403),
    ],
)
def test_only_listed_hosts_and_origins_are_served(lab, headers, status):
    origins = ["https://app.example", "https://ports.example:*", "moz-extension://*", "https://*"]
    app = asgi_app(lab.contract, hosts=["tools.example"], origins=origins, allow_anonymous=True)
    web = TestClient(app)
    sent = web.post("http://localhost/mcp", json=request("ping"), headers=headers)
    assert sent.status_code == status


@pytest.mark.parametrize("message", [request("tools/list"), cancellation(1), [request("ping")]])
def test_an_unknown_version_in_the_header_alone_is_named_as_the_fault(http, message):
    refused = http.post(message, **{"MCP-Protocol-Version": "2099-01-01"})
    error = refused.json()["error"]
    assert (refused.status_code, error["code"]) == (400, -32022)
    assert error["data"] == {"supported": ["2026-07-28"], "requested": "2099-01-01"}


def test_a_parse_error_has_no_id(http):
    refused = http.client.post("/mcp", content="{", headers={"Content-Type": "application/json"})
    assert refused.json().keys() == {"jsonrpc", "error"}


def test_batches_are_served_in_2025_03_26_only(http):
    batch = [call("lab_act", {}, "a"), cancellation("nothing"), request("ping", "b")]
    for headers in ({}, {"MCP-Protocol-Version": "2025-03-26"}):
        assert [reply["id"] for reply in http.post(batch, **headers).json()] == ["a", "b"]
    assert http.post([cancellation("nothing")]).status_code == 202
    assert http.post(batch, **{"MCP-Protocol-Version": "2025-06-18"}).status_code == 400
    assert http.post([call("lab_echo", _meta=MODERN)]).json()[0]["error"]["code"] == -32600
    streamed = http.post([call("lab_act", {"do": "progress"}, _meta={"progressToken": 1})]).text
    report, replies = (json.loads(event.split("data: ")[1]) for event in streamed.split("\n\n")[:2])
    assert (report["method"], replies[0]["id"]) == ("notifications/progress", 1)


def test_a_cancellation_stops_only_a_call_that_is_surely_the_senders(lab):
    with (
        Http(*lab.command, env=lab.env | {"LAB_AUTH": "1"}) as server,
        ThreadPoolExecutor() as pool,
    ):

        def waiting(token, id):
            return pool.submit(server.post, call("lab_wait", {"seconds": 2}, id), token)

        meant, others = waiting("root", 1), [waiting("guest", 1), waiting("root", 2)]
        twins = [waiting("root", 3), waiting("root", 3)]
        eventually(lambda: server.stderr.count("waiting") == 5)
        assert [server.post(cancellation(id), "root").status_code for id in (1, 3)] == [202, 202]
        assert meant.result().json()["error"]["code"] == -32800
        assert [body(each.result().json()) for each in others + twins] == [{"waited": True}] * 4
        assert server.stderr.count('"outcome":"CANCELLED"') == 1


def test_an_anonymous_client_cannot_cancel_what_may_be_anothers_call(http):
    with ThreadPoolExecutor() as pool:
        before = http.stderr.count("waiting")
        answer = pool.submit(http.call, "lab_wait", {"seconds": 0.5})
        eventually(lambda: http.stderr.count("waiting") > before)
        assert http.post(cancellation(1)).status_code == 202
        assert answer.result() == {"waited": True}


def test_a_process_pool_does_not_inherit_the_servers_signal_handlers(http):
    assert http.call("lab_fork") == {"sum": 3, "default": True}


def test_hanging_up_cancels_a_call(http):
    headers = {
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": "lab_wait",
    }
    message = call("lab_wait", {"seconds": 100}, _meta=MODERN)
    with pytest.raises(httpx2.TimeoutException):
        http.client.post("/mcp", json=message, headers=headers, timeout=0.3)
    assert eventually(lambda: '"outcome":"CANCELLED"' in http.stderr)
    assert "Traceback" not in http.stderr


def test_hanging_up_cancels_nothing_in_the_2025_era(http):
    message = call("lab_wait", {"seconds": 0.7}, _meta={"progressToken": 1})
    with pytest.raises(httpx2.TimeoutException):
        http.client.post("/mcp", json=message, timeout=0.3)
    assert eventually(lambda: '"lab_wait","caller":"anonymous","outcome":"OK"' in http.stderr)


def test_rest_reads_the_path_and_the_query(http):
    response = http.client.get("/v1/echo/12?count=7&tags=a&flag=true")
    assert response.json() == {"text": "12", "count": 7, "flag": True, "tags": ["a"]}


def test_rest_takes_a_slash_in_a_path_argument(http):
    for sent, text in (("a%2Fb", "a/b"), ("%2f%252F", "/%2F"), ("%C3%A9%2F", "é/")):
        assert http.client.get(f"/v1/echo/{sent}").json()["text"] == text
    assert http.client.get("/v1/echo/a/b").status_code == 404
    assert http.client.get("/v1%2Fecho/a").status_code == 404


@pytest.mark.parametrize("query", ["size=7", "box[size]=7", 'box={"size":7}'])
def test_rest_takes_an_object_in_the_query(http, query):
    response = http.client.get(f"/v1/echo/a?{query}&doc[k]=v&either=x")
    assert response.json() == {
        "text": "a",
        "count": 5,
        "either": ["x"],
        "box": {"size": 7},
        "doc": {"k": "v"},
    }


def test_pages_of_a_named_origin_may_call_and_read(lab, monkeypatch):
    monkeypatch.setenv("LAB_AUTH", "1")
    app = asgi_app(lab.contract, origins=["https://app.example:*"])
    web = TestClient(app, "http://localhost")
    asked = "authorization, mcp-protocol-version, mcp-param-region"
    wish = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": asked}
    named = {"Origin": "https://app.example:8443"}
    for path in ("/mcp", "/v1/act"):
        allowed = web.options(path, headers=named | wish)
        assert allowed.is_success
        assert allowed.headers["Access-Control-Allow-Headers"] == asked
        refused = web.post(path, headers=named)
        assert refused.status_code == 401
        assert refused.headers["Access-Control-Allow-Origin"] == named["Origin"]
        assert "WWW-Authenticate" in refused.headers["Access-Control-Expose-Headers"]
        assert "Access-Control-Allow-Credentials" not in refused.headers
    for other in ("https://elsewhere.example", "http://localhost:3000"):
        for response in (
            web.options("/mcp", headers={"Origin": other} | wish),
            web.post("/mcp", headers={"Origin": other}),
        ):
            assert "Access-Control-Allow-Origin" not in response.headers


def test_a_tool_may_not_take_readyz_and_a_pattern_does_not_hide_it():
    def served(path):
        tool = {"effect": "read", "rest": f"GET {path}", "input": {"id": {"type": "string"}}}
        handlers = SimpleNamespace(it=lambda args, ctx: {"own": True})
        app = asgi_app(contract_of(spec_of({"it": tool})), handlers)
        return TestClient(app, "http://localhost").get("/readyz?id=1").json()

    with pytest.raises(InputError, match=r"(?s)the server's own route.*Choose another path"):
        served("/readyz")
    assert served("/{id}") == {"status": "ok"}


@pytest.mark.parametrize(
    ("content", "status", "wait"),
    [
        ('{"do": []}', 400, None),
        ("[1]", 400, None),
        ("{", 400, None),
        ('{"do": "refuse"}', 422, None),
        ('{"do": "busy"}', 503, "2"),
        ('{"do": "crash"}', 500, None),
        ('{"seconds": 2}', 504, None),
    ],
)
def test_rest_errors_have_a_status_that_openapi_describes(lab, http, content, status, wait):
    response = http.client.post("/v1/act", content=content)
    assert (response.status_code, response.headers.get("Retry-After")) == (status, wait)
    document = json.loads((lab.folder / "openapi.json").read_text())
    described = document["paths"]["/v1/act"]["post"]["responses"][str(status)]
    jsonschema.validate(
        response.json(), document | described["content"]["application/json"]["schema"]
    )


def test_a_key_used_over_rest_replays_over_mcp(http):
    first = http.client.post("/v1/once", json={}, headers={"Idempotency-Key": '"k"'})
    assert http.call("lab_once", {"idempotency_key": "k"}) == first.json()
    again = http.client.post("/v1/once", headers={"Idempotency-Key": "k"})
    assert (again.json(), again.headers["Idempotent-Replayed"]) == (first.json(), "true")
    for sent, status in (({"do": "other"}, 409), ({"idempotency_key": "not k"}, 400)):
        assert (
            http.client.post("/v1/once", json=sent, headers={"Idempotency-Key": "k"}).status_code
            == status
        )


def test_rest_says_how_long_a_rate_limit_lasts(http):
    *_, last = (http.client.post("/v1/limited") for _ in range(3))
    assert (last.status_code, last.headers["Retry-After"] in "12") == (429, True)


def test_the_app_can_be_mounted_and_takes_the_handlers_tokens(lab, monkeypatch):
    monkeypatch.setenv("LAB_AUTH", "1")
    app = Starlette(routes=[Mount("/tools", asgi_app(lab.contract, hosts=["testserver"]))])
    web = TestClient(app)
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic root"}):
        for path in ("/tools/mcp", "/tools/v1/act"):
            refused = web.post(path, json=request("tools/list"), headers=headers)
            challenge = 'Bearer error="invalid_token"' if "wrong" in str(headers) else "Bearer"
            assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, challenge)
    allowed = web.post(
        "/tools/mcp", json=call("lab_admin"), headers={"Authorization": "bearer root"}
    )
    assert body(allowed.json())["caller"] == "root"


def test_no_handler_ends_the_server_and_sigterm_finishes_the_calls_in_flight(lab):
    with Http(*lab.command, env=lab.env) as server, ThreadPoolExecutor() as pool:
        for wild, code in (("subtask", "INTERNAL_ERROR"), ("thread", "TIMEOUT")):
            assert server.call("lab_act_async", {"do": wild})["error"] == code
        answer = pool.submit(server.call, "lab_wait_plain", {"seconds": 1})
        eventually(lambda: "waiting" in server.stderr)
        server.process.send_signal(signal.SIGTERM)
        assert answer.result() == {"waited": True}
        assert server.process.wait() == 0
