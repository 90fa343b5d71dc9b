"""Gathers a spec's `types` from the fields that use them, and gives each a free name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...schema.values import JsonObject, dumps
from ...spec.fields.building import JSON_TYPES
from ...spec.fields.recursion import type_names
from ...spec.model import SECTIONS
from ...spec.words import claim
from ..yaml_text import Commented
from .loose import mapping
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
        if isinstance(value, list):
            return [self.declare(item) for item in value]
        if isinstance(value, dict):
            members = {key: self.declare(item) for key, item in value.items()}
            return Commented(members, value.comments) if isinstance(value, Commented) else members
        if not isinstance(value, NamedType):
            return value
        definition = self.declare(value.definition)
        key = (identifier(value.name, "type") + value.suffix, dumps(definition))
        if key not in self._names:
            self._names[key] = claim(key[0], self._taken, "_")
            self.declared[self._names[key]] = definition
        return self._names[key]


def used_types(spec: JsonObject, declared: JsonObject, also: Iterable[str] = ()) -> set[str]:
    """Those of `declared` that a spec's offers and settings use, directly or through others.

    The types in `also` count as used.
    """
    pending = [*mapping(spec.get("config")).values(), {"type": list(also)}]
    for section in SECTIONS.values():
        for offer in map(mapping, mapping(spec.get(section)).values()):
            output = offer.get("output")
            pending += [{"fields": offer.get("input")}, *mapping(offer.get("ask")).values()]
            pending.append({"type" if isinstance(output, str) else "fields": output})
    used: set[str] = set()
    while pending:
        for name in type_names(pending.pop()):
            if name in declared and name not in used:
                used.add(name)
                pending.append(declared[name])
    return used
