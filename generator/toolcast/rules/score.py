"""What an audit comes to: a score, and the causes to mend first. See docs/audit.md."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .audit import Audit, Finding
from .rule import IMPACTS, Impact, Rule, rank

COSTS: dict[Impact, int] = {"breaks": 50, "misleads": 20, "style": 5}
"""What one rule can take from a tool's 100 points."""
ANY_BREAK = 10
"""Taken from the average, since a host may refuse every request for the sake of one tool."""
FIX_FIRST = 5


@dataclass(frozen=True)
class Cause:
    """The findings of one rule that have one impact and one remedy."""

    rule: Rule
    impact: Impact
    findings: list[Finding]

    @cached_property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(each.tool for each in self.findings if each.tool))

    @property
    def hint(self) -> str:
        return self.findings[0].hint

    @property
    def example(self) -> str:
        return f"{self.findings[0].tool or 'server'}: {self.findings[0].text}"

    @property
    def title(self) -> str:
        count = len(self.tools)
        where = f"{count} tools" if count > 1 else "".join(self.tools) or "the server"
        many = f"{len(self.findings)} in " if len(self.findings) > max(count, 1) else ""
        return f"{self.rule.flaw[0].upper()}{self.rule.flaw[1:]} ({many}{where})"


class Summary:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._open = [finding for finding in audit.findings if finding.needs_mending]
        self._judged = {result.rule.id: result.judged for result in audit.results}

    @cached_property
    def score(self) -> int:
        """The average over the tools, so that their number does not matter."""
        spec = self._audit.spec
        points = dict.fromkeys(spec.by_label, 100.0) | {each.name: 0 for each in spec.invalid}
        for tool, cost in self._costs(self._open).items():
            if tool in points:
                points[tool] = max(0, points[tool] - cost)
        score = sum(points.values()) / len(points) if points else 100
        score -= ANY_BREAK * bool(self.counts["breaks"])
        return max(0, min(round(score), 99 if self._open else 100))

    @cached_property
    def counts(self) -> dict[Impact, int]:
        return {impact: sum(each.impact == impact for each in self._open) for impact in IMPACTS}

    @property
    def tally(self) -> str:
        return ", ".join(f"{count:,} {impact}" for impact, count in self.counts.items())

    @cached_property
    def causes(self) -> list[Cause]:
        """All the findings: the gravest first, then the costliest, then notes and waivers."""
        groups: dict[tuple[str, Impact, str, bool], list[Finding]] = {}
        for each in self._audit.findings:
            cause = each.rule.id, each.impact, each.hint, each.needs_mending
            groups.setdefault(cause, []).append(each)

        def order(findings: list[Finding]) -> tuple[bool, int, float]:
            first = findings[0]
            return not first.needs_mending, rank(first.impact), -sum(self._costs(findings).values())

        return [Cause(g[0].rule, g[0].impact, g) for g in sorted(groups.values(), key=order)]

    @property
    def fix_first(self) -> list[Cause]:
        return [cause for cause in self.causes if cause.findings[0].needs_mending][:FIX_FIRST]

    def _costs(self, findings: Iterable[Finding]) -> dict[str | None, float]:
        """By tool. Short of a break, a rule costs only the share of its checks that failed."""
        costs: dict[str | None, float] = {}
        failed = Counter((each.tool, each.rule.id, each.impact) for each in findings)
        for (tool, rule, impact), count in failed.items():
            share = 1 if impact == "breaks" else count / self._judged[rule][tool]
            costs[tool] = costs.get(tool, 0) + COSTS[impact] * share
        return costs
