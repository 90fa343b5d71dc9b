"""Turns merged, expanded tools back into tools and `types`.

The user's layout stays: a field that named a type still does, and one that was written out still
is. Where the uses of one type have come to differ, it is split.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ...schema.values import ABSENT, JsonObject, listed, mapping, without
from ...spec.fields.building import JSON_TYPES
from ...spec.fields.recursion import type_names
from ...spec.words import claim
from ..merge import interleave, is_same
from ..type_uses import used_types
from ..yaml_text import Commented, comments_of, each_member
from .deletions import OTHERS_EXCEPT, Deletions, closed_to
from .expanded import Field, with_null, without_null

_HOLDING = ("fields", "items")
_DEFINING = ("type", *_HOLDING, OTHERS_EXCEPT)
"""The keywords that go into a type, and not to its use, when nothing else decides."""


@dataclass(eq=False)
class _Type:
    """A definition that has no final name yet. It stands in the fields that use it."""

    definition: JsonObject
    own: str = ""
    """The user's type that it comes from, if any."""
    imported: list[str] = field(default_factory=list)
    """For each of its uses, the type that the newer import has there."""
    is_described: bool = False
    """Whether one of its uses shows its description."""
    name: str = ""


@dataclass(frozen=True)
class _Imported:
    """A new use of an imported type. It gets the user's version of that type, if there is one."""

    name: str
    definition: JsonObject


def folded(
    merged: JsonObject, own_types: JsonObject, deletions: Deletions, *, keeps_own_uses: bool
) -> JsonObject:
    """The spec that `merged` stands for. Its `types` are the user's, and then any new ones.

    With `keeps_own_uses`, a type does not change where the user's own tools and fields use it.
    """
    folder = _Folder(own_types, deletions)
    tools = {key: folder.tool(tool) for key, tool in merged["tools"].items()}
    fixed = used_types(merged | {"tools": {}}, own_types, folder.own_uses)
    folder.fold(merged["types"])
    folder.name_types(fixed if keeps_own_uses else ())
    tools = folder.named(tools)
    return merged | {"types": folder.types, "tools": tools}


