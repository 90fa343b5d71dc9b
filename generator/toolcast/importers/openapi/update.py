"""`import --update`: brings a spec from the import in its lock file to a newer one.

That takes two merges. The first brings in what this release imports differently from the same
document. There an edit always wins, since its author knew more than any import, and the user's own
tools stay as they are. The second brings in what the document has changed, and only there can an
edit be in conflict.
"""

from dataclasses import dataclass
from pathlib import Path

from ...schema.documents import dotted
from ...schema.values import JsonObject, KeyPath, mapping, without
from ...spec import Spec
from ...spec.source.diagnostics import Diagnostic
from ..merge import describe_change, describe_theirs, is_same, value_at
from ..patch import NewComments, comment_lines
from ..revise import SpecEditor
from .catalogue import route
from .convert import Conversion
from .expanded import expanded, written_at
from .lock import LockFile, Remembered, Written
from .renames import request_of, route_of
from .spec_merge import Merged, merge_specs, with_only_own_names, with_what_is_used


@dataclass
class Update:
    spec: Spec
    files: dict[Path, bytes]
    changes: list[str]
    conflicts: list[Diagnostic]
    deleted: list[str]
    """The routes whose tools the user has deleted, for the lock file."""
    remembered: list[Remembered]
    """For the lock file too."""


def update(
    spec: Spec, lock: LockFile, again: Conversion, new: Conversion, *, takes_theirs: bool = False
) -> Update:
    """Work out the updated files, and write nothing.

    `again` is this release's import of the earlier document, and `new` of the newer one.
    """
    assert lock.written
    written = (each for tool in lock.written.comments.values() for each in tool.values())
    editor = SpecEditor(spec, {line for each in written for line in comment_lines(each)})
    ours, deleted, steps = editor.value, set(lock.deleted), list[Merged]()
    if not is_same(lock.written.spec, again.spec):
        fields = [each for each in lock.remembered if not each.is_conflict]
        first = merge_specs(
            lock.written.spec, ours, again.spec,
            skipped=again.skipped, deleted=deleted, remembered=fields, keeps_own_uses=True,
        )  # fmt: skip
        ours, deleted = first.spec, first.deleted
        for path in first.merge.conflicts:
            del first.merge.bases[path]
        steps.append(first)
    last = merge_specs(
        again.spec, ours, new.spec,
        skipped=new.skipped, deleted=deleted, remembered=lock.remembered, takes_theirs=takes_theirs,
    )  # fmt: skip
    steps.append(last)
    spare = {path for step in steps for path in step.spare}
    wanted = _with_own_auth(last.spec, editor.value)
    editor.apply(
        with_only_own_names(wanted, editor.value),
        lambda value: with_what_is_used(value, wanted, spare),
        _new_comments(lock.written, Written.of(new), wanted),
    )
    assert editor.spec.document
    after = editor.spec.document.root.value
    now = expanded(after)
    conflicts = {written_at(now, path): why for path, why in last.merge.conflicts.items()}
    conflicts |= {
        path: f"{describe_theirs(value_at(wanted, path))}, but {reason}"
        for path, reason in editor.refused.items()
    }
    return Update(
        editor.spec,
        editor.files,
        [describe_change(path, editor.value, after) for path in editor.made],
        [
            Diagnostic(editor.spec.place(path), "conflict", f"{dotted(path)}: {message}")
            for path, message in conflicts.items()
        ],
        sorted(last.deleted),
        _to_remember(steps, now, expanded(wanted) if editor.refused else now),
    )


def _with_own_auth(merged: JsonObject, ours: JsonObject) -> JsonObject:
    """If the user has each caller act as themselves, a new upstream must not undo that."""
    own = [ours.get("upstream"), *mapping(ours.get("upstreams")).values()]
    auths = (mapping(mapping(each).get("auth")) for each in own)
    auth = next((each for each in auths if each.keys() & {"caller_header", "exchange"}), None)
    upstreams = dict(mapping(merged.get("upstreams")))
    for name in upstreams.keys() - mapping(ours.get("upstreams")).keys() if auth else ():
        if upstreams[name].keys() & {"headers", "query", "basic", "auth"}:
            upstreams[name] = upstreams[name] | {"auth": without(mapping(auth), "keep")}
    return merged | {"upstreams": upstreams} if upstreams else merged


def unsettled(spec: Spec, lock: LockFile) -> list[Diagnostic]:
    """The conflicts of earlier updates that the spec still has."""
    if not (lock.written and any(each.is_conflict for each in lock.remembered)):
        return []
    same = Conversion(lock.written.spec)
    done = update(spec, lock, same, same)
    message = "this was refused before, and --update can do it now"
    waiting = (Diagnostic(spec.place(()), "conflict", f"{c}: {message}") for c in done.changes)
    return [*done.conflicts, *waiting]


def _new_comments(old: Written, new: Written, spec: JsonObject) -> dict[KeyPath, NewComments]:
    """The import's comments that have changed. One that the user deleted does not come back."""
    effects = {route_of(tool): tool["effect"] for tool in mapping(new.spec.get("tools")).values()}
    found: dict[KeyPath, NewComments] = {}
    for name, tool in spec["tools"].items():
        own = route_of(tool)
        was, now = old.comments.get(own, {}), new.comments.get(own, {})
        for key in was.keys() | now.keys():
            before, after = was.get(key, []), now.get(key, [])
            is_overruled = key == "effect" and tool.get("effect") != effects.get(own)
            added = [] if is_overruled else [each for each in after if each not in before]
            if (gone := [each for each in before if each not in after]) or added:
                found["tools", name, key] = NewComments(gone, added)
    return found


def _to_remember(steps: list[Merged], now: JsonObject, wanted: JsonObject) -> list[Remembered]:
    """What the next merge needs to know beyond the newer import. Both specs are expanded."""

    def route_at(path: KeyPath) -> str:
        tools = (value_at(spec, path[:2]) for spec in (now, wanted) if path[0] == "tools")
        return route(next(filter(None, map(request_of, tools)), ""))

    found = {}
    for merge in (step.merge for step in reversed(steps)):  # the earliest base wins
        for path in merge.forgotten:
            if path[-2:-1] in (("fields",), ("input",)):
                found[path] = Remembered(path, route_at(path), {}, is_conflict=False)
        for path, base in merge.bases.items():
            is_refused = not is_same(value_at(now, path), value_at(wanted, path))
            if is_refused or path in merge.conflicts:
                found[path] = Remembered(path, route_at(path), base, is_conflict=True)
    return [found[path] for path in sorted(found, key=str)]
