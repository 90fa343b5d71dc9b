"""The HTTP headers in which a modern client repeats parts of its request, for proxies to route by.

A server must refuse a request whose headers and body disagree, since a proxy has trusted the
headers and the handler would act on the body.
"""

import base64
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from ...schema.documents import subschemas
from ...schema.values import JsonObject, KeyPath, as_text
from .jsonrpc import HEADER_MISMATCH, Request, RpcError
from .versions import MODERN_VERSIONS, stated_by, unsupported

VERSION_HEADER = "mcp-protocol-version"

Mirrored: TypeAlias = Mapping[str, tuple[str, ...]]
"""The headers that repeat a tool's arguments, each with the path of keys to its argument."""

_NAME_PARAMS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_NAME_PARAMS |= dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_PREFIX, _SUFFIX = "=?base64?", "?="


def mirrored_arguments(schema: object) -> Mirrored:
    """The headers that a schema's `x-mcp-header` keywords ask for.

    If any of those keywords is invalid, clients send none of the headers, so this is empty.
    """
    marks = list(header_marks(schema))
    if any(problem for _, _, problem in marks):
        return {}
    return {f"mcp-param-{name.lower()}": tuple(map(str, path[1::2])) for path, name, _ in marks}


def header_marks(schema: object) -> Iterator[tuple[KeyPath, Any, str]]:
    """Each `x-mcp-header` in a schema: its path, its value, and its problem or else ""."""
    taken = set()
    for path, node in subschemas(schema):
        if "x-mcp-header" not in node:
            continue
        name, problem = node["x-mcp-header"], ""
        if not (isinstance(name, str) and _TOKEN.fullmatch(name)):
            problem = "is not a valid name for a header"
        elif name.lower() in taken:
            problem = "is used twice"
        elif set(path[::2]) != {"properties"}:
            problem = "is on something that `properties` alone does not lead to"
        elif node.get("type") not in ("string", "integer", "boolean"):
            problem = "is not on a string, an integer or a boolean"
        taken.add(str(name).lower())
        yield path, name, problem


def headers_for(method: str, params: JsonObject, mirrored: Mirrored) -> dict[str, str]:
    """The headers that a client must send with a request, apart from the version."""
    values = _repeated_values(method, params, mirrored)
    given = {name: _encoded(value) for name, value in values.items() if value is not None}
    return {"mcp-method": method, **given}


def check_headers(request: Request, headers: Mapping[str, str], mirrored: Mirrored) -> None:
    """Raise an RpcError unless the headers, whose names are in lower case, agree with the body."""
    version, _ = stated_by(request)
    if headers.get(VERSION_HEADER) != version:
        raise _mismatch(VERSION_HEADER)
    if headers.get("mcp-method") != request.method:
        raise _mismatch("mcp-method")
    if version not in MODERN_VERSIONS:
        raise unsupported(version)
    for name, value in _repeated_values(request.method, request.params, mirrored).items():
        if not _agree(headers.get(name), value):
            raise _mismatch(name)


def _repeated_values(method: str, params: JsonObject, mirrored: Mirrored) -> JsonObject:
    """The value that each header must repeat, or None if the header must be absent."""
    name = params.get(_NAME_PARAMS[method]) if method in _NAME_PARAMS else None
    values: JsonObject = {"mcp-name": name} if isinstance(name, str) else {}
    for header, path in mirrored.items():
        value = params.get("arguments")
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        values[header] = None if isinstance(value, dict | list) else value
    return values


def _encoded(value: Any) -> str:
    text = as_text(value)
    if text.isascii() and text.isprintable() and text == text.strip() and not _is_base64(text):
        return text
    return _as_base64(text)


def _as_base64(text: str) -> str:
    return _PREFIX + base64.b64encode(text.encode()).decode() + _SUFFIX


def _is_base64(text: str) -> bool:
    return text.startswith(_PREFIX) and text.endswith(_SUFFIX)


def _agree(header: str | None, value: Any) -> bool:
    if header is None or value is None:
        return header is None and value is None
    text = as_text(value)
    if _is_base64(header):
        return header == _as_base64(text)
    if type(value) in (int, float) and _DECIMAL.fullmatch(header):
        return Decimal(header) == Decimal(text)  # 42 and 42.0 are one number
    return header == text and "\n" not in header  # a line break means that it was sent twice


def _mismatch(header: str) -> RpcError:
    return RpcError(HEADER_MISMATCH, f"The {header} header does not match the request's body.")
