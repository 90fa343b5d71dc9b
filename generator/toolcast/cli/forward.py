"""`toolcast import --forward`: the first import of a server, `--update` and `--check`."""

from collections.abc import Iterator
from pathlib import Path

import typer

from ..emit.package import render_package
from ..importers.forward.convert import Conversion, convert
from ..importers.forward.update import Update
from ..importers.forward.upstream import Upstream, sections_for
from ..importers.merge import describe_change
from ..importers.revise import SpecEditor
from ..importers.tool_list import refuse_invalid
from ..importers.yaml_text import dump
from ..pipeline import import_package
from ..runtime.backends.forward.declared import Forward, forwarded_to, servers_of
from ..saving import save
from ..schema.values import JsonObject, without, without_empty, without_nulls
from ..spec import InputError, Spec, parse_spec
from ..spec.backends.forward.differences import differences
from ..spec.backends.forward.fit import misfits
from ..spec.backends.forward.lock import Locked, entries_of, lock_data, lock_path, read_lock
from ..spec.references import literally
from ..spec.source.diagnostics import Diagnostic, visible
from ..spec.source.files import read_text
from ..spec.source.project import Project, Unsaved
from ..verify.report import change_lines
from .import_report import chosen_name, how_to_settle, kept_lines, summary, totals
from .listing import ForwardOptions, list_again, list_source, upstream_of
from .output import plural, warn

_HEADER = """\
# A contract in front of an MCP server, and now yours to edit. Agents reach only what stands here.
# `toolcast lint` shows what to tighten, and `toolcast verify` how the server has changed.
"""


def first_import(options: ForwardOptions, name: str | None) -> tuple[dict[Path, bytes], str]:
    """Return the spec and its lock file, and a summary to print."""
    assert options.source
    upstream = upstream_of(options.source, options.env, "", ())
    listed = list_source(upstream, options)
    own = chosen_name(name, str(listed.get("server", {}).get("name", "")))
    key = options.upstream or own
    conversion = _converted(listed, key, options)
    written = _written(conversion, upstream, has_server=True)
    about = {member: getattr(conversion.listed, member) for member in ("title", "description")}
    server = {"name": own, "version": "0.1.0", **without_nulls(about), "contract": "report"}
    head = {"format": 1, "server": server | written["server"], "config": upstream.config}
    head |= {"upstreams": {key: upstream.declared}}
    text = _HEADER + dump(without_empty(head | conversion.sections) | {"tools": written["tools"]})
    lock = {lock_path(options.out): lock_data({key: Locked(listed, written)})}
    spec = parse_spec(text, str(options.out), _project_with(options.out, lock))
    files = {options.out: text.encode()} | lock
    return files, summary(spec, len(conversion.skipped), "item")


def update_spec(options: ForwardOptions, settle: str | None, *, writes: bool, adds: bool) -> None:
    """Merge what each server lists now into the spec, or only report it. Exit with 1 on a fault."""
    out = options.out
    # The spec is read without its pins, since this is how one that no longer fits them is mended.
    unpinned = {lock_path(Project(out).spec): lock_data({})}
    lock, files, faults = dict(read_lock(Project(out))), dict[Path, bytes](), 0
    spec = parse_spec(read_text(out), str(out), _project_with(out, unpinned))
    for name in _names(spec, options):
        is_new = name not in spec.all_upstreams
        locked = None if is_new else lock.get(name)
        upstream, listed = list_again(spec, name, options, locked)
        conversion = _converted(listed, name, options, is_first=is_new)
        theirs = _written(
            conversion, upstream, has_server=bool(locked and "server" in locked.written)
        )
        # In a spec that has no pin, all that its author has not written stays out.
        locked = locked or Locked(listed, {} if is_new else without(theirs, "upstream"))
        if upstream and locked.entries and locked.entries.keys().isdisjoint(entries_of(listed)):
            message = f"it has nothing that {name} had"
            hint = "Nothing was changed. To add a server, name it with --upstream."
            raise InputError.of("the source", "other-server", message, hint)
        editor = SpecEditor(spec, (), unpinned | files)
        more: JsonObject = {}
        if upstream and writes:
            more = sections_for(editor.value, name, upstream, locked.written)
        update = Update(editor, name, locked, settle=settle, adds=adds)
        earlier = convert({"tools": []} | locked.listed, name).sections["tools"]
        update.merge(
            without_empty({"upstream": locked.written.get("upstream")}) | theirs, more, earlier
        )
        faults += _report(spec, name, update, locked, listed, writes)
        if writes:
            spec, files = editor.spec, files | editor.files
            lock[name] = Locked(listed, update.written, sorted(update.deleted))
    if writes:  # the lock file goes last, so that an update which stops halfway can be run again
        kept = {name: each for name, each in lock.items() if name in spec.all_upstreams}
        save(files | {lock_path(out): lock_data(kept)})
    raise typer.Exit(1 if faults else 0)


