"""JSON-RPC: reading bytes as messages, and writing responses."""

import codecs
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ...schema.values import JsonObject, dumps, loads
from ..support import limits

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESOURCE_NOT_FOUND = -32002  # before 2026
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022
REQUEST_CANCELLED = -32800

EDGE_BYTES = 512
"""How much of each end of a broken or oversize message is searched for its id."""

# Clients put the id before or after the params, so it can be read off a broken message's ends.
_ID = rb'"id"\s*:\s*(-?\d{1,20}(?![\d.eE])|"[^"\\]{0,200}")'
_MEMBER = rb'\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_ID_FIRST = rb"\s*\{(?:" + _MEMBER + rb",)*\s*" + _ID
_ID_LAST = rb",\s*" + _ID + rb"\s*(?:," + _MEMBER + rb")*\}\s*$"

RequestId: TypeAlias = str | int


class RpcError(Exception):
    """The error of a JSON-RPC response. A tool's own errors are results, and never this."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data

    def response(self, request_id: RequestId | None) -> bytes:
        error = {"code": self.code, "message": str(self)}
        if self.data is not None:
            error["data"] = self.data
        # JSON-RPC has null for an id that is not known, but MCP and its clients want none.
        known_id = {} if request_id is None else {"id": request_id}
        return dumps({"jsonrpc": "2.0", **known_id, "error": error})


@dataclass(slots=True, repr=False, eq=False)
class Request:
    id: RequestId
    method: str
    params: JsonObject
    meta: JsonObject
    size: int
    """The size of the request in bytes."""


class Notification(NamedTuple):
    method: str
    params: JsonObject


class Response(NamedTuple):
    """The client's answer to a request from the server. `result` is None if it is an error."""

    id: RequestId | None
    result: JsonObject | None


class Malformed(NamedTuple):
    """Something that is not a valid message, and the error to answer it with."""

    id: RequestId | None
    error: RpcError


Message: TypeAlias = Request | Notification | Response | Malformed


def read_message(data: bytes) -> Message | list[Message]:
    """One message, or a batch of them. Bad input gives a Malformed, and never an exception."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        value = loads(data)
    except ValueError as error:
        found = _find_id(data[:EDGE_BYTES], data[-EDGE_BYTES:])
        return Malformed(found, RpcError(PARSE_ERROR, f"Invalid JSON: {error}"))
    if not isinstance(value, list):
        return _message(value, len(data))
    if not 0 < len(value) <= limits.BATCH_MESSAGES:
        return invalid(None, f"A batch must hold 1 to {limits.BATCH_MESSAGES} messages.")
    return [_message(each, len(dumps(each))) for each in value]


def _message(value: Any, size: int) -> Message:
    if not isinstance(value, dict):
        return invalid(None, "A message must be a JSON object.")
    request_id, method, params = value.get("id"), value.get("method"), value.get("params")
    has_usable_id = type(request_id) in (str, int)
    if method is None and ("result" in value or "error" in value):
        result = value.get("result") if isinstance(value.get("result"), dict) else None
        return Response(request_id if has_usable_id else None, result)
    if not has_usable_id and "id" in value:
        return invalid(None, "id must be a string or an integer.")
    if value.get("jsonrpc") != "2.0" or not isinstance(method, str):
        return invalid(request_id, 'Send "jsonrpc": "2.0" and a method.')
    if request_id is None:
        return Notification(method, params if isinstance(params, dict) else {})
    if params is None:
        params = {}
    elif not isinstance(params, dict):
        return Malformed(request_id, RpcError(INVALID_PARAMS, "params must be an object."))
    if (meta := params.get("_meta")) is None:
        meta = {}
    elif not isinstance(meta, dict):
        return Malformed(request_id, RpcError(INVALID_PARAMS, "params._meta must be an object."))
    return Request(request_id, method, params, meta, size)


def notification(method: str, params: JsonObject) -> bytes:
    return dumps({"jsonrpc": "2.0", "method": method, "params": params})


def invalid(request_id: RequestId | None, problem: str) -> Malformed:
    return Malformed(request_id, RpcError(INVALID_REQUEST, problem))


def oversize_message(head: bytes, tail: bytes) -> Malformed:
    """The error for a message that was too long to keep, given its first and last bytes."""
    problem = f"The message is over the limit of {limits.MESSAGE_BYTES} bytes."
    return invalid(_find_id(head, tail), problem)


def _find_id(head: bytes, tail: bytes) -> RequestId | None:
    found = re.match(_ID_FIRST, head) or re.search(_ID_LAST, tail)
    try:
        return loads(found[1]) if found else None
    except ValueError:
        return None