class _Folder:
    def __init__(self, own_types: JsonObject, deletions: Deletions) -> None:
        self._deletions, self._is_output = deletions, False
        self.types = dict(own_types)
        self.own_uses: list[str] = []
        """The types that are named where no import names them."""
        self._taken = {*JSON_TYPES, *own_types}
        self._versions: dict[str, list[_Type]] = {}
        """By the name of the user's type."""
        self._changing: set[str] = set()
        """The user's types that take the definition of one of their versions."""
        self._for_new_uses: dict[str, _Type] = {}
        """By the name of the imported type."""

    def tool(self, tool: JsonObject) -> JsonObject:
        members = Commented({}, comments_of(tool))
        for key, value in tool.items():
            self._is_output = key == "output" and isinstance(value, Field)
            made = members[key] = self.fold(value)
            if self._is_output:
                members[key] = made["fields"] if made["type"] == "object" else made["type"]
        self._is_output = False
        return members

    def fold(self, value: Any) -> Any:
        if not isinstance(value, Field):
            return each_member(value, self.fold)
        if value.replaces:
            ours, theirs = value.replaces
            if self._is_output and OTHERS_EXCEPT not in ours:  # it may be newly open
                value = closed_to(self._deletions.of(theirs), value, ours)
            return self._like(each_member(value, self.fold), ours, theirs)
        if not value.is_imported:
            self.own_uses += type_names(value.written)
            return value.written
        definition = value.definition
        if definition is None or any(value.get(k) != definition.get(k) for k in _HOLDING):
            return self._new(value, value)
        kind = _Imported(value.name, self._new(definition, value))
        use = {key: each for key, each in value.items() if _is_of_use(key, value)}
        return {"type": [kind, "null"] if value.allows_null else kind} | use

    def _new(self, members: JsonObject, schema: Field) -> Any:
        kept = self._deletions.left_out_of(members, schema) if self._is_output else members
        return each_member(kept, self.fold)

    def _like(self, members: JsonObject, ours: Field, theirs: Field) -> JsonObject:
        """A merged field, with its keywords divided between use and type as in `ours`."""
        if ours.definition is None:
            if theirs.definition is not None and not theirs.allows_null:
                definition = {k: each for k, each in members.items() if not _is_of_use(k, theirs)}
                self._for_new_uses.setdefault(theirs.name, _Type(definition, "", [theirs.name]))
            return members
        use, definition = _divided(members, ours, theirs)
        has_null = "null" in listed(members.get("type")) or with_null(members) == members
        allows_null = has_null and (ours.allows_null or theirs.allows_null)
        if allows_null and with_null(ours.definition) != ours.definition:
            definition = without_null(definition)
        if ours.definition.name:  # the user's type is built on another
            definition = self._like(definition, ours.definition, theirs)
        version = self._version(definition, ours.name, is_described="description" not in use)
        version.imported.append(theirs.name)
        if members.get("description") not in (None, version.definition.get("description")):
            use["description"] = members["description"]
        kind: Any = [version, "null"] if allows_null else version
        if allows_null and ours.allows_null:
            kind = [version if each == ours.name else each for each in ours.written["type"]]
        use["type"] = kind
        return {key: use[key] for key in interleave(list(ours.written), list(use)) if key in use}

    def _version(self, definition: JsonObject, own: str, *, is_described: bool) -> _Type:
        """The version of the user's type that has this definition.

        A description alone never splits a type, since any use can have its own.
        """
        versions, blank = self._versions.setdefault(own, []), {"description": ""}
        same = (each for each in versions if is_same(each.definition | blank, definition | blank))
        if (version := next(same, None)) is None:
            versions.append(version := _Type(definition, own))
        if is_described and not version.is_described:
            version.definition, version.is_described = definition, True
        return version

    def name_types(self, fixed: Collection[str]) -> None:
        """Of the versions of one type, the one that is still the imported type keeps the name."""
        every = [version for versions in self._versions.values() for version in versions]
        for own, versions in self._versions.items():
            heir = max(versions, key=lambda each: (own in each.imported, len(each.imported)))
            heir.name = "" if own in fixed else own
        self._changing = self._versions.keys() - set(fixed)
        for version in sorted(every, key=lambda each: len(each.imported)):
            self._for_new_uses |= dict.fromkeys(version.imported, version)
        self._for_new_uses |= {each.own: each for each in every if each.own in each.imported}
        for version in every:
            if version.name:
                self.types[version.name] = self.named(version.definition)

    def named(self, value: Any) -> Any:
        """A value with a name in place of each type. A new type is declared on its first use."""
        if isinstance(value, _Imported):
            new = _Type(value.definition, "", [value.name])
            value = self._for_new_uses.setdefault(value.name, new)
        if not isinstance(value, _Type):
            return each_member(value, self.named)
        if not value.name:
            wanted, definition = value.imported[0] or value.own, self.named(value.definition)
            settled = (name for name in (value.own, wanted) if name not in self._changing)
            same = (name for name in settled if is_same(self.types.get(name), definition))
            value.name = next(same, "") or claim(wanted, self._taken, "_")
            self.types[value.name] = definition
        return value.name


def _is_of_use(key: str, field: Field) -> bool:
    """Whether a keyword stands beside the name of a field's type, and not in that type."""
    assert field.definition is not None
    return key != "type" and (key in field.written or key not in field.definition)


def _divided(members: JsonObject, ours: Field, theirs: Field) -> tuple[JsonObject, JsonObject]:
    """A merged field's keywords for its use, and those for its type."""
    old = ours.definition
    assert old is not None

    def is_of_use(key: str) -> bool:
        if key in ours:
            return _is_of_use(key, ours)
        return _is_of_use(key, theirs) if theirs.name else key not in _DEFINING

    use = {key: each for key, each in members.items() if is_of_use(key)}
    definition = without(members, *use)
    # What the use overrides stays in the type as it was.
    definition |= {key: old.written[key] for key in use if key in old.written}
    if "fields" in use and "fields" in old:  # the use adds fields to those of the type
        added, fields = ours.written["fields"], use["fields"]
        use["fields"] = {name: each for name, each in fields.items() if name in added}
        hidden = mapping(old.written.get("fields"))
        shared = {n: hidden.get(n, ABSENT) if n in added else each for n, each in fields.items()}
        definition["fields"] = {name: each for name, each in shared.items() if each is not ABSENT}
    order = [key for key in interleave(list(old), list(definition)) if key in definition]
    return use, Commented({key: definition[key] for key in order}, comments_of(theirs.definition))
