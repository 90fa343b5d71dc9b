"""Pairing the old tools with the new, and gathering the changes to each pair."""

import datetime
from collections.abc import Iterator
from dataclasses import replace

from ..rules.walk import fields, written_at
from ..schema.collecting import grouped
from ..schema.documents import dotted
from ..schema.values import canonical, one_or_list, same
from ..spec import SchemaSpec, Spec, ToolSpec
from ..spec.lists.others import as_listed
from ..spec.readers import traits_of
from .change import Change, Severity
from .fields import with_field_changes
from .published import content_changes, entry_changes, introduction_changes, shown
from .schemas import input_changes, output_changes
from .server import membership_changes, server_changes


def compare(old: Spec, new: Spec, today: datetime.date) -> list[Change]:
    """Every change. Those that the new spec lists under `accept` carry its reason."""
    # An entry that the old spec has too was for an earlier break, and must not excuse a new one.
    reasons = {id: reason for id, reason in new.accept.items() if old.accept.get(id) != reason}
    patterns = [id for id in reasons if "*" in id]
    keys = {tool.label: tool.key for tool in (*old.callables, *new.callables)}
    changes = []
    used: set[str] = set()
    for change in _changes(old, new, today):
        entries = [change.id] if change.id in reasons else []
        if change.fails("notice"):
            entries += filter(change.matches, patterns)
        used.update(entries)
        reason = reasons[entries[0]] if entries else None
        tool = new.by_label.get(change.tool)
        at = change.at or (tool.at if tool else ("server",))
        changes.append(replace(change, accepted=reason, key=keys.get(change.tool, ""), at=at))
    for id in new.accept:
        if id not in used:
            why = "matches nothing" if id in reasons else "is spent, as the old version has it too"
            message = f"`accept: {id}` {why}; remove it"
            changes.append(Change("notice", "accept-unused", "", message, id, at=("accept", id)))
    # Several branches of a union may give the same change.
    return list({(c.id, c.message, c.old, c.new): c for c in changes}.values())


def _changes(old: Spec, new: Spec, today: datetime.date) -> Iterator[Change]:
    if not _are_both_specs(old, new):
        old, new = _as_served(old), _as_served(new)
    yield from _tool_changes(old, new, today)
    yield from _resource_and_prompt_changes(old, new)
    yield from introduction_changes(old, new)
    if _are_both_specs(old, new):
        yield from server_changes(old, new)


def _as_served(spec: Spec) -> Spec:
    """A spec with what `job` and `search` make of its list, to compare with a server's."""

    def as_served(tool: ToolSpec) -> ToolSpec:
        answer = SchemaSpec(schema=tool.published.get("outputSchema", {}), is_raw=True)
        return replace(tool, job=None, output=answer) if tool.job else tool

    return replace(spec, tools=list(map(as_served, spec.listed_tools)), search=False)


def _are_both_specs(old: Spec, new: Spec) -> bool:
    """A server's list shows few traits and no settings, so only two specs can be fully compared."""
    return bool(old.document and new.document)


def _tool_changes(old: Spec, new: Spec, today: datetime.date) -> Iterator[Change]:
    invalid = {tool.name for tool in (*old.invalid, *new.invalid)}
    before, after = _entries(old), _entries(new)
    new_names: dict[tuple[str, str | None], str] = {}
    for tool in new.tools:
        if tool.name not in old.by_name:
            new_names.setdefault(_kept_when_renamed(tool), tool.name)
    for name, entry in before.items():
        if name in invalid:
            if not same(entry, after.get(name)):
                severity: Severity = "unproved" if name in after else "breaking"
                was, now = shown(entry, after.get(name))
                message = "it changed, and a version is invalid"
                yield Change(severity, "tool-invalid", name, message, old=was, new=now)
        elif name not in after:
            gone = old.by_name[name]
            removal = _removal(gone, new_names.get(_kept_when_renamed(gone)), new, today)
            yield replace(removal, at=gone.at)
        else:
            yield from _pair_changes(old.by_name[name], new.by_name[name], old, new)
    for name in after:
        if name not in before:
            yield _addition("tool", name, after[name], new)


