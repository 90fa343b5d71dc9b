"""`toolcast host-config`: prints a server's entry for a host's settings, with no secret in it."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..emit.host_entries import HOSTS, Entry, HostFormat, render_entry
from ..emit.package import render_package
from ..pipeline import import_package
from ..runtime.app.config import FILE_SUFFIX, flag
from ..runtime.app.flags import own_flags, read_flags
from ..runtime.app.options import variable
from ..runtime.app.secret_file import SecretFile
from ..runtime.support.addresses import WEB_SCHEMES
from ..runtime.support.scrubbing import scrub
from ..runtime.support.secrets import Secrets
from ..spec import InputError, Spec
from ..spec.source.diagnostics import visible
from .launching import launch_of
from .options import SpecArgument, one_of
from .project import find_project, load_specs

_STORE = variable("db")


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
    entry = Entry(name=name or found.name)
    if remote is not None:
        entry = _remote(entry, found, host, remote, ctx.obj)
    else:
        entry = _local(entry, found, host, ctx.obj)
    print(render_entry(host, entry), end="")
    print(*map(visible, _advice(HOSTS[host], entry)), sep="\n", file=sys.stderr)


def _remote(entry: Entry, spec: Spec, host: str, url: str, words: Sequence[str]) -> Entry:
    if words:
        raise typer.BadParameter(
            "a server that is running takes no flags; leave out what follows --"
        )
    if not url.startswith(WEB_SCHEMES) or not _may_be_written(url, spec, host):
        raise typer.BadParameter("--remote takes a URL with no secret, as https://example.com/mcp")
    if HOSTS[host].source == "none":
        hint = "Add the URL in its settings, under Connectors."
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


def _local(entry: Entry, spec: Spec, host: str, words: Sequence[str]) -> Entry:
    has_command = bool(words) and not words[0].startswith("-")
    flags = [] if has_command else words
    if not _may_be_written(" ".join(words), spec, host):
        what = "a `$`, which this host expands" if "$" in "".join(words) else "a secret"
        raise typer.BadParameter(f"what follows -- holds {what}; set that variable instead")
    with import_package(render_package(spec)) as contract:
        given = read_flags(contract, flags, prog=f"toolcast host-config {host} --")
    if given["http"]:
        raise typer.BadParameter("a host starts a server on stdio; for --http, use --remote URL")
    values, references = _variables(spec, host, {name for name in given if given[name]})
    entry = replace(entry, values=values, references=references)
    if has_command:
        return replace(entry, command=words)
    launch = launch_of(spec, takes_pythonpath=host != "gemini-cli")
    return replace(
        entry,
        command=[*launch.command, *_with_full_paths(flags, given["db"])],
        folder=launch.folder,
        values={**launch.variables, **values},
    )


def _variables(spec: Spec, host: str, flagged: set[str]) -> tuple[dict[str, str], list[str]]:
    """The variables to write out, and those that are only named."""
    plain = [variable(each[2:].replace("-", "_")) for each in sorted(own_flags())]
    secret, needed = [spec.token_env] if spec.token_env else [], {spec.token_env}
    for name, each in spec.config.variables.items() if spec.config else ():
        assert spec.config
        if name in spec.config.secrets:
            secret.append(each)
            plain.append(each + FILE_SUFFIX)
        elif flag(name) not in flagged:
            plain.append(each)
        if name in spec.config.fields.shape.required:
            needed.add(each)
    found = {each: text for each in plain if (text := os.environ.get(each))}
    values = {
        each: _full_path(text, is_file=each.endswith(FILE_SUFFIX) or each == _STORE)
        for each, text in found.items()
        if _may_be_written(text, spec, host)
    }
    references = [each for each in plain if each not in values and each in {*found, *needed}]
    # An import has an optional secret for each way of signing in. One that is set shows the way.
    in_use = {each for each in secret if os.environ.get(each) or each + FILE_SUFFIX in found}
    for each in secret:
        if each + FILE_SUFFIX not in found and (each in in_use | needed or not in_use):
            has_file = HOSTS[host].source == "none" and each != spec.token_env
            references.append(each + FILE_SUFFIX if has_file else each)
    return values, references


def _may_be_written(text: str, spec: Spec, host: str) -> bool:
    """Whether it has no secret, and no `$` that the host would take for a variable."""
    names = [spec.config.variables[each] for each in spec.config.secrets] if spec.config else []
    known = [os.environ.get(each or "", "").strip() for each in (*names, spec.token_env)]
    for path in filter(None, (os.environ.get(each + FILE_SUFFIX) for each in names)):
        with suppress(ValueError):  # the server will say why it cannot be read
            known.append(SecretFile(path).read().strip())
    is_plain = scrub(Secrets(filter(None, known)).mask_text(text)) == text
    return is_plain and not (HOSTS[host].reference and "$" in text)


def _with_full_paths(flags: Sequence[str], store: str | None) -> Iterator[str]:
    for word in flags:
        name, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        yield name + equals + _full_path(value, is_file=value == store)


def _full_path(text: str, *, is_file: bool) -> str:
    """A host starts a server in any folder, where a relative path would name another file."""
    if is_file and text.startswith("sqlite:///"):
        return f"sqlite:///{_full_path(text.removeprefix('sqlite:///'), is_file=True)}"
    is_path = not re.search("[:=]", text) if is_file else re.match(r"\.\.?(/|$)", text)
    return str(Path(text).expanduser().absolute()) if is_path else text


def _advice(host: HostFormat, entry: Entry) -> Iterator[str]:
    yield f"Add this to {host.file}."
    if names := ", ".join([*entry.references, *entry.headers.values()]):
        yield {
            "environment": f"Set these where the host starts, as far as you need them: {names}.",
            "prompt": f"The host will ask for these: {names}.",
            "none": f"Fill in these, with the path of a secret's file for a _FILE: {names}.",
        }[host.source]
