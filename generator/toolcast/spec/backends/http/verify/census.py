"""Finds fields that are read from the wrong place, from the members that all answers had.

One answer cannot show this, since an optional field is often absent.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .....schema.documents import dotted
from .....schema.shape import Shape
from .....schema.values import JsonObject, KeyPath, mapping, without
from ....findings import Field, Finding, Harm, some
from .names import expression, in_yaml, near, plain
from .reading import Reading, has_type

_STEPS = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
_RECORD_NAMES = ("id", "uid", "uuid", "key", "name", "slug")
_DEPTH = 3


@dataclass
class _Seen:
    """What the raw values of one declared object held."""

    path: KeyPath
    members: JsonObject = field(default_factory=dict)
    """All of them merged into one, with a value that is not empty wherever any had one."""
    filled: set[str] = field(default_factory=set)
    """The fields that have had a value."""


class Census:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._seen: dict[Shape, _Seen] = {}

    def count(self, shape: Shape, raw: Any, path: KeyPath) -> None:
        seen = self._seen.setdefault(shape, _Seen(path))
        for name, child in self._reading.fields(shape).items():
            if name not in seen.filled and self._reading.member(name, child, raw) is not None:
                seen.filled.add(name)
        _merge(seen.members, mapping(raw), _DEPTH)

    def findings(self) -> Iterator[Finding]:
        for shape, seen in self._seen.items():
            moved = {name: to for name in self._absent(shape) if (to := self._source(shape, name))}
            for name, source in moved.items():
                child = shape.properties[name]
                read = self._reading.sources.get(child.at, name)
                what = f"{dotted((*seen.path, name))} never arrives: no answer has `{read}`"
                edit = "Delete `from`." if source == name else f"Write `from: {in_yaml(source)}`."
                harm = Harm.ROWS if child.is_only("array") and not seen.path else Harm.VALUES
                at = Field("output", child.at)
                yield Finding(harm, f"{what}, but there is `{source}`.", edit, at)
            if not moved and self._is_blank(shape) and (names := self._left_out(shape)):
                what = f"{dotted(seen.path) or 'The result'} is empty, though the API sends"
                edit = "Declare those that an agent needs"
                edit += ", or add `others_except: []` to pass all on." if seen.path else "."
                at = Field("output", shape.at)
                yield Finding(Harm.ROWS, f"{what} {some(names, 8)}.", edit, at)

    def notes(self) -> Iterator[str]:
        left_out = [
            dotted((*seen.path, name))
            for shape, seen in self._seen.items()
            for name in self._left_out(shape)
            if seen.path or name not in self._reading.paging_names
        ]
        if left_out:
            yield f"The spec leaves out {some(dict.fromkeys(left_out), 4)}."
        unseen = [
            dotted((*seen.path, name))
            for shape, seen in self._seen.items()
            for name in self._absent(shape)
            if not self._source(shape, name)
            # Without a `from` or a member to be mistaken for, it is just an optional field.
            and (shape.properties[name].at in self._reading.sources or self._unread(shape))
        ]
        if unseen:
            yield f"No answer had {some(unseen, 4)}."

    def _absent(self, shape: Shape) -> Iterator[str]:
        """The fields for which no answer had a member, not even a null."""
        seen = self._seen[shape]
        for name, child in self._reading.fields(shape).items():
            if name not in seen.filled and _follow(seen.members, self._steps(name, child)[0])[1]:
                yield name

    def _steps(self, name: str, shape: Shape) -> tuple[list[str], str]:
        """The keys with which a field's source starts, and the rest of its expression."""
        if (source := self._reading.sources.get(shape.at)) is None:
            return [name], ""
        found = _STEPS.match(source)
        if not found or source[found.end() :].startswith("("):
            return [], source
        return found[0].split("."), source[found.end() :]

    def _is_blank(self, shape: Shape) -> bool:
        """Whether no answer had any of an object's fields."""
        seen, absent = self._seen[shape], set(self._absent(shape))
        fields = self._reading.fields(shape)
        own = [name for name, each in fields.items() if not self._reading.is_whole(each)]
        has_header = not seen.path and self._reading.headers
        is_whole = fields and not own
        return bool(shape.properties) and not (has_header or is_whole) and absent.issuperset(own)

    def _left_out(self, shape: Shape) -> list[str]:
        """The members that have a value and do not come through."""
        reading = self._reading
        if reading.is_whole(shape):  # they are counted in the object around it
            return []
        whole = list(filter(reading.is_whole, shape.properties.values()))
        return [
            name
            for name, value in self._unread(shape).items()
            if value is not None
            and not any(reading.passes_on(each, name) for each in (shape, *whole))
        ]

    def _unread(self, shape: Shape) -> JsonObject:
        return without(self._seen[shape].members, *self._reading.names_read(shape))

    def _source(self, holder: Shape, name: str) -> str | None:
        """The expression that would find an absent field, if the answers suggest one."""
        shape, seen = holder.properties[name], self._seen[holder]
        steps, rest = self._steps(name, shape)
        members, (missing, *after) = _follow(seen.members, steps)
        before = steps[: len(steps) - len(after) - 1]
        options = members if before else self._unread(holder)
        known = self._known(holder)
        if missing in known:  # the API's document has both names, so they are two things
            options = without(options, *known)

        def suits(value: Any) -> bool:
            if after or rest:
                return isinstance(value, dict | list)
            return value is not None and _is_like(shape, value)

        if found := near(missing, [key for key, value in options.items() if suits(value)]):
            return expression([*before, found, *after]) + rest
        if shape.at in self._reading.sources and _is_like(shape, seen.members.get(name)):
            return name
        is_list = shape.is_only("array") and not seen.path and not self._has_rows(holder)
        if not (is_list or self._is_blank(holder)):
            return None
        suited = [(path, value) for path, value in places(self._unread(holder)) if suits(value)]
        if any(plain(each) in _RECORD_NAMES for each in seen.filled):
            # A record may simply lack a list, and have others, and other records within it.
            suited = [(p, each) for p, each in suited if len(p) == 1 and _has_rows_of(shape, each)]
        paths = [path for path, _ in suited if plain(path[-1]) == plain(missing)]
        if is_list and not paths:
            paths = [path for path, value in suited if _holds_items_of(shape, value)]
        return expression([*paths[0], *after]) + rest if len(paths) == 1 else None

    def _has_rows(self, holder: Shape) -> bool:
        return any(holder.properties[name].is_only("array") for name in self._seen[holder].filled)

    def _known(self, holder: Shape) -> set[str]:
        """The names that an import found in the API's document."""
        whole = [holder, *filter(self._reading.is_whole, holder.properties.values())]
        return {name for each in whole for name in self._reading.withheld.get(each.at, ())}


