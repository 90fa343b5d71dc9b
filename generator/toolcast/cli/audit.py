"""`toolcast audit`."""

import asyncio
import json
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..emit.reports import html_report, json_report, markdown_report, tool_rows, toolset_rows
from ..live import Session
from ..pipeline import STEPS_PER_TOOL, build
from ..rules import Audit, Subject, run_rules
from ..rules.outcomes import Outcome, run_probes
from ..runtime.contract import Traits
from ..saving import save
from ..schema.values import JsonObject
from ..spec import InputError, Spec
from ..spec.diagnostics import did_you_mean, visible
from .options import TIMEOUT, Headers, SourceArgument, Strict, Timeout, source_of
from .output import plural, progress

_STYLES = {"PASS": "green", "FAIL": "bold red", "WARN": "yellow", "NOT CHECKED": "dim"}
_FINDINGS_PER_RULE = 3


class Format(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"


_RENDERERS: dict[Format | None, Callable[[Audit], str]] = {
    Format.MARKDOWN: markdown_report,
    Format.HTML: html_report,
    Format.JSON: lambda audit: json.dumps(json_report(audit), indent=2) + "\n",
}
_SUFFIXES = {".html": Format.HTML, ".json": Format.JSON}


def audit(
    ctx: typer.Context,
    source: SourceArgument = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Send read-only tools calls that break their schemas.")
    ] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="TOOL", help="Probe this tool too. A call it accepts has its effect."),
    ] = None,
    format: Annotated[Format | None, typer.Option(help="By default, terminal.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the report here.")] = None,
    strict: Strict = None,
    header: Headers = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Audit any server against criteria A to J. It calls no tool unless told to probe."""
    if allow and not probe:
        raise typer.BadParameter("--allow goes with --probe")
    if out and source and out.resolve() == Path(source).resolve():
        raise typer.BadParameter("--out would replace the source")
    with source_of(source, ctx.obj, header, timeout).open() as (spec, session):
        if spec.document:
            with progress(f"Auditing {spec.name}", STEPS_PER_TOOL * len(spec.offers)) as step:
                result = build(spec, strict=strict or (), step=step).audit
        else:
            probes = asyncio.run(_probe(spec, session, allow or ())) if probe else None
            result = run_rules(Subject(spec, probes, strict=strict or ()))
    if out:
        chosen = format if format in _RENDERERS else _SUFFIXES.get(out.suffix, Format.MARKDOWN)
        save({out: _RENDERERS[chosen](result).encode()})
    if format in _RENDERERS and not out:
        print(_RENDERERS[format](result), end="")
    else:
        _print(result)
    raise typer.Exit(0 if result.passed else 1)


async def _probe(
    spec: Spec, session: Session | None, allowed: Sequence[str]
) -> dict[str, list[Outcome]]:
    if session is None:
        hint = "Give a URL, or -- COMMAND."
        raise InputError.of(spec.source, "not-live", "a saved list cannot be probed", hint)
    for name in allowed:
        if name not in spec.by_name:
            hint = did_you_mean(name, spec.by_name)
            raise InputError.of(spec.source, "unknown-tool", f"no tool is named {name}", hint)

    async def send(tool: Traits, arguments: JsonObject) -> JsonObject:
        return session.call(tool.name, arguments)

    tools = [tool for tool in spec.tools if tool.read_only or tool.name in allowed]
    outcomes = {}
    with progress(f"Probing {spec.name}", len(tools)) as step:
        for tool in tools:
            outcomes[tool.name] = await run_probes(tool, tool.input.shape, send)
            step()
    return outcomes


def _print(result: Audit) -> None:
    from rich.console import Console  # imported here, so that other commands start sooner
    from rich.table import Table
    from rich.text import Text

    def status(text: str) -> Text:
        return Text(text, _STYLES.get(text, "blue"))

    console = Console(highlight=False, markup=False, emoji=False)
    rows = tool_rows(result.spec)
    tokens = sum(row.tokens for row in rows)
    console.print(f"{result.spec.name}: {plural(len(rows), 'tool')}, about {tokens:,} tokens")
    for row in toolset_rows(result.spec):
        console.print(f"  {row.name}: {plural(row.tools, 'tool')}, about {row.tokens:,} tokens")
    table = Table(box=None, pad_edge=False)
    for title in ("Criterion", "Status", "Evidence"):
        table.add_column(title, no_wrap=title != "Evidence", overflow="fold")
    for each in result.criteria:
        table.add_row(f"{each.id} {each.name}", status(each.status), Text(visible(each.evidence)))
    console.print(table)
    for each_rule in (found for found in result.results if found.findings):
        findings = sorted(each_rule.findings, key=lambda finding: finding.status == "NOTE")
        console.print("\n", status(findings[0].status), f" {each_rule.rule.id}", sep="")
        lines = [f"{f.tool or 'server'}: {f.text}" for f in findings[:_FINDINGS_PER_RULE]]
        if (more := len(findings) - _FINDINGS_PER_RULE) > 0:
            lines.append(f"and {more} more; --format markdown, html or json lists them all")
        if findings[0].status in ("FAIL", "WARN"):
            lines.append(f"hint: {each_rule.rule.hint}")
        console.print("\n".join(f"  {visible(line)}" for line in lines), soft_wrap=True)
