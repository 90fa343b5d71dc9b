"""`--update`: what changed between two imports, merged into the spec that the user has edited."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...schema.documents import dotted
from ...schema.values import ABSENT, JsonObject, KeyPath
from ...spec import Spec
from ...spec.diagnostics import Diagnostic
from ...spec.model import SECTIONS
from ...spec.words import claim
from ..merge import Merge, news, taken, value_at, woven
from ..revise import Revision
from .catalogue import route
from .convert import Conversion
from .loose import mapping
from .renames import adopt_names, counterparts, request_of
from .types import used_types
from .uses import pairs_in_use, rename, written_out


def _used_toolsets(spec: JsonObject, declared: JsonObject, also: Iterable[str]) -> set[str]:
    offers = (each for name in SECTIONS.values() for each in mapping(spec.get(name)).values())
    return declared.keys() & {*also, *(offer.get("toolset") for offer in offers)}


_USED = {"types": used_types, "toolsets": _used_toolsets}


@dataclass
class Update:
    spec: Spec
    files: dict[Path, bytes]
    changes: list[str]
    conflicts: list[Diagnostic]
    deleted: list[str]
    """As in `Record`."""


def update(spec: Spec, old: Conversion, new: Conversion, deleted: Collection[str]) -> Update:
    """This uses up both conversions."""
    comments = {line.strip() for line in old.body.splitlines() if line.lstrip().startswith("#")}
    revision = Revision(spec, comments)
    ours, base, theirs = revision.value, old.spec, new.spec
    deleted = _deleted(ours, base, deleted)
    _keep_skipped(base, {route(request) for request in new.skipped})
    adopt_names(base, theirs)
    adopt_names(ours, base, theirs)
    _drop_unwanted(ours, base, theirs, deleted)
    merge = Merge()
    _fit_new_types(ours, base, theirs, merge)
    for side in (base, theirs):
        for name in side.keys() & {"tools", "types"}:
            side[name] = written_out(side[name], ours.get(name), side.get("types", {}))
    wanted = merge.value(_shared(base, ours, theirs), ours, _shared(theirs, ours, theirs))
    revision.make(wanted, lambda value: _with_what_is_used(value, base, theirs))
    conflicts = merge.conflicts | {
        path: f"{news(value_at(wanted, path))}, but {reason}"
        for path, reason in revision.refused.items()
    }
    now = revision.spec
    assert now.document
    return Update(
        now,
        revision.files,
        [_told(path, ours, now.document.root.value) for path in revision.made],
        [
            Diagnostic(now.place(path), "conflict", f"{dotted(path)}: {message}")
            for path, message in conflicts.items()
        ],
        sorted(deleted),
    )


def _shared(side: JsonObject, ours: JsonObject, theirs: JsonObject) -> JsonObject:
    """Types and toolsets come and go with their uses, so only those that stay are merged."""
    for name in _USED:
        both = theirs.get(name, {}).keys() & mapping(ours.get(name)).keys()
        side = side | {name: {key: each for key, each in side.get(name, {}).items() if key in both}}
    return side


def _deleted(ours: JsonObject, base: JsonObject, earlier: Collection[str]) -> set[str]:
    own, imported = mapping(ours.get("tools")), base.get("tools", {})
    kept = set(counterparts(own, imported, may_share=True).values())
    gone = {route(request_of(tool)) for key, tool in imported.items() if key not in kept}
    return {*earlier, *gone} - {route(request_of(tool)) for tool in own.values()}


def _keep_skipped(base: JsonObject, skipped: set[str]) -> None:
    """The API still has an operation that can no longer be imported, so its tool stays as it is."""
    tools = base.get("tools", {})
    for key in [key for key, tool in tools.items() if route(request_of(tool)) in skipped]:
        del tools[key]


def _drop_unwanted(
    ours: JsonObject, base: JsonObject, theirs: JsonObject, deleted: set[str]
) -> None:
    """An operation that is new to the import may have a tool of the user's, or have had one."""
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
    """A new type gets a name that is free, and the user's edits of the type that it replaces."""
    own, was, now = mapping(ours.get("types")), base.get("types", {}), theirs.get("types", {})
    pairs, used = pairs_in_use(ours, theirs, "types"), {*own, *was, *now}
    shared = {new for old, new in pairs if old == new}
    clashing = [
        n for n in now if n in own and n not in was and n not in shared and own[n] != now[n]
    ]
    rename(theirs, "types", {name: claim(name, used, "_") for name in clashing})
    replaced = {new: old for old, new in pairs_in_use(ours, theirs, "types") if old in was}
    for new, old in replaced.items():
        if new not in own and new not in was:
            theirs["types"][new] = merge.value(
                was[old], own[old], theirs["types"][new], ("types", new)
            )


def _with_what_is_used(value: JsonObject, base: JsonObject, theirs: JsonObject) -> JsonObject:
    """It gains the types and toolsets that it now uses, and loses those that went with the rest."""
    for name, used_in in _USED.items():
        own, was, now = mapping(value.get(name)), base.get(name, {}), theirs.get(name, {})
        staying = [key for key in own if key in now or was.get(key) != own[key]]
        known = now | own
        used = used_in(value, known, staying)
        section = {key: known[key] for key in woven(list(own), list(now)) if key in used}
        if section or own:
            value = taken(value, theirs | {name: section}, [(name,)])
    return value


def _told(path: KeyPath, before: JsonObject, after: JsonObject) -> str:
    if value_at(after, path) is ABSENT:
        return f"removed {dotted(path)}"
    return f"{'added' if value_at(before, path) is ABSENT else 'changed'} {dotted(path)}"
