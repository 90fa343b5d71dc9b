"""Checking a server's lists against the models with which the MCP SDK's clients read them.

A server answers without importing the SDK, so its lists are checked here, before they are written.
"""

from itertools import product

from ..runtime.wire.versions import HANDSHAKE_VERSIONS, MODERN_VERSIONS, before_2026
from ..schema.documents import dotted
from ..schema.values import JsonObject
from ..spec import InputError, Spec
from ..spec.lists.others import LISTS

# The protocol versions to check, each with the other members that its list results need.
_VERSIONS: dict[str, JsonObject] = {
    HANDSHAKE_VERSIONS[-1]: {},
    MODERN_VERSIONS[-1]: {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"},
}


def check_with_sdk(spec: Spec) -> None:
    # Imported here, since this takes longer than all else that a command imports.
    from mcp_types.methods import validate_server_result
    from pydantic import ValidationError

    for (member, entries), version in product(spec.listing.items(), _VERSIONS):
        method = LISTS.get(member, "tools/list")
        sent = entries if version in MODERN_VERSIONS else list(map(before_2026, entries))
        try:
            validate_server_result(method, version, {member: sent, **_VERSIONS[version]})
        except ValidationError as error:
            first = error.errors()[0]
            _, index, *place = first["loc"]
            name = entries[int(index)]["name"]
            message = f"a client of {version} would refuse {dotted(place)}: {first['msg']}"
            raise InputError.of(spec.source, "invalid-tool", f"{name}: {message}") from None
