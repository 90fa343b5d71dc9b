"""A three-way merge of JSON values.

As in git, there are three sides: `base` is the last import, `ours` is the user's edit of it, and
`theirs` is the newer import. ABSENT stands for a key that a side does not have.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..schema.collecting import grouped
from ..schema.documents import dotted
from ..schema.values import ABSENT, JsonObject, KeyPath, members_of, short_json


@dataclass
class Merge:
    """Where both sides changed a value, the user's is kept, and `conflicts` gains a message."""

    earlier: dict[KeyPath, JsonObject] = field(default_factory=dict)
    """Members that replace those of `base`, by the path of the mapping that holds them.

    While a conflict's base stays as it was, each later merge finds that conflict again.
    """
    takes_theirs: bool = False
    """Whether a conflict ends with the newer import's value, and is not recorded."""
    source: str = "the document"
    """What the imports were made from, as a conflict's message names it."""
    conflicts: dict[KeyPath, str] = field(default_factory=dict)
    bases: dict[KeyPath, Any] = field(default_factory=dict)
    """The base of each value that has been changed, or is in conflict."""
    forgotten: list[KeyPath] = field(default_factory=list)
    """The mappings that the user deleted, and that the newer import does not have either."""

    def value(self, base: Any, ours: Any, theirs: Any, path: KeyPath = ()) -> Any:
        # A user who deleted all of a tool's inputs still needs one that the API has added.
        if ours is ABSENT and path[2:] == ("input",):
            return self.members(base or {}, {}, theirs or {}, path) or ABSENT
        sides = (base, ours, theirs)
        if all(isinstance(side, dict) for side in sides) or _are_tables(*sides):
            members = self.members(base or {}, ours, theirs or {}, path)
            is_emptied = not members and theirs is ABSENT and (ours or base is not ABSENT)
            return ABSENT if is_emptied else members
        return self.whole(base, ours, theirs, path)

    def whole(self, base: Any, ours: Any, theirs: Any, path: KeyPath) -> Any:
        """Merge a value without looking at its members one by one."""
        # If the user deleted a whole tool or field, a change to it is no conflict.
        if ours is ABSENT and isinstance(base, dict):
            self.forgotten += [path] if theirs is ABSENT else []
            return ours
        if is_same(base, theirs) or self.is_alike(ours, theirs):
            return ours
        if self.is_alike(base, ours):
            return self.changed(base, ours, theirs, path)
        if path[-1] == "enum" and all(isinstance(side, list) for side in (base, ours, theirs)):
            return self.changed(base, ours, both_changes(base, ours, theirs), path)
        return self.conflict(base, ours, theirs, path)

    def members(
        self, base: JsonObject, ours: JsonObject, theirs: JsonObject, path: KeyPath
    ) -> JsonObject:
        merged, base = {}, base | self.earlier.get(path, {})
        for key in dict.fromkeys([*interleave(list(ours), list(theirs)), *base]):
            b, o, t = (side.get(key, ABSENT) for side in (base, ours, theirs))
            merged[key] = self.value(b, o, t, (*path, key))
        return {key: value for key, value in merged.items() if value is not ABSENT}

    def is_alike(self, first: Any, second: Any) -> bool:
        """Whether nothing is lost if one takes the place of the other."""
        return is_same(first, second)

    def changed(self, base: Any, ours: Any, merged: Any, path: KeyPath) -> Any:
        if not is_same(ours, merged):
            self.bases[path] = base
        return merged

    def conflict(self, base: Any, ours: Any, theirs: Any, path: KeyPath, edit: str = "") -> Any:
        """`edit` says what the user did, where the values do not show it."""
        self.bases[path] = base
        if self.takes_theirs:
            return theirs
        said = describe_theirs(theirs, self.source)
        self.conflicts[path] = f"{said}, and you {edit or _edit(ours, theirs)}"
        return ours


def both_changes(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    """A set of values, with what either side has added, and without what either has removed."""
    kept = [each for each in ours if _has(theirs, each) or not _has(base, each)]
    return kept + [each for each in theirs if not _has([*base, *ours], each)]


def is_same(first: Any, second: Any) -> bool:
    """Like ==, except that True is not the same as 1."""
    if first is second:
        return True
    if first != second:
        return False
    if isinstance(first, dict | list):
        return all(is_same(each, second[key]) for key, each in members_of(first).items())
    return isinstance(first, bool) == isinstance(second, bool)


def interleave(kept: list[str], other: list[str]) -> list[str]:
    """The keys of both lists, with those of `kept` in their own order.

    A key that only `other` has goes after the key that it follows there.
    """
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
        for key in interleave(list(before), list(after)):
            yield from differences(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif not is_same(before, after):
        yield path


def with_changes(before: Any, after: Any, paths: list[KeyPath]) -> Any:
    """A copy of `before` that has the value of `after` at each of `paths`."""
    if not paths:
        return before
    if () in paths:
        return after
    below = grouped((path[0], path[1:]) for path in paths)
    before, after = before or {}, after or {}
    members = (
        (key, with_changes(before.get(key, ABSENT), after.get(key, ABSENT), below.get(key, [])))
        for key in interleave(list(before), list(after))
    )
    return {key: value for key, value in members if value is not ABSENT}


def value_at(value: Any, path: KeyPath) -> Any:
    for step in path:
        value = members_of(value).get(step, ABSENT)
    return value


def describe_theirs(theirs: Any, source: str = "the document") -> str:
    if theirs is ABSENT:
        return f"{source} no longer has this"
    return f"{source} now gives {short_json(theirs, 200)}"


def _are_tables(base: Any, ours: Any, theirs: Any) -> bool:
    """Whether each side is a mapping of mappings, as `input` is.

    An import leaves such a table out when it is empty, so an absent one is merged as an empty one.
    """
    return ours is not ABSENT and all(
        isinstance(side, dict) and all(isinstance(member, dict) for member in side.values())
        for side in (base or {}, ours, theirs or {})
    )


def _has(values: list[Any], wanted: Any) -> bool:
    return any(is_same(value, wanted) for value in values)


def _edit(ours: Any, theirs: Any) -> str:
    if theirs is ABSENT:
        return "edited it"
    return "deleted it" if ours is ABSENT else "wrote something else"


def describe_change(path: KeyPath, before: JsonObject, after: JsonObject) -> str:
    if value_at(after, path) is ABSENT:
        return f"removed {dotted(path)}"
    return f"{'added' if value_at(before, path) is ABSENT else 'changed'} {dotted(path)}"
