"""The methods that read a resource, get a prompt and complete an argument of either."""

from collections.abc import Mapping
from typing import Any

from ...schema.repair import from_text
from ...schema.values import JsonObject, as_text, cut
from ..calls.render.errors import error_reply
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.reply import Reply
from ..support import limits
from ..support.errors import Refusal
from ..wire import jsonrpc
from ..wire.jsonrpc import RpcError
from . import calling
from .exchange import Exchange
from .older import block_for

_FILE_TTL_MS = 300_000


def read_resource(exchange: Exchange) -> None:
    from ..app.resources import find_resource

    contract, uri = exchange.contract, exchange.request.params["uri"]

    def finish(reply: Reply) -> None:
        if reply.error is None:
            ttl_ms = 0 if resource.data is None else _FILE_TTL_MS
            return exchange.succeed({"contents": reply.content} | exchange.caching(ttl_ms))
        exchange.fail(calling.rpc_error(exchange, reply, uri=cut(uri, limits.URI_CHARS)))

    try:
        resource, texts = find_resource(contract.resources, uri)
    except Refusal as refusal:
        calling.trace_miss(exchange, "resource", refusal.code, cut(uri, limits.URI_CHARS))
        return finish(error_reply(contract, "resource", refusal))
    calling.run(exchange, resource, arguments_from_text(resource, texts), finish, uri)


def get_prompt(exchange: Exchange) -> None:
    contract, params = exchange.contract, exchange.request.params
    try:
        prompt = _prompt(contract, params["name"])
    except RpcError:
        calling.trace_miss(exchange, "prompt", "NOT_FOUND")
        raise

    def finish(reply: Reply) -> None:
        if reply.error:
            return exchange.fail(calling.rpc_error(exchange, reply))
        about = {"description": prompt.description} if prompt.description else {}
        messages = [
            message | {"content": block_for(exchange.version, message["content"], number)}
            for number, message in enumerate(reply.content, 1)
        ]
        exchange.succeed({**about, "messages": messages})

    arguments = arguments_from_text(prompt, params.get("arguments") or {})
    calling.run(exchange, prompt, arguments, finish)


def arguments_from_text(tool: Tool, texts: Mapping[str, Any]) -> JsonObject:
    """Convert the text of a URI's variables or a prompt's arguments to their declared types."""
    root, arguments = tool.input.shape, {}
    for name, text in texts.items():
        if text == "" and name not in root.required:  # the field was left blank
            continue
        shape = root.properties.get(name)
        arguments[name] = from_text(shape, text) if shape and isinstance(text, str) else text
    return arguments


def complete(exchange: Exchange) -> None:
    contract, params = exchange.contract, exchange.request.params
    reference, argument = params["ref"], params["argument"]
    name, start = argument.get("name"), argument.get("value")
    if not (isinstance(name, str) and isinstance(start, str)):
        raise RpcError(jsonrpc.INVALID_PARAMS, "params.argument needs a name and a value.")
    if reference.get("type") == "ref/prompt":
        tool = _prompt(contract, reference.get("name"))
    elif found := [each for each in contract.resources if each.uri == reference.get("uri")]:
        tool = found[0]
    else:
        raise RpcError(jsonrpc.INVALID_PARAMS, "params.ref names no prompt or resource template.")
    values = [v for v in choices(tool).get(name, ()) if v.lower().startswith(start.lower())]
    most = limits.COMPLETIONS
    completion = {"values": values[:most], "total": len(values), "hasMore": len(values) > most}
    exchange.succeed({"completion": completion})


def choices(tool: Tool) -> dict[str, list[str]]:
    """The values that completion can offer for each argument that is an enum or a boolean."""
    found = {}
    for name, shape in tool.input.shape.properties.items():
        if values := shape.choices or ([True, False] if shape.is_only("boolean") else []):
            found[name] = [as_text(value) for value in values if value is not None]
    return found


def _prompt(contract: Contract, name: object) -> Tool:
    for prompt in contract.prompts:
        if prompt.name == name:
            return prompt
    raise RpcError(jsonrpc.INVALID_PARAMS, f"No prompt is named {cut(str(name))}.")
