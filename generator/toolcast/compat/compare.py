"""Pairing the old tools with the new, and comparing the two servers as a whole."""

import datetime
from collections.abc import Iterator
from dataclasses import replace

from ..schema.values import same
from ..spec import Spec, ToolSpec
from ..spec.traits import TRAITS
from .change import Change, Severity
from .schemas import input_changes, output_changes
from .settings import setting_changes


def compare(old: Spec, new: Spec, today: datetime.date) -> list[Change]:
    # An entry that the old spec has too was for an earlier break, and must not excuse a new one.
    fresh = {id: reason for id, reason in new.accept.items() if old.accept.get(id) != reason}
    keys = {tool.name: tool.key for tool in (*old.tools, *new.tools)}
    changes = [
        replace(change, accepted=fresh.get(change.id), key=keys.get(change.tool, ""))
        for change in _changes(old, new, today)
    ]
    used = {change.id for change in changes if change.accepted}
    for id in (id for id in new.accept if id not in used):
        why = "matches nothing" if id in fresh else "is spent, as the old version has it too"
        changes.append(
            Change("notice", "accept-unused", "", f"`accept: {id}` {why}; remove it", id)
        )
    return list({(change.id, change.message): change for change in changes}.values())


def _changes(old: Spec, new: Spec, today: datetime.date) -> Iterator[Change]:
    # A tool list shows few traits and no settings, so the rest is compared only between two specs.
    both_declared = bool(old.document and new.document)
    invalid = {tool.name for tool in (*old.invalid, *new.invalid)}
    before, after = dict(old.entries), dict(new.entries)
    for name, entry in before.items():
        if name in invalid:
            if not same(entry, after.get(name)):
                severity: Severity = "unproved" if name in after else "breaking"
                yield Change(severity, "tool-invalid", name, "it changed, and a version is invalid")
        elif name not in after:
            yield _removal(old.by_name[name], old, new, today)
        else:
            was, now = old.by_name[name], new.by_name[name]
            yield from input_changes(was, now)
            yield from output_changes(was, now)
            for trait in (each for each in TRAITS if both_declared or each.shows_in_lists):
                for verdict in trait.changes(was, now):
                    yield Change(verdict.severity, verdict.kind, name, verdict.message)
            yield from _published_changes(was, now)
    yield from (Change("notice", "tool-added", n, "it is new") for n in after if n not in before)
    yield from _server_changes(old, new) if both_declared else ()


def _removal(tool: ToolSpec, old: Spec, new: Spec, today: datetime.date) -> Change:
    sunset = tool.deprecated.sunset if tool.deprecated else None
    if sunset and sunset <= today:
        advice = "" if tool.name in new.removed else "; `removed` would point callers onward"
        message = f"it is gone, after its sunset of {sunset}{advice}"
        return Change("notice", "tool-removed", tool.name, message)
    if sunset:
        message = f"it is gone, before its sunset of {sunset}"
        return Change("breaking", "tool-removed", tool.name, message)
    twins = (
        other.name
        for other in new.tools
        if other.name not in old.by_name
        and same(other.input.schema, tool.input.schema)
        and (tool.input.shape.properties or other.description == tool.description)
    )
    if twin := next(twins, None):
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
    yield from setting_changes(old, new)
    if old.repair and not new.repair:
        yield Change("breaking", "repair-withdrawn", "", "calls are no longer repaired")
    if refused := [name for name in old.ignore_arguments if name not in new.ignore_arguments]:
        message = f"{', '.join(refused)} is no longer ignored"
        yield Change("breaking", "ignored-argument-refused", "", message)
    if old.token_env not in (None, new.token_env):
        message = f"the token is no longer read from {old.token_env}"
        yield Change("breaking", "token-env-changed", "", message)
    kept = [code for code in old.errors if code in new.errors]
    if moved := [code for code in kept if old.errors[code].status != new.errors[code].status]:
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
