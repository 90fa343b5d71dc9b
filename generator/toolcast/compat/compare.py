"""Pairing the old tools with the new, and comparing the two servers as a whole."""

import datetime
from collections.abc import Iterator
from dataclasses import replace

from ..runtime.errors import BUILT_IN
from ..schema.values import canonical, same
from ..spec import Spec, ToolSpec
from ..spec.other_lists import as_listed
from ..spec.traits import traits_of
from .change import Change, Severity
from .schemas import input_changes, output_changes
from .settings import setting_changes
from .toolsets import move, toolset_changes


def compare(old: Spec, new: Spec, today: datetime.date) -> list[Change]:
    # An entry that the old spec has too was for an earlier break, and must not excuse a new one.
    fresh = {id: reason for id, reason in new.accept.items() if old.accept.get(id) != reason}
    patterns = [id for id in fresh if "*" in id]
    keys = {tool.label: tool.key for tool in (*old.offers, *new.offers)}
    changes, used = [], set[str]()
    for change in _changes(old, new, today):
        entries = [change.id] if change.id in fresh else []
        entries += [each for each in patterns if change.blocks and change.matches(each)]
        used.update(entries)
        reason = fresh[entries[0]] if entries else None
        changes.append(replace(change, accepted=reason, key=keys.get(change.tool, "")))
    for id in (id for id in new.accept if id not in used):
        why = "matches nothing" if id in fresh else "is spent, as the old version has it too"
        changes.append(
            Change("notice", "accept-unused", "", f"`accept: {id}` {why}; remove it", id)
        )
    return list({(change.id, change.message): change for change in changes}.values())


def _changes(old: Spec, new: Spec, today: datetime.date) -> Iterator[Change]:
    invalid = {tool.name for tool in (*old.invalid, *new.invalid)}
    before, after = dict(old.entries), dict(new.entries)
    added: dict[tuple[str, str | None], str] = {}
    for tool in (tool for tool in new.tools if tool.name not in old.by_name):
        added.setdefault(_likeness(tool), tool.name)
    for name, entry in before.items():
        if name in invalid:
            if not same(entry, after.get(name)):
                severity: Severity = "unproved" if name in after else "breaking"
                yield Change(severity, "tool-invalid", name, "it changed, and a version is invalid")
        elif name not in after:
            was = old.by_name[name]
            yield _removal(was, added.get(_likeness(was)), new, today)
        else:
            yield from _pair_changes(old.by_name[name], new.by_name[name], old, new)
    yield from (Change("notice", "tool-added", n, "it is new") for n in after if n not in before)
    yield from _other_changes(old, new)
    yield from _server_changes(old, new) if old.document and new.document else ()


def _pair_changes(was: ToolSpec, now: ToolSpec, old: Spec, new: Spec) -> Iterator[Change]:
    # A list shows few traits and no settings, so the rest is compared only between two specs.
    both_declared = bool(old.document and new.document)
    if was.kind != "tool" and not both_declared:
        was, now = as_listed(was), as_listed(now)
    found = [*input_changes(was, now), *output_changes(was, now)]
    for trait in (each for each in traits_of(was.kind) if both_declared or each.shows_in_lists):
        found += (Change(v.severity, v.kind, "", v.message) for v in trait.changes(was, now))
    found += move(was, now, old, new) if both_declared else ()
    yield from (replace(c, tool=was.label) for c in (*found, *_published_changes(was, now)))


def _other_changes(old: Spec, new: Spec) -> Iterator[Change]:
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
            yield Change("breaking", f"{was.kind}-removed", was.label, "it is gone")
    paired = {partners[was.label].label for was in before if was.label in partners}
    for now in (each for each in after if each.label not in paired):
        yield Change("notice", f"{now.kind}-added", now.label, "it is new")


def _likeness(tool: ToolSpec) -> tuple[str, str | None]:
    """What a tool keeps when it is renamed: its input or, if that is empty, its description."""
    return canonical(tool.input.schema), None if tool.input.shape.properties else tool.description


def _removal(tool: ToolSpec, twin: str | None, new: Spec, today: datetime.date) -> Change:
    sunset = tool.deprecated.sunset if tool.deprecated else None
    if sunset and sunset <= today:
        advice = "" if tool.name in new.removed else "; `removed` would point callers onward"
        message = f"it is gone, after its sunset of {sunset}{advice}"
        return Change("notice", "tool-removed", tool.name, message)
    if sunset:
        message = f"it is gone, before its sunset of {sunset}"
        return Change("breaking", "tool-removed", tool.name, message)
    if twin:
        return Change("breaking", "tool-renamed", tool.name, f"it seems to be named {twin} now")
    return Change("breaking", "tool-removed", tool.name, "it is gone, with no sunset announced")


def _published_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    if (old.title, old.description) != (new.title, new.description):
        yield Change("notice", "description-changed", old.name, "its title or description changed")
    for name, side in old.sides.items():
        other = new.sides.get(name)
        if other and not same(side.schema, other.schema):
            yield Change("notice", f"{name}-changed", old.name, f"its {name} schema changed")


def _server_changes(old: Spec, new: Spec) -> Iterator[Change]:
    if old.name != new.name:
        message = f"it was named {old.name}, as were its package, its store and its variables"
        yield Change("breaking", "server-renamed", "", message)
    yield from setting_changes(old, new)
    yield from toolset_changes(old, new)
    if old.repair and not new.repair:
        yield Change("breaking", "repair-withdrawn", "", "calls are no longer repaired")
    if refused := [name for name in old.ignore_arguments if name not in new.ignore_arguments]:
        message = f"{', '.join(refused)} is no longer ignored"
        yield Change("breaking", "ignored-argument-refused", "", message)
    if old.token_env not in (None, new.token_env):
        message = f"the token is no longer read from {old.token_env}"
        yield Change("breaking", "token-env-changed", "", message)
    before, after = BUILT_IN | dict(old.errors), BUILT_IN | dict(new.errors)
    if moved := [c for c in before if c in after and before[c].status != after[c].status]:
        message = f"the HTTP status of {', '.join(moved)} changed"
        yield Change("notice", "status-changed", "", message)
    if new.max_result_chars < old.max_result_chars:
        message = f"a result may now have only {new.max_result_chars} characters"
        yield Change("notice", "budget-lowered", "", message)
    for code, error in old.errors.items():
        if error.retryable and code in new.errors and not new.errors[code].retryable:
            yield Change("breaking", "retryable-lost", "", f"{code} is no longer retryable", code)
    for name in old.removed:
        if name in new.by_name:
            yield Change("breaking", "name-reused", name, "this name once meant another tool")