def _entries(spec: Spec) -> dict[str, object]:
    """Each name's entry. If a list has a name twice, all its entries, as a host may use any."""
    return {name: one_or_list(each) for name, each in grouped(spec.entries).items()}


def _addition(kind: str, label: str, entry: object, new: Spec) -> Change:
    """A spec can be read for the rest, but only this shows all that a server now says."""
    _, text = shown(None, new.by_label[label].description if new.document else entry)
    return Change("notice", f"{kind}-added", label, "it is new", new=text)


def _pair_changes(was: ToolSpec, now: ToolSpec, old: Spec, new: Spec) -> Iterator[Change]:
    """The changes between two versions of one tool, resource or prompt."""
    are_specs = _are_both_specs(old, new)
    if was.kind != "tool" and bool(old.document) != bool(new.document):
        was, now = as_listed(was), as_listed(now)
    found = [*_schema_changes("input", was, now), *_schema_changes("output", was, now)]
    for trait in traits_of(was.kind):
        if are_specs or trait.shows_in_lists:
            for verdict in trait.changes(was, now):
                found.append(Change(verdict.severity, verdict.kind, "", verdict.message))
    if are_specs:
        found += [*membership_changes(was, now, old, new), *content_changes(was, now)]
    found += entry_changes(was, now)
    return (replace(change, tool=was.label) for change in found)


def _schema_changes(side: str, was: ToolSpec, now: ToolSpec) -> list[Change]:
    """The changes to an input or a result, each at the place of its field if that is known."""
    if side == "input":
        found = list(input_changes(was, now))
        found = with_field_changes(side, was.published_input, now.published_input, found)
    else:
        found = list(output_changes(was, now))
        if was.output and now.output:
            found = with_field_changes(side, was.output.schema, now.output.schema, found)
        elif now.output:
            found = [replace(each, new=shown(None, now.output.schema)[1]) for each in found]
    if not (found and (schema := now.sides.get(side))):
        return found
    places = {dotted(path): written_at(schema, shape) for path, shape in fields(schema)}
    whole = (*now.at, f"{side}_schema" if schema.is_raw else side)
    return [replace(c, at=places.get(c.field.removeprefix("output.")) or whole) for c in found]


def _resource_and_prompt_changes(old: Spec, new: Spec) -> Iterator[Change]:
    before, after = ([*spec.resources, *spec.prompts] for spec in (old, new))
    if old.shows_only_tools or new.shows_only_tools:
        if before or after:
            message = "one side lists only tools, so resources and prompts were not compared"
            yield Change("notice", "only-tools-compared", "", message)
        return
    # Clients know a resource by its URI, whatever its key is.
    by_uri = {each.uri: each for each in new.resources}
    partners: dict[str, ToolSpec] = {each.label: each for each in after}
    partners |= {each.label: by_uri[each.uri] for each in old.resources if each.uri in by_uri}
    for was in before:
        if now := partners.get(was.label):
            yield from _pair_changes(was, now, old, new)
        else:
            yield Change("breaking", f"{was.kind}-removed", was.label, "it is gone", at=was.at)
    paired = {partners[was.label].label for was in before if was.label in partners}
    for now in after:
        if now.label not in paired:
            yield _addition(now.kind, now.label, now.published, new)


def _kept_when_renamed(tool: ToolSpec) -> tuple[str, str | None]:
    """What to recognise a renamed tool by: its input and, if that is empty, its description."""
    return canonical(tool.input.schema), None if tool.input.shape.properties else tool.description


def _removal(tool: ToolSpec, new_name: str | None, new: Spec, today: datetime.date) -> Change:
    sunset = tool.deprecated.sunset if tool.deprecated else None
    if sunset and sunset <= today:
        advice = "" if tool.name in new.removed else "; `removed` would point callers onward"
        message = f"it is gone, after its sunset of {sunset}{advice}"
        return Change("notice", "tool-removed", tool.name, message)
    if new_name and not sunset:
        return Change("breaking", "tool-renamed", tool.name, f"it seems to be named {new_name} now")
    when = f"before its sunset of {sunset}" if sunset else "with no sunset announced"
    return Change("breaking", "tool-removed", tool.name, f"it is gone, {when}")
