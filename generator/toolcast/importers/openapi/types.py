"""Gathers a spec's `types` from the fields that use them, and gives each a free name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...schema.collecting import reachable
from ...schema.values import JsonObject, dumps, mapping
from ...spec.fields.building import JSON_TYPES
from ...spec.fields.recursion import type_names
from ...spec.model import SECTIONS
from ...spec.words import claim
from ..yaml_text import each_member
from .names import identifier


@dataclass(frozen=True, eq=False)
class NamedType:
    """A type that has no final name yet.

    It stands in a field until the tool is complete, so that a field which is dropped claims no
    name.
    """

    name: str
    suffix: str
    definition: JsonObject


class Types:
    def __init__(self) -> None:
        self.declared: JsonObject = {}
        """The definitions by name. Each comes after the types that it uses."""
        self._names: dict[tuple[str, bytes], str] = {}
        self._taken = set(JSON_TYPES)

    def declare(self, value: Any) -> Any:
        """Declare each `NamedType` in a value, and return a copy that has their names instead."""
        if not isinstance(value, NamedType):
            return each_member(value, self.declare)
        definition = self.declare(value.definition)
        key = (identifier(value.name, "type") + value.suffix, dumps(definition))
        if key not in self._names:
            self._names[key] = claim(key[0], self._taken, "_")
            self.declared[self._names[key]] = definition
        return self._names[key]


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
