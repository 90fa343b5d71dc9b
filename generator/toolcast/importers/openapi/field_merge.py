"""Merges expanded specs, with the rules that fields need beyond those for any JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...schema.values import ABSENT, JsonObject, KeyPath, listed, mapping, members_of, without
from ..merge import Merge, both_changes, interleave, is_same, value_at
from ..yaml_text import each_member
from .deletions import OTHERS_EXCEPT, Deletions, closed_to, deleted_from, fit_to_add, shows_all
from .expanded import Field, with_keywords
from .ties import DELETED_FIELDS, held_by_edits, without_idle_inputs

_STRUCTURE = ("fields", "items", OTHERS_EXCEPT)


@dataclass
class FieldMerge(Merge):
    deletions: Deletions = field(default_factory=Deletions)
    unedited: set[str] = field(default_factory=set)
    """The user's types that have lost a use, and that were as the import wrote them."""
    _held: dict[KeyPath, str] = field(default_factory=dict)
    """The values that must stay because of an edit elsewhere in their tool, with that edit."""

    def value(self, base: Any, ours: Any, theirs: Any, path: KeyPath = ()) -> Any:
        if path in self._held and not (is_same(base, theirs) or is_same(ours, theirs)):
            return self.conflict(base, ours, theirs, path, self._held[path])
        if isinstance(ours, Field) and isinstance(theirs, Field) and isinstance(base, dict):
            return self._field(base, ours, theirs, path)
        sides = (base, ours, theirs)
        if path[-1:] == ("anyOf",) and all(isinstance(side, list) for side in sides):
            return self._forms(base, ours, theirs, path)
        if path[-1:] == (OTHERS_EXCEPT,) and not any(isinstance(side, dict) for side in sides):
            return self._withheld(base, ours, theirs, path)
        if isinstance(ours, Field):
            return self.whole(base, ours, theirs, path)
        return super().value(base, ours, theirs, path)

    def is_alike(self, first: Any, second: Any) -> bool:
        """An edit of a type is not lost with one of its uses."""
        return is_same(first, second) or is_same(_without_types(first), _without_types(second))

    def members(
        self, base: JsonObject, ours: JsonObject, theirs: JsonObject, path: KeyPath
    ) -> JsonObject:
        if path[:-1] == ("tools",):
            was = base | self.earlier.get(path, {})
            for key in ("http", "input"):
                was[key] = mapping(was.get(key)) | self.earlier.get((*path, key), {})
            self._held = {(*path, *at): edit for at, edit in held_by_edits(was, ours, theirs)}
            theirs = without_idle_inputs(base, ours, theirs)
        return super().members(base, ours, theirs, path)

    def whole(self, base: Any, ours: Any, theirs: Any, path: KeyPath) -> Any:
        if theirs is ABSENT and isinstance(ours, Field) and _is_part_of(ours, base):
            merged = self.changed(base, ours, theirs, path)  # no edit is lost with it
        else:
            merged = super().whole(base, ours, theirs, path)
        if merged is not ours:
            self.unedited.update(_unedited_types(base, ours))
        return merged

    def _field(self, base: JsonObject, ours: Field, theirs: Field, path: KeyPath) -> Field:
        base, theirs = _with_our_names(base, ours), theirs.but(_with_our_names(theirs, ours))
        if _is_users_own(base, ours):
            theirs = _with_nothing_new(base, theirs)
        deleted = [] if base == ours else list(deleted_from(base, ours))
        if deleted and path[2:3] != ("input",):
            self.deletions.note(base, ours, theirs)
        if deleted and shows_all(base, theirs):
            kept: Field = self.conflict(base, ours, theirs, path, DELETED_FIELDS)
            return kept
        fields = mapping(theirs.get("fields"))
        old = mapping(base.get("fields")) | self.earlier.get((*path, "fields"), {})
        moved = {each for each in deleted if each[0] not in fields}
        withheld = {*listed(ours.get(OTHERS_EXCEPT))} - {*listed(base.get(OTHERS_EXCEPT))}
        if new := {name: each for name, each in fields.items() if name not in old}:
            wanted = fit_to_add(new, deleted, moved)
            kept_out = (new.keys() - wanted.keys()) | (new.keys() & withheld)
            theirs = theirs.but(theirs | {"fields": without(fields | wanted, *kept_out)})
        merged = self.members(base, ours, theirs, path)
        made = ours.but(closed_to({str(each[0]) for each in moved}, merged, ours))
        made.replaces = (ours, theirs)
        return made

    def _withheld(self, base: Any, ours: Any, theirs: Any, path: KeyPath) -> Any:
        """`others_except` takes the changes of both. An object that the user closed stays so."""
        if is_same(base, theirs) or (ours is ABSENT and base is not ABSENT):
            return ours
        merged = both_changes(base or [], ours or [], theirs or [])
        if is_same(base, ours) or (theirs is ABSENT and not merged):
            merged = theirs
        return self.changed(base, ours, merged, path)

    def _forms(self, base: list[Any], ours: list[Any], theirs: list[Any], path: KeyPath) -> Any:
        """A union is merged form by form, even if either side has added or removed some."""
        was, own, new = _keyed(base, base, ""), _keyed(ours, base, "+"), _keyed(theirs, base, "*")
        first, second = (new, own) if list(own) == list(was) else (own, new)
        merged: list[Any] = []
        for key in interleave(list(first), list(second)):
            b, o, t = (side.get(key, ABSENT) for side in (was, own, new))
            if key in was or t not in ours:
                form = self.value(b, o, t, (*path, len(merged)))
                merged += [] if form is ABSENT else [form]
        return merged


