"""A three-way merge of plain values: an import, the user's edit of it, and a newer import."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..schema.values import ABSENT, JsonObject, KeyPath, shown


@dataclass
class Merge:
    """Where both sides changed a value, the user's stands. ABSENT is a key that is not there."""

    conflicts: dict[KeyPath, str] = field(default_factory=dict)

    def value(self, base: Any, ours: Any, theirs: Any, path: KeyPath = ()) -> Any:
        if is_same(base, theirs) or is_same(ours, theirs):
            return ours
        if ours is ABSENT and path[2:] == ("input",):  # each was deleted, but a new one is wanted
            return self._members(base or {}, {}, theirs or {}, path) or ABSENT
        sides = (base, ours, theirs)
        if all(isinstance(side, dict) for side in sides) or _are_tables(*sides):
            members = self._members(base or {}, ours, theirs or {}, path)
            return members if members or theirs is not ABSENT else ABSENT
        if is_same(base, ours):
            return theirs
        if all(isinstance(side, list) for side in sides):
            if path[-1] == "enum":
                kept = [each for each in ours if _has(theirs, each) or not _has(base, each)]
                return kept + [each for each in theirs if not _has([*base, *ours], each)]
            if len(base) == len(ours) == len(theirs) and isinstance(base[0], dict):
                rows = enumerate(zip(*sides, strict=True))
                return [self.value(b, o, t, (*path, number)) for number, (b, o, t) in rows]
        # Whoever deletes a whole tool or field has no use for news of it.
        if not (ours is ABSENT and isinstance(base, dict)):
            self.conflicts[path] = _told(ours, theirs)
        return ours

    def _members(
        self, base: JsonObject, ours: JsonObject, theirs: JsonObject, path: KeyPath
    ) -> JsonObject:
        merged = {}
        for key in woven(list(ours), list(theirs)):
            b, o, t = (side.get(key, ABSENT) for side in (base, ours, theirs))
            merged[key] = self.value(b, o, t, (*path, key))
        return {key: value for key, value in merged.items() if value is not ABSENT}


def is_same(first: Any, second: Any) -> bool:
    """Python's own == takes True for 1."""
    if first is second or first != second:
        return first is second
    if isinstance(first, dict | list):
        keys = first if isinstance(first, dict) else range(len(first))
        return all(is_same(first[key], second[key]) for key in keys)
    return isinstance(first, bool) == isinstance(second, bool)


def woven(kept: list[str], other: list[str]) -> list[str]:
    """`kept` in its own order, with each further key after the one that it follows in `other`."""
    following: dict[str | None, list[str]] = {key: [] for key in (None, *kept)}
    last = None
    for key in other:
        if key in following:
            last = key
        else:
            following[last].append(key)
    return [*following[None], *(each for key in kept for each in (key, *following[key]))]


def differences(before: Any, after: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The deepest keys at which two values differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in woven(list(before), list(after)):
            yield from differences(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif not is_same(before, after):
        yield path


def taken(before: Any, after: Any, paths: list[KeyPath]) -> Any:
    """`before`, with what `after` has at each of `paths`."""
    if not paths or () in paths:
        return after if paths else before
    below: dict[str | int, list[KeyPath]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    before, after = before or {}, after or {}
    members = (
        (key, taken(before.get(key, ABSENT), after.get(key, ABSENT), below.get(key, [])))
        for key in woven(list(before), list(after))
    )
    return {key: value for key, value in members if value is not ABSENT}


def value_at(value: Any, path: KeyPath) -> Any:
    for step in path:
        value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def news(theirs: Any) -> str:
    if theirs is ABSENT:
        return "the document no longer has this"
    return f"the document now gives {shown(theirs, 200)}"


def _are_tables(base: Any, ours: Any, theirs: Any) -> bool:
    """Such as `input`, which is left out when it is empty, and whose entries stand each alone."""
    return ours is not ABSENT and all(
        isinstance(side, dict) and all(isinstance(member, dict) for member in side.values())
        for side in (base or {}, ours, theirs or {})
    )


def _has(values: list[Any], wanted: Any) -> bool:
    return any(is_same(value, wanted) for value in values)


def _told(ours: Any, theirs: Any) -> str:
    done = "deleted it" if ours is ABSENT else "wrote something else"
    return f"{news(theirs)}, and you {'edited it' if theirs is ABSENT else done}"
