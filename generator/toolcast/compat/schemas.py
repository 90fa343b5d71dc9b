"""Changes to one tool's input and output, named by field and said in plain words."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..schema.documents import dotted
from ..schema.samples import samples
from ..schema.shape import Shape
from ..schema.values import KeyPath, canonical, cut, same, shown
from ..spec import ToolSpec
from .change import Change
from .containment import Comparison, Gap
from .declared import keep_to_declared
from .side import ANNOTATIONS, Side
from .witnesses import Witnesses

_STRUCTURE = {"properties", "items", "required", "$ref"}
_NO_KEYWORD_DIFFERS = "its structure changed"


def input_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """Every call that was valid must still be."""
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
        if was.has("default") and was.accepts(was.get("default")) and path:
            default = shown(was.get("default"))
            if not same(was.get("default"), now.get("default")):  # none is as good as null
                then = f"is now {shown(now.get('default'))}" if now.has("default") else "is gone"
                message = f"the default of {field} was {default} and {then}"
                yield Change("breaking", "default-changed", old.name, message, field)
        elif path and now.has("default") and not was.has("default"):
            message = f"{field} now defaults to {shown(now.get('default'))}"
            yield Change("notice", "default-added", old.name, message, field)
    for gap in comparison.gaps():
        if gap.unwanted is None:  # reported above, by name
            call = witnesses.of_gap(comparison, gap)
            what = "is now required" if gap.missing else _differences(gap.inner, gap.outer)
            yield _change("input-narrowed", old, gap, what, call)


def output_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """Every new result must fit the old schema, which clients have cached."""
    if old.output is None:
        if new.output and "text" in old.content:
            yield Change(
                "breaking", "output-added", old.name, "its result was text, and is JSON now"
            )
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
        if gap.missing or gap.unwanted:
            what = "may now be absent" if gap.missing else "is new, and the old schema is closed"
        else:
            what = _differences(gap.outer, gap.inner)
        # In an open object, a field that is gone may hold anything. That is the same change.
        is_removal = what == _NO_KEYWORD_DIFFERS and any(p[:-1] == gap.path for p in gone)
        if not (is_removal or (*gap.path, gap.missing) in gone):
            yield _change("output-widened", old, gap, what, witnesses.of_gap(comparison, gap))


def _change(kind: str, tool: ToolSpec, gap: Gap, what: str, witness: Any) -> Change:
    key = gap.missing or gap.unwanted
    field = dotted((*gap.path, key) if key else gap.path)
    whose = "the result's " if kind == "output-widened" else ""
    subject = whose + field if field else "the result" if whose else "the input"
    message = f"{subject}{'' if key else ':'} {what}"
    proved = gap.is_proved or witness is not None
    return Change("breaking" if proved else "unproved", kind, tool.name, message, field, witness)


def _pairs(old: Shape, new: Shape) -> Iterator[tuple[KeyPath, Shape, Shape | None]]:
    """Each old place beside the new one with the same path, or beside None if its name has gone."""
    seen = set()
    pending: list[tuple[KeyPath, Shape, Shape]] = [((), old, new)]
    for path, was, now in pending:
        if (was, now) in seen:
            continue
        seen.add((was, now))
        yield path, was, now
        forms, next_forms = _forms(was), _forms(now)
        # Where a union was regrouped, a field may have moved to any branch.
        shared = next_forms if len(forms) != len(next_forms) else [now]
        for form in forms:
            twin = max(next_forms, key=partial(_likeness, form), default=now)
            others = {s: c for each in (*shared[::-1], twin) for s, c in each.members()}
            for step, child in form.members():
                if step in others:
                    pending.append(((*path, step), child, others[step]))
                elif step in form.properties and not child.forbidden:
                    yield (*path, step), child, None


def _forms(shape: Shape) -> list[Shape]:
    return [form for form in shape.alternatives if any(form.members())]


def _likeness(old: Shape, new: Shape) -> tuple[int, int, bool]:
    """Branches are known by their tags, then by their fields' names."""
    names = old.properties.keys() & new.properties.keys()
    choices = [(old.properties[name].choices, new.properties[name].choices) for name in names]
    tags = sum(1 if same(a, b) else -1 for a, b in choices if a and b and len(a) == 1)
    return tags, 2 * len(names) - len(new.properties), same(old.node, new.node)


def _differences(old: Shape, new: Shape) -> str:
    keywords = [keyword for shape in (old, new) for part in shape.parts for keyword in part.node]
    said = []
    for keyword in dict.fromkeys(keywords):
        was, now = old.get(keyword), new.get(keyword)
        if keyword in ANNOTATIONS or keyword in _STRUCTURE or same(was, now):
            continue
        if keyword == "enum" and was and now:
            for verb, first, second in (("lost", was, now), ("gained", now, was)):
                kept = set(map(canonical, second))
                if apart := [value for value in first if canonical(value) not in kept]:
                    said.append(f"the enum {verb} {cut(', '.join(map(shown, apart)), 200)}")
        elif not old.has(keyword):
            said.append(f"{keyword} {shown(now)} was added")
        elif not new.has(keyword):
            said.append(f"{keyword} {shown(was)} was dropped")
        else:
            said.append(f"{keyword} went from {shown(was)} to {shown(now)}")
    return "; ".join(said) or _NO_KEYWORD_DIFFERS
