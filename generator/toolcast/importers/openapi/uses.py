"""Matches the types and toolsets of two specs by where each is used, and renames them."""

import copy
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any

from ...schema.values import JsonObject
from ...spec.words import claim
from .loose import listed, mapping

NAMED_BY = {"types": ("type", "output"), "toolsets": ("toolset",)}
"""For each section, the keys whose values name one of its entries."""


def pairs_in_use(first: JsonObject, second: JsonObject, section: str) -> list[tuple[str, str]]:
    """Pair each name that `first` uses with every name that `second` uses in the same place."""
    was, now = mapping(first.get(section)), mapping(second.get(section))
    pending = deque([(first.get("tools"), second.get("tools"))])
    found: dict[tuple[str, str], None] = {}
    while pending:
        for old, new in _side_by_side(*pending.popleft(), NAMED_BY[section]):
            if old in was and new in now and (old, new) not in found:
                found[old, new] = None
                pending.append((was[old], now[new]))
    return list(found)


def replaced_names(source: JsonObject, target: JsonObject, section: str) -> dict[str, str]:
    """For each name in `source` that `target` has replaced, the new name.

    A name that both use in the same place, even once, has not been replaced.
    """
    pairs = pairs_in_use(source, target, section)
    names = {old: new for old, new in pairs if old == new}
    taken = set(names)
    for old, new in pairs:
        if old not in names and new not in taken:
            names[old] = new
            taken.add(new)
    return {old: new for old, new in names.items() if old != new}


def make_room(
    names: dict[str, str], declared: Collection[str], aside: Callable[[str], str] = str
) -> dict[str, str]:
    """Add to the renames in `names` one for each of `declared` that is in their way.

    `aside` suggests the name that such a one moves to. It is numbered if that is taken.
    """
    taken = {*declared, *names.values()}
    in_the_way = [name for name in names.values() if name in declared and name not in names]
    return names | {name: claim(aside(name), taken, "_") for name in in_the_way}


def rename(spec: JsonObject, section: str, names: dict[str, str]) -> None:
    """Rename entries of `types` or `toolsets`, and every use of them, in place."""
    if not names:
        return
    declared, keywords = spec.get(section, {}), NAMED_BY[section]
    names = make_room(names, declared)

    def visit(value: Any) -> None:
        members = dict(enumerate(value)) if isinstance(value, list) else mapping(value)
        for key, member in members.items():
            if key in keywords and isinstance(member, str):
                value[key] = names.get(member, member)
            elif key in keywords and isinstance(member, list):
                value[key] = [names.get(each, each) for each in member]
            elif "request" not in members or key != "fixed":  # `http.fixed` holds data, not names
                visit(member)

    spec[section] = {names.get(name, name): each for name, each in declared.items()}
    spec["tools"] = {key: copy.deepcopy(tool) for key, tool in spec["tools"].items()}
    visit([spec["tools"], spec[section] if section == "types" else None])


def inlined(value: Any, like: Any, types: JsonObject) -> Any:
    """`value`, with a type's definition in place of its name wherever `like` has it that way."""
    if not (isinstance(value, dict) and isinstance(like, dict)):
        return value
    kind, output = value.get("type"), value.get("output")
    if isinstance(kind, str) and kind in types and types[kind].get("type") == like.get("type"):
        value = types[kind] | {key: each for key, each in value.items() if key != "type"}
    if isinstance(output, str) and isinstance(like.get("output"), dict):
        value = value | {"output": types[output].get("fields", {})}
    members = {key: inlined(each, like.get(key), types) for key, each in value.items()}
    return value if members == value else members


def _side_by_side(first: Any, second: Any, keywords: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The pairs of names that two values have under one of `keywords`, at the same path."""
    if isinstance(first, list) and isinstance(second, list):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    for key in mapping(first):
        if key not in mapping(second):
            continue
        if key in keywords and not isinstance(first[key], dict):
            pairs = zip(listed(first[key]), listed(second[key]), strict=False)
            yield from ((a, b) for a, b in pairs if isinstance(a, str) and isinstance(b, str))
        else:
            yield from _side_by_side(first[key], second[key], keywords)
