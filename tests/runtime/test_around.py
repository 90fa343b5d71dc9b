"""`around_call` and tracing."""

import asyncio
import json
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.api import Api
from tests.support.processes import ROOT, Stdio, call, request
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import ForbiddenError, NotFoundError
from toolcast.runtime.support.errors import SetupError
from toolcast.testing import Client

WRITE = """{effect: write, idempotency: {key: optional}, input: {n: {type: integer, default: 1}}}"""
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def client_of(hook, handler=lambda args, ctx: {"n": args.n}, tool=WRITE):
    contract = contract_of(spec_of({"it": from_yaml(tool)}))
    return Client(contract, SimpleNamespace(it=handler, around_call=hook))


def test_the_hook_sees_valid_calls_replays_and_errors_and_cannot_change_the_arguments():
    seen = []

    async def hook(call, proceed):
        n = call.arguments.pop("n")
        reply = await proceed()
        seen.append(
            (call.tool, call.read_only, call.context.caller, n, reply.error, reply.replayed)
        )
        return reply

    def handler(args, ctx):
        if args.n == 2:
            raise NotFoundError
        return {"n": args.n, "on_a_thread": threading.current_thread().name == "toolcast-worker"}

    with client_of(hook, handler) as client:
        for _ in range(2):
            assert client.call("it", idempotency_key="k") == {"n": 1, "on_a_thread": True}
        assert client.error("it", n="2")["error"] == "NOT_FOUND"
        assert client.error("it", n="x")["error"] == "INVALID_ARGUMENT"
    about = ("it", False, "local")
    assert seen == [
        (*about, 1, None, False),
        (*about, 1, None, True),
        (*about, 2, "NOT_FOUND", False),
    ]


async def refuses(call, proceed):
    raise ForbiddenError


async def fails_late(call, proceed):
    await proceed()
    raise ForbiddenError


async def forgets_to_return(call, proceed):
    await proceed()


async def proceeds_twice(call, proceed):
    await proceed()
    return await proceed()


async def uses_the_store(call, proceed):
    return call.context.db


@pytest.mark.parametrize(
    ("hook", "code", "runs"),
    [
        (refuses, "FORBIDDEN", 0),
        (fails_late, "FORBIDDEN", 1),
        (forgets_to_return, "INTERNAL_ERROR", 1),
        (proceeds_twice, "INTERNAL_ERROR", 1),
        (uses_the_store, "INTERNAL_ERROR", 0),
    ],
)
def test_an_error_from_the_hook_says_whether_the_call_took_effect(hook, code, runs):
    ran = []
    with client_of(hook, lambda args, ctx: ran.append(1) or {}) as client:
        error = client.error("it")
    assert (error["error"], len(ran), "took effect" in error["hint"]) == (code, runs, bool(runs))


def test_the_timeout_covers_the_hook_and_stops_a_plain_handler_behind_it():
    stopped = threading.Event()

    async def hook(call, proceed):
        await asyncio.sleep(call.arguments["n"])
        return await proceed()

    def handler(args, ctx):
        while not ctx.cancelled:
            stopped.wait(0.01)
        stopped.set()

    tool = "{effect: read, timeout: 200ms, input: {n: {type: integer}}}"
    with client_of(hook, handler, tool) as client:
        assert [client.error("it", n=n)["error"] for n in (60, 0)] == ["TIMEOUT"] * 2
        assert stopped.wait(20)


def test_a_plain_hook_is_refused_and_a_tool_of_that_name_has_another_method():
    with pytest.raises(SetupError, match="async def around_call"):
        client_of(lambda call, proceed: proceed())
    contract = contract_of(spec_of({"around_call": {}}))
    with pytest.raises(SetupError, match="add `def around_call_"):
        Client(contract, SimpleNamespace(around_call=lambda args, ctx: {"a": 1})).call(
            "around_call"
        )
    with Client(contract, SimpleNamespace(around_call_=lambda args, ctx: {"a": 1})) as client:
        assert client.call("around_call") == {"a": 1}


@pytest.mark.parametrize("tool", ["plain", "waiting"])
def test_a_calls_span_has_the_clients_parent_and_holds_the_handlers_and_the_upstreams(tool):
    program = Path(__file__).with_name("traced.py")
    meta = {"traceparent": f"00-{TRACE}-{PARENT}-01"}
    with (
        Api() as api,
        Stdio(sys.executable, program, api.url, env={"PYTHONPATH": str(ROOT)}) as server,
    ):
        server.ask(call(tool, id=7, _meta=meta))
        server.ask(call(tool, {"undeclared": 1}, _meta={"traceparent": 5}))
        own, request_span, whole, refused = server.call("spans")["spans"]
    assert (whole["name"], whole["kind"]) == (f"tools/call {tool}", "SpanKind.SERVER")
    assert (whole["context"]["trace_id"], whole["parent_id"]) == (f"0x{TRACE}", f"0x{PARENT}")
    assert {
        "mcp.method.name": "tools/call",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "jsonrpc.request.id": "7",
    }.items() <= whole["attributes"].items()
    assert own["parent_id"] == request_span["parent_id"] == whole["context"]["span_id"]
    assert request_span["attributes"]["url.full"] == f"{api.url}/things"
    sent = api.last.headers["traceparent"].split("-")
    assert sent[1:3] == [TRACE, request_span["context"]["span_id"][2:]]
    assert (refused["parent_id"], refused["attributes"]["error.type"]) == (None, "tool_error")
    assert "hush" not in json.dumps([own, request_span, whole])


def test_a_failed_resources_or_prompts_span_has_the_code_that_was_sent():
    program = Path(__file__).with_name("traced.py")
    requests = [request("resources/read", uri=uri) for uri in ("a://absent", "a://bad", "b://x")]
    for prompt, name in (("review", "absent"), ("review", "bad"), ("other", "")):
        requests.append(request("prompts/get", name=prompt, arguments={"name": name}))
    with Stdio(
        sys.executable, program, "http://127.0.0.1", env={"PYTHONPATH": str(ROOT)}
    ) as server:
        errors = [server.ask(each)["error"] for each in requests]
        spans = server.call("spans")["spans"]
    assert [each["code"] for each in errors] == [-32002, -32603, -32002, -32602, -32603, -32602]
    for sent, error, span in zip(requests, errors, spans, strict=True):
        said, status = span["attributes"], span["status"]
        assert said["mcp.method.name"] == sent["method"]
        assert said["rpc.status_code"] == str(error["code"])
        if error["code"] == -32603:
            assert (said["error.type"], status["description"]) == ("-32603", error["message"])
        else:  # the caller's mistake is not the server's failure
            assert ("error.type" in said, status["status_code"]) == (False, "UNSET")


def test_a_server_imports_only_what_it_uses(lab):
    command = (lab.command[0], "-X", "importtime", *lab.command[1:])
    with Stdio(*command, env=lab.env) as server:
        server.ask(request("tools/list"))
        server.call("lab_echo", {"text": "a"})
        imported = server.stderr
    assert "toolcast.runtime.calls.dispatch" in imported
    unused = (
        *("contract.media", "contract.prompts", "contract.questions", "contract.resources"),
        *("app.toolsets", "support.tracing", "handlers.hook", "backends.http"),
    )
    assert not [
        name for name in ("opentelemetry", *(f"runtime.{n}" for n in unused)) if name in imported
    ]


def test_the_hook_and_the_handler_have_one_ctx():
    contexts = []

    async def hook(call, proceed):
        contexts.append(call.context)
        return await proceed()

    with client_of(hook, lambda args, ctx: {"same": ctx is contexts[0]}) as client:
        assert client.call("it") == {"same": True}
