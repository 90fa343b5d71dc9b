"""What `fields.py` makes of one input or output, which the traits then read and add to."""

from dataclasses import dataclass, field
from typing import Any

from ..schema.documents import pointer
from ..schema.values import JsonObject, KeyPath
from .model import SchemaSpec


@dataclass
class Built:
    """One input or output, and what its fields declared beside JSON Schema."""

    is_input: bool
    schema: JsonObject = field(default_factory=dict)
    closed: dict[KeyPath, tuple[KeyPath, JsonObject]] = field(default_factory=dict)
    """By place in the schema, each closed object's path and node."""
    type_names: dict[str, str] = field(default_factory=dict)
    written_at: dict[str, KeyPath] = field(default_factory=dict)
    untrusted: dict[str, bool] = field(default_factory=dict)
    errors: dict[str, dict[str, str]] = field(default_factory=dict)
    coded_fields: list[tuple[str, JsonObject, dict[str, str]]] = field(default_factory=list)
    wiring: dict[str, dict[KeyPath, tuple[Any, KeyPath]]] = field(default_factory=dict)
    """By keyword and then by place in the schema, its value and where that was written."""
    added: set[str] = field(default_factory=set)
    """The fields that traits have added."""
    attributes: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, JsonObject] = field(default_factory=dict)
    """The types that hold themselves, which cannot be inlined."""
    references: list[tuple[str, str]] = field(default_factory=list)
    """Each use of one of those, with the path of its value."""
    untrusted_types: set[str] = field(default_factory=set)

    def take(self, keyword: str, *, top_only: bool = False) -> dict[KeyPath, tuple[Any, KeyPath]]:
        """Remove and return the uses of a keyword. Those that nothing takes are misplaced."""
        uses = self.wiring.get(keyword, {})
        return {place: uses.pop(place) for place in list(uses) if len(place) == 2 or not top_only}

    def marked(self, untrusted: bool) -> tuple[str, ...]:
        return tuple(path for path, mark in self.untrusted.items() if mark is untrusted)

    def mark_whole(self, path: str) -> None:
        def holds(outer: str, inner: str) -> bool:
            return inner.startswith((f"{outer}.", f"{outer}["))

        if not any(holds(outer, path) for outer in self.marked(True)):
            rest = {inner: mark for inner, mark in self.untrusted.items() if not holds(path, inner)}
            self.untrusted = rest | {path: True}

    def freeze(self) -> SchemaSpec:
        return SchemaSpec(
            schema=self.schema,
            closed=() if self.is_input else tuple(map(pointer, self.closed)),
            type_names=self.type_names,
            written_at=self.written_at,
            coded_fields=self.coded_fields,
            attributes=self.attributes,
        )
