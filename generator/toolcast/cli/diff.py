"""`toolcast diff`: compares two versions of a server, and fails on what would break its callers."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..compat import compare
from ..compat.change import Severity
from ..sources import Source, at_revision
from ..spec import Spec
from .changes import Comparison, as_annotations, as_json, as_markdown, as_text
from .options import TIMEOUT, Headers, Timeout, read_whole, source_of
from .output import print_json
from .project import find_project

_LINES = {"text": as_text, "github": as_annotations, "markdown": as_markdown}


def diff(
    ctx: typer.Context,
    old: Annotated[str | None, typer.Argument(help="A spec, a saved tools/list or a URL.")] = None,
    new: Annotated[str | None, typer.Argument(help="Like OLD, or `-- COMMAND`.")] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="GIT_REF",
            help="Compare one spec, or all the project's, with this git revision of it.",
        ),
    ] = None,
    format: Annotated[
        Literal["text", "json", "github", "markdown"],
        typer.Option(help="How to print the changes. github and markdown are for a pull request."),
    ] = "text",
    fail_on: Annotated[
        Severity, typer.Option(help="Exit with 1 for a change with this verdict or a worse one.")
    ] = "unproved",
    header: Headers = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Show what changed, and fail if it would break a caller."""
    pairs: list[tuple[Spec | None, Spec]]
    if against and not (new or ctx.obj):
        paths = [Path(old)] if old else find_project().specs
        pairs = [(at_revision(path, against), Source(str(path)).read()) for path in paths]
    elif old and not against:
        was, now = source_of(old, (), header, timeout), source_of(new, ctx.obj, header, timeout)
        pairs = [(read_whole(was), read_whole(now))]
    else:
        raise typer.BadParameter("give OLD NEW, or [SPEC] --against GIT_REF")
    today = datetime.date.today()
    found = [
        Comparison(was, now, compare(was, now, today) if was else [], fail_on, against)
        for was, now in pairs
    ]
    if format == "json":
        print_json(as_json(found))
    else:
        print(*_LINES[format](found), sep="\n")
    raise typer.Exit(1 if any(each.fails(c) for each in found for c in each.changes) else 0)
