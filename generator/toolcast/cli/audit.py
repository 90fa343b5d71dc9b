"""`toolcast audit`: runs the rules on any server, and prints or saves the report."""

import asyncio
import json
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..emit.reports import html_report, json_report, markdown_report, tool_rows, toolset_rows
from ..pipeline import STEPS_PER_TOOL, build
from ..rules import Audit, Subject, run_rules
from ..rules.outcomes import Outcome, run_probes
from ..rules.probes import derive_probes
from ..rules.score import Cause, Summary
from ..runtime.support.scrubbing import scrub_arguments
from ..saving import save
from ..schema.values import JsonObject
from ..sources import Source
from ..spec import InputError, Spec
from ..spec.source.diagnostics import did_you_mean, visible
from .gate import Baseline, FailOn, Gate
from .options import TIMEOUT, Headers, SourceArgument, Strict, Timeout, source_of
from .output import plural, progress, warn

if TYPE_CHECKING:
    from ..live import Session

_STYLES = {"PASS": "green", "FAIL": "bold red", "WARN": "yellow", "NOT CHECKED": "dim"}
_STYLES |= {"breaks": "bold red", "misleads": "yellow", "style": "dim"}
_FINDINGS_PER_CAUSE = 3

Format = Literal["terminal", "markdown", "json", "html"]
_RENDERERS: dict[str | None, Callable[[Audit], str]] = {
    "markdown": markdown_report,
    "html": html_report,
    "json": lambda audit: json.dumps(json_report(audit), indent=2) + "\n",
}
_SUFFIXES = {".html": "html", ".json": "json"}


def audit(
    ctx: typer.Context,
    source: SourceArgument = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Call each read-only tool with invalid arguments.")
    ] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TOOL",
            help="Probe this tool too, though it is not read-only. If it accepts a call, that call "
            "takes effect.",
        ),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default terminal, or what the suffix of --out says.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the report to this file.")] = None,
    fail_on: FailOn = None,
    baseline: Baseline = None,
    strict: Strict = None,
    header: Headers = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Audit any server against criteria A to J. No tool is called without --probe."""
    if allow and not probe:
        raise typer.BadParameter("--allow goes with --probe")
    if out and source and out.resolve() == Path(source).resolve():
        raise typer.BadParameter("--out would replace the source")
    gate = Gate(fail_on, baseline)
    given = source_of(source, ctx.obj, header, timeout)
    with given.open() as (spec, session):
        warn(session.warnings if session else ())
        if spec.document:
            with progress(f"Auditing {spec.name}", STEPS_PER_TOOL * len(spec.callables)) as step:
                result = build(spec, strict=strict or (), step=step).audit
        else:
            probes = asyncio.run(_probe(spec, session, allow or ())) if probe else None
            result = run_rules(Subject(spec, probes, strict=strict or ()))
    if out:
        chosen = format if format in _RENDERERS else _SUFFIXES.get(out.suffix, "markdown")
        save({out: _RENDERERS[chosen](result).encode()})
    if format in _RENDERERS and not out:
        print(_RENDERERS[format](result), end="")
    else:
        _print(result)
    if session:
        is_piped = format in _RENDERERS and not out
        print(_next_step(given, spec, session.label), file=sys.stderr if is_piped else sys.stdout)
    raise gate.exit(result.findings)


def _next_step(source: Source, spec: Spec, url: str) -> str:
    """The command that puts a contract in front of a live server, with none of its secrets."""
    words = ["toolcast", "import", "--forward", "--name", spec.name, "--out", "tools.yaml"]
    words += ["--skip-invalid"] if spec.invalid else []
    words += [each for name in source.headers for each in ("--header", f"{name}: ...")]
    words += [url] if isinstance(source.where, str) else ["--", *scrub_arguments(source.where)]
    lead = "To hide tools, tighten arguments and pin this server, without changing it:"
    return f"\n{lead}\n  {visible(shlex.join(words))}"


async def _probe(
    spec: Spec, session: "Session | None", allowed: Sequence[str]
) -> dict[str, list[Outcome]]:
    if session is None:
        hint = "Give a URL, or -- COMMAND."
        raise InputError.of(spec.source, "not-live", "a saved list cannot be probed", hint)
    for name in allowed:
        if name not in spec.by_name:
            hint = did_you_mean(name, spec.by_name)
            raise InputError.of(spec.source, "unknown-tool", f"no tool is named {name}", hint)

    async def send(name: str, arguments: JsonObject) -> JsonObject:
        return session.call(name, arguments)

    tools = [tool for tool in spec.tools if tool.read_only or tool.name in allowed]
    outcomes = {}
    with progress(f"Probing {spec.name}", len(tools)) as step:
        for tool in tools:
            constraints = derive_probes(tool, tool.input.shape)
            outcomes[tool.name] = await run_probes(constraints, partial(send, tool.name))
            step()
    return outcomes


def _print(result: Audit) -> None:
    from rich.console import Console  # imported here, so that other commands start sooner
    from rich.table import Table
    from rich.text import Text

    def status(text: str) -> Text:
        return Text(text, _STYLES.get(text, "blue"))

    def show(causes: list[Cause], examples: int) -> None:
        for cause in causes:
            needs_mending = cause.findings[0].needs_mending
            label = status(cause.impact if needs_mending else cause.findings[0].status)
            title = f" {cause.rule.id}. {visible(cause.title)}"
            console.print(label, title, sep="", soft_wrap=True)
            lines = [f"{each.tool or 'server'}: {each.text}" for each in cause.findings[:examples]]
            if needs_mending:
                lines.append(f"hint: {cause.hint}")
            console.print("\n".join(f"  {visible(line)}" for line in lines), soft_wrap=True)

    console = Console(highlight=False, markup=False, emoji=False)
    rows = tool_rows(result.spec)
    tokens = sum(row.tokens for row in rows)
    summary = Summary(result)
    heading = f"{result.spec.name}: score {summary.score} of 100 ({summary.tally})"
    console.print(heading, style="bold")
    console.print(f"{plural(len(rows), 'tool')}, about {tokens:,} tokens")
    for row in toolset_rows(result.spec):
        console.print(f"  {row.name}: {plural(row.tools, 'tool')}, about {row.tokens:,} tokens")
    if summary.fix_first:
        console.print("\nFix first", style="bold")
        show(summary.fix_first, _FINDINGS_PER_CAUSE)
    console.print()
    table = Table(box=None, pad_edge=False)
    for title in ("Criterion", "Status", "Evidence"):
        table.add_column(title, no_wrap=title != "Evidence", overflow="fold")
    for each in result.criteria:
        table.add_row(f"{each.id} {each.name}", status(each.status), Text(visible(each.evidence)))
    console.print(table)
    if rest := summary.causes[len(summary.fix_first) :]:
        console.print("\nAlso found", style="bold")
        show(rest, 1)
    if any(len(cause.findings) > 1 for cause in summary.causes):
        console.print("\n--format html, markdown or json lists every finding.")
