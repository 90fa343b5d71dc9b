"""`toolcast import` of an OpenAPI document: the first import, `--update` and `--check`."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import typer

from ..importers.openapi.catalogue import (
    UNASKED_OPERATIONS,
    Entry,
    Selection,
    catalogue,
    route,
    tag_table,
)
from ..importers.openapi.check import breaks, used_requests
from ..importers.openapi.convert import Conversion, convert
from ..importers.openapi.document import ApiDocument
from ..importers.openapi.excerpt import Excerpt, excerpt_of
from ..importers.openapi.loose import mapping, text
from ..importers.openapi.names import default_server_name
from ..importers.openapi.record import Record, read_record, record_path
from ..importers.openapi.update import update
from ..saving import save
from ..spec import InputError, Spec, load_spec, parse_spec
from ..spec.diagnostics import visible
from ..spec.listing import server_name
from .output import counts, plural, progress, warn


def first_import(
    document: ApiDocument, out: Path, name: str | None, selection: Selection | None
) -> tuple[dict[Path, bytes], str]:
    """The files to write, and what to say of them."""
    entries = catalogue(document)
    warn(document.warnings)
    if selection is None and len(entries) > UNASKED_OPERATIONS:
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
    record = Record(
        name=server_name(name or default_server_name(title)),
        selections=[selection],
        imported=[entry.request for entry in chosen],
        others=[entry.request for entry in entries if not selection.takes(entry)],
        excerpt=excerpt_of(document, chosen),
    )
    made = _converted(record, "Importing")
    warn(_remarks(made))
    if "tools" not in made.spec:
        raise InputError.of(document.source, "no-operations", "no operation could be imported")
    written = made.text
    try:
        spec = parse_spec(written, str(out))
    except InputError as error:
        message = f"the spec would not load: {error.diagnostics[0].message}"
        raise InputError.of(document.source, "too-large", message, "Select less.") from None
    skipped = f", and {plural(len(made.skipped), 'operation')} skipped" * bool(made.skipped)
    files = {out: written.encode(), record_path(out): record.data}
    return files, f"{counts(spec)} of the {spec.name} server{skipped}"


def update_spec(document: ApiDocument, out: Path, selection: Selection | None) -> None:
    spec, was, entries = load_spec(out), read_record(out), catalogue(document)
    selections = list(was.selections)
    if selection and selection not in selections:
        selection.check(entries, document.source)
        selections.append(selection)
    # An operation stays though it has lost its tag, or its path has moved and its ID has not.
    routes = set(map(route, was.imported))
    moved = routes - {route(entry.request) for entry in entries}
    ids = {
        text(was.excerpt.operations[r].get("operationId"))
        for r in was.imported
        if route(r) in moved
    }
    imported = [
        entry.request
        for entry in entries
        if route(entry.request) in routes
        or entry.id in ids - {""}
        or any(each.takes(entry) for each in selections)
    ]
    if moved == routes and not ids & {entry.id for entry in entries if entry.id}:
        message = f"it has none of the operations that {out} was imported from"
        raise InputError.of(document.source, "other-api", message, "Nothing was changed.")
    excerpt = _excerpt(document, entries, spec, imported)
    others = [entry.request for entry in entries if entry.request not in imported]
    now = Record(was.name, selections, imported, others, excerpt)
    old, new = _converted(was, "Reading the lock file"), _converted(now, "Importing")
    known = set(_remarks(old))
    warn([*document.warnings, *(each for each in _remarks(new) if each not in known)])
    done = update(spec, old, new, was.deleted)
    broken = breaks(done.spec, excerpt, was)
    now = replace(now, broken=list(broken), deleted=done.deleted)
    # If only the spec is saved, the same update can be run again.
    save(done.files | {record_path(out): now.data})
    for line in (*map(visible, done.changes), *done.conflicts, *broken.values()):
        print(line)
    told = [plural(len(done.changes), "change"), plural(len(done.conflicts), "conflict")]
    told += [f"{plural(len(broken), 'break')} to mend"] if broken else []
    print(f"{out}: {', '.join(told)}")


def check_spec(document: ApiDocument, out: Path) -> None:
    spec, entries = load_spec(out), catalogue(document)
    was = read_record(out) if record_path(out).exists() else None
    unlocked = f"{record_path(out)} is missing, so all that differs from the document is reported"
    warn([*document.warnings, *([] if was else [unlocked])])
    found = breaks(spec, _excerpt(document, entries, spec), was)
    for problem in found.values():
        print(problem)
    if found:
        print(f"{out}: {plural(len(found), 'break')}. Run this with --update, then mend the rest.")
        raise typer.Exit(1)
    print(f"{out}: the document breaks nothing that it uses")


def _excerpt(
    document: ApiDocument, entries: list[Entry], spec: Spec, more: Sequence[str] = ()
) -> Excerpt:
    used = used_requests(spec, [entry.request for entry in entries]).values()
    wanted = {*more, *(request for requests in used for request in requests)}
    return excerpt_of(document, (entry for entry in entries if entry.request in wanted))


def _converted(record: Record, label: str) -> Conversion:
    with progress(label, len(record.imported)) as step:
        return convert(record.excerpt, record.imported, record.name, record.tags, step)


def _remarks(made: Conversion) -> Iterable[str]:
    return [*(f"skipped {request}: {why}" for request, why in made.skipped.items()), *made.notes]
