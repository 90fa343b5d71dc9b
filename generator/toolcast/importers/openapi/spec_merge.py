"""Merges what changed between two imports into the value of the user's spec.

As in `merge.py`, `base` is the earlier import, `ours` is the user's spec, and `theirs` is the newer
import.
"""

import copy
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ...schema.values import ABSENT, JsonObject, KeyPath, mapping, without
from ...spec.model import SECTIONS
from ..merge import Merge, interleave, value_at, with_changes
from ..type_uses import used_types
from .catalogue import route
from .expanded import Expander, expanded
from .field_merge import FieldMerge
from .fold import folded
from .lock import Remembered
from .renames import adopt_names, counterparts, route_of


@dataclass
class Merged:
    spec: JsonObject
    """It may have types and toolsets that nothing uses. `with_what_is_used` drops those."""
    merge: Merge
    """Its paths are those of an expanded spec."""
    deleted: set[str]
    """The routes whose tools the user has deleted."""
    spare: set[KeyPath]
    """The types and toolsets that are there only for the sake of their uses."""


def merge_specs(
    base: JsonObject,
    ours: JsonObject,
    theirs: JsonObject,
    *,
    skipped: Collection[str] = (),
    deleted: Collection[str] = (),
    remembered: Sequence[Remembered] = (),
    takes_theirs: bool = False,
    keeps_own_uses: bool = False,
) -> Merged:
    """`skipped` has the requests that are in the newer document, but could not be imported."""
    base, theirs = copy.deepcopy(base), copy.deepcopy(theirs)
    merge = FieldMerge(takes_theirs=takes_theirs)
    _recall(remembered, base, ours, merge)
    deleted = _deleted_routes(ours, base, deleted)
    # The user's tool stays if its operation still exists but cannot be imported now. Without it in
    # `base`, the merge takes that tool for one that the user wrote.
    _drop_routes(base, set(map(route, skipped)))
    # First undo the API's renames, and then give both imports the user's names.
    adopt_names(base, theirs)
    adopt_names(ours, base, theirs)
    # A newly imported tool is not wanted if the user has a tool for its route, or has deleted one.
    own_tools = without(mapping(ours.get("tools")), *base["tools"])
    _drop_routes(theirs, {*deleted, *map(route_of, own_tools.values())}, kept=base["tools"])
    own_types, own_toolsets = mapping(ours.get("types")), mapping(ours.get("toolsets"))
    idle = _idle_types(base, ours, theirs)
    b, o, t = (
        Expander(side, is_imported=side is not ours).spec(idle) for side in (base, ours, theirs)
    )
    # A toolset that only one side has is not merged. It comes and goes with its tools.
    both = own_toolsets.keys() & theirs["toolsets"].keys()
    for side in (b, t):
        side["toolsets"] = {name: each for name, each in side["toolsets"].items() if name in both}
    spec = folded(
        merge.members(b, o | {"toolsets": own_toolsets}, t, ()),
        own_types,
        merge.deletions,
        keeps_own_uses=keeps_own_uses,
    )
    spec["toolsets"] = theirs["toolsets"] | spec["toolsets"]
    spare: set[KeyPath] = {("types", name) for name in merge.unedited}
    for section in _FIND_USED:
        own, was, now = (mapping(side.get(section)) for side in (ours, base, theirs))
        unedited = (name for name in own if name not in now and own[name] in was.values())
        spare |= {(section, name) for name in (*unedited, *spec[section].keys() - own.keys())}
        order = interleave(list(own), [*now, *sorted(spec[section].keys() - now.keys())])
        spec[section] = {name: spec[section][name] for name in order if name in spec[section]}
    return Merged(spec, merge, deleted, spare)


def _used_toolsets(spec: JsonObject, declared: JsonObject, also: Iterable[str]) -> set[str]:
    entries = (each for name in SECTIONS.values() for each in mapping(spec.get(name)).values())
    return declared.keys() & {*also, *(each.get("toolset") for each in entries)}


_FIND_USED = {"types": used_types, "toolsets": _used_toolsets}


def with_only_own_names(merged: JsonObject, ours: JsonObject) -> JsonObject:
    """A merged spec without its new types and toolsets, which must come with their uses."""
    sections = ours.keys() & _FIND_USED
    own = {name: {key: merged[name][key] for key in ours[name]} for name in sections}
    return without(merged | own, *_FIND_USED.keys() - sections)


def with_what_is_used(value: JsonObject, merged: JsonObject, spare: set[KeyPath]) -> JsonObject:
    """Give a spec those types and toolsets of `merged` that it uses, and drop the spare ones."""
    for name, used_in in _FIND_USED.items():
        own = mapping(value.get(name))
        known = mapping(merged.get(name)) | own
        used = used_in(value, known, [key for key in own if (name, key) not in spare])
        section = {key: each for key, each in known.items() if key in used}
        if section or own:
            value = with_changes(value, merged | {name: section or ABSENT}, [(name,)])
    return value


def _recall(
    remembered: Sequence[Remembered], base: JsonObject, ours: JsonObject, merge: Merge
) -> None:
    """Give the merge the bases that the last import no longer has."""
    own = mapping(ours.get("tools"))
    keys = {route_of(tool): key for key, tool in own.items()}
    now = expanded(ours)
    for each in remembered:
        at = each.at
        if each.route and each.route in keys and not own.keys() & at[1:2]:  # a renamed tool
            at = ("tools", keys[each.route], *at[2:])
        if not each.is_conflict and value_at(now, at) is not ABSENT:
            continue  # the user has put the field back
        if at[:-1] != ("tools",):
            merge.earlier.setdefault(at[:-1], {})[str(at[-1])] = each.base
        elif each.base is ABSENT:
            _drop_routes(base, [each.route])
        else:
            tool = mapping(each.base)
            fields = mapping(tool.get("output")).get("fields")
            base["tools"].setdefault(at[1], tool | ({} if fields is None else {"output": fields}))


def _idle_types(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> list[str]:
    """The imported types that the spec has, but that none of its imported tools uses."""
    own, tools = mapping(ours.get("types")), mapping(ours.get("tools"))
    imported = {key: tools[key] for key in tools.keys() & base["tools"] & theirs["tools"].keys()}
    used = used_types({"tools": imported}, own)
    in_both = base.get("types", {}).keys() & theirs.get("types", {}).keys()
    return [name for name in own if name in in_both and name not in used]


def _deleted_routes(ours: JsonObject, base: JsonObject, earlier: Collection[str]) -> set[str]:
    """The routes that were imported, now or `earlier`, and that the user has no tool for."""
    own, imported = mapping(ours.get("tools")), base.get("tools", {})
    kept = set(counterparts(own, imported, may_share=True).values())
    gone = {route_of(tool) for key, tool in imported.items() if key not in kept}
    return {*earlier, *gone} - {route_of(tool) for tool in own.values()}


def _drop_routes(spec: JsonObject, routes: Collection[str], kept: Collection[str] = ()) -> None:
    """Remove the tools that have these routes, except for those with a key in `kept`."""
    tools = spec.get("tools", {}).items()
    spec["tools"] = {k: tool for k, tool in tools if k in kept or route_of(tool) not in routes}
