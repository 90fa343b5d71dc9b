"""`toolcast import --forward`: the first import of a server, `--update` and `--check`."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from ..emit.package import render_package
from ..importers.forward.convert import Conversion, convert
from ..importers.forward.update import Merger, Update
from ..importers.forward.upstream import Upstream, followed
from ..importers.merge import describe_change
from ..importers.revise import SpecEditor
from ..importers.tool_list import refuse_invalid
from ..importers.yaml_text import dump
from ..pipeline import import_package
from ..runtime import Caller
from ..runtime.app.config import Config
from ..runtime.backends.forward.declared import Forward, servers_of
from ..runtime.contract.backends import USUAL
from ..runtime.support.errors import SetupError
from ..saving import save
from ..schema.values import JsonObject, cut, without_empty, without_nulls
from ..sources import Source
from ..spec import InputError, Spec, parse_spec
from ..spec.backends.forward.differences import differences
from ..spec.backends.forward.fit import misfits
from ..spec.backends.forward.lock import Locked, entries_of, lock_data, lock_path, read_lock
from ..spec.backends.forward.verify import ServerCheck, UnreachableError
from ..spec.findings import Server
from ..spec.lists.tools import server_name
from ..spec.references import literally
from ..spec.source.diagnostics import Diagnostic, visible
from ..spec.source.files import read_text
from ..spec.source.project import Project, Unsaved
from ..verify.report import change_lines
from .output import counts, plural, warn
from .verify import configured

_HEADER = """\
# A contract in front of an MCP server, and now yours to edit. Agents reach only what stands here.
# `toolcast lint` shows what to tighten, and `toolcast verify` how the server has changed.
"""
_HOW_TO_SETTLE = (
    "To settle a conflict, give the spec the server's value. To settle all that are left, run this "
    "with `--update --settle mine` to keep yours, or `--update --settle theirs` to take the "
    "server's."
)
_SKIP = "Pass --skip-invalid to go on without them."


@dataclass(frozen=True)
class Request:
    """What the command line asks for."""

    out: Path
    source: Source | None
    upstream: str | None
    env: Sequence[str]
    timeout: float
    skip_invalid: bool


def first_import(request: Request, name: str | None) -> tuple[dict[Path, bytes], str]:
    """Return the spec and its lock file, and a summary to print."""
    assert request.source
    upstream = _upstream_of(request.source, request.env, "", ())
    listed = _list_source(upstream, request)
    own = server_name(name or str(listed.get("server", {}).get("name", "")))
    if name and name != own:
        warn([f"the server is named {own}, since its name is also its package's"])
    key = request.upstream or own
    conversion = _converted(listed, key, request)
    written = _written(conversion, upstream, has_server=True)
    about = {member: getattr(conversion.listed, member) for member in ("title", "description")}
    server = {"name": own, "version": "0.1.0", **without_nulls(about), "contract": "report"}
    head = {"format": 1, "server": server | written["server"], "config": upstream.config}
    head |= {"upstreams": {key: upstream.declared}}
    text = _HEADER + dump(without_empty(head | conversion.sections) | {"tools": written["tools"]})
    lock = {lock_path(request.out): lock_data({key: Locked(listed, written)})}
    spec = parse_spec(text, str(request.out), _with(request.out, lock))
    summary = f"{counts(spec)} of the {spec.name} server"
    needed = [n for n, each in upstream.config.items() if "default" not in each]
    if spec.config and needed:
        summary += (
            f"\nIt needs {', '.join(spec.config.variables[each] for each in needed)} to start."
        )
    return {request.out: text.encode()} | lock, summary


def update_spec(request: Request, settle: str | None, *, writes: bool) -> None:
    """Merge what each server lists now into the spec, or only report it. Exit with 1 on a fault."""
    out = request.out
    # The spec is read without its pins, since this is how one that no longer fits them is mended.
    unpinned = {lock_path(Project(out).spec): lock_data({})}
    lock, files, faults = dict(read_lock(Project(out))), dict[Path, bytes](), 0
    spec = parse_spec(read_text(out), str(out), _with(out, unpinned))
    for name in _names(spec, request):
        editor, locked = SpecEditor(spec, (), unpinned | files), lock.get(name)
        is_new = name not in spec.all_upstreams
        upstream, listed = _list_again(spec, name, request, is_new)
        conversion = _converted(listed, name, request, is_first=is_new)
        theirs = _written(
            conversion, upstream, has_server=bool(locked and "server" in locked.written)
        )
        if not (locked or is_new):  # so all that its author has not written stays out
            locked = Locked(listed, theirs)
        elif locked and not is_new:
            theirs = {
                key: each for key, each in locked.written.items() if key == "upstream"
            } | theirs
        more = (
            followed(editor.value, name, upstream, locked.written if locked else {})
            if upstream
            else {}
        )
        done = Merger(spec, name, settle=settle).update(
            editor, None if is_new else locked, theirs, more
        )
        before = locked or Locked(listed)
        for line in change_lines(list(differences(name, before.listed, listed))):
            print(line)
        faults += _report(request, spec, name, done, before, listed, writes)
        if writes:
            spec, files = editor.spec, files | editor.files
            lock[name] = Locked(listed, done.written, done.deleted)
    if writes:  # the lock file goes last, so that an update which stops halfway can be run again
        save(
            files
            | {lock_path(out): lock_data({n: lock[n] for n in lock if n in spec.all_upstreams})}
        )
    raise typer.Exit(1 if faults else 0)


def _report(
    request: Request,
    spec: Spec,
    name: str,
    done: Update,
    before: Locked,
    listed: JsonObject,
    writes: bool,
) -> int:
    """Print what an update does, or what a check finds. Return how many faults are left."""
    editor = done.editor
    breaks = list(_breaks(editor.spec if writes else spec, name, before, listed))
    conflicts = done.conflicts
    assert editor.spec.document
    after = editor.spec.document.root.value
    changes = [visible(describe_change(path, editor.value, after)) for path in editor.made]
    for line in (*(changes if writes else ()), *conflicts, *breaks):
        print(line)
    totals = [plural(len(changes), "change") + ("" if writes else " for --update to make")]
    totals += [plural(len(conflicts), "conflict"), plural(len(breaks), "break")]
    print(f"{request.out}, upstream {name}: {', '.join(totals)}")
    if conflicts:
        print(_HOW_TO_SETTLE)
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


def _names(spec: Spec, request: Request) -> list[str]:
    """The upstreams to update. With a source, `--upstream` may name one to add."""
    names = list(servers_of(spec))
    is_new = request.source and request.upstream and request.upstream not in spec.all_upstreams
    if request.upstream in names or is_new:
        return [str(request.upstream)]
    if request.upstream or not names or (request.source and len(names) > 1):
        message = f"its MCP servers are: {', '.join(names) or 'none'}"
        hint = "Name one with --upstream. To add one, give it a new name and a source."
        raise InputError.of(request.out, "unknown-upstream", message, hint)
    return names


def _upstream_of(
    source: Source, env: Sequence[str], prefix: str, taken: Collection[str]
) -> Upstream:
    upstream = Upstream(prefix, taken)
    if not isinstance(source.where, str):
        if source.headers:
            raise typer.BadParameter("--header is for a URL")
        return upstream.of_command(source.where, env)
    if not source.is_url or env:
        raise typer.BadParameter(
            "--env is for a command" if env else "--forward needs a URL, or -- COMMAND"
        )
    try:
        return upstream.of_url(source.where, source.headers)
    except ValueError as error:
        raise typer.BadParameter(f"the URL cannot be read: {error}") from None


def _list_again(
    spec: Spec, name: str, request: Request, is_new: bool
) -> tuple[Upstream | None, JsonObject]:
    """Without a source, the server is reached as the spec says, with the environment's settings."""
    if request.source is None:
        with import_package(render_package(spec)) as contract:
            return None, _list(configured(spec, contract, [], {}), name, request)
    taken = spec.config.variables if spec.config and is_new else ()
    upstream = _upstream_of(request.source, request.env, f"{name}_" if is_new else "", taken)
    return upstream, _list_source(upstream, request)


