"""An input with `from_claim`, which the caller's token fills in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ...schema.shape import Shape
from ...schema.values import JsonObject


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The input is not in the tool's schema, so no caller can see or send it."""

    PENDING: ClassVar[Any] = None
    """What a handler's `args` hold until the claim is put in, which is before any handler runs."""

    path: str
    schema: JsonObject
    attribute: str = ""
    """Its name among a handler's `args`."""

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.schema)


def with_claims(schema: JsonObject, claims: Mapping[str, Claim]) -> JsonObject:
    """An input's schema as its back end gets it: with the fields that come from claims."""
    claimed = {name: claim.schema for name, claim in claims.items()}
    return schema | {
        "properties": schema.get("properties", {}) | claimed,
        "required": [*schema.get("required", ()), *claimed],
    }


def claim_at(claims: Any, path: str) -> Any:
    """A claim by its name, which may be a URL, or by a path such as `realm_access.roles`."""
    if not isinstance(claims, Mapping):
        return None
    first, _, rest = path.partition(".")
    return claims[path] if path in claims else claim_at(claims.get(first), rest)
