"""`import --update`: merges what changed between two imports into the user's edited spec.

As in `merge.py`, `base` is the last import, `ours` is the user's spec, and `theirs` is the newer
import.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...schema.documents import dotted
from ...schema.values import ABSENT, JsonObject, KeyPath
from ...spec import Spec
from ...spec.diagnostics import Diagnostic
from ...spec.model import SECTIONS
from ...spec.words import claim
from ..merge import Merge, describe_theirs, interleave, is_same, value_at, with_changes
from ..revise import SpecEditor
from .catalogue import route
from .convert import Conversion
from .loose import mapping
from .renames import adopt_names, counterparts, request_of
from .types import used_types
from .uses import inlined, pairs_in_use, rename


def _used_toolsets(spec: JsonObject, declared: JsonObject, also: Iterable[str]) -> set[str]:
    offers = (each for name in SECTIONS.values() for each in mapping(spec.get(name)).values())
    return declared.keys() & {*also, *(offer.get("toolset") for offer in offers)}


_FIND_USED = {"types": used_types, "toolsets": _used_toolsets}


@dataclass
class Update:
    spec: Spec
    files: dict[Path, bytes]
    changes: list[str]
    conflicts: list[Diagnostic]
    deleted: list[str]
    """The routes whose tools the user has deleted, for the lock file."""


def update(spec: Spec, old: Conversion, new: Conversion, deleted: Collection[str]) -> Update:
    """Work out the updated files, and write nothing. Both conversions are changed on the way."""
    comments = {line.strip() for line in old.body.splitlines() if line.lstrip().startswith("#")}
    editor = SpecEditor(spec, comments)
    ours, base, theirs = editor.value, old.spec, new.spec
    deleted = _deleted_routes(ours, base, deleted)
    _keep_skipped(base, {route(request) for request in new.skipped})
    # First undo the API's renames, and then give both imports the user's names.
    adopt_names(base, theirs)
    adopt_names(ours, base, theirs)
    _drop_unwanted(ours, base, theirs, deleted)
    merge = Merge()
    _fit_new_types(ours, base, theirs, merge)
    for side in (base, theirs):  # the user may have written a type out where it is used
        for name in side.keys() & {"tools", "types"}:
            side[name] = inlined(side[name], ours.get(name), side.get("types", {}))
    wanted = merge.value(_for_merging(base, ours, theirs), ours, _for_merging(theirs, ours, theirs))
    editor.apply(wanted, lambda value: _with_what_is_used(value, base, theirs))
    now = editor.spec
    assert now.document
    # Where the user has put a type in place of a schema, the change may have come through that.
    in_effect = inlined(now.document.root.value, theirs, mapping(wanted.get("types")))
    conflicts = {
        path: message
        for path, message in merge.conflicts.items()
        if not is_same(value_at(in_effect, path), value_at(theirs, path))
    }
    conflicts |= {
        path: f"{describe_theirs(value_at(wanted, path))}, but {reason}"
        for path, reason in editor.refused.items()
    }
    return Update(
        now,
        editor.files,
        [_describe_change(path, ours, now.document.root.value) for path in editor.made],
        [
            Diagnostic(now.place(path), "conflict", f"{dotted(path)}: {message}")
            for path, message in conflicts.items()
        ],
        sorted(deleted),
    )


def _for_merging(side: JsonObject, ours: JsonObject, theirs: JsonObject) -> JsonObject:
    """An import with only the types and toolsets that `ours` and `theirs` both have.

    The others are not merged. They come and go with their uses, in `_with_what_is_used`.
    """
    for name in _FIND_USED:
        both = theirs.get(name, {}).keys() & mapping(ours.get(name)).keys()
        side = side | {name: {key: each for key, each in side.get(name, {}).items() if key in both}}
    return side


def _deleted_routes(ours: JsonObject, base: JsonObject, earlier: Collection[str]) -> set[str]:
    """The routes that were imported, now or `earlier`, and that the user has no tool for."""
    own, imported = mapping(ours.get("tools")), base.get("tools", {})
    kept = set(counterparts(own, imported, may_share=True).values())
    gone = {route(request_of(tool)) for key, tool in imported.items() if key not in kept}
    return {*earlier, *gone} - {route(request_of(tool)) for tool in own.values()}


def _keep_skipped(base: JsonObject, skipped: set[str]) -> None:
    """Keep the user's tool for an operation that still exists but cannot be imported now.

    Without it in `base`, the merge takes that tool for one that the user wrote.
    """
    tools = base.get("tools", {})
    for key in [key for key, tool in tools.items() if route(request_of(tool)) in skipped]:
        del tools[key]


def _drop_unwanted(
    ours: JsonObject, base: JsonObject, theirs: JsonObject, deleted: set[str]
) -> None:
    """Drop each newly imported tool whose route the user has a tool for, or has deleted."""
    own = {
        key: tool for key, tool in mapping(ours.get("tools")).items() if key not in base["tools"]
    }
    routes = deleted | {route(request_of(tool)) for tool in own.values()}
    theirs["tools"] = {
        key: tool
        for key, tool in theirs["tools"].items()
        if key in base["tools"] or route(request_of(tool)) not in routes
    }


def _fit_new_types(ours: JsonObject, base: JsonObject, theirs: JsonObject, merge: Merge) -> None:
    """Give each new type a free name, and the user's edits of the type that it replaces."""
    own, was, now = mapping(ours.get("types")), base.get("types", {}), theirs.get("types", {})
    pairs, used = pairs_in_use(ours, theirs, "types"), {*own, *was, *now}
    shared = {new for old, new in pairs if old == new}
    added = [name for name in now if name not in was and name not in shared]
    clashing = [name for name in added if name in own and own[name] != now[name]]
    rename(theirs, "types", {name: claim(name, used, "_") for name in clashing})
    replaced = {new: old for old, new in pairs_in_use(ours, theirs, "types") if old in was}
    for new, old in replaced.items():
        if new not in own and new not in was:
            theirs["types"][new] = merge.value(
                was[old], own[old], theirs["types"][new], ("types", new)
            )


def _with_what_is_used(value: JsonObject, base: JsonObject, theirs: JsonObject) -> JsonObject:
    """Add the types and toolsets that a spec now uses, and drop the obsolete ones.

    One that is unused stays if the newer import has it, or if the user wrote or edited it.
    """
    for name, used_in in _FIND_USED.items():
        own, was, now = mapping(value.get(name)), base.get(name, {}), theirs.get(name, {})
        staying = [key for key in own if key in now or was.get(key) != own[key]]
        known = now | own
        used = used_in(value, known, staying)
        section = {key: known[key] for key in interleave(list(own), list(now)) if key in used}
        if section or own:
            value = with_changes(value, theirs | {name: section}, [(name,)])
    return value


def _describe_change(path: KeyPath, before: JsonObject, after: JsonObject) -> str:
    if value_at(after, path) is ABSENT:
        return f"removed {dotted(path)}"
    return f"{'added' if value_at(before, path) is ABSENT else 'changed'} {dotted(path)}"
