"""Finds which of a spec's `types` are in use."""

from collections.abc import Iterable
from typing import Any

from ..schema.collecting import reachable
from ..schema.values import JsonObject, mapping
from ..spec.fields.recursion import type_names
from ..spec.model import SECTIONS


def used_types(spec: JsonObject, declared: JsonObject, also: Iterable[str] = ()) -> set[str]:
    """Those of `declared` that a spec's tools and settings use, directly or through others.

    The types in `also` count as used.
    """
    uses = [*mapping(spec.get("config")).values(), {"type": list(also)}]
    for section in SECTIONS.values():
        for offer in map(mapping, mapping(spec.get(section)).values()):
            output = offer.get("output")
            uses += [{"fields": offer.get("input")}, *mapping(offer.get("ask")).values()]
            uses.append({"type" if isinstance(output, str) else "fields": output})

    def named_in(*fields: Any) -> list[str]:
        return [name for field in fields for name in type_names(field) if name in declared]

    return set(reachable(named_in(*uses), lambda name: named_in(declared[name])))
