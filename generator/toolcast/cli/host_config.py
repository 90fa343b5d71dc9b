"""`toolcast host-config`: prints a server's entry for a host's settings, with no secret in it."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated

import typer

from ..emit.host_entries import HOSTS, Entry, HostFormat, render_entry
from ..emit.package import render_package
from ..pipeline import import_package
from ..runtime.app.flags import read_flags
from ..runtime.support.addresses import WEB_SCHEMES
from ..spec import InputError, Spec
from ..spec.source.diagnostics import visible
from .host_variables import Variables, full_store
from .launching import launch_of
from .options import SpecArgument, one_of
from .output import warn
from .project import find_project, load_specs


def host_config(
    ctx: typer.Context,
    host: Annotated[str, typer.Argument(help=f"{', '.join(HOSTS)}.", callback=one_of(HOSTS))],
    spec: SpecArgument = None,
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="The /mcp URL of a server that is running.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the host calls the server. By default, its own name.")
    ] = None,
) -> None:
    """Print the server's entry for a host. It holds the settings that are set now, but no secret.

    After `--`, give the server's flags, or a whole command such as `uvx --from URL notes-mcp`.
    """
    found, *others = load_specs([spec] if spec else find_project().specs)
    if others:
        raise typer.BadParameter("this project has several specs; name one")
    entry, variables = Entry(name=name or found.name), Variables(found, HOSTS[host])
    if remote is None:
        entry = _local(entry, found, host, ctx.obj, variables)
        why = "is a relative path, and a host starts the server in any folder. Write it in full"
        unchanged = [word for word in ctx.obj if word in entry.command]
        warn(f"{each} {why}" for each in variables.relative_paths(unchanged))
    elif ctx.obj:
        raise typer.BadParameter("a server that is running takes no flags")
    else:
        variables.check("--remote", remote)
        entry = _remote(entry, found, host, remote)
    print(render_entry(host, entry), end="")
    print(*map(visible, _advice(HOSTS[host], entry, variables.needed())), sep="\n", file=sys.stderr)


def _remote(entry: Entry, spec: Spec, host: str, url: str) -> Entry:
    if not url.startswith(WEB_SCHEMES):
        raise typer.BadParameter("--remote takes a URL such as https://example.com/mcp")
    if HOSTS[host].source == "none":
        hint = "Add the URL in its settings, under Connectors. That suits a server with sign-in."
        raise InputError.of(host, "conflict", "its file takes only servers that it starts", hint)
    headers = {name: _variable_of(spec, name) for name in spec.caller_headers}
    headers.pop("authorization", None)  # that token comes from signing in
    if spec.token_env:
        headers["Authorization"] = spec.token_env
    return replace(entry, url=url, headers=headers)


def _variable_of(spec: Spec, header: str) -> str:
    """It starts with the server's name, so that it is not one that holds some other token."""
    words = re.sub(r"\W", "_", header.removeprefix("x-")).removeprefix(f"{spec.name}_")
    return f"{spec.name}_{words}".upper()


def _local(
    entry: Entry, spec: Spec, host: str, words: Sequence[str], variables: Variables
) -> Entry:
    has_command = bool(words) and not words[0].startswith("-")
    # Flags are parsed below. Any other command may have a secret as the word after its flag.
    for text in [" ".join(words)] if has_command else words:
        variables.check("what follows --", text)
    flagged = {word.partition("=")[0] for word in words}
    if "--http" in flagged:
        raise typer.BadParameter("a host starts a server on stdio; for --http, use --remote URL")
    values, command = variables.values(flagged), list(_with_full_store(words))
    entry = replace(entry, values=values, references=variables.references(flagged))
    if has_command:
        program = os.path.abspath(words[0]) if os.sep in words[0] else words[0]
        return replace(entry, command=[program, *command[1:]])
    with import_package(render_package(spec)) as contract:
        read_flags(contract, words, prog=f"toolcast host-config {host} --")
    launch = launch_of(spec, takes_pythonpath=host != "gemini-cli")
    command = [*launch.command, *command]
    return replace(entry, command=command, folder=launch.folder, values=launch.variables | values)


def _with_full_store(words: Sequence[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        if word.startswith("--db="):
            yield f"--db={full_store(word.removeprefix('--db='))}"
        else:
            yield full_store(word) if before == "--db" else word


def _advice(host: HostFormat, entry: Entry, needed: set[str]) -> Iterator[str]:
    yield f"Add this to {host.file}."
    names = [*entry.references, *entry.headers.values()]
    if host.source == "environment":
        names = [name for name in names if name in needed or entry.url]
    if names:
        yield {
            "environment": "These must be set where the host starts",
            "prompt": "The host will ask for these",
            "none": "Fill these in. A _FILE is the path of a text file that holds the value",
        }[host.source] + f": {', '.join(names)}."
