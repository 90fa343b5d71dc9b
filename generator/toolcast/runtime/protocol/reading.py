"""The methods that read a resource, get a prompt and complete an argument of either."""

from collections.abc import Mapping
from typing import Any

from ...schema.repair import from_text
from ...schema.values import JsonObject, as_text, cut
from .. import limits
from ..contract import Contract, Tool
from ..dispatch import Dispatcher
from ..errors import Refusal
from ..reply import Reply, failure
from . import calling, jsonrpc
from .exchange import Exchange
from .jsonrpc import RpcError

_FILE_TTL_MS = 300_000


def read_resource(dispatcher: Dispatcher, exchange: Exchange) -> None:
    from ..resources import find_resource

    contract, uri = dispatcher.contract, exchange.request.params["uri"]

    def finish(reply: Reply) -> None:
        if reply.error is None:
            ttl_ms = 0 if resource.data is None else _FILE_TTL_MS
            return exchange.succeed({"contents": reply.content} | exchange.caching(ttl_ms))
        error = calling.rpc_error(contract, reply, uri=cut(uri, limits.URI_CHARS))
        if reply.error == "NOT_FOUND" and not exchange.is_modern:
            error.code = jsonrpc.RESOURCE_NOT_FOUND
        exchange.fail(error)

    try:
        resource, texts = find_resource(contract.resources, uri)
    except Refusal as refusal:
        return finish(failure(contract, "resource", refusal))
    calling.run(dispatcher, exchange, resource, typed(resource, texts), finish, uri)


def get_prompt(dispatcher: Dispatcher, exchange: Exchange) -> None:
    contract, params = dispatcher.contract, exchange.request.params
    prompt = _prompt(contract, params["name"])

    def finish(reply: Reply) -> None:
        if reply.error:
            return exchange.fail(calling.rpc_error(contract, reply))
        about = {"description": prompt.description} if prompt.description else {}
        exchange.succeed({**about, "messages": reply.content})

    calling.run(dispatcher, exchange, prompt, typed(prompt, params.get("arguments") or {}), finish)


def typed(tool: Tool, texts: Mapping[str, Any]) -> JsonObject:
    """A URI and a prompt's form hold only text, in which a field left blank is an absent one."""
    root = tool.input.shape
    return {
        name: from_text(shape, text) if shape and isinstance(text, str) else text
        for name, text in texts.items()
        for shape in [root.properties.get(name)]
        if text != "" or name in root.required
    }


def complete(dispatcher: Dispatcher, exchange: Exchange) -> None:
    contract, params = dispatcher.contract, exchange.request.params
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
    """The arguments that complete by themselves, each with its values."""
    found = {
        name: shape.choices or ([True, False] if shape.is_only("boolean") else [])
        for name, shape in tool.input.shape.properties.items()
    }
    return {
        n: [as_text(v) for v in values if v is not None] for n, values in found.items() if values
    }


def _prompt(contract: Contract, name: object) -> Tool:
    for prompt in contract.prompts:
        if prompt.name == name:
            return prompt
    raise RpcError(jsonrpc.INVALID_PARAMS, f"No prompt is named {cut(str(name))}.")
