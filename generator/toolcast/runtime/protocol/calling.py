"""Starts the call that a request asks for, and passes its progress and questions to the client."""

import asyncio
import math
from dataclasses import replace
from functools import partial

from ...schema.values import JsonObject, cut, without_nulls
from ..calls.render.errors import error_reply
from ..calls.render.showing import shown
from ..contract.tool import Kind, Tool
from ..handlers.reply import Reply
from ..support import limits
from ..support.errors import Refusal
from ..support.request_info import Progress, RequestInfo
from ..wire import jsonrpc
from ..wire.jsonrpc import RpcError
from ..wire.versions import ARRAYS_IN_FORMS_SINCE, LINKS_SINCE
from . import hosts
from .exchange import ELICIT, Exchange, Finish
from .older import FormWithoutArrays, block_for


def run(
    exchange: Exchange,
    target: str | Tool,
    arguments: JsonObject | None,
    finish: Finish,
    uri: str | None = None,
) -> None:
    """Start a call of a tool, resource or prompt. `finish` gets its reply."""
    request_info = request_info_of(exchange, uri)
    tool = exchange.contract.by_name.get(target) if isinstance(target, str) else target
    if tool and tool.kind != "tool":
        request_info.rpc_code = partial(_rpc_code, exchange)
    if tool and tool.job:
        request_info.takes_jobs, request_info.wants_task = True, exchange.takes_tasks
    if tool and tool.may_ask:
        relays = tool.action and tool.action.relays_questions and not tool.job
        if exchange.is_modern:
            finish = _with_question_as_result(exchange, request_info, finish)
            if relays and (exchange.can_ask or request_info.state):
                return _with_call_held(exchange, tool, arguments, request_info, finish)
        elif exchange.can_ask:
            return _with_question_as_request(exchange, tool, arguments, request_info, finish)
    exchange.start_call(target, arguments, request_info, finish)


def request_info_of(exchange: Exchange, uri: str | None = None) -> RequestInfo:
    request, client = exchange.request, exchange.client
    token = request.meta.get("progressToken")
    progress = None if token is None else _progress(exchange, token)
    info = RequestInfo(request.id, request.meta, client.headers, exchange.version, progress, uri)
    info.size, info.on_missing_scopes = request.size, client.on_missing_scopes
    return info


def tool_result(exchange: Exchange, tool: Tool | None, reply: Reply) -> bytes:
    """A tool's reply as the result of `tools/call`, for this client's version and host."""
    reply = shown(exchange.contract, tool, reply)
    # One object, as text and as the body, suits every version and most hosts as it is.
    if not reply.is_one_object or exchange.host.cuts_end_after:
        if (version := exchange.version) < LINKS_SINCE:
            blocks = [block_for(version, each, n) for n, each in enumerate(reply.content, 1)]
            reply = replace(reply, content=blocks)
        reply = hosts.reply_for(exchange.host, tool, reply)
    return reply.to_mcp(exchange.is_modern)


def rpc_error(exchange: Exchange, reply: Reply, **more: object) -> RpcError:
    """An error reply as a JSON-RPC error, for methods whose result cannot report one."""
    body = shown(exchange.contract, None, reply).body or {}
    return RpcError(_rpc_code(exchange, body["error"]), body["message"], body | more)


def _rpc_code(exchange: Exchange, error: str) -> int:
    is_a_read = exchange.request.method == "resources/read"
    if error == "NOT_FOUND" and is_a_read and not exchange.is_modern:
        return jsonrpc.RESOURCE_NOT_FOUND
    is_callers_fault = exchange.contract.error(error).status < 500
    return jsonrpc.INVALID_PARAMS if is_callers_fault else jsonrpc.INTERNAL_ERROR


def trace_miss(exchange: Exchange, kind: Kind, error: str, uri: str | None = None) -> None:
    """Give a span to a request that names no resource or prompt, and so starts no call."""
    info = request_info_of(exchange, uri)
    info.rpc_code = partial(_rpc_code, exchange)
    if span := exchange.dispatcher.span(kind, None, info):
        span.end(error, "")


def _with_question_as_result(
    exchange: Exchange, request_info: RequestInfo, finish: Finish
) -> Finish:
    """A modern client gets a question as the response, and repeats its request with the answer."""
    params = exchange.request.params
    request_info.can_ask = exchange.can_ask
    request_info.responses = params.get("inputResponses")
    request_info.state = params.get("requestState")

    def finish_or_ask(reply: Reply) -> None:
        if reply.asked:
            exchange.end_with_question(reply.asked)
        elif reply.error == "INVALID_REQUEST_STATE":  # the client's fault, and not the model's
            exchange.fail(rpc_error(exchange, reply))
        else:
            finish(reply)

    return finish_or_ask


def _with_call_held(
    exchange: Exchange, tool: Tool, arguments: JsonObject | None, info: RequestInfo, finish: Finish
) -> None:
    """Start a call whose back end may ask a modern client, or else go on with one that has."""
    from . import holding

    current = holding.OpenRequest(exchange, finish, info.progress)
    if not holding.is_held(info.state):
        held = holding.HeldCall(current)
        info.ask = held.ask if exchange.can_ask else None
        info.progress = info.progress and held.progress
        exchange.start_call(tool, arguments, info, held.finish)
    elif not holding.resume(info.state, current):
        message = "No call waits here under this requestState."
        hint = "Check whether the call took effect, before you make it again without requestState."
        refusal = Refusal("INVALID_REQUEST_STATE", message, hint=hint)
        finish(error_reply(exchange.contract, tool.label, refusal))


def _with_question_as_request(
    exchange: Exchange, tool: Tool, arguments: JsonObject | None, info: RequestInfo, finish: Finish
) -> None:
    """An older client gets each question as a request, while its own request stays open."""

    async def ask(key: str, params: JsonObject) -> JsonObject | None:
        if exchange.version >= ARRAYS_IN_FORMS_SINCE:
            return await exchange.ask(ELICIT, params)
        form = FormWithoutArrays(params)
        response = await exchange.ask(ELICIT, form.params)
        return response and form.read(response)

    async def call() -> None:
        credential, catalogue = exchange.client.credential, exchange.client.catalogue
        finish(await exchange.dispatcher.call(tool, arguments, credential, info, ask, catalogue))

    exchange.on_cancel = asyncio.create_task(call()).cancel


def _progress(exchange: Exchange, token: str | int) -> Progress:
    reached = -math.inf

    def report(done: float, total: float | None, message: str | None) -> None:
        nonlocal reached
        if done > reached:  # MCP allows progress only to rise
            reached = done
            params = {"progressToken": token, "progress": done, "total": total}
            params["message"] = message and cut(message, limits.MESSAGE_CHARS)
            exchange.notify("notifications/progress", without_nulls(params))

    return report
