"""Prints what `diff` found: for a terminal, as JSON, as annotations, or as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..compat import Change
from ..compat.change import SEVERITIES, Severity
from ..compat.excerpts import excerpts
from ..emit.render import markdown_code
from ..schema.values import JsonObject, cut, dumps, loads, without
from ..schema.violations import show
from ..spec import Spec
from ..spec.source.diagnostics import Place, visible
from .github import Level, annotation, log_line
from .output import plural

# From this many changes of one kind, a hint says how to accept them all.
_WILDCARD_HINT_FROM = 3
# GitHub takes a comment of 65,536 characters, and cuts an annotation at 4,096.
_COMMENT_BYTES = 60_000
_DETAIL_CHARS = 1_000
_TABLE_HEAD = "\n| Verdict | Where | Change |\n|---|---|---|"


@dataclass(frozen=True)
class Comparison:
    """The changes to one server."""

    old: Spec | None
    """None for a spec that is not in the revision."""
    new: Spec
    changes: list[Change]
    fail_on: Severity
    revision: str | None = None

    def fails(self, change: Change) -> bool:
        return change.fails(self.fail_on)

    def rank(self, change: Change) -> tuple[bool, bool, int]:
        """Those that fail the run come first, and then the worst."""
        return not self.fails(change), bool(change.accepted), SEVERITIES.index(change.severity)

    @cached_property
    def verdict(self) -> str:
        if self.old is None:
            return f"not in {self.revision}, so nothing can break"
        found = Counter(each.severity for each in self.changes if each.fails("notice"))
        blocking = [f"{found[level]} {level}" for level in SEVERITIES[:2] if found[level]]
        notices = [plural(found["notice"], "notice")] if found["notice"] else []
        return ", ".join([*(blocking or ["compatible"]), *notices])

    def place(self, change: Change) -> Place:
        """Where the change is in a spec. If a spec pins a live server, that is the old side."""
        is_pinned = self.old and self.old.document and not (self.new.document or self.revision)
        return (self.old if self.old and is_pinned else self.new).place(change.at)

    def subject(self, change: Change) -> str:
        return change.tool or self.new.name

    def details(self, change: Change) -> Iterator[tuple[str, str]]:
        """What follows a change's message, as a label and a text for each line."""
        old, new = change.old, change.new
        if old and new:
            old, new = excerpts(old, new)
        for label, text in (("old", old), ("new", new)):
            if text is not None:  # quotes show a text that is empty, or has space at an end
                yield label, text if text and text == text.strip() else f'"{text}"'
        if change.accepted:
            yield "because", change.accepted
        elif change.blocks:
            if change.witness is not None:
                is_call = change.kind.startswith("input")
                what = "valid before, refused now" if is_call else "a result the old schema refuses"
                yield what, _brief(change.witness)
            if change.severity == "unproved":
                yield "note", "No failing case was found, but neither was a proof that none exists."
            yield "hint", change.hint


def _ranked(comparisons: list[Comparison]) -> list[tuple[Comparison, Change]]:
    found = [(each, change) for each in comparisons for change in each.changes]
    return sorted(found, key=lambda pair: pair[0].rank(pair[1]))


def _level(change: Change) -> str:
    return "accepted" if change.accepted else change.severity


def _brief(witness: object) -> str:
    """Show a failing example in short. The JSON format has it in full.

    A long string is shown by its start and its length, since the length is usually why it fails.
    """

    def shortened(found: re.Match[str]) -> str:
        text = loads(found[0])
        return f"{show(cut(text, 12))}<{len(text)} characters>" if len(text) > 60 else found[0]

    return cut(re.sub(r'"(?:\\.|[^"\\])*"', shortened, dumps(witness).decode()), 300)


def as_text(comparisons: list[Comparison]) -> Iterator[str]:
    for each in comparisons:
        for _, change in _ranked([each]):
            yield log_line(f"{_level(change)}: {each.subject(change)}: {change.message}")
            yield from (log_line(f"  {label}: {text}") for label, text in each.details(change))
        for kind, count in Counter(c.kind for c in each.changes if c.blocks).items():
            if count >= _WILDCARD_HINT_FROM:
                entry = f"accept: {{'{kind}/*': REASON}}"
                yield f"hint: `{entry}` would accept all {count} of that kind."
        yield log_line(f"{each.new.source}: {each.verdict}")


def as_json(comparisons: list[Comparison]) -> JsonObject:
    found = [(each, change) for each in comparisons for change in each.changes]
    return {
        "compatible": not any(change.blocks for _, change in found),
        "passed": not any(each.fails(change) for each, change in found),
        "changes": [
            {
                "source": each.new.source,
                "id": change.id,
                **without(vars(change), "at"),
                "hint": change.hint if change.blocks else None,
            }
            for each, change in found
        ],
    }


def as_annotations(comparisons: list[Comparison]) -> Iterator[str]:
    for each, change in _ranked(comparisons):
        level: Level = "error" if each.fails(change) else "warning" if change.blocks else "notice"
        lines = [f"{each.subject(change)}: {change.message}"]
        lines += [f"{label}: {text}" for label, text in each.details(change)]
        title = f"{_level(change)}: {change.kind}"
        yield annotation(level, each.place(change), title, *map(_within_a_line, lines))
    yield from (log_line(f"{each.new.source}: {each.verdict}") for each in comparisons)


def as_markdown(comparisons: list[Comparison]) -> Iterator[str]:
    """Whatever a spec or a server wrote is in a code span: there alone, `@name` is no mention."""
    lines = ["### Changes to the contract\n"]
    for each in comparisons:
        verdict = f"**{each.verdict}**" if each.old else "new, so nothing can break"
        lines.append(f"- {_code(each.new.source, in_table=False)}: {verdict}")
    ranked = _ranked(comparisons)
    lines += [_TABLE_HEAD] if ranked else []
    yield from lines
    room = _COMMENT_BYTES - len("\n".join(lines).encode())
    for number, (each, change) in enumerate(ranked):
        row = _row(each, change)
        if (room := room - len(row.encode()) - 1) < 0:
            left = plural(len(ranked) - number, "more change")
            yield f"\n{left} did not fit. `toolcast diff` prints them all."
            return
        yield row


def _row(comparison: Comparison, change: Change) -> str:
    level = f"**{_level(change)}**" if comparison.fails(change) else _level(change)
    said = [f"{label}: {_code(text)}" for label, text in comparison.details(change)]
    cells = level, _code(comparison.subject(change)), "<br>".join([_code(change.message), *said])
    return f"| {' | '.join(cells)} |"


def _code(text: str, in_table: bool = True) -> str:
    span = markdown_code(_within_a_line(text))
    return span if in_table else span.replace("\\|", "|")


def _within_a_line(text: str) -> str:
    shown = visible(text)
    if len(shown) <= _DETAIL_CHARS:
        return shown
    return f"{shown[:_DETAIL_CHARS]}… ({len(shown) - _DETAIL_CHARS:,} more characters)"
