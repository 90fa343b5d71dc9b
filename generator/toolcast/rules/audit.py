"""Runs the rules, applies waivers, and sums up the findings by rule and by criterion."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from ..schema.values import JsonObject, KeyPath, mapping
from ..spec import Diagnostic, InputError, Spec, ToolSpec
from ..spec.source.diagnostics import Place, did_you_mean
from .rule import CRITERIA, IMPACTS, RULES, Check, Impact, Rule, Subject, rank

Status = Literal["FAIL", "WARN", "NOT CHECKED", "WAIVED", "NOTE", "PASS", "N/A"]
_WORST_FIRST: tuple[Status, ...] = get_args(Status)
_STATUS_OF_SEVERITY: dict[str, Status] = {"error": "FAIL", "warning": "WARN", "note": "NOTE"}
_RULES_AS_EVIDENCE = 4
_PUBLISHED_WAIVERS = "toolcast/waive"
# A server cannot excuse itself from these: they find unenforced schemas and hidden instructions.
_CRITERIA_WITHOUT_PUBLISHED_WAIVERS = ("D", "H")


@dataclass(frozen=True)
class Finding:
    """A check that is reported: an error, a warning, a note, or a failure that was waived."""

    rule: Rule
    status: Status
    tool: str | None
    message: str
    place: Place
    impact: Impact
    hint: str
    waiver: str = ""
    share: float = 1

    @property
    def needs_mending(self) -> bool:
        return self.status in ("FAIL", "WARN")

    @property
    def text(self) -> str:
        return f"{self.message} (waived: {self.waiver})" if self.waiver else self.message

    @property
    def diagnostic(self) -> Diagnostic:
        about = f"{self.tool}: " if self.tool else ""
        lead = "warning: " if self.status == "WARN" else ""
        return Diagnostic(self.place, self.rule.id, lead + about + self.message, self.hint)

    def to_json(self) -> JsonObject:
        finding: JsonObject = {
            "rule": self.rule.id,
            "criterion": self.rule.criterion,
            "status": self.status,
            "severity": "warning" if self.status == "WARN" else self.rule.severity,
            "impact": self.impact,
            "message": self.text,
            "hint": self.hint,
            "tool": self.tool,
        }
        place = {"file": self.place.file, "line": self.place.line, "column": self.place.column}
        return finding | place if self.place.line else finding


@dataclass
class RuleResult:
    """What one rule found in all the tools."""

    rule: Rule
    tally: Counter[Status] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)
    cells: dict[str | None, Status] = field(default_factory=dict)
    """The worst status for each tool; under None, for the server as a whole."""
    judged: Counter[str | None] = field(default_factory=Counter)
    """How many checks of each tool came to a verdict."""
    passed_with_note: int = 0
    unchecked: str = ""
    """Why the first check that came to no verdict could not."""

    @property
    def status(self) -> Status:
        worst = _worst(self.tally)
        return "PASS" if worst == "NOTE" and self.passed_with_note else worst

    @property
    def evidence(self) -> str:
        judged, parts = self.judged.total(), []
        notes = self.tally["NOTE"] - self.passed_with_note
        if failed := self.tally["FAIL"] + self.tally["WARN"] + notes:
            parts.append(f"{failed} of {judged} {self.rule.flaw}")
        elif judged:
            parts.append(f"{self.tally['PASS']} of {judged} {self.rule.counts}")
        if self.passed_with_note:
            parts.append(f"{self.passed_with_note} {self.rule.noted}")
        if self.tally["WAIVED"]:
            parts.append(f"{self.tally['WAIVED']} waived")
        if count := self.tally["NOT CHECKED"]:
            parts.append(f"{count} not checked: {self.unchecked}" if judged else self.unchecked)
        return ", ".join(parts) or "nothing to check"


@dataclass(frozen=True)
class CriterionResult:
    id: str
    name: str
    status: Status
    evidence: str


@dataclass(frozen=True)
class Audit:
    spec: Spec
    results: list[RuleResult]

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "FAIL"]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def criteria(self) -> list[CriterionResult]:
        return [self._criterion(id, name) for id, name in CRITERIA.items()]

    def _criterion(self, id: str, name: str) -> CriterionResult:
        """Its status is that of its worst rule, and its evidence is what gave it that status."""
        # Notes are advice, and decide nothing.
        results = [
            result
            for result in self.results
            if result.rule.criterion == id and result.status not in ("NOTE", "N/A")
        ]
        status = _worst(map(_status_for_criterion, results))
        flawed = sorted((result for result in results if result.status != "PASS"), key=_gravity)
        if status == "FAIL":  # the report's table of rules shows those that were not checked
            flawed = [result for result in flawed if result.findings]
        shown = flawed if status != "PASS" else [*flawed, *results[:_RULES_AS_EVIDENCE]]
        evidence = "; ".join(dict.fromkeys(result.evidence for result in shown))
        return CriterionResult(id, name, status, evidence or "nothing to check")


def _status_for_criterion(result: RuleResult) -> Status:
    """A rule that holds, but for a few waived exceptions, lets its criterion pass."""
    mostly_holds = result.status == "WAIVED" and result.tally["PASS"] > result.tally["WAIVED"]
    return "PASS" if mostly_holds else result.status


def _gravity(result: RuleResult) -> tuple[int, int]:
    """Sorts results by the worst impact of their findings, and then by their status."""
    ranks = [rank(finding.impact) for finding in result.findings if finding.needs_mending]
    return min(ranks, default=len(IMPACTS)), _WORST_FIRST.index(result.status)


def run_rules(subject: Subject) -> Audit:
    _check_waivers(subject.spec)
    rules = sorted(RULES.values(), key=lambda rule: rule.criterion)
    return Audit(subject.spec, [_run(rule, subject) for rule in rules if rule.applies(subject)])


def _run(rule: Rule, subject: Subject) -> RuleResult:
    spec, result = subject.spec, RuleResult(rule)
    hint = rule.hint if spec.document else rule.list_hint or rule.hint
    reported: set[tuple[str | None, Check]] = set()
    for tool, check in rule.run(subject):
        name = tool.label if tool else check.tool
        if check.passed and not check.is_note:
            result.tally["PASS"] += 1
            result.judged[name] += 1
            result.cells.setdefault(name, "PASS")
            continue
        if check.passed is False:  # the branches of a union may all have the same fault
            if (name, check) in reported:
                continue
            reported.add((name, check))
        waiver = (_waiver(rule, tool) if tool else "") or spec.waive.get(rule.id, "")
        status = _status(rule, check, waiver)
        result.tally[status] += 1
        result.passed_with_note += bool(check.passed)
        result.cells[name] = _worst([status, result.cells.get(name, "PASS")])
        result.judged[name] += status != "NOT CHECKED"
        if status == "NOT CHECKED":
            result.unchecked = result.unchecked or check.message
            continue
        place = spec.place(check.at or (tool.at if tool else ("server",)))
        reason = waiver if status == "WAIVED" else ""
        impact = "style" if status == "NOTE" else check.impact or rule.impact
        advice = check.hint or hint
        result.findings.append(
            Finding(rule, status, name, check.message, place, impact, advice, reason, check.share)
        )
    return result


def _waiver(rule: Rule, tool: ToolSpec) -> str:
    """Why the rule is waived for this tool, or an empty string.

    The reason comes from the spec, or from the tool's `_meta`, which is all that a tool list shows.
    """
    is_allowed = rule.criterion not in _CRITERIA_WITHOUT_PUBLISHED_WAIVERS
    published = mapping(tool.meta.get(_PUBLISHED_WAIVERS)) if is_allowed and tool.meta else {}
    reason = tool.waive.get(rule.id) or published.get(rule.id)
    return reason if isinstance(reason, str) else ""


def _status(rule: Rule, check: Check, waiver: str) -> Status:
    if check.passed is None:
        return "NOT CHECKED"
    if check.passed:
        return "NOTE"
    return "WAIVED" if waiver else _STATUS_OF_SEVERITY[check.severity or rule.severity]


def _worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index, default="N/A")


def _check_waivers(spec: Spec) -> None:
    """Refuse a spec that waives a rule which does not exist."""
    waivers: list[tuple[KeyPath, str]] = [(("server",), id) for id in spec.waive]
    waivers += [(tool.at, id) for tool in spec.callables for id in tool.waive]
    unknown = [
        Diagnostic(
            spec.place((*at, "waive", id)),
            "unknown-rule",
            f"no rule has the ID {id}",
            did_you_mean(id, RULES, "Use the ID that `toolcast lint` prints."),
        )
        for at, id in waivers
        if id not in RULES
    ]
    if unknown:
        raise InputError(unknown)
