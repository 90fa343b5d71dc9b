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
from ..importers.openapi.lock import LockFile, lock_path, read_lock
from ..importers.openapi.loose import mapping, text
from ..importers.openapi.names import default_server_name
from ..importers.openapi.update import update
from ..saving import save
from ..spec import InputError, Spec, load_spec, parse_spec
from ..spec.diagnostics import visible
from ..spec.listing import server_name
from .output import counts, plural, progress, warn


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
        )
        print(*lines, sep="\n", file=sys.stderr)
        raise typer.Exit(2)
    selection = selection or Selection()
    selection.check(entries, document.source)
    chosen = list(filter(selection.takes, entries))
    title = text(mapping(document.root.get("info")).get("title"))
    lock = LockFile(
        name=server_name(name or default_server_name(title)),
        selections=[selection],
        imported=[entry.request for entry in chosen],
        others=[entry.request for entry in entries if not selection.takes(entry)],
        excerpt=excerpt_of(document, chosen),
    )
    conversion = _converted(lock, "Importing")
    warn(_warnings(conversion))
    if "tools" not in conversion.spec:
        raise InputError.of(document.source, "no-operations", "no operation could be imported")
    written = conversion.text
    try:
        spec = parse_spec(written, str(out))
    except InputError as error:
        message = f"the spec would not load: {error.diagnostics[0].message}"
        raise InputError.of(document.source, "too-large", message, "Select less.") from None
    summary = f"{counts(spec)} of the {spec.name} server"
    if conversion.skipped:
        summary += f", and {plural(len(conversion.skipped), 'operation')} skipped"
    files = {out: written.encode(), lock_path(out): lock.data}
    return files, summary


def update_spec(document: ApiDocument, out: Path, selection: Selection | None) -> None:
    """Merge a newer document into the spec at `out`, and write a new lock file."""
    spec, old_lock, entries = load_spec(out), read_lock(out), catalogue(document)
    selections = list(old_lock.selections)
    if selection and selection not in selections:
        selection.check(entries, document.source)
        selections.append(selection)
    kept = _imported_before(old_lock, entries)
    if not kept:
        message = f"it has none of the operations that {out} was imported from"
        raise InputError.of(document.source, "other-api", message, "Nothing was changed.")
    imported = [
        entry.request
        for entry in entries
        if entry.request in kept or any(each.takes(entry) for each in selections)
    ]
    excerpt = _excerpt(document, entries, spec, imported)
    others = [entry.request for entry in entries if entry.request not in imported]
    new_lock = LockFile(old_lock.name, selections, imported, others, excerpt)
    old, new = _converted(old_lock, "Reading the lock file"), _converted(new_lock, "Importing")
    known = set(_warnings(old))
    warn([*document.warnings, *(each for each in _warnings(new) if each not in known)])
    done = update(spec, old, new, old_lock.deleted)
    broken = find_breaks(done.spec, excerpt, old_lock)
    new_lock = replace(new_lock, broken=list(broken), deleted=done.deleted)
    # The lock file goes last, so that an update which stops halfway can be run again.
    save(done.files | {lock_path(out): new_lock.data})
    for line in (*map(visible, done.changes), *done.conflicts, *broken.values()):
        print(line)
    totals = [plural(len(done.changes), "change"), plural(len(done.conflicts), "conflict")]
    if broken:
        totals.append(f"{plural(len(broken), 'break')} to mend")
    print(f"{out}: {', '.join(totals)}")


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
    """Print what a newer document breaks in the spec at `out`. Exit with 1 if anything does."""
    spec, entries = load_spec(out), catalogue(document)
    lock = read_lock(out) if lock_path(out).exists() else None
    warn(document.warnings)
    if lock is None:
        warn([f"{lock_path(out)} is missing, so all that differs from the document is reported"])
    found = find_breaks(spec, _excerpt(document, entries, spec), lock)
    for problem in found.values():
        print(problem)
    if found:
        print(f"{out}: {plural(len(found), 'break')}. Run this with --update, then mend the rest.")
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


def _warnings(conversion: Conversion) -> list[str]:
    skipped = [f"skipped {request}: {why}" for request, why in conversion.skipped.items()]
    return skipped + conversion.notes
