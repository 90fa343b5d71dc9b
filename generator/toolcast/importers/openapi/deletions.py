"""Keeps a field that the user deleted out of results, however an import describes the answer."""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import Any

from ...schema.values import JsonObject, KeyPath, listed, mapping, without
from .expanded import Field, with_keywords

OTHERS_EXCEPT = "others_except"

_LEVEL_OF_DETAIL = re.compile(r"(_result|_brief|_outline)?(_\d+)?$")
_FIELDS_TO_MATCH = 3
"""Objects that have the same fields are taken to be of one schema, if there are this many."""


def deleted_from(base: Any, ours: Any) -> Iterator[KeyPath]:
    """The names that lead to each field that the user has deleted, at any depth."""
    if not (isinstance(base, dict) and isinstance(ours, dict)):
        return
    yield from deleted_from(base.get("items"), ours.get("items"))
    if "fields" not in ours:
        return
    for name, field in mapping(base.get("fields")).items():
        if name in ours["fields"]:
            yield from ((name, *rest) for rest in deleted_from(field, ours["fields"][name]))
        elif not _holds_the_others(field):
            yield (name,)


def shows_all(base: JsonObject, theirs: JsonObject) -> bool:
    """Whether the newer import passes a value on whole, where the last one listed its fields."""
    old, fields = mapping(base.get("fields")), mapping(theirs.get("fields"))
    is_gone = any(key in base and key not in theirs for key in ("fields", "items"))
    is_whole = any(_reads_all(each) and _is_opaque(each) for each in fields.values())
    return is_gone or (is_whole and old.keys().isdisjoint(fields))


def fit_to_add(new: JsonObject, deleted: list[KeyPath], moved: Collection[KeyPath]) -> JsonObject:
    """An object's new fields, without what would bring back one that the user deleted from it.

    `moved` has those of `deleted` that the newer import no longer has in their place.
    """
    kept: JsonObject = {}
    for name, field in new.items():
        if not (deleted and _reads_all(field)):
            kept |= _without({name: field}, moved) if moved else {name: field}
        elif not _is_opaque(field):
            kept |= _without({name: field}, deleted)
    return kept


def closed_to(names: Collection[str], field: JsonObject, before: Any = None) -> JsonObject:
    """An object that does not pass these names on among its undeclared members.

    A list that is as the user had it `before` is left alone.
    """
    before, fields = mapping(before), mapping(field.get("fields"))
    more = sorted(set(names) - {*field.get(OTHERS_EXCEPT, ()), *fields})
    if more and OTHERS_EXCEPT in field and field[OTHERS_EXCEPT] != before.get(OTHERS_EXCEPT):
        field = with_keywords(field, {OTHERS_EXCEPT: [*field[OTHERS_EXCEPT], *more]})
    # A whole result has its undeclared members in a field, which must not repeat its own.
    for name in (name for name, each in fields.items() if _holds_the_others(each)):
        own = [key for key, each in fields.items() if _is_added_by_user(each)]
        others = closed_to([*names, *own], fields[name], mapping(before.get("fields")).get(name))
        field = with_keywords(field, {"fields": field["fields"] | {name: others}})
    return field


class Deletions:
    """What the user has deleted from the results of each of the API's schemas.

    An import describes one schema in several ways, each with a type of its own or with none. So a
    schema is known by the stem of its type's name, or by its fields.
    """

    def __init__(self) -> None:
        self._names: dict[Hashable, set[str]] = {}

    def note(self, base: JsonObject, ours: Field, theirs: Field) -> None:
        # A type of the user's own, or one written out in place, is for that place alone.
        is_for_all = _stem(ours) == _stem(theirs) or not getattr(base, "name", "")
        if is_for_all and "fields" in ours:
            names = {str(path[0]) for path in deleted_from(base, ours) if len(path) == 1}
            for mark in {*_marks(ours, base), *_marks(theirs, theirs)} if names else ():
                self._names.setdefault(mark, set()).update(names)

    def of(self, field: Field) -> set[str]:
        return {name for mark in _marks(field, field) for name in self._names.get(mark, ())}

    def left_out_of(self, field: JsonObject, schema: Field) -> JsonObject:
        """An object that is new to the spec, without what was deleted from its schema."""
        if not (names := self.of(schema)):
            return field
        if "fields" in field:
            field = with_keywords(field, {"fields": without(field["fields"], *names)})
        return closed_to(names, field)


def _without(fields: JsonObject, deleted: Collection[KeyPath]) -> JsonObject:
    """Fields, without any that has the name of a deleted one, at any depth."""
    names = {path[-1] for path in deleted}
    holders = {name for path in deleted for name in path[:-1]}

    def pruned(field: JsonObject) -> JsonObject:
        if "fields" in field:
            field = with_keywords(field, {"fields": _without(field["fields"], deleted)})
        elif "items" in field:
            field = with_keywords(field, {"items": pruned(field["items"])})
        return closed_to({*map(str, names | holders)}, field)

    return {
        name: pruned(each)
        for name, each in fields.items()
        if name not in names and not (name in holders and _is_opaque(each))
    }


def _stem(field: Field) -> str:
    return _LEVEL_OF_DETAIL.sub("", field.name, count=1)


def _marks(named: Field, imported: JsonObject) -> Iterator[Hashable]:
    fields = mapping(imported.get("fields"))
    names = frozenset(name for name, each in fields.items() if not each.get("from"))
    yield from [_stem(named)] if named.name else []
    yield from [names] if len(names) >= _FIELDS_TO_MATCH else []


def _reads_all(field: JsonObject) -> bool:
    """Whether a field repeats the whole object that it is in."""
    return "@" in field.get("from", "") and not _holds_the_others(field)


def _holds_the_others(field: Any) -> bool:
    return isinstance(field, dict) and field.get("from") == "@" and OTHERS_EXCEPT in field


def _is_opaque(field: JsonObject) -> bool:
    """Whether it may hold objects, and says nothing of their fields."""
    if "items" in field:
        return _is_opaque(mapping(field["items"]))
    may_hold = {"object", "array"} & set(listed(field.get("type", "object")))
    return bool(may_hold) and not field.keys() & {"fields", OTHERS_EXCEPT}


def _is_added_by_user(field: Any) -> bool:
    is_ours = isinstance(field, Field) and not (field.is_imported or field.replaces)
    return is_ours and "from" not in field
