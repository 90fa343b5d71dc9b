"""JSON-RPC framing: bytes to a request, and an answer for anything that is not one."""

import codecs
import re
from dataclasses import dataclass
from typing import Any

from ...schema.values import JsonObject, loads
from .. import limits

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
EDGE_BYTES = 512

# Clients put the id before or after the params, so it can be read off a broken message's ends.
_ID = rb'"id"\s*:\s*(-?\d{1,20}(?![\d.eE])|"[^"\\]{0,200}")'
_MEMBER = rb'\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_ID_FIRST = re.compile(rb"\s*\{(?:" + _MEMBER + rb",)*\s*" + _ID)
_ID_LAST = re.compile(rb",\s*" + _ID + rb"\s*(?:," + _MEMBER + rb")*\}\s*$")


@dataclass(slots=True)
class Request:
    id: str | int | None
    """None for a notification."""
    method: str
    params: JsonObject | None

    @property
    def meta(self) -> JsonObject:
        meta = self.params.get("_meta") if self.params else None
        return meta if isinstance(meta, dict) else {}


class MalformedError(Exception):
    def __init__(self, request_id: str | int | None, code: int, message: str) -> None:
        self.response = error_response(request_id, code, message)


def error_response(
    request_id: str | int | None, code: int, message: str, data: Any = None
) -> JsonObject:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "id": request_id, "error": error}


def too_large(head: bytes, tail: bytes) -> JsonObject:
    message = f"The message is over the limit of {limits.MESSAGE_BYTES} bytes."
    return error_response(_find_id(head, tail), INVALID_REQUEST, message)


def read_request(data: bytes) -> Request | None:
    """None for a response, which needs no answer: this server sends no requests."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        message = loads(data)
    except ValueError as error:
        found = _find_id(data[:EDGE_BYTES], data[-EDGE_BYTES:])
        raise MalformedError(found, PARSE_ERROR, f"Invalid JSON: {error}") from None
    if not isinstance(message, dict):
        problem = "A message must be one JSON object; batches are not supported."
        raise MalformedError(None, INVALID_REQUEST, problem)
    request_id, method, params = message.get("id"), message.get("method"), message.get("params")
    if method is None and ("result" in message or "error" in message):
        return None
    if "id" in message and type(request_id) not in (str, int):
        raise MalformedError(None, INVALID_REQUEST, "id must be a string or an integer.")
    if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise MalformedError(request_id, INVALID_REQUEST, 'Send "jsonrpc": "2.0" and a method.')
    if params is not None and not isinstance(params, dict):
        if request_id is None:
            return None
        raise MalformedError(request_id, INVALID_PARAMS, "params must be an object.")
    return Request(request_id, method, params)


def _find_id(head: bytes, tail: bytes) -> str | int | None:
    found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
    try:
        return loads(found[1]) if found else None
    except ValueError:
        return None
