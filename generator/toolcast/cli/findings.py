"""A spec's findings for a terminal: each in its place or, if there are many, an overview."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..rules import Audit, Finding
from ..rules.score import Cause, Summary
from ..schema.collecting import grouped
from ..spec.source.diagnostics import visible
from .output import plural

_MOST_IN_PLACE = 20
_CAUSES_WITH_EXAMPLES = 4
_EXAMPLES = 2


def to_mend(audit: Audit) -> list[Finding]:
    return [finding for finding in audit.findings if finding.needs_mending]


def are_many(findings: Iterable[Finding]) -> bool:
    return len(once_per_place(findings)) > _MOST_IN_PLACE


def once_per_place(findings: Iterable[Finding]) -> list[Finding]:
    """Where tools share a type, keep its findings for the first tool only: one fix serves all."""
    by_place = grouped(((each.place, each.rule.id), each) for each in findings)
    kept = []
    for alike in by_place.values():
        others = len({each.tool for each in alike}) - 1
        more = f" (and in {plural(others, 'other tool')})" if others else ""
        kept += [replace(f, message=f.message + more) for f in alike if f.tool == alike[0].tool]
    return kept


def in_place(findings: Iterable[Finding]) -> Iterator[str]:
    """Each finding with its line of the spec, in the order of the files."""
    ordered = sorted(findings, key=lambda f: (f.place.file, f.place.line, f.place.column))
    return (str(finding.diagnostic) for finding in once_per_place(ordered))


def causes(audit: Audit) -> list[Cause]:
    """The causes of errors and warnings, starting with the one that matters most."""
    return [cause for cause in Summary(audit).causes if cause.findings[0].needs_mending]


def overview(audit: Audit) -> Iterator[str]:
    """About a screen: the first few causes with examples, and a count for each other rule."""
    ranked = causes(audit)
    first, rest = ranked[:_CAUSES_WITH_EXAMPLES], ranked[_CAUSES_WITH_EXAMPLES:]
    yield "Fix first"
    for cause in first:
        yield visible(f"{cause.impact} {cause.rule.id}. {cause.title}")
        # Two tools show more of a cause than two fields of one tool.
        examples = {each.tool: each for each in reversed(once_per_place(cause.findings))}
        for each in sorted(examples.values(), key=lambda f: f.place.line)[:_EXAMPLES]:
            yield visible(f"  {each.place}: {each.tool or 'server'}: {each.message}")
        yield f"  hint: {cause.hint}"
    if rest:
        yield "\nAlso found"
    counts: Counter[tuple[str, str, str]] = Counter()
    for cause in rest:
        counts[cause.impact, cause.rule.id, cause.rule.flaw] += len(cause.findings)
    for (impact, rule, flaw), count in counts.items():
        yield f"{count:>7,} {impact} {rule}: {flaw}"
    yield (
        "\n`toolcast lint --all` shows each finding in its place. "
        "`--rule ID` and `--tool NAME` show some."
    )
