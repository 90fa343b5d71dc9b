"""`toolcast verify`: asks whether the real thing behind each tool still fits the spec."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..emit.package import render_package
from ..pipeline import import_package
from ..runtime import Caller, Contract
from ..runtime.app.config import Config
from ..runtime.app.flags import read_flags
from ..runtime.app.options import Options
from ..runtime.app.toolsets import ALL, served
from ..runtime.handlers.invocation import caller_credentials
from ..runtime.support.errors import SetupError
from ..spec import InputError, Spec
from ..spec.findings import Check, Server, Trial
from ..spec.source.diagnostics import visible
from ..spec.source.project import Project
from ..verify import checks_for
from ..verify.report import Report
from .options import SpecArgument, parsed_headers
from .output import plural, print_json, progress
from .project import find_project, load_specs

Format = Literal["text", "json"]


def verify(
    ctx: typer.Context,
    spec: SpecArgument = None,
    yes: Annotated[bool, typer.Option("--yes", help="Call the tools without asking.")] = False,
    format: Annotated[Format, typer.Option(help="How to print the report.")] = "text",
    headers: Annotated[
        list[str] | None,
        typer.Option(
            "--header",
            metavar="'NAME: VALUE'",
            help="Act as the caller who sends this, where each has an account of their own.",
        ),
    ] = None,
) -> None:
    """Ask whether each API, MCP server or database still fits the spec, and name each edit.

    Settings come from the environment, and from the server's flags after `--`.
    """
    chosen = _with_upstream(load_specs([spec] if spec else find_project().specs))
    with import_package(render_package(chosen)) as declared:
        server = configured(chosen, declared, ctx.obj or [], parsed_headers(headers))
        checks, contract = checks_for(server), server.contract
        _agree(checks, yes)
        off = Trial(why_not="The server's flags switch it off.")
        labels = {tool.label for tool in contract.callables}
        trials = {tool.label: off for tool in declared.callables if tool.label not in labels}
        with progress("Verifying", sum(len(check.planned) for check in checks)) as step:
            for check in checks:
                trials |= asyncio.run(check.run(step))
        report = Report(chosen, trials, [each for check in checks for each in check.differences])
        if format == "json":
            print_json(report.as_json())
        else:
            print(report.as_text())
    raise typer.Exit(0 if report.has_passed else 1)


def _with_upstream(specs: Sequence[Spec]) -> Spec:
    """The one spec to verify. Flags and settings belong to one server."""
    first, *others = [spec for spec in specs if _reaches_out(spec)] or specs[:1]
    if others:
        sources = ", ".join(spec.source for spec in (first, *others))
        raise InputError.of(sources, "conflict", "each has an `upstream`", "Name one spec.")
    return first


def _reaches_out(server: Spec | Contract) -> bool:
    return bool(server.all_upstreams) or any(tool.action for tool in server.callables)


def configured(
    spec: Spec, contract: Contract, argv: Sequence[str], headers: dict[str, str]
) -> Server:
    """What the server would serve with these flags, and its settings. All toolsets are on."""
    flags = read_flags(contract, argv, prog="toolcast verify SPEC --")
    if flags["mock"] or flags["http"]:
        raise typer.BadParameter("verify starts no server, so it takes no --mock or --http")
    try:
        options, caller = Options.read(flags), _caller(contract, headers)
        toolsets = options.selection.toolsets
        if toolsets is not None and toolsets != [ALL]:
            contract = served(contract, toolsets, read_only=False, skip_confirmation=False)
        if not _reaches_out(contract):  # nothing will be called, so no setting is needed
            return Server(contract, Config(replace(contract, config=None), {}), caller)
        config = Config.read(contract, os.environ, flags)
        return Server(contract, config, caller, options.db, Project(Path(spec.source)))
    except SetupError as error:
        print(f"{spec.source}: {error}", file=sys.stderr)
        raise typer.Exit(2) from None


def _caller(contract: Contract, headers: dict[str, str]) -> Caller:
    """The local user, or else whoever sends these headers. Only the upstream checks their token."""
    caller = Caller("local", contract.scopes, authenticated=False)
    if not headers:
        return caller
    import jwt

    sent = caller_credentials({n.lower(): v for n, v in headers.items()}, contract)
    claims = {}
    with contextlib.suppress(jwt.PyJWTError):
        claims = jwt.decode(sent.get("authorization", ""), options={"verify_signature": False})
    name, is_signed_in = str(claims.get("sub", caller.id)), "authorization" in sent
    return Caller(name, caller.scopes, is_signed_in, claims, sent)


def _agree(checks: Sequence[Check], yes: bool) -> None:
    """Say what will be called, and stop unless the user agrees."""
    if not (checks := [check for check in checks if check.planned]):
        return
    for check in checks:
        lines = [f"This calls {plural(len(check.planned), 'read tool')} on {check.target}"]
        if not yes:
            lines += [f"  {tool.label}: {check.describe(tool)}" for tool in check.planned]
        print("\n".join(map(visible, lines)), file=sys.stderr)
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        message, hint = "there is no terminal at which to ask", "Add --yes to call these tools."
        raise InputError.of("toolcast verify", "not-confirmed", message, hint)
    if not typer.confirm("Go ahead?", err=True):
        raise typer.Exit(2)
