"""Writes a spec's types out where its tools use them, so that a merge compares what tools mean.

Whether a field names a type or spells it out is then no difference. `fold.py` puts the types back.
"""

from collections.abc import Collection
from typing import Any

from ...schema.documents import SCHEMA_HOLDERS, SCHEMA_MAPS
from ...schema.values import JsonObject, KeyPath, listed, mapping, without
from ..merge import value_at
from ..yaml_text import Commented, comments_of, each_member

_NULLS = {"type": "null", "enum": None, "anyOf": {"type": "null"}}


class Field(Commented):
    """A field that has the keywords of the type that it names, under its own."""

    written: JsonObject
    """The field as its spec has it."""
    name = ""
    """The type that it names, if any."""
    definition: "Field | None" = None
    is_imported = False
    replaces: "tuple[Field, Field] | None" = None
    """For the result of a merge, the user's field and the newer import's."""

    def but(self, members: JsonObject) -> "Field":
        """A field from the same place, with other keywords."""
        made = Field(members, {})
        vars(made).update(vars(self))
        return made

    @property
    def allows_null(self) -> bool:
        """Whether it lists null beside the name of its type."""
        return bool(self.name) and len(listed(self.written["type"])) > 1


class Expander:
    def __init__(self, spec: JsonObject, *, is_imported: bool) -> None:
        self._spec, self._types = spec, mapping(spec.get("types"))
        self._is_imported = is_imported
        self._definitions: dict[str, Field | None] = {}

    def spec(self, types: Collection[str] = ()) -> JsonObject:
        """The spec with its tools expanded. Its `types` become a field for each of these."""
        tools = {key: self._tool(tool) for key, tool in mapping(self._spec.get("tools")).items()}
        uses = {name: self.field({"type": name}) for name in types}
        return self._spec | {"types": uses, "tools": tools}

    def _tool(self, tool: JsonObject) -> JsonObject:
        """A tool's `output` becomes one field, as it is when it names a type."""
        members, output = dict(tool), tool.get("output")
        if isinstance(tool.get("input"), dict):
            members["input"] = each_member(tool["input"], self.field)
        if isinstance(output, str):
            members["output"] = self.field({"type": output})
        elif isinstance(output, dict):
            members["output"] = self.field({"type": "object", "fields": output})
        return Commented(members, comments_of(tool))

    def field(self, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        members = {key: self._keyword(key, each) for key, each in written.items()}
        made = Field(members, comments_of(written))
        made.written, made.is_imported = written, self._is_imported
        name = next((each for each in listed(written.get("type")) if each in self._types), "")
        if not name or (definition := self._definition(name)) is None:
            return made
        made.name, made.definition = name, definition
        members = with_null(definition) if made.allows_null else dict(definition)
        members |= without(made, "type")
        if "fields" in made and "fields" in definition:
            members["fields"] = definition["fields"] | made["fields"]
        return made.but(members)

    def _definition(self, name: str) -> Field | None:
        """None inside the type itself, where it stays a name."""
        if name not in self._definitions:
            self._definitions[name] = None
            self._definitions[name] = self.field(self._types[name])
        return self._definitions[name]

    def _keyword(self, key: str, value: Any) -> Any:
        if (key == "fields" or key in SCHEMA_MAPS) and isinstance(value, dict):
            return each_member(value, self.field)
        if key not in SCHEMA_HOLDERS:
            return value
        return list(map(self.field, value)) if isinstance(value, list) else self.field(value)


def expanded(spec: JsonObject) -> JsonObject:
    """The user's spec, with its tools and each of its types written out."""
    return Expander(spec, is_imported=False).spec(mapping(spec.get("types")))


def with_keywords(field: JsonObject, keywords: JsonObject) -> JsonObject:
    return field.but(field | keywords) if isinstance(field, Field) else field | keywords


def with_null(field: JsonObject) -> JsonObject:
    added = {key: listed(field[key]) for key in _NULLS if key in field}
    return field | {
        key: [*old, _NULLS[key]] for key, old in added.items() if _NULLS[key] not in old
    }


def without_null(field: JsonObject) -> JsonObject:
    lists = {key: field[key] for key in _NULLS if isinstance(field.get(key), list)}
    left = {key: [each for each in old if each != _NULLS[key]] for key, old in lists.items()}
    if len(left.get("type", ())) == 1:
        left["type"] = left["type"][0]
    return field | left


def written_at(spec: JsonObject, path: KeyPath) -> KeyPath:
    """Where the value at a path of an expanded spec is written: in its tool, or in a type."""
    value, at = spec, KeyPath()
    for number, step in enumerate(path):
        while isinstance(value, Field) and value.definition is not None:
            rest = path[number : number + (2 if step == "fields" else 1)]
            is_own = step != "type" and value_at(value.written, rest)
            if is_own or step not in value.definition:
                break
            value, at = value.definition, ("types", value.name)
        is_output_itself = step == "fields" and at[0::2] == ("tools", "output") and len(at) == 3
        at += () if is_output_itself and number == 3 else (step,)
        value = value_at(value, (step,))
    return at
