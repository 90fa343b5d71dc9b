"""A rule of criterion J: the hosts of preview/hosts.toml offer the model every tool."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..preview import HOSTS, Host, preview_of
from ..preview.view import misfits
from ..runtime.wire.versions import before_2026
from ..schema.values import without_nulls
from ..spec import Spec
from .rule import Check, Criterion, Impact, Subject, unreadable

_MEND_THE_LIST = "Write a schema as an object, `{}` for `true`. Leave out a member that is null."
_MAKE_ROOM = "Serve fewer tools at once, or shorten them and the instructions."
_MAY_BE_A_COPY = (
    "Leave out a member that is null. If the program that saved this list added them, "
    "audit the server itself."
)


def listed_to(host: Host, spec: Spec) -> list[Any]:
    """A server's tools as it lists them to this host."""
    published = (tool.published for tool in spec.listed_tools)
    entries: list[Any] = list(published if spec.document else spec.as_listed)
    if host.is_modern or not (spec.document or spec.is_modern):
        return entries
    # For a running server that was read in the 2026 protocol, this is what toolcast's would send.
    invalid = [tool.published for tool in spec.invalid]
    return [entry if entry in invalid else before_2026(without_nulls(entry)) for entry in entries]


@Criterion.J.server_rule(
    "tools give Codex CLI and Gemini CLI no known cause to refuse them",
    "tools are left out by a host, in at least one of its modes",
    severity="warning",
    impact="breaks",
    hint="Rename the tool, or give the server a namespace.",
    list_hint="Give it a short name of its own, in letters, digits and underscores.",
    bad="{server: {namespace: null}, tools: {write_file: {}}}",
    good="{server: {namespace: notes}, tools: {write_file: {}}}",
)
def host_refusal(subject: Subject) -> Iterator[Check]:
    """Gemini CLI offers no tool of a server if one has `true` as an argument's schema, or null as
    its annotations. A toolcast server sends it neither. A tool that is left out only in one mode of
    a host, such as Gemini CLI's `-p` or a Codex plugin, counts as style."""
    spec = subject.spec
    found = [
        check
        for host in HOSTS.values()
        if {"names", "room"}.intersection(host.audited)
        for check in (*_refusals(host, spec), *_left_out(host, spec))
    ]
    yield from found
    named = {check.tool for check in found}
    if None not in named:  # a finding about the whole server may be about any tool
        yield from (Check(True, tool=tool.name) for tool in spec.tools if tool.name not in named)
    yield from unreadable(spec)


def _refusals(host: Host, spec: Spec) -> Iterator[Check]:
    """What makes a host refuse the whole list."""
    lead, nulls = f"{host.title} offers no tool of this server, because of", []
    is_assumed = spec.is_modern and not host.is_modern
    for misfit in misfits(host, spec.as_listed if is_assumed else listed_to(host, spec)):
        if is_assumed:
            doubt = f"{host.title} would refuse the 2026 list, but may be sent another"
            yield Check(None, doubt, tool=misfit.tool)
        elif misfit.is_null and spec.is_saved_list:
            nulls.append(misfit.where)
        else:
            yield Check(False, f"{lead} {misfit}", tool=misfit.tool, hint=_MEND_THE_LIST)
    if nulls:  # one finding, since it may be no fault of the tools
        more = f" and {len(nulls) - 1} more" if nulls[1:] else ""
        yield Check(False, f"{lead} null as {nulls[0]}{more}", hint=_MAY_BE_A_COPY)


def _left_out(host: Host, spec: Spec) -> Iterator[Check]:
    """The tools that a host leaves out, once nothing makes it refuse them all."""
    lenient, entries = replace(host, needs=None), listed_to(host, spec)
    views = preview_of(lenient, spec.name, spec.instructions, entries, with_losses=False).tools
    invalid = {tool.name for tool in spec.invalid}  # `valid-schema` reports these
    for view in views:
        if not view.left_out or view.tool in invalid:
            continue
        message = f"{host.title} leaves it out, since {view.left_out}"
        if view.lacks_room:
            yield Check(False, message, tool=view.tool, impact="style", hint=_MAKE_ROOM)
        elif "names" in host.audited:
            impact: Impact = "style" if view.left_out in host.skips else "breaks"
            yield Check(False, message, tool=view.tool, impact=impact)
