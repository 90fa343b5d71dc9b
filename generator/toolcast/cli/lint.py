"""`toolcast lint`: runs the rules on specs, and prints each finding with its place in the file."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from ..emit.reports import json_report, tool_rows
from ..pipeline import STEPS_PER_TOOL, build
from ..rules import Audit, Finding
from ..rules.rule import RULES
from ..spec import Spec
from ..spec.diagnostics import Place, visible
from .gate import Baseline, FailOn, Gate
from .options import SpecArgument, Strict
from .output import plural, print_json, progress
from .project import find_project, load_specs

_SUMMARY_ABOVE = 10  # with more findings than this, a count for each rule follows them


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def lint(
    spec: SpecArgument = None,
    format: Annotated[
        Format, typer.Option(help="How to print the findings. github is for GitHub Actions.")
    ] = Format.TEXT,
    fail_on: FailOn = None,
    baseline: Baseline = None,
    strict: Strict = None,
) -> None:
    """Check a spec against the contract rules."""
    gate = Gate(fail_on, baseline)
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
    raise gate.exit(finding for audit in audits for finding in audit.findings)


def _audit(spec: Spec, strict: list[str]) -> Audit:
    with progress(f"Checking {spec.name}", STEPS_PER_TOOL * len(spec.offers)) as step:
        return build(spec, today=datetime.date.today(), strict=strict, step=step).audit


def _print(audit: Audit, format: Format) -> None:
    shown = [finding for finding in audit.findings if finding.needs_mending]
    shown.sort(key=lambda each: (each.place.file, each.place.line, each.place.column))
    for finding in _once_per_place(shown):
        print(_github_annotation(finding) if format is Format.GITHUB else finding.diagnostic)
    failures, rows = len(audit.failures), tool_rows(audit.spec)
    if format is Format.TEXT:
        for row in rows:
            print(f"{row.chars:>8,} characters {row.tokens:>7,} tokens  {visible(row.name)}")
        if len(shown) > _SUMMARY_ABOVE:
            print(*_summary_by_rule(shown), sep="\n")
    print(
        f"{audit.spec.source}: {plural(failures, 'error')}, "
        f"{plural(len(shown) - failures, 'warning')}; "
        f"{plural(len(rows), 'tool')}, about {sum(row.tokens for row in rows):,} tokens"
    )


def _once_per_place(findings: list[Finding]) -> Iterator[Finding]:
    """Where tools share a type, show its findings for the first tool only: one fix serves all."""
    by_place: dict[tuple[Place, str], list[Finding]] = {}
    for finding in findings:
        by_place.setdefault((finding.place, finding.rule.id), []).append(finding)
    for alike in by_place.values():
        others = len({each.tool for each in alike}) - 1
        more = f" (and in {plural(others, 'other tool')})" if others else ""
        for finding in alike:
            if finding.tool == alike[0].tool:
                yield replace(finding, message=finding.message + more)


def _summary_by_rule(findings: list[Finding]) -> Iterator[str]:
    yield "What is left, by rule:"
    for rule in RULES.values():
        if places := {each.place for each in findings if each.rule is rule}:
            yield f"{plural(len(places), 'place'):>14}  {rule.id}: {rule.hint}"


def _github_annotation(finding: Finding) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)

    place, level = finding.place, "error" if finding.status == "FAIL" else "warning"
    where = f"file={escaped(place.file, ':,')},line={place.line},col={place.column}"
    message = f"{finding.tool or 'server'}: {finding.message}. {finding.hint}"
    return f"::{level} {where},title={finding.rule.id}::{escaped(visible(message))}"
