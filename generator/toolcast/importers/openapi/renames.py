"""Giving two specs the same names for the same things, so that a rename is no deletion.

A tool is known by its request, an input by its place in the request, and a type or a toolset by
where it is used. These functions change `source` in place, to the names that `target` has.
"""

import copy
from collections.abc import Iterator
from typing import Any

from ...runtime.upstream.request import PLACEHOLDER, READS
from ...schema.values import JsonObject
from ...spec.words import claim
from .catalogue import route
from .loose import listed, mapping, text

_NAMED_BY = {"types": ("type", "output"), "toolsets": ("toolset",)}


def request_of(tool: Any) -> str:
    return text(mapping(mapping(tool).get("http")).get("request"))


def counterparts(tools: JsonObject, others: JsonObject, *, may_share: bool) -> dict[str, str]:
    """For each of `tools` that has one, its key among `others`."""
    routes = {key: route(request_of(tool)) for key, tool in tools.items() if request_of(tool)}
    by_route: dict[str, list[str]] = {}
    for key, other in others.items():
        by_route.setdefault(route(request_of(other)), []).append(key)
    found = {key: key for key, its in routes.items() if key in by_route.get(its, ())}
    claimed = set(found.values())
    for candidates in (
        lambda key: by_route.get(routes[key], []),
        lambda key: others.keys() & {key},
    ):
        for key in [key for key in routes if key not in found]:
            free = [each for each in candidates(key) if may_share or each not in claimed]
            if free:
                found[key] = min(free, key=claimed.__contains__)
                claimed.add(found[key])
    return found


def adopt_names(target: JsonObject, source: JsonObject, *also: JsonObject) -> None:
    """The specs in `also` have the names of `source`, and are changed with it.

    With them, `target` is the user's, in which several tools may be copies of one.
    """
    ours, old = mapping(target.get("tools")), source.get("tools", {})
    keys = counterparts(ours, old, may_share=bool(also))
    inputs = {key: _input_names(old[was], ours[key]) for key, was in keys.items()}
    taken = {*ours, *(key for spec in (source, *also) for key in spec.get("tools", {}))}
    new_keys: dict[str, list[str]] = {}
    for key, was in keys.items():
        new_keys.setdefault(was, []).append(key)
    for spec in (source, *also):
        tools = {}
        for was, tool in spec.get("tools", {}).items():
            if was not in new_keys:
                new_keys[was] = [claim(was, taken, "_") if was in ours else was]
            for key in new_keys[was]:
                tools[key] = _with_inputs(tool, inputs.get(key, {}))
        spec["tools"] = tools
    for section, keywords in _NAMED_BY.items():
        names = _used_alike(source, target, section, keywords)
        for spec in (source, *also) if names else ():
            _rename(spec, section, keywords, names)


def _places(tool: JsonObject, has_same_path: bool) -> dict[str, str]:
    """By place in the request, the input that goes there."""
    method, _, path = request_of(tool).partition(" ")
    in_path = [name for _, name in PLACEHOLDER.findall(path)]
    return {
        f"path.{in_path.index(name) if has_same_path else name}"
        if name in in_path
        else text(mapping(field).get("to")) or _usual_place(method, name): name
        for name, field in mapping(tool.get("input")).items()
    }


def _usual_place(method: str, name: str) -> str:
    return f"{'query' if method in (*READS, 'DELETE') else 'body'}.{name}"


def _input_names(source: JsonObject, target: JsonObject) -> dict[str, str]:
    has_same_path = route(request_of(source)) == route(request_of(target))
    was, now = _places(source, has_same_path), _places(target, has_same_path)
    return {name: now[place] for place, name in was.items() if now.get(place, name) != name}


def _with_inputs(tool: JsonObject, names: dict[str, str]) -> JsonObject:
    fields = tool.get("input", {})
    if not names or len({names.get(name, name) for name in fields}) < len(fields):
        return tool
    method, tool = request_of(tool).partition(" ")[0], copy.deepcopy(tool)
    for place, name in _places(tool, True).items():
        if name in names and not place.startswith("path."):
            tool["input"][name]["to"] = place
            if place == _usual_place(method, names[name]):
                del tool["input"][name]["to"]
    if fields:
        tool["input"] = {names.get(name, name): field for name, field in tool["input"].items()}
    tool["http"]["request"] = PLACEHOLDER.sub(
        lambda found: f"{{{found[1]}{names.get(found[2], found[2])}}}", request_of(tool)
    )
    return tool


def _used_alike(
    source: JsonObject, target: JsonObject, section: str, keywords: tuple[str, ...]
) -> dict[str, str]:
    """Each name that only `source` declares, with the one that only `target` has in its place."""
    was, now = source.get(section, {}), mapping(target.get(section))
    pending = [(source.get("tools"), target.get("tools")), (was, now)]
    names: dict[str, str] = {}
    while pending:
        for old, new in _side_by_side(*pending.pop(), keywords):
            is_pair = old in was and old not in now and new in now and new not in was
            if is_pair and old not in names and new not in names.values():
                names[old] = new
                pending.append((was[old], now[new]))
    return names


def _side_by_side(first: Any, second: Any, keywords: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(first, list) and isinstance(second, list):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    for key in (key for key in mapping(first) if key in mapping(second)):
        if key in keywords and not isinstance(first[key], dict):
            pairs = zip(listed(first[key]), listed(second[key]), strict=False)
            yield from ((old, new) for old, new in pairs if isinstance(new, str))
        else:
            yield from _side_by_side(first[key], second[key], keywords)


def _rename(
    spec: JsonObject, section: str, keywords: tuple[str, ...], names: dict[str, str]
) -> None:
    declared = spec.get(section, {})
    taken = {*declared, *names.values()}
    in_the_way = [name for name in names.values() if name in declared]
    names = names | {name: claim(name, taken, "_") for name in in_the_way}

    def visit(value: Any) -> None:
        members = dict(enumerate(value)) if isinstance(value, list) else mapping(value)
        for key, member in members.items():
            if key in keywords and isinstance(member, str):
                value[key] = names.get(member, member)
            elif key in keywords and isinstance(member, list):
                value[key] = [names.get(each, each) for each in member]
            elif "request" not in members or key != "fixed":  # which holds data
                visit(member)

    spec[section] = {names.get(name, name): each for name, each in declared.items()}
    spec["tools"] = {key: copy.deepcopy(tool) for key, tool in spec["tools"].items()}
    visit([spec["tools"], spec[section] if section == "types" else None])
