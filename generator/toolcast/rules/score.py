"""Sums an audit up as a score, and as the causes to fix first. See docs/reference/audit.md."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .audit import Audit, Finding
from .rule import IMPACTS, Impact, Rule, rank

_COSTS: dict[Impact, int] = {"breaks": 50, "misleads": 20, "style": 5}
"""What one rule can take from a tool's 100 points."""
_COST_OF_ANY_BREAK = 10
"""Taken from the average, since one bad tool can make a host refuse every request."""
_CAUSES_TO_FIX_FIRST = 5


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
        """Such as `Fields have no type (7 in 3 tools)`."""
        if len(self.tools) > 1:
            where = f"{len(self.tools)} tools"
        else:
            where = self.tools[0] if self.tools else "the server"
        if len(self.findings) > max(len(self.tools), 1):
            where = f"{len(self.findings)} in {where}"
        return f"{self.rule.flaw[0].upper()}{self.rule.flaw[1:]} ({where})"


class Summary:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._to_mend = [finding for finding in audit.findings if finding.needs_mending]
        self._judged = {result.rule.id: result.judged for result in audit.results}

    @cached_property
    def score(self) -> int:
        """From 0 to 100. It is an average over the tools, so their number does not matter."""
        spec = self._audit.spec
        points = dict.fromkeys(spec.by_label, 100.0) | {each.name: 0 for each in spec.invalid}
        for tool, cost in self._costs(self._to_mend).items():
            if tool in points:
                points[tool] = max(0, points[tool] - cost)
        score = sum(points.values()) / len(points) if points else 100
        if self.counts["breaks"]:
            score -= _COST_OF_ANY_BREAK
        return max(0, min(round(score), 99 if self._to_mend else 100))

    @cached_property
    def counts(self) -> dict[Impact, int]:
        return {impact: sum(each.impact == impact for each in self._to_mend) for impact in IMPACTS}

    @property
    def tally(self) -> str:
        return ", ".join(f"{count:,} {impact}" for impact, count in self.counts.items())

    @cached_property
    def causes(self) -> list[Cause]:
        """All the findings in groups, by impact and then by cost. Notes and waivers are last."""
        groups: dict[tuple[str, Impact, str, bool], list[Finding]] = {}
        for each in self._audit.findings:
            cause = each.rule.id, each.impact, each.hint, each.needs_mending
            groups.setdefault(cause, []).append(each)

        def order(findings: list[Finding]) -> tuple[bool, int, bool, float]:
            first, cost = findings[0], sum(self._costs(findings).values())
            return not first.needs_mending, rank(first.impact), not first.rule.comes_first, -cost

        ordered = sorted(groups.values(), key=order)
        return [Cause(group[0].rule, group[0].impact, group) for group in ordered]

    @property
    def fix_first(self) -> list[Cause]:
        to_mend = [cause for cause in self.causes if cause.findings[0].needs_mending]
        return to_mend[:_CAUSES_TO_FIX_FIRST]

    def _costs(self, findings: Iterable[Finding]) -> dict[str | None, float]:
        """The points that these findings take from each tool.

        A rule that breaks something costs in full. Any other costs the share of its checks that
        failed.
        """
        costs: dict[str | None, float] = {}
        failed: dict[tuple[str | None, str, Impact], float] = defaultdict(float)
        for each in findings:
            failed[each.tool, each.rule.id, each.impact] += each.share
        for (tool, rule, impact), count in failed.items():
            share = 1 if impact == "breaks" else count / self._judged[rule][tool]
            costs[tool] = costs.get(tool, 0) + _COSTS[impact] * share
        return costs