def _list_source(upstream: Upstream, request: Request) -> JsonObject:
    """The server is reached just as the generated one will reach it, and so lists the same."""
    document = {"format": 1, "server": {"name": "source", "version": "1"}, "tools": {}}
    document |= without_empty({"config": upstream.config, "upstream": upstream.declared})
    with import_package(render_package(parse_spec(dump(document), "the source"))) as contract:
        try:
            config = Config(contract, upstream.values)
        except SetupError as error:
            raise InputError.of("the source", "bad-value", str(error)) from None
        return _list(Server(contract, config, Caller("local", authenticated=False)), USUAL, request)


def _list(server: Server, name: str, request: Request) -> JsonObject:
    check = ServerCheck(server._replace(timeout=request.timeout), name)
    try:
        listed = asyncio.run(check.fetch())
    except UnreachableError as error:
        is_command = not check.target.startswith("http")
        hint = (
            "It gets few of your variables. Pass any that it needs with --env NAME."
            if is_command
            else "It must speak Streamable HTTP. Pass any token with --header."
        )
        raise InputError.of(cut(check.target, 100), "server-failed", str(error), hint) from None
    for member, why in check.unlisted.items():
        if not request.skip_invalid:
            raise InputError.of(
                cut(check.target, 100),
                "server-failed",
                f"its {member} could not be listed: {why}",
                _SKIP,
            )
        warn([f"left out its {member}: {why}"])
    return listed


def _converted(
    listed: JsonObject, name: str, request: Request, is_first: bool = True
) -> Conversion:
    conversion = convert(listed, name, name)
    if is_first and not request.skip_invalid:
        refuse_invalid(conversion.listed)
    skipped = (f"skipped {each.name}: {each.problem}" for each in conversion.listed.invalid)
    warn([*conversion.warnings, *skipped])
    return conversion


def _written(conversion: Conversion, upstream: Upstream | None, *, has_server: bool) -> JsonObject:
    """Only the server that a spec began with gives it instructions."""
    instructions = literally((conversion.listed.instructions or "").strip())
    server = {"server": without_empty({"instructions": instructions})} if has_server else {}
    return server | ({"upstream": upstream.address} if upstream else {}) | conversion.sections


def _with(spec: Path, files: dict[Path, bytes]) -> Project:
    return Unsaved(spec, {Project(path).spec: data for path, data in files.items()})
