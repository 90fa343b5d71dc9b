"""`toolcast import` of an OpenAPI document: the first import, `--update` and `--check`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import typer

from ..importers.openapi.catalogue import (
    MAX_WITHOUT_SELECTION,
    Entry,
    Selection,
    catalogue,
    route,
    tag_table,
)
from ..importers.openapi.check import find_breaks, used_requests
from ..importers.openapi.convert import Conversion, convert
from ..importers.openapi.document import ApiDocument
from ..importers.openapi.excerpt import Excerpt, excerpt_of
from ..importers.openapi.lock import LockFile, Written, lock_path, read_lock
from ..importers.openapi.names import default_server_name
from ..importers.openapi.release_0_2 import written_by_0_2
from ..importers.openapi.update import unsettled, update
from ..saving import save
from ..schema.values import mapping, text
from ..spec import InputError, Spec, load_spec, parse_spec
from ..spec.source.diagnostics import visible
from .import_report import chosen_name, how_to_settle, kept_lines, summary, totals
from .output import MOST_TOOLS, plural, progress, warn


def first_import(
    document: ApiDocument, out: Path, name: str | None, selection: Selection | None
) -> tuple[dict[Path, bytes], str]:
    """Return the spec and its lock file, and a summary to print."""
    entries = catalogue(document)
    warn(document.warnings)
    if selection is None and len(entries) > MAX_WITHOUT_SELECTION:
        lines = (
            f"{visible(document.source)} has {len(entries)} operations, more than some hosts take.",
            tag_table(entries),
            "Choose with --tag TAG, --only OPERATION_ID or --read-only, or pass --all.",
            *["To serve them all, start the server with --search."] * (len(entries) > MOST_TOOLS),
        )
        print(*lines, sep="\n", file=sys.stderr)
        raise typer.Exit(2)
    selection = selection or Selection()
    selection.check(entries, document.source)
    chosen = list(filter(selection.takes, entries))
    title = text(mapping(document.root.get("info")).get("title"))
    lock = LockFile(
        name=chosen_name(name, default_server_name(title)),
        selections=[selection],
        imported=[entry.request for entry in chosen],
        others=[entry.request for entry in entries if not selection.takes(entry)],
        excerpt=excerpt_of(document, chosen),
    )
    conversion = _converted(lock, "Importing")
    lock = replace(lock, written=(record := Written.of(conversion)))
    warn(record.warnings)
    if "tools" not in conversion.spec:
        raise InputError.of(document.source, "no-operations", "no operation could be imported")
    written = conversion.text
    try:
        spec = parse_spec(written, str(out))
    except InputError as error:
        message = f"the spec would not load: {error.diagnostics[0].message}"
        raise InputError.of(document.source, "too-large", message, "Select less.") from None
    files = {out: written.encode(), lock_path(out): lock.data}
    return files, summary(spec, len(conversion.skipped), "operation")


def update_spec(
    document: ApiDocument, out: Path, selection: Selection | None, settle: str | None
) -> None:
    """Merge a newer document into the spec at `out`. Exit with 1 if a conflict is left."""
    spec, old_lock, entries = load_spec(out), read_lock(out), catalogue(document)
    selections = list(old_lock.selections)
    if selection and selection not in selections:
        selection.check(entries, document.source)
        selections.append(selection)
    kept = _imported_before(old_lock, entries)
    if not kept:
        message = f"it has none of the operations that {out} was imported from"
        raise InputError.of(document.source, "other-api", message, "Nothing was changed.")
    imported = _selected(entries, selections, kept)
    excerpt = _excerpt(document, entries, spec, imported)
    others = [entry.request for entry in entries if entry.request not in imported]
    new_lock = LockFile(old_lock.name, selections, imported, others, excerpt)
    new = _converted(new_lock, "Importing")
    is_unchanged = _source_of(old_lock) == _source_of(new_lock)
    again = new if is_unchanged else _converted(old_lock, "Reading the lock file")
    before = old_lock.written or written_by_0_2(old_lock, again)
    written = Written.of(new)
    warn([*document.warnings, *(each for each in written.warnings if each not in before.warnings)])
    old_lock = replace(old_lock, written=before)
    done = update(spec, old_lock, again, new, takes_theirs=settle == "theirs")
    broken = find_breaks(done.spec, excerpt, old_lock, with_hints=False)
    conflicts, remembered = done.conflicts, done.remembered
    if settle == "mine":
        conflicts, remembered = [], [each for each in remembered if not each.is_conflict]
    new_lock = replace(
        new_lock, written=written, broken=list(broken), deleted=done.deleted, remembered=remembered
    )
    # The lock file goes last, so that an update which stops halfway can be run again.
    save(done.files | {lock_path(out): new_lock.data})
    settled, breaks = kept_lines(done.conflicts if settle == "mine" else ()), [*broken.values()]
    for line in (*map(visible, done.changes), *settled, *conflicts, *breaks):
        print(line)
    print(f"{out}: {totals(plural(len(done.changes), 'change'), conflicts, breaks)}")
    if conflicts:
        print(how_to_settle("the document"))
        raise typer.Exit(1)


def _selected(entries: list[Entry], selections: list[Selection], kept: set[str]) -> list[str]:
    """The requests to import. Those in `kept` stay, unless only reads were ever selected."""
    earlier = Selection(read_only=all(each.read_only for each in selections))
    chosen = []
    for entry in entries:
        is_kept = entry.request in kept
        if (is_kept and earlier.takes(entry)) or any(each.takes(entry) for each in selections):
            chosen.append(entry.request)
        elif is_kept:
            warn([f"{entry.request} may change something, so --read-only no longer selects it"])
    return chosen


def _source_of(lock: LockFile) -> object:
    """All that a conversion depends on."""
    return lock.excerpt, list(lock.imported), lock.tags


def _imported_before(lock: LockFile, entries: list[Entry]) -> set[str]:
    """The requests of those operations in a newer document that the last import had too.

    An operation is known by its route or, if that has changed, by its ID. Its tags do not matter.
    """
    routes = set(map(route, lock.imported))
    gone = routes - {route(entry.request) for entry in entries}
    moved_ids = {
        text(lock.excerpt.operations[request].get("operationId"))
        for request in lock.imported
        if route(request) in gone
    }
    return {
        entry.request
        for entry in entries
        if route(entry.request) in routes or (entry.id and entry.id in moved_ids)
    }


def check_spec(document: ApiDocument, out: Path) -> None:
    """Print what a newer document breaks in the spec at `out`. Exit with 1 if anything does.

    It does so too while an update's conflict is not settled.
    """
    spec, entries = load_spec(out), catalogue(document)
    lock = read_lock(out) if lock_path(out).exists() else None
    warn(document.warnings)
    if lock is None:
        warn([f"{lock_path(out)} is missing, so all that differs from the document is reported"])
    found = find_breaks(spec, _excerpt(document, entries, spec), lock, with_hints=bool(lock))
    conflicts = unsettled(spec, lock) if lock else []
    for problem in (*found.values(), *conflicts):
        print(problem)
    if found:
        print(f"{out}: {plural(len(found), 'break')}. Run this with --update, then mend the rest.")
    if conflicts:
        print(f"{out}: {plural(len(conflicts), 'conflict')} from an earlier --update")
        print(how_to_settle("the document"))
    if found or conflicts:
        raise typer.Exit(1)
    print(f"{out}: the document breaks nothing that it uses")


def _excerpt(
    document: ApiDocument, entries: list[Entry], spec: Spec, more: Sequence[str] = ()
) -> Excerpt:
    """An excerpt of the operations that the spec's tools call, and of the requests in `more`."""
    used = used_requests(spec, [entry.request for entry in entries]).values()
    wanted = {*more, *(request for requests in used for request in requests)}
    return excerpt_of(document, (entry for entry in entries if entry.request in wanted))


def _converted(lock: LockFile, label: str) -> Conversion:
    with progress(label, len(lock.imported)) as step:
        return convert(lock.excerpt, lock.imported, lock.name, lock.tags, step)
