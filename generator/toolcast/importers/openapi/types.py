"""Gathers a spec's `types` from the fields that use them, and gives each a free name."""

from dataclasses import dataclass
from typing import Any

from ...schema.values import JsonObject, dumps
from ...spec.fields.building import JSON_TYPES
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
