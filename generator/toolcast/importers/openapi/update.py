"""`--update`: what changed between two imports, merged into the spec that the user has edited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...schema.documents import dotted
from ...schema.values import ABSENT, JsonObject, KeyPath
from ...spec import Spec
from ...spec.diagnostics import Diagnostic
from ...spec.model import SECTIONS
from ..merge import Merge, taken, value_at, woven
from ..revise import Revision
from .catalogue import route
from .convert import Conversion
from .loose import mapping
from .renames import adopt_names, request_of
from .types import used_types


def _used_toolsets(spec: JsonObject, declared: JsonObject, also: Iterable[str]) -> set[str]:
    offers = (each for name in SECTIONS.values() for each in mapping(spec.get(name)).values())
    return declared.keys() & {*also, *(offer.get("toolset") for offer in offers)}


_USED = {"types": used_types, "toolsets": _used_toolsets}


@dataclass
class Update:
    spec: Spec
    files: dict[Path, bytes]
    changes: list[str] = field(default_factory=list)
    conflicts: list[Diagnostic] = field(default_factory=list)


def update(spec: Spec, old: Conversion, new: Conversion) -> Update:
    """This uses up both conversions."""
    comments = {line.strip() for line in old.body.splitlines() if line.lstrip().startswith("#")}
    revision = Revision(spec, comments)
    ours, base, theirs = revision.value, old.spec, new.spec
    _keep_skipped(base, {route(request) for request in new.skipped})
    adopt_names(base, theirs)
    adopt_names(ours, base, theirs)
    _drop_handwritten(ours, base, theirs)
    merge = Merge()
    wanted = merge.value(_shared(base, ours, theirs), ours, _shared(theirs, ours, theirs))
    revision.make(wanted, lambda value: _with_what_is_used(value, base, theirs))
    conflicts = merge.conflicts | {
        path: f"the document changed this, but {reason}"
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
    )


def _shared(side: JsonObject, ours: JsonObject, theirs: JsonObject) -> JsonObject:
    """Types and toolsets come and go with their uses, so only those that stay are merged."""
    for name in _USED:
        both = theirs.get(name, {}).keys() & mapping(ours.get(name)).keys()
        side = side | {name: {key: each for key, each in side.get(name, {}).items() if key in both}}
    return side


def _keep_skipped(base: JsonObject, skipped: set[str]) -> None:
    """The API still has an operation that can no longer be imported, so its tool stays as it is."""
    tools = base.get("tools", {})
    for key in [key for key, tool in tools.items() if route(request_of(tool)) in skipped]:
        del tools[key]


def _drop_handwritten(ours: JsonObject, base: JsonObject, theirs: JsonObject) -> None:
    """An operation that is new to the import may have a tool of the user's already."""
    own = {
        key: tool for key, tool in mapping(ours.get("tools")).items() if key not in base["tools"]
    }
    routes = {route(request_of(tool)) for tool in own.values()}
    theirs["tools"] = {
        key: tool
        for key, tool in theirs["tools"].items()
        if key in base["tools"] or route(request_of(tool)) not in routes
    }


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
