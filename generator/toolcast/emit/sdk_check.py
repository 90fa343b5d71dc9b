"""A second opinion on a tool list, from the models that the MCP SDK's clients read it with.

A server answers without importing the SDK, so its list is checked here, once, before it is written.
"""

from itertools import product

from ..runtime.protocol.versions import HANDSHAKE_VERSIONS, MODERN_VERSIONS, before_2026
from ..schema.documents import dotted
from ..schema.values import JsonObject
from ..spec import InputError, Spec
from ..spec.other_lists import LISTS

_ERAS: dict[str, JsonObject] = {
    HANDSHAKE_VERSIONS[-1]: {},
    MODERN_VERSIONS[-1]: {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"},
}


def check_with_sdk(spec: Spec) -> None:
    # Imported here, since this takes longer than all else that a command imports.
    from mcp_types.methods import validate_server_result
    from pydantic import ValidationError

    for (member, entries), (version, members) in product(spec.listing.items(), _ERAS.items()):
        try:
            method = LISTS.get(member, "tools/list")
            sent = entries if version in MODERN_VERSIONS else list(map(before_2026, entries))
            validate_server_result(method, version, {member: sent, **members})
        except ValidationError as error:
            first = error.errors()[0]
            _, index, *place = first["loc"]
            name = entries[int(index)]["name"]
            message = f"a client of {version} would refuse {dotted(place)}: {first['msg']}"
            raise InputError.of(spec.source, "invalid-tool", f"{name}: {message}") from None
