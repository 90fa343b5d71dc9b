"""`toolcast lint`."""

import datetime
from enum import StrEnum
from typing import Annotated

import typer

from ..emit.reports import json_report, tool_rows
from ..pipeline import STEPS_PER_TOOL, build
from ..rules import Audit, Finding
from ..spec import Spec
from ..spec.diagnostics import visible
from .options import SpecArgument, Strict
from .output import plural, print_json, progress
from .project import find_project, load_specs


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def lint(
    spec: SpecArgument = None,
    format: Annotated[Format, typer.Option(help="github gives annotations.")] = Format.TEXT,
    strict: Strict = None,
) -> None:
    """Check a spec against the contract rules."""
    specs = load_specs([spec] if spec else find_project().specs)
    audits = [_audit(each, strict or []) for each in specs]
    passed = all(audit.passed for audit in audits)
    if format is Format.JSON:
        reports = [json_report(audit) for audit in audits]
        findings = [finding for report in reports for finding in report.pop("findings")]
        print_json({"passed": passed, "findings": findings, "specs": reports})
    else:
        for audit in audits:
            _print(audit, format)
    raise typer.Exit(0 if passed else 1)


def _audit(spec: Spec, strict: list[str]) -> Audit:
    with progress(f"Checking {spec.name}", STEPS_PER_TOOL * len(spec.offers)) as step:
        return build(spec, today=datetime.date.today(), strict=strict, step=step).audit


def _print(audit: Audit, format: Format) -> None:
    shown = [finding for finding in audit.findings if finding.status in ("FAIL", "WARN")]
    for finding in sorted(
        shown, key=lambda each: (each.place.file, each.place.line, each.place.column)
    ):
        print(_annotation(finding) if format is Format.GITHUB else finding.diagnostic)
    failures, rows = len(audit.failures), tool_rows(audit.spec)
    for row in rows if format is Format.TEXT else ():
        print(f"{row.chars:>8,} characters {row.tokens:>7,} tokens  {visible(row.name)}")
    print(
        f"{audit.spec.source}: {plural(failures, 'error')}, "
        f"{plural(len(shown) - failures, 'warning')}; "
        f"{plural(len(rows), 'tool')}, about {sum(row.tokens for row in rows):,} tokens"
    )


def _annotation(finding: Finding) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)

    place, level = finding.place, "error" if finding.status == "FAIL" else "warning"
    where = f"file={escaped(place.file, ':,')},line={place.line},col={place.column}"
    message = f"{finding.tool or 'server'}: {finding.message}. {finding.rule.hint}"
    return f"::{level} {where},title={finding.rule.id}::{escaped(visible(message))}"
