"""Finding a spec's recursive types: those that contain themselves, directly or through others."""

from collections.abc import Iterator
from typing import Any

from ...schema.documents import children
from ...schema.values import JsonObject


def recursive_types(types: JsonObject) -> dict[str, set[str]]:
    """Each recursive type, with the types that it uses at any depth."""
    uses = {name: set(type_names(declared)) & types.keys() for name, declared in types.items()}
    # First drop the types that cannot reach a cycle. In most specs, that is all of them.
    while finite := [name for name, used in uses.items() if used.isdisjoint(uses)]:
        for name in finite:
            del uses[name]
    reached = {name: _reached(name, uses) for name in uses}
    return {name: found for name, found in reached.items() if name in found}


def _reached(start: str, uses: dict[str, set[str]]) -> set[str]:
    found: set[str] = set()
    pending = [start]
    while pending:
        fresh = uses.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found


def type_names(field: Any) -> Iterator[str]:
    """The types that a field names, at any depth. The field need not be well formed."""
    if isinstance(field, dict):
        listed = field["type"] if isinstance(field.get("type"), list) else [field.get("type")]
        yield from (name for name in listed if isinstance(name, str))
        members = field["fields"].values() if isinstance(field.get("fields"), dict) else ()
        for inner in (*members, *(child for _, child in children(field))):
            yield from type_names(inner)
