"""`toolcast import`: writes a spec from an OpenAPI document, an MCP server or a database."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..emit.scaffold import render_handlers
from ..importers.openapi.catalogue import Selection
from ..importers.openapi.document import ApiDocument, from_file, from_url
from ..importers.tool_list import import_spec, importable
from ..runtime.support.limits import FORWARD_START_SECONDS as _START
from ..saving import is_stream, save
from ..sources import Source
from ..spec import InputError, parse_spec
from ..spec.backends.forward.lock import lock_path
from ..spec.source.diagnostics import url_label
from .import_report import SKIP_HINT, chosen_name, summary
from .options import TIMEOUT, Headers, read_whole, source_of
from .output import warn

_DATABASE = re.compile(r"(postgres|sqlite|mysql|mariadb|jdbc)[\w+]*:|(\w+=\S* +)*(host|dbname)=")


def _api_option(name: str, help: str) -> object:
    return typer.Option(name, help=help, rich_help_panel="For an OpenAPI document")


def _forward_option(name: str, help: str) -> object:
    return typer.Option(name, help=help, rich_help_panel="In front of an MCP server")


def _later_option(name: str, help: str) -> object:
    return typer.Option(name, help=help, rich_help_panel="Later, for a document or --forward")


def import_(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(metavar="SPEC", help="The spec to write.")],
    source: Annotated[
        str | None,
        typer.Argument(
            help="An OpenAPI document, a saved tools/list, the URL of a document or of an MCP "
            "server, `-- COMMAND` for a stdio server, or a database's URL or file."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The server's name in the spec.")] = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Leave out unusable tools, and lists that fail.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace SPEC if it exists.")] = False,
    declared: Annotated[
        bool,
        typer.Option(
            "--declared",
            help="Write `input`, `output` and `effect` in place of raw schemas and annotations, "
            "wherever they mean the same.",
        ),
    ] = False,
    handlers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a stub for each handler to this file."),
    ] = None,
    header: Headers = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            min=0.01,
            max=3600,
            help=f"Seconds to wait for a server: {TIMEOUT:g}, or {_START:g} with --forward.",
        ),
    ] = None,
    forward: Annotated[
        bool,
        _forward_option(
            "--forward", "Write a spec that passes calls on to the server, and pin its lists."
        ),
    ] = False,
    upstream: Annotated[
        str | None,
        _forward_option(
            "--upstream", "Its name in `upstreams`. With --update, a new name adds a server."
        ),
    ] = None,
    env: Annotated[
        list[str] | None,
        _forward_option("--env", "A variable that the command needs: NAME, or NAME=VALUE."),
    ] = None,
    no_add: Annotated[
        bool,
        _forward_option("--no-add", "With --update, leave out new tools and optional arguments."),
    ] = False,
    tag: Annotated[
        list[str] | None, _api_option("--tag", "Import the operations with this tag.")
    ] = None,
    only: Annotated[
        list[str] | None, _api_option("--only", "Import the operation with this ID.")
    ] = None,
    read_only: Annotated[
        bool, _api_option("--read-only", "Import only GET and HEAD operations.")
    ] = False,
    everything: Annotated[
        bool, _api_option("--all", "Import every operation, even if there are many.")
    ] = False,
    table: Annotated[
        list[str] | None,
        typer.Option(
            help="Import this table or view. By default, every table that the role may read.",
            rich_help_panel="For a database",
        ),
    ] = None,
    update: Annotated[
        bool, _later_option("--update", "Merge the newer source into SPEC, and keep your edits.")
    ] = False,
    check: Annotated[
        bool, _later_option("--check", "Write nothing. Exit with 1 if the source breaks SPEC.")
    ] = False,
    settle: Annotated[
        Literal["mine", "theirs"] | None,
        _later_option("--settle", "End each conflict of --update with your value or the source's."),
    ] = None,
) -> None:
    """Turn an OpenAPI document, an MCP server's lists or a database's tables into a spec."""
    if everything and (tag or only):
        raise typer.BadParameter("--all leaves nothing for --tag or --only to choose")
    if force and (update or check):
        message = "--force starts afresh, so it goes with neither --update nor --check"
        raise typer.BadParameter(message)
    if settle and (check or not update):
        raise typer.BadParameter("--settle goes with --update, and not with --check")
    _check_out(out, source)
    has_selection = tag or only or read_only or everything
    if table or (source and (_DATABASE.match(source) or _is_sqlite_file(source))):
        others = (forward, has_selection, handlers, header, upstream, env, no_add, ctx.obj)
        if update or check or any(others) or not source:
            message = (
                "a database takes only --table, --name and --force. Later, run `toolcast verify`"
            )
            raise typer.BadParameter(message)
        from . import database  # imported here, so that other commands start sooner

        made = database.first_import(source, out, name, table or ())
        return _write(*made, out, force=force, can_update=False)
    may_be_server = (update or check) and not has_selection
    if forward or (may_be_server and _updates_a_server(out, source, ctx.obj)):
        if has_selection or handlers:
            raise typer.BadParameter("--forward imports all tools, and needs no handlers")
        if upstream and not re.fullmatch("[a-z][a-z0-9_]{0,47}", upstream):
            raise typer.BadParameter("--upstream has lower-case letters, digits and underscores")
        from . import forward as forwarding  # imported here, so that other commands start sooner
        from .listing import ForwardOptions

        needs_source = source or ctx.obj or header or env or not (update or check)
        server = source_of(source, ctx.obj, header, TIMEOUT) if needs_source else None
        options = ForwardOptions(out, server, upstream, env or (), timeout or _START, skip_invalid)
        if update or check:
            return forwarding.update_spec(options, settle, writes=not check, adds=not no_add)
        return _write(*forwarding.first_import(options, name), out, force=force, can_update=True)
    if upstream or env or no_add:
        raise typer.BadParameter("--upstream, --env and --no-add go with --forward")
    given = source_of(source, ctx.obj, header, timeout or TIMEOUT)
    selection = Selection(tuple(tag or ()), tuple(only or ()), read_only) if has_selection else None
    document = _document(given, is_expected=bool(selection or update or check))
    if document is None:
        module = _handlers_module(handlers, out, force) if handlers else None
        listed = importable(given.read() if skip_invalid else read_whole(given, SKIP_HINT))
        listed = replace(listed, name=chosen_name(name, listed.name))
        text = import_spec(listed, skip_invalid=skip_invalid, declared=declared, handlers=module)
        warn([*listed.warnings, *(f"skipped {t.name}: {t.problem}" for t in listed.invalid)])
        made = _spec_and_handlers(text, out, handlers, declared, len(listed.invalid))
        return _write(*made, out, force=force, can_update=False)
    if handlers:
        raise typer.BadParameter("--handlers is for an MCP server; an API's tools need none")
    from . import openapi  # imported here, so that other commands start sooner

    if check:
        return openapi.check_spec(document, out)
    if update:
        return openapi.update_spec(document, out, selection, settle)
    made = openapi.first_import(document, out, name, selection)
    return _write(*made, out, force=force, can_update=True)


def _check_out(out: Path, source: str | None) -> None:
    """Even `--force` replaces neither a database nor the file that is being imported."""
    hint = "Give --out another name."
    if _is_sqlite_file(out):
        raise InputError.of(out, "exists", "it is a database", hint)
    if source and os.path.isfile(source) and out.is_file() and out.samefile(source):
        raise InputError.of(out, "exists", "it is the source itself", hint)


def _is_sqlite_file(path: str | Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _updates_a_server(spec: Path, source: str | None, command: Sequence[str]) -> bool:
    """Whether an update is of a forwarded server. A spec may have an API's document too."""
    from ..importers.openapi.lock import lock_path as document_lock_path  # slow to import

    may_be_document = source and (document_lock_path(spec).exists() or "://" not in source)
    return bool(command) or (lock_path(spec).exists() and not may_be_document)


