"""A spec's `types`, gathered from the fields that use them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...schema.values import JsonObject, dumps
from ...spec.fields import JSON_TYPES
from ...spec.model import SECTIONS
from ...spec.recursion import type_names
from ...spec.words import claim
from ..yaml_text import Commented
from .loose import mapping
from .names import identifier


@dataclass(frozen=True, eq=False)
class Named:
    """It stands where a type's name will, until it is known that the field is kept."""

    name: str
    suffix: str
    definition: JsonObject


class Types:
    def __init__(self) -> None:
        self.declared: JsonObject = {}
        """Each comes after those that it uses."""
        self._names: dict[tuple[str, bytes], str] = {}
        self._taken = set(JSON_TYPES)

    def declare(self, value: Any) -> Any:
        """A value in which each `Named` has become the name of a declared type."""
        if isinstance(value, list):
            return [self.declare(item) for item in value]
        if isinstance(value, dict):
            members = {key: self.declare(item) for key, item in value.items()}
            return Commented(members, value.comments) if isinstance(value, Commented) else members
        if not isinstance(value, Named):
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
