"""`toolcast init` and `toolcast import`: the two ways to get a first spec."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..emit.scaffold import render_project
from ..importers.tool_list import import_spec, importable
from ..pipeline import build
from ..spec import InputError, parse_spec
from ..spec.diagnostics import visible
from ..spec.listing import server_name
from .options import TIMEOUT, Headers, SourceArgument, Timeout, source_of
from .output import counts, plural

_NAME_CHARS = 24  # with a tool's name after it, this stays inside every host's limit


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Its name names the server.")],
) -> None:
    """Start a working project: spec, handlers, test, Makefile and CI workflow."""
    name = server_name(directory.resolve().name)[:_NAME_CHARS].rstrip("_")
    files = render_project(name)
    built = build(parse_spec(files["tools.yaml"]))
    files |= {f"{built.spec.package}/{file}": text for file, text in built.files.items()}
    if taken := [directory / file for file in files if (directory / file).exists()]:
        hint = "Nothing was written. Choose a new folder."
        others = f", with {plural(len(taken) - 1, 'other file')}" if taken[1:] else ""
        raise InputError.of(taken[0], "exists", f"it is in the way{others}", hint)
    for file, text in files.items():
        (directory / file).parent.mkdir(parents=True, exist_ok=True)
        (directory / file).write_bytes(text.encode())
    print(f"Created the {name} server. Next:\n\n  cd {shlex.quote(str(directory))}\n  make test")


def import_(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(metavar="SPEC", help="The spec to write.")],
    source: SourceArgument = None,
    name: Annotated[str | None, typer.Option(help="The server's name in the spec.")] = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Leave out tools whose schemas are unusable.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace SPEC if it exists.")] = False,
    header: Headers = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Turn a server's lists into a spec that publishes exactly the same."""
    listed = importable(source_of(source, ctx.obj, header, timeout).read())
    listed = replace(listed, name=server_name(name)) if name else listed
    data = import_spec(listed, skip_invalid=skip_invalid).encode()
    if out.exists() and not force and out.read_bytes() != data:
        raise InputError.of(out, "exists", "it is in the way", "Pass --force to replace it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(data)
    skipped = [f"skipped {tool.name}: {tool.problem}" for tool in listed.invalid]
    for warning in (*listed.warnings, *skipped):
        print(visible(f"warning: {warning}"), file=sys.stderr)
    print(f"{out}: {counts(listed)} of the {listed.name} server")
