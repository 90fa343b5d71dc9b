"""Finding a spec's recursive types: those that contain themselves, directly or through others."""

from collections.abc import Iterator
from typing import Any

from ...schema.collecting import reachable
from ...schema.documents import children
from ...schema.values import JsonObject, listed, mapping


def recursive_types(types: JsonObject) -> dict[str, set[str]]:
    """Each recursive type, with the types that it uses at any depth."""
    uses = {name: set(type_names(declared)) & types.keys() for name, declared in types.items()}
    # First drop the types that cannot reach a cycle. In most specs, that is all of them.
    while finite := [name for name, used in uses.items() if used.isdisjoint(uses)]:
        for name in finite:
            del uses[name]
    reached = {name: set(reachable(uses[name], lambda n: uses.get(n, ()))) for name in uses}
    return {name: found for name, found in reached.items() if name in found}


def type_names(field: Any) -> Iterator[str]:
    """The types that a field names, at any depth. The field need not be well formed."""
    if isinstance(field, dict):
        yield from (name for name in listed(field.get("type")) if isinstance(name, str))
        members = mapping(field.get("fields")).values()
        for inner in (*members, *(child for _, child in children(field))):
            yield from type_names(inner)