def _document(source: Source, *, is_expected: bool) -> ApiDocument | None:
    """Read the source as an OpenAPI document. Return None if it is an MCP server or its lists."""
    where, document = source.where, None
    if isinstance(where, str) and not source.is_url:
        if "://" in where:  # it is not repeated, since it may hold a password
            raise typer.BadParameter("a URL starts with http://, https:// or postgresql://")
        document = from_file(Path(where))
    elif isinstance(where, str) and (
        is_expected or where.partition("?")[0].endswith((".json", ".yaml", ".yml"))
    ):
        document = from_url(where, source.headers, source.timeout, may_be_server=not is_expected)
    if is_expected and not document:
        label = where if isinstance(where, str) else where[0]
        label = url_label(label) if source.is_url else label
        hint = "One has `openapi` or `swagger` at its top."
        raise InputError.of(label, "not-openapi", "it is not an OpenAPI document", hint)
    return document


def _handlers_module(file: Path, out: Path, force: bool) -> str:
    """The value of `server.handlers` for a handlers file, such as `pkg.tools:Tools`.

    The module's path starts at the spec's folder or the working directory, without a leading src/.
    """
    if is_stream(out):
        raise typer.BadParameter("--handlers needs a file for --out")
    if file.exists() and not force:
        hint = "Name a new file. With --force, the spec is replaced and this file is kept."
        raise InputError.of(file, "exists", "it is in the way", hint)
    place = file.resolve()
    roots = (out.resolve().parent, Path.cwd().resolve(), place.parent)
    root = next(filter(place.is_relative_to, roots))
    parts = place.relative_to(root).with_suffix("").parts
    if parts[0] == "src" and len(parts) > 1:
        parts = parts[1:]
    is_module = all(part.isascii() and part.isidentifier() for part in parts)
    if file.suffix != ".py" or not is_module or place == out.resolve():
        raise typer.BadParameter("--handlers needs a path that Python can import, such as tools.py")
    if parts[0] in (*sys.stdlib_module_names, "toolcast") or parts[0].endswith("_contract"):
        raise typer.BadParameter(
            f"--handlers cannot use {parts[0]}, which is another module's name"
        )
    return f"{'.'.join(parts).removesuffix('.__init__')}:Tools"


def _spec_and_handlers(
    text: str, out: Path, handlers: Path | None, declared: bool, skipped: int
) -> tuple[dict[Path, bytes], str]:
    """The files to write for an MCP server, and a summary to print."""
    spec = parse_spec(text, str(out))
    files, said = {out: text.encode()}, summary(spec, skipped, "item")
    raw = [tool for tool in spec.tools if any(side.is_raw for side in tool.sides.values())]
    if declared and raw:
        said += f"; {len(raw)} with a raw schema, and the reason above it"
    if handlers and handlers.exists():
        warn([f"{handlers} is kept as it is"])
    elif handlers:
        files[handlers] = render_handlers(spec).encode()
        said += f"\n{handlers}: a method for each, to fill in after `toolcast generate`"
    return files, said


def _write(
    files: dict[Path, bytes], said: str, out: Path, *, force: bool, can_update: bool
) -> None:
    if is_stream(out):  # a pipe gets only the spec, and no lock file
        save({out: files[out]})
        print(f"{out}: {said}", file=sys.stderr)
        return
    if out.exists() and not force and out.read_bytes() != files[out]:
        flags = "--update to keep your edits, or --force" if can_update else "--force"
        raise InputError.of(out, "exists", "it is in the way", f"Pass {flags} to replace it.")
    save(files)
    print(f"{out}: {said}")
