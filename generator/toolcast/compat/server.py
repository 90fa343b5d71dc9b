"""Changes to a server as a whole: its name, settings, toolsets and errors."""

from collections.abc import Iterator
from dataclasses import replace

from ..runtime.support.errors import BUILT_IN
from ..spec import Spec, ToolSpec
from ..spec.model import ConfigSpec, SchemaSpec
from .change import Change
from .published import notice
from .schemas import input_changes

_NO_FIELDS = {"type": "object", "properties": {}, "additionalProperties": False}
_NO_SETTINGS = ConfigSpec(fields=SchemaSpec(schema=_NO_FIELDS), variables={}, secrets=())


def server_changes(old: Spec, new: Spec) -> Iterator[Change]:
    for code, now in new.errors.items():
        if was := old.errors.get(code):
            words = [f"{each.when} {each.hint}" for each in (was, now)]
            if words[0] != words[1]:
                message = f"the words of the error {code} changed"
                yield notice("hint-changed", message, words[0], words[1], code, ("errors", code))
    if old.name != new.name:
        message = f"it was named {old.name}, as were its package, its store and its variables"
        yield Change("breaking", "server-renamed", "", message)
    yield from _setting_changes(old, new)
    yield from _upstream_changes(old, new)
    yield from _toolset_changes(old, new)
    if old.search != new.search:
        gone = "its tools are" if new.search else "the tools that search and call are"
        yield Change("breaking", "search-changed", "", f"{gone} no longer listed")
    if old.repair and not new.repair:
        yield Change("breaking", "repair-withdrawn", "", "calls are no longer repaired")
    if refused := [name for name in old.ignore_arguments if name not in new.ignore_arguments]:
        message = f"{', '.join(refused)} is no longer ignored"
        yield Change("breaking", "ignored-argument-refused", "", message)
    if old.token_env not in (None, new.token_env):
        message = f"the token is no longer read from {old.token_env}"
        yield Change("breaking", "token-env-changed", "", message)
    before, after = BUILT_IN | dict(old.errors), BUILT_IN | dict(new.errors)
    kept = [code for code in before if code in after]
    if changed := [code for code in kept if before[code].status != after[code].status]:
        message = f"the HTTP status of {', '.join(changed)} changed"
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


def _setting_changes(old: Spec, new: Spec) -> Iterator[Change]:
    """Every way of starting the server that worked must still work, and mean the same."""
    was, now = old.config or _NO_SETTINGS, new.config or _NO_SETTINGS
    # Settings are compared as if they were a tool's input.
    before, after = (ToolSpec(key="", name="", input=each.fields) for each in (was, now))
    for change in input_changes(before, after):
        kind = "setting-" + change.kind.removeprefix("input-")
        yield replace(change, kind=kind, message=f"in the settings, {change.message}", witness=None)
    for name, variable in now.variables.items():
        if name not in was.variables:
            if name not in now.fields.shape.required:
                yield Change("notice", "setting-added", "", f"{name} is a new setting", name)
        elif variable != was.variables[name]:
            message = f"{name} is no longer read from {was.variables[name]}"
            yield Change("breaking", "setting-moved", "", message, name)
        elif (name in now.secrets) != (name in was.secrets):
            lost = "given as a flag" if name in now.secrets else "read from a file"
            message = f"{name} can no longer be {lost}"
            yield Change("breaking", "setting-secrecy-changed", "", message, name)


def _upstream_changes(old: Spec, new: Spec) -> Iterator[Change]:
    before, after = old.all_upstreams, new.all_upstreams
    if [*before.values()] != [*after.values()]:
        message = "`upstream` changed, so keys and cursors from before may be refused"
        yield Change("notice", "upstream-changed", "", message)
    # An upstream is known by its name, or by its tools if it has been renamed.
    pairs = {(name, name) for name in before.keys() & after.keys()}
    added = sorted(after.keys() - before.keys())
    if added and any(tool.needs_method for tool in new.callables):  # which may use any of them
        for gone in before.keys() - after.keys():
            alike = (
                each for each in added if after[each].caller_header == before[gone].caller_header
            )
            pairs.add((gone, next(alike, added[0])))
    for tool in new.callables:
        if tool.action and (was := old.by_label.get(tool.label)) and was.action:
            pairs.add((was.action.upstream, tool.action.upstream))
    for old_name, name in sorted(pairs):
        where = (
            f"at the upstream {name}" if name == old_name else f"in going from {old_name} to {name}"
        )
        if (header := after[name].caller_header) != before[old_name].caller_header:
            message = f"{where}, {_what_callers_need(header)}"
            yield Change("breaking", "account-changed", "", message, name)
        elif gained := _sent_as_caller(new, name) - _sent_as_caller(old, old_name):
            message = f"{where}, a caller's requests now carry {min(gained)}"
            yield Change("breaking", "account-changed", "", message, name)


def _sent_as_caller(spec: Spec, name: str) -> set[str]:
    """The server's secrets that go to an upstream beside a caller's own token."""
    sent = spec.all_upstreams[name].settings_sent_as_caller
    return set(spec.config.secrets if spec.config else ()).intersection(sent)


def _what_callers_need(header: str | None) -> str:
    if header is None:
        return "every caller now acts with the server's account"
    if header == "authorization":
        return "callers over HTTP must now have signed in with a token that can be exchanged"
    return f"callers over HTTP must now bring a token in the header {header}"


def _toolset_changes(old: Spec, new: Spec) -> Iterator[Change]:
    """Every way of starting the server must still serve what it served."""
    for name, toolset in old.toolsets.items():
        if name not in new.toolsets:
            message = f"--toolsets {name} now stops the start"
            yield Change("breaking", "toolset-removed", "", message, name)
        elif toolset.default and not new.toolsets[name].default:
            message = f"the toolset {name} is no longer served by default"
            yield Change("breaking", "toolset-off-by-default", "", message, name)


def membership_changes(was: ToolSpec, now: ToolSpec, old: Spec, new: Spec) -> Iterator[Change]:
    """The change, if one tool is now in another toolset or in none."""
    if was.toolset == now.toolset:
        return
    if now.toolset is None:
        yield Change("notice", "toolset-moved", was.label, "it is now always served")
        return
    # Where there were no toolsets, nobody can have chosen among them.
    is_safe = not old.toolsets and new.toolsets[now.toolset].default
    message = f"it is now served only with the toolset {now.toolset}"
    yield Change("notice" if is_safe else "breaking", "toolset-moved", was.label, message)
