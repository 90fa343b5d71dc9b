"""Decides which findings make `audit` and `lint` exit with 1."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ..rules import Finding
from ..rules.rule import Impact, rank
from ..schema.values import loads
from ..spec import InputError
from ..spec.source.files import read_text
from .github import log_line
from .output import plural

_MAX_FINDINGS_SHOWN = 20

FailOn = Annotated[
    Impact | None,
    typer.Option(help="Exit with 1 only for errors and warnings of this impact or a worse one."),
]
Baseline = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="An earlier JSON report. Findings in it do not fail the run."
    ),
]


class Gate:
    """Applies `--fail-on` and `--baseline`. Without them, any error fails the run."""

    def __init__(self, fail_on: Impact | None, baseline: Path | None) -> None:
        self._fail_on = fail_on
        self._baseline = baseline
        self._known = _read_baseline(baseline) if baseline else Counter()

    def exit(self, findings: Iterable[Finding]) -> typer.Exit:
        """Return the exit for the command to raise.

        The report is the same with either flag, so the findings that decided go to stderr.
        """
        blocking = self.blocking(findings)
        if self._fail_on or self._baseline:
            self._explain(sorted(blocking, key=lambda each: rank(each.impact)))
        return typer.Exit(1 if blocking else 0)

    def blocking(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings that fail the run."""
        known, blocking = self._known.copy(), []
        for finding in filter(self._reaches_threshold, findings):
            key = _key(finding.rule.id, finding.tool, finding.message)
            known[key] -= 1
            if known[key] < 0:
                blocking.append(finding)
        return blocking

    def _reaches_threshold(self, finding: Finding) -> bool:
        if self._fail_on is None:
            return finding.status == "FAIL"
        return finding.needs_mending and rank(finding.impact) <= rank(self._fail_on)

    def _explain(self, blocking: list[Finding]) -> None:
        if self._fail_on:
            heading = f"{plural(len(blocking), 'finding')} at or above {self._fail_on}"
        else:
            heading = plural(len(blocking), "error")
        if self._baseline:
            heading += f" beyond {self._baseline}"
        lines = [heading]
        for each in blocking[:_MAX_FINDINGS_SHOWN]:
            tool = each.tool or "server"
            lines.append(f"  {each.impact}: {each.rule.id}: {tool}: {each.message}")
        if len(blocking) > _MAX_FINDINGS_SHOWN:
            lines.append(f"  and {len(blocking) - _MAX_FINDINGS_SHOWN} more")
        print("\n".join(map(log_line, lines)), file=sys.stderr)


def _key(rule: str, tool: str | None, message: str) -> tuple[str, str | None, str]:
    """What identifies a finding in a baseline.

    Its line and any numbers in its message are left out, so it stays known if it moves or grows.
    """
    return rule, tool, re.sub(r"\b\d+\b", "", message)


def _read_baseline(path: Path) -> Counter[tuple[str, str | None, str]]:
    hint = "Make one with `--format json`, and commit it."
    if not path.exists():
        raise InputError.of(path, "bad-baseline", "there is no such file", hint)
    try:
        findings = loads(read_text(path))["findings"]
        return Counter(_key(each["rule"], each["tool"], each["message"]) for each in findings)
    except ValueError as error:
        raise InputError.of(path, "bad-baseline", f"it is not JSON: {error}", hint) from None
    except (LookupError, TypeError):
        raise InputError.of(path, "bad-baseline", "it is not a report", hint) from None
