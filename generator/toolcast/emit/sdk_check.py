"""A second opinion on a tool list, from the models that the MCP SDK's clients read it with.

A server answers without importing the SDK, so its list is checked here, once, before it is written.
"""

from ..runtime.protocol.versions import HANDSHAKE_VERSIONS, MODERN_VERSIONS
from ..schema.documents import dotted
from ..schema.values import JsonObject
from ..spec import InputError, Spec

_ERAS: dict[str, JsonObject] = {
    HANDSHAKE_VERSIONS[-1]: {},
    MODERN_VERSIONS[-1]: {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"},
}


def check_with_sdk(spec: Spec) -> None:
    # Imported here, since this takes longer than all else that a command imports.
    from mcp_types.methods import validate_server_result
    from pydantic import ValidationError

    tools = [tool.published for tool in spec.tools]
    for version, members in _ERAS.items():
        try:
            validate_server_result("tools/list", version, {"tools": tools, **members})
        except ValidationError as error:
            first = error.errors()[0]
            _, index, *place = first["loc"]
            tool = spec.tools[int(index)]
            message = f"a client of {version} would refuse {dotted(place)}: {first['msg']}"
            raise InputError.of(spec.source, "invalid-tool", f"{tool.name}: {message}") from None
