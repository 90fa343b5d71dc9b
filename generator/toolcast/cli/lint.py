"""`toolcast lint`: runs the rules on specs, and prints the findings with their places."""

import datetime
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Annotated, Literal

import typer

from ..emit.reports import json_report, tool_rows
from ..pipeline import STEPS_PER_TOOL, build
from ..rules import Audit, Finding
from ..rules.rule import RULES, rank
from ..schema.values import without
from ..spec import Spec
from ..spec.source.diagnostics import did_you_mean, visible
from .findings import are_many, causes, in_place, once_per_place, overview, to_mend
from .gate import Baseline, FailOn, Gate
from .github import Level, annotation, log_line
from .options import SpecArgument, Strict
from .output import plural, print_json, progress
from .project import find_project, load_specs

_MOST_SIZES = 20
_LARGEST = 3

Format = Literal["text", "json", "github"]


def lint(
    spec: SpecArgument = None,
    format: Annotated[
        Format, typer.Option(help="How to print the findings. github is for GitHub Actions.")
    ] = "text",
    show_all: Annotated[
        bool, typer.Option("--all", help="Show each finding in its place, however many.")
    ] = False,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Report, and fail on, only this rule.")
    ] = None,
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Report, and fail on, only this tool.")
    ] = None,
    fail_on: FailOn = None,
    baseline: Baseline = None,
    strict: Strict = None,
) -> None:
    """Check a spec against the contract rules."""
    gate = Gate(fail_on, baseline)
    specs = load_specs([spec] if spec else find_project().specs)
    callables = [each for loaded in specs for each in loaded.callables]
    _check_known("rule", rule, RULES)
    _check_known("tool", tool, [name for each in callables for name in (each.label, each.key)])
    tools = {each.label for each in callables if {each.label, each.key}.intersection(tool or ())}
    audits = [_audit(each, strict or []) for each in specs]
    found = [f for audit in audits for f in audit.findings if _is_chosen(f, rule, tools)]
    if format == "json":
        reports = [without(json_report(audit), "findings") for audit in audits]
        passed = all(finding.status != "FAIL" for finding in found)
        print_json({"passed": passed, "findings": [f.to_json() for f in found], "specs": reports})
        raise gate.exit(found)
    audits = [_narrowed(audit, rule, tools) for audit in audits]
    if format == "github":
        print(*_annotations(audits, gate.blocking(found)), sep="", end="")
        print(*(log_line(_totals(audit)) for audit in audits), sep="\n")
    else:
        for audit in audits:
            print(*_text(audit, show_all, is_narrowed=bool(rule or tool)), sep="\n")
    for mode in dict.fromkeys(strict or ()):
        print(f"--strict {mode} judged the schemas that --schema-profile {mode} publishes.")
    raise gate.exit(found)


def _check_known(what: str, given: list[str] | None, known: Collection[str]) -> None:
    for name in given or ():
        if name not in known:
            message = f"there is no {what} {name}. {did_you_mean(name, known)}"
            raise typer.BadParameter(visible(message.strip()))


def _audit(spec: Spec, strict: list[str]) -> Audit:
    with progress(f"Checking {spec.name}", STEPS_PER_TOOL * len(spec.callables)) as step:
        return build(spec, today=datetime.date.today(), strict=strict, step=step).audit


def _is_chosen(finding: Finding, rules: list[str] | None, tools: set[str]) -> bool:
    return (not rules or finding.rule.id in rules) and (not tools or finding.tool in tools)


def _narrowed(audit: Audit, rules: list[str] | None, tools: set[str]) -> Audit:
    results = [
        replace(result, findings=[f for f in result.findings if _is_chosen(f, rules, tools)])
        for result in audit.results
    ]
    return replace(audit, results=results)


def _text(audit: Audit, show_all: bool, is_narrowed: bool) -> Iterator[str]:
    findings, rows = to_mend(audit), tool_rows(audit.spec)
    is_overview = are_many(findings) and not (show_all or is_narrowed)
    yield from overview(audit) if is_overview else in_place(findings)
    if is_overview and not audit.spec.enforce:
        yield "With `contract: report`, none of them stops `generate` or the server."
    if show_all or not (is_narrowed or is_overview or len(rows) > _MOST_SIZES):
        for row in rows:
            yield f"{row.chars:>8,} characters {row.tokens:>7,} tokens  {visible(row.name)}"
    elif rows and not is_narrowed:
        largest = sorted(rows, key=lambda row: -row.tokens)[:_LARGEST]
        yield visible(f"Most tokens: {', '.join(f'{r.name} {r.tokens:,}' for r in largest)}")
    yield _totals(audit)


def _totals(audit: Audit) -> str:
    failures, rows = len(audit.failures), tool_rows(audit.spec)
    return (
        f"{audit.spec.source}: {plural(failures, 'error')}, "
        f"{plural(len(to_mend(audit)) - failures, 'warning')}; "
        f"{plural(len(rows), 'tool')}, about {sum(row.tokens for row in rows):,} tokens"
    )


def _annotations(audits: list[Audit], blocking: list[Finding]) -> Iterator[str]:
    """GitHub shows only a step's first ten errors and ten warnings, so the order matters.

    Those that fail the run come first, then the worst, and the causes of one impact take turns.
    """
    decides = {(each.rule.id, each.place) for each in blocking}
    ranked = [
        ((finding.rule.id, finding.place) not in decides, rank(finding.impact), turn, finding)
        for audit in audits
        for cause in causes(audit)
        for turn, finding in enumerate(once_per_place(cause.findings))
    ]
    for *_, each in sorted(ranked, key=lambda entry: entry[:-1]):
        message = f"{each.tool or 'server'}: {each.message}. {each.hint}"
        level: Level = "error" if each.status == "FAIL" else "warning"
        yield annotation(level, each.place, each.rule.id, message) + "\n"