def _report(
    spec: Spec, name: str, update: Update, before: Locked, listed: JsonObject, writes: bool
) -> int:
    """Print what an update does, or what a check finds. Return how many faults are left."""
    editor, conflicts = update.editor, update.conflicts
    breaks = list(_breaks(editor.spec if writes else spec, name, before, listed))
    tools = forwarded_to(name, spec.callables)
    assert editor.spec.document
    after = editor.spec.document.root.value
    changes = [visible(describe_change(path, editor.value, after)) for path in editor.made]
    said = change_lines(list(differences(name, before.listed, listed, tools)))
    made = [*changes, *kept_lines(update.kept)] if writes else []
    for line in (*said, *made, *conflicts, *breaks):
        print(line)
    count = plural(len(changes), "change") + ("" if writes else " for --update to make")
    print(f"{spec.source}, upstream {name}: {totals(count, conflicts, breaks)}")
    if added := [each.key for each in editor.spec.tools if each.name not in spec.by_name]:
        lead = "Agents can now reach" if writes else "Without --no-add, --update adds"
        print(visible(f"{lead} {plural(len(added), 'new tool')}: {', '.join(added)}"))
    if update.held_back:
        why = "Something that you hid or edited has gone, and these may be its new name"
        print(visible(f"{why}, so they stay out: {', '.join(update.held_back)}"))
    if conflicts:
        print(how_to_settle("the server"))
    return len(conflicts) + len(breaks)


def _breaks(spec: Spec, name: str, before: Locked, listed: JsonObject) -> Iterator[Diagnostic]:
    entries = entries_of(listed)
    with import_package(render_package(spec)) as contract:
        for tool, declared in zip(contract.callables, spec.callables, strict=True):
            if isinstance(forward := tool.forward, Forward) and forward.upstream == name:
                key = tool.kind, forward.target
                if tool.kind == "resource" and key not in before.entries:
                    continue
                for each in misfits(tool, entries.get(key), before.entries.get(key)):
                    place = spec.place((*declared.at, *each.at))
                    yield Diagnostic(
                        place, "upstream-misfit", f"{declared.key}: {each.what}", each.edit
                    )


def _names(spec: Spec, options: ForwardOptions) -> list[str]:
    """The upstreams to update. With a source, `--upstream` may name one to add."""
    names = list(servers_of(spec))
    is_new = options.source and options.upstream and options.upstream not in spec.all_upstreams
    if options.upstream in names or is_new:
        return [str(options.upstream)]
    if options.upstream or not names or (options.source and len(names) > 1):
        message = f"its MCP servers are: {', '.join(names) or 'none'}"
        hint = "Name one with --upstream. To add one, give it a new name and a source."
        raise InputError.of(options.out, "unknown-upstream", message, hint)
    return names


def _converted(
    listed: JsonObject, name: str, options: ForwardOptions, is_first: bool = True
) -> Conversion:
    conversion = convert(listed, name)
    if is_first and not options.skip_invalid:
        refuse_invalid(conversion.listed)
    warn([*conversion.warnings, *(f"skipped {label}: {why}" for label, why in conversion.skipped)])
    return conversion


def _written(conversion: Conversion, upstream: Upstream | None, *, has_server: bool) -> JsonObject:
    """What an import writes for one server.

    `has_server` says that the spec takes its instructions from it, as it does from its first one.
    """
    instructions = literally((conversion.listed.instructions or "").strip())
    server = {"server": without_empty({"instructions": instructions})} if has_server else {}
    return server | ({"upstream": upstream.address} if upstream else {}) | conversion.sections


def _project_with(spec: Path, files: dict[Path, bytes]) -> Project:
    return Unsaved(spec, {Project(path).spec: data for path, data in files.items()})
