"""Serves a tool as a REST route, with HTTP's own headers and statuses for keys and errors."""

import codecs
import math
from dataclasses import replace
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from ...schema.values import JsonObject, cut, dumps, loads
from ..calls.dispatch import Dispatcher
from ..calls.render.errors import error_reply
from ..contract.names import KEY_FIELD
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.reply import Reply
from ..support.errors import Refusal
from ..support.log import log
from ..support.request_info import RequestInfo
from .asgi import HttpRequest
from .query import path_arguments, query_arguments


class RestEndpoint:
    def __init__(self, dispatcher: Dispatcher, tool: Tool) -> None:
        self._dispatcher = dispatcher
        self._tool = replace(tool, form=None)  # its OpenAPI document has the full schema

    async def __call__(self, http: HttpRequest) -> Response:
        contract, caller = self._dispatcher.contract, http.caller
        try:
            arguments, in_url = self._arguments(Request(http.scope), http.body)
        except Refusal as refusal:
            log(tool=self._tool.name, caller=caller.id, outcome=refusal.code)
            reply = error_reply(contract, self._tool.name, refusal)
        else:
            request_info = RequestInfo(
                headers=http.headers_without_credentials,
                size=len(http.body) + len(http.scope["query_string"]) + len(http.scope["path"]),
                on_missing_scopes=http.needed_scopes.extend,
                is_rest=True,
                given_as_text=in_url,
            )
            reply = await self._dispatcher.call(self._tool, arguments, caller, request_info)
        response = rest_response(contract, reply)
        if http.needed_scopes and caller.authenticated:
            response.headers.update(http.missing_scope_headers())
        return response

    def _arguments(self, request: Request, body: bytes) -> tuple[JsonObject, list[str]]:
        """Merge the arguments in the body, the URL and the Idempotency-Key header.

        It also returns the names of those in the URL.
        """
        try:
            arguments = loads(body.removeprefix(codecs.BOM_UTF8)) if body else {}
        except ValueError as error:
            raise _invalid(f"The body is not JSON: {error}.") from None
        if not isinstance(arguments, dict):
            raise _invalid("The body must be a JSON object.")
        texts = [*query_arguments(self._tool.input.shape, request.query_params)]
        texts += path_arguments(request.path_params).items()
        # A URL holds only text, so it is decoded even where the spec turns repair off.
        given: list[tuple[str, Any]] = []
        for name, text in texts:
            given += self._tool.input.repair({name: text}).items()
        if self._tool.idempotency and (key := request.headers.get("idempotency-key")):
            # The IETF draft quotes the value; most clients do not.
            given.append((KEY_FIELD, key[1:-1] if key[0] == key[-1] == '"' else key))
        for name, value in given:
            if arguments.setdefault(name, value) != value:
                raise _invalid(f"{cut(name)} is given twice, with different values.")
        return arguments, [name for name, _ in texts]


def _invalid(message: str) -> Refusal:
    return Refusal("INVALID_ARGUMENT", message)


def rest_response(contract: Contract, reply: Reply) -> Response:
    headers = {"Idempotent-Replayed": "true"} if reply.replayed else {}
    if reply.encoded_body is None or reply.content[1:]:
        return Response(dumps(reply.as_one_object()), 200, headers, "application/json")
    if reply.error and (wait := (reply.body or {}).get("retry_after_ms")) is not None:
        headers["Retry-After"] = str(math.ceil(wait / 1000))
    status = contract.error(reply.error).status if reply.error else 200
    return Response(reply.content[0]["text"], status, headers, "application/json")
