"""`toolcast init`: writes a new project that works as it is."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..emit.scaffold import render_project
from ..pipeline import build
from ..saving import save
from ..spec import InputError, parse_spec
from ..spec.listing import server_name
from .output import plural

_MAX_NAME_CHARS = 24  # with a tool's name after it, this stays inside every host's limit


def init(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="The new folder. The server is named after it.")
    ],
) -> None:
    """Start a working project: spec, handlers, test, Makefile and CI workflow."""
    name = server_name(directory.resolve().name)[:_MAX_NAME_CHARS].rstrip("_")
    files = render_project(name)
    built = build(parse_spec(files["tools.yaml"]))
    files |= {f"{built.spec.package}/{file}": text for file, text in built.files.items()}
    if taken := [directory / file for file in files if (directory / file).exists()]:
        hint = "Nothing was written. Choose a new folder."
        others = f", with {plural(len(taken) - 1, 'other file')}" if len(taken) > 1 else ""
        raise InputError.of(taken[0], "exists", f"it is in the way{others}", hint)
    save({directory / file: text.encode() for file, text in files.items()})
    print(f"Created the {name} server. Next:\n\n  cd {shlex.quote(str(directory))}\n  make test")
