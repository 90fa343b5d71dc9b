"""The changes to one tool's input and output, each with its field and a message."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..schema.documents import dotted
from ..schema.samples import samples
from ..schema.shape import Shape
from ..schema.solver.containment import Comparison, Gap
from ..schema.solver.declared import keep_to_declared
from ..schema.solver.side import ANNOTATIONS, Side
from ..schema.values import KeyPath, canonical, cut, same, short_json
from ..spec import ToolSpec
from .change import Change
from .witnesses import Witnesses

_STRUCTURE = {"properties", "items", "required", "$ref"}
_NO_KEYWORD_DIFFERS = "its structure changed"


def input_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """Every call that was valid must still be valid, and mean the same."""
    if same(old.input.schema, new.input.schema):
        return
    before, after = Side(old.input.schema), Side(new.input.schema)
    keep_to_declared(before, {name for _, shape in after.shape.walk() for name in shape.properties})
    comparison = Comparison(before, after)
    witnesses = Witnesses(before.shape, after.shape, old.examples)
    for path, was, now in _pairs(before.shape, after.shape):
        field = dotted(path)
        if now is None:
            call = witnesses.find(path, was, samples(was))
            yield Change("breaking", "input-removed", old.name, f"{field} is gone", field, call)
            continue
        if now.is_closed and not was.has("additionalProperties", "unevaluatedProperties"):
            message = f"{field or 'the input'} now refuses keys that it never declared"
            yield Change("notice", "input-closed", old.name, message, field)
        if path:
            yield from _default_changes(old, field, was, now)
    for gap in comparison.gaps():
        if gap.unwanted is None:  # an unwanted key has been reported as input-removed
            call = witnesses.of_gap(comparison, gap)
            what = "is now required" if gap.missing else _differences(gap.inner, gap.outer)
            yield _change("input-narrowed", old, gap, what, call)


def _default_changes(tool: ToolSpec, field: str, was: Shape, now: Shape) -> Iterator[Change]:
    old, new = was.get("default"), now.get("default")
    if not was.has("default"):
        if now.has("default"):
            message = f"{field} now defaults to {short_json(new)}"
            yield Change("notice", "default-added", tool.name, message, field)
    elif was.accepts(old) and not same(old, new):  # dropping a default of null changes nothing
        outcome = f"is now {short_json(new)}" if now.has("default") else "is gone"
        message = f"the default of {field} was {short_json(old)} and {outcome}"
        yield Change("breaking", "default-changed", tool.name, message, field)


def output_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """Every new result must fit the old schema, which clients have cached."""
    if old.output is None:
        if new.output and "text" in old.content:
            message = "its result was text, and is JSON now"
            yield Change("breaking", "output-added", old.name, message)
        elif new.output:
            message = "its result is JSON now, which breaks any caller that read it as prose"
            yield Change("notice", "output-added", old.name, message)
        return
    if new.output is None:
        yield Change("breaking", "output-removed", old.name, "the output schema is gone")
        return
    if same(old.output.schema, new.output.schema):
        return
    before, after = Side(old.output.schema), Side(new.output.enforced)
    gone = dict.fromkeys(path for path, _, now in _pairs(before.shape, after.shape) if now is None)
    for field in map(dotted, gone):
        yield Change("breaking", "output-removed", old.name, f"the result's {field} is gone", field)
    comparison, witnesses = Comparison(after, before), Witnesses(after.shape, before.shape)
    for gap in comparison.gaps():
        if gap.missing:
            what = "may now be absent"
        elif gap.unwanted:
            what = "is new, and the old schema is closed"
        else:
            what = _differences(gap.outer, gap.inner)
        # A removed field also makes a gap: it may be absent or, in an open object, hold anything.
        is_reported = (*gap.path, gap.missing) in gone or (
            what == _NO_KEYWORD_DIFFERS and any(path[:-1] == gap.path for path in gone)
        )
        if not is_reported:
            yield _change("output-widened", old, gap, what, witnesses.of_gap(comparison, gap))


def _change(kind: str, tool: ToolSpec, gap: Gap, what: str, witness: Any) -> Change:
    key = gap.missing or gap.unwanted
    field = dotted((*gap.path, key) if key else gap.path)
    if kind == "output-widened":
        subject = f"the result's {field}" if field else "the result"
    else:
        subject = field or "the input"
    message = f"{subject} {what}" if key else f"{subject}: {what}"
    proved = gap.is_proved or witness is not None
    return Change("breaking" if proved else "unproved", kind, tool.name, message, field, witness)


def _pairs(old: Shape, new: Shape) -> Iterator[tuple[KeyPath, Shape, Shape | None]]:
    """Each path with its old and its new shape. The new one is None if the field is gone."""
    seen = set()
    pending: list[tuple[KeyPath, Shape, Shape]] = [((), old, new)]
    for path, was, now in pending:
        if (was, now) in seen:
            continue
        seen.add((was, now))
        yield path, was, now
        old_branches, new_branches = _branches(was), _branches(now)
        # Where a union was regrouped, a field may have moved to any branch.
        fallbacks = new_branches if len(old_branches) != len(new_branches) else [now]
        for branch in old_branches:
            closest = max(new_branches, key=partial(_similarity, branch), default=now)
            new_members = dict(m for each in (*fallbacks[::-1], closest) for m in each.members())
            for step, child in branch.members():
                if step in new_members:
                    pending.append(((*path, step), child, new_members[step]))
                elif step in branch.properties and not child.forbidden:
                    yield (*path, step), child, None


def _branches(shape: Shape) -> list[Shape]:
    """Of a shape and its variants, those that have members."""
    return [each for each in shape.alternatives if any(each.members())]


def _similarity(old: Shape, new: Shape) -> tuple[int, int, bool]:
    """A sort key for pairing the branches of two unions.

    Tags count most: those are fields with one possible value. The names of the fields come next.
    """
    shared = old.properties.keys() & new.properties.keys()
    tags = 0
    for name in shared:
        was, now = old.properties[name].choices, new.properties[name].choices
        if was and now and len(was) == 1:
            tags += 1 if same(was, now) else -1
    unshared = len(new.properties) - len(shared)
    return tags, len(shared) - unshared, same(old.node, new.node)


def _differences(old: Shape, new: Shape) -> str:
    """How the keywords of two shapes differ, in words."""
    keywords = [keyword for shape in (old, new) for part in shape.parts for keyword in part.node]
    phrases = []
    for keyword in dict.fromkeys(keywords):
        was, now = old.get(keyword), new.get(keyword)
        if keyword in ANNOTATIONS or keyword in _STRUCTURE or same(was, now):
            continue
        if keyword == "enum" and was and now:
            for verb, values in (("lost", _without(was, now)), ("gained", _without(now, was))):
                if names := ", ".join(map(short_json, values)):
                    phrases.append(f"the enum {verb} {cut(names, 200)}")
        elif not old.has(keyword):
            phrases.append(f"{keyword} {short_json(now)} was added")
        elif not new.has(keyword):
            phrases.append(f"{keyword} {short_json(was)} was dropped")
        else:
            phrases.append(f"{keyword} went from {short_json(was)} to {short_json(now)}")
    return "; ".join(phrases) or _NO_KEYWORD_DIFFERS


def _without(values: list[Any], others: list[Any]) -> list[Any]:
    excluded = set(map(canonical, others))
    return [value for value in values if canonical(value) not in excluded]