def _keyed(forms: list[Any], base: list[Any], mark: str) -> JsonObject:
    """Each form under the number of the one in `base` that it stands for, or else under `mark`."""
    free, numbers = dict(enumerate(base)), dict[int, int]()
    for number, form in enumerate(forms):
        name = getattr(form, "name", "") or None
        same = (n for n, old in free.items() if old == form or getattr(old, "name", "") == name)
        if (found := next(same, None)) is not None:
            numbers[number] = found
            del free[found]
    if len(forms) == len(base):
        numbers |= zip([n for n in range(len(forms)) if n not in numbers], free, strict=True)
    return {str(numbers.get(n, f"{mark}{n}")): form for n, form in enumerate(forms)}


def _is_part_of(ours: Any, base: Any, key: str = "") -> bool:
    """Whether the user has done nothing to a field but keep some of the fields within it out."""
    if not (isinstance(ours, dict) and isinstance(base, dict)):
        return key == OTHERS_EXCEPT or is_same(ours, base)
    has_its_keys = ours.keys() <= base.keys() if key == "fields" else ours.keys() == base.keys()
    return has_its_keys and all(_is_part_of(each, base[name], name) for name, each in ours.items())


def _unedited_types(base: Any, ours: Any) -> Iterator[str]:
    if isinstance(ours, Field) and ours.name and is_same(base, ours):
        yield ours.name
    for step, member in members_of(ours).items():
        yield from _unedited_types(value_at(base, (step,)), member)


def _without_types(value: Any) -> Any:
    if isinstance(value, Field) and value.name:
        return value.written | {"type": value.allows_null}
    return each_member(value, _without_types)


def _with_our_names(imported: JsonObject, ours: Field) -> JsonObject:
    """An imported object, with the names that the user has given its fields by means of `from`."""
    own, fields = mapping(ours.get("fields")), mapping(imported.get("fields"))
    names = {mapping(each).get("from"): name for name, each in own.items() if name not in fields}
    names = {old: new for old, new in names.items() if old in fields and old not in own}
    if not names:
        return imported
    renamed = {
        names.get(name, name): with_keywords(each, {"from": name}) if name in names else each
        for name, each in fields.items()
    }
    return imported | {"fields": renamed}


def _is_users_own(base: JsonObject, ours: Field) -> bool:
    """Whether the user has put another value in a field's place, or chosen all of its fields."""
    has_changed_fields = "fields" in base or "fields" in ours
    shared = mapping(base.get("fields")).keys() & mapping(ours.get("fields")).keys()
    is_chosen = has_changed_fields and not shared and base.get("fields") != ours.get("fields")
    return is_chosen or base.get("from") != ours.get("from")


def _with_nothing_new(base: JsonObject, theirs: Field) -> Field:
    """`theirs`, without any part that `base` does not have."""
    members = {key: each for key, each in theirs.items() if key in base or key not in _STRUCTURE}
    if "fields" in members:
        members["fields"] = {n: each for n, each in theirs["fields"].items() if n in base["fields"]}
    return theirs.but(members)
