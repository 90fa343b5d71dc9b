"""The runtime answers without the SDK. Here the SDK's own server shows the right answers."""

import asyncio
import json

import anyio
import pytest
from mcp.server import CacheHint, Server
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS
from starlette.testclient import TestClient

from tests.support.processes import HELLO, MODERN, Stdio, call, request
from tests.support.specs import contract_of, spec_of
from toolcast.runtime import asgi_app
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.wire.headers import headers_for, mirrored_arguments
from toolcast.runtime.wire.versions import ALL_VERSIONS


def sdk_server(contract, handlers):
    """The same tools, with the protocol left to the SDK."""
    dispatcher = Dispatcher(contract, handlers)

    async def list_tools(ctx, params):
        return {"tools": [tool.published for tool in contract.tools], "resultType": "complete"}

    async def call_tool(ctx, params):
        reply = await dispatcher.call(params.name, params.arguments, dispatcher.local)
        return json.loads(reply.to_mcp()) | {"resultType": "complete"}

    return Server(
        contract.name,
        version=contract.version,
        instructions=contract.instructions,
        cache_hints={"tools/list": CacheHint(ttl_ms=300_000)},
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def essence(response):
    return response.get("result"), response.get("error", {}).get("code")


async def answers_of(server, messages):
    to_server, inbox = anyio.create_memory_object_stream(1)
    outbox, from_server = anyio.create_memory_object_stream(1)
    serving = asyncio.create_task(server.run(inbox, outbox, server.create_initialization_options()))
    answers = []
    for message in messages:
        await to_server.send(SessionMessage(jsonrpc_message_adapter.validate_python(message)))
        answer = (await from_server.receive()).message
        answers.append(answer.model_dump(by_alias=True, exclude_none=True))
    to_server.close()
    await serving
    return answers


def test_the_versions_are_ones_that_the_sdk_knows():
    assert set(ALL_VERSIONS) <= set(KNOWN_PROTOCOL_VERSIONS)


@pytest.mark.parametrize("version", [*ALL_VERSIONS, "1999-01-01"])
def test_answers_on_a_connection_are_the_sdks(lab, handlers, version):
    meta = {"_meta": MODERN} if version > "2026" else {}
    hello = request("initialize", **HELLO | {"protocolVersion": version})
    messages = [
        request("server/discover", **meta) if meta else hello,
        request("ping", **meta),
        request("tools/list", **meta),
        request("tools/list", cursor=1, **meta),
        call("lab_echo", {"text": "é\n\u2028"}, "a text id", **meta),
        call("lab_echo", {"count": 0}, **meta),
        call("lab_blocks", None, **meta),
        call("nothing", {}, **meta),
        call("lab_echo", [], **meta),
        call(7, {}, **meta),
        request("tools/call", **meta),
        call("lab_echo", {}, _meta={**meta.get("_meta", {}), "progressToken": []}),
        request("resources/list", **meta),
        request("nothing", **meta),
    ]
    expected = asyncio.run(answers_of(sdk_server(lab.contract, handlers), messages))
    with Stdio(*lab.command, env=lab.env) as server:
        for message, theirs in zip(messages, expected, strict=True):
            ours = server.ask(message)
            assert (ours["id"], essence(ours)) == (theirs["id"], essence(theirs)), message


MIRRORED = {
    "city": {"type": "string", "optional": True, "x-mcp-header": "City"},
    "count": {"type": "integer", "optional": True, "x-mcp-header": "Count"},
    "box": {"optional": True, "fields": {"open": {"type": "boolean", "x-mcp-header": "Open"}}},
}
ROUTING = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "t"}


@pytest.fixture(scope="module")
def both_apps():
    spec = spec_of({"t": {"input": MIRRORED}}, server={"instructions": "Use {t}."})
    contract, handlers = contract_of(spec), type("Tools", (), {"t": lambda *_: {}})()
    theirs = sdk_server(contract, handlers).streamable_http_app(json_response=True)
    with TestClient(theirs, base_url="http://localhost:1") as sdk:
        yield TestClient(asgi_app(contract, handlers), base_url="http://localhost:1"), sdk


def assert_same_over_http(both_apps, message, headers):
    ours, theirs = (app.post("/mcp", json=message, headers=headers) for app in both_apps)
    assert (ours.status_code, essence(ours.json())) == (theirs.status_code, essence(theirs.json()))
    return ours.status_code


@pytest.mark.parametrize(
    ("arguments", "changes", "status"),
    [
        ({}, {}, 200),
        ({}, {"mcp-name": "=?base64?dA==?="}, 200),
        ({}, {"mcp-name": "=?base64?dB==?="}, 400),
        ({}, {"mcp-name": "other"}, 400),
        ({}, {"mcp-name": None}, 400),
        ({}, {"mcp-name": ["t", "t"]}, 400),
        ({}, {"mcp-method": "tools/list"}, 400),
        ({}, {"mcp-protocol-version": "2099-01-01"}, 400),
        ({}, {"mcp-param-city": "Oslo"}, 400),
        ({"city": "Oslo"}, {}, 400),
        ({"city": "Oslo"}, {"mcp-param-city": "Oslo"}, 200),
        ({"city": "Oslo"}, {"mcp-param-city": "oslo"}, 400),
        ({"city": "a\nb"}, {"mcp-param-city": ["a", "b"]}, 400),
        ({"city": "Århus"}, {"mcp-param-city": "=?base64?w4VyaHVz?="}, 200),
        ({"city": None}, {}, 200),
        ({"city": []}, {"mcp-param-city": "[]"}, 400),
        ({"count": 42}, {"mcp-param-count": "42.0"}, 200),
        ({"count": 42}, {"mcp-param-count": "4.2e1"}, 400),
        ({"count": 2**60}, {"mcp-param-count": str(2**60 + 1)}, 400),
        ({"box": {"open": True}}, {"mcp-param-open": "true"}, 200),
        ({"box": {"open": True}}, {"mcp-param-open": "1"}, 400),
    ],
)
def test_headers_are_held_to_the_body_as_the_sdk_holds_them(both_apps, arguments, changes, status):
    headers = [
        (name, value)
        for name, given in (ROUTING | changes).items()
        for value in ([given] if isinstance(given, str) else given or [])
    ]
    assert assert_same_over_http(both_apps, call("t", arguments, _meta=MODERN), headers) == status


@pytest.mark.parametrize(
    ("method", "meta"),
    [
        ("server/discover", MODERN),
        ("tools/list", MODERN),
        ("tools/list", dict([*MODERN.items()][:1])),
        ("tools/list", {}),
        ("ping", MODERN),
        ("initialize", MODERN),
    ],
)
def test_modern_requests_over_http_get_the_sdks_answers(both_apps, method, meta):
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": method}
    assert_same_over_http(both_apps, request(method, _meta=meta), headers)


@pytest.mark.parametrize("city", ["Oslo", " Oslo", "Århus", "a\r\nb: c", "=?base64?dA==?=", ""])
def test_the_sdk_takes_the_headers_that_the_audit_sends(both_apps, city):
    message = call("t", {"city": city, "count": 3, "box": {"open": False}}, _meta=MODERN)
    mirrored = mirrored_arguments(spec_of({"t": {"input": MIRRORED}}).tools[0].input.schema)
    headers = ROUTING | headers_for("tools/call", message["params"], mirrored)
    assert assert_same_over_http(both_apps, message, headers) == 200