def list_within(shape: Shape, raw: Any) -> str | None:
    """The expression of the list that an object wraps, if it holds just one and little else."""
    found = list(places(mapping(raw)))
    lists = [(path, value) for path, value in found if isinstance(value, list)]
    lists = [each for each in lists if _holds_items_of(shape, each[1])] or lists
    is_a_row = shape.items and found and len(shape.items.properties.keys() & raw) > len(raw) / 2
    return expression(lists[0][0]) if len(lists) == 1 and not is_a_row else None


def _merge(into: JsonObject, raw: JsonObject, depth: int) -> None:
    for name, value in raw.items():
        if isinstance(value, dict) and depth:
            if not isinstance(into.get(name), dict):
                into[name] = {}
            _merge(into[name], value, depth - 1)
        elif into.get(name) is None or (value and not into[name]):
            into[name] = value


def _follow(members: Any, steps: list[str]) -> tuple[JsonObject, list[str]]:
    """The object at which a path breaks off, and the rest of the path, if it does."""
    for index, step in enumerate(steps):
        if not isinstance(members, dict):
            break
        if step not in members:
            return members, steps[index:]
        members = members[step]
    return {}, []


def places(members: JsonObject, path: tuple[str, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """The members of an object and of the objects within it, each with its keys."""
    for name, value in members.items():
        yield (*path, name), value
        if isinstance(value, dict) and len(path) < _DEPTH:
            yield from places(value, (*path, name))


def _is_like(shape: Shape, value: Any) -> bool:
    """Whether a value has a field's type, or is a scalar where the field is one."""
    if value is None:
        return False
    wants_a_scalar = {"object", "array", "boolean"}.isdisjoint(shape.types or ())
    return has_type(shape, value) or (wants_a_scalar and not isinstance(value, dict | list | bool))


def _has_rows_of(shape: Shape, value: Any) -> bool:
    """Whether a list's first item has a member that the items of `shape` declare."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and bool(shape.items and shape.items.properties.keys() & first)


def _holds_items_of(shape: Shape, value: Any) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return shape.items is None or has_type(shape.items, value[0]) or bool(shape.items.properties)
