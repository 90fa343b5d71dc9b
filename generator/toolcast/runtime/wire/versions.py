"""The protocol's versions, which fall into two eras.

Up to 2025, a client names its version and capabilities once, in the `initialize` handshake.
From 2026, which is called modern here, it repeats them in the `_meta` of every request.
"""

from ...schema.documents import allows_non_object
from ...schema.values import JsonObject, cut
from .jsonrpc import INVALID_PARAMS, UNSUPPORTED_VERSION, Request, RpcError

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_VERSIONS = ("2026-07-28",)
ALL_VERSIONS = (*HANDSHAKE_VERSIONS, *MODERN_VERSIONS)
BATCH_VERSION = "2025-03-26"
"""The only version that has JSON-RPC batches."""
# The first version that has each of these. Versions are dates, so they compare as text.
AUDIO_SINCE = "2025-03-26"
LINKS_SINCE = "2025-06-18"
FORMS_SINCE = "2025-06-18"
ARRAYS_IN_FORMS_SINCE = "2025-11-25"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo"
TASKS_KEY = "io.modelcontextprotocol/tasks"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"


def is_modern(request: Request) -> bool:
    return VERSION_KEY in request.meta and request.method != "initialize"


def stated_by(request: Request) -> tuple[str, JsonObject]:
    """The version and capabilities that a modern request states. The version may be unknown."""
    version, capabilities = request.meta.get(VERSION_KEY), request.meta.get(CAPABILITIES_KEY)
    if not isinstance(version, str) or not isinstance(capabilities, dict):
        problem = f"_meta needs the string {VERSION_KEY} and the object {CAPABILITIES_KEY}."
        raise RpcError(INVALID_PARAMS, problem)
    return version, capabilities


def unsupported(version: str) -> RpcError:
    data = {"supported": MODERN_VERSIONS, "requested": cut(version, 200)}
    return RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", data)


def before_2026(entry: JsonObject) -> JsonObject:
    """A list's entry for an older client, which accepts only an object as an output schema."""
    older = dict(entry)
    if "outputSchema" in entry and allows_non_object(entry["outputSchema"]):
        del older["outputSchema"]
    for member in older.keys() & {"inputSchema", "outputSchema"}:
        older[member] = _without_boolean_properties(entry[member])
    return older


def _without_boolean_properties(schema: JsonObject) -> JsonObject:
    """An older client also needs each property's schema to be an object, not `true` or `false`."""
    properties = schema.get("properties", {})
    spelled_out: JsonObject = {
        name: {} if node else {"not": {}}
        for name, node in properties.items()
        if isinstance(node, bool)
    }
    return schema | {"properties": properties | spelled_out} if spelled_out else schema
