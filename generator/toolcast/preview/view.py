"""Puts a server's list through a host's facts, and gives what the model would receive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..schema.documents import compile_schema, dotted
from ..schema.faults import find_fault
from ..schema.values import JsonObject, dumps
from ..schema.wording import missing_words
from .host import Host, Room
from .losses import dropped, hidden_constraints
from .steps import LeftOutError, rewrite
from .typescript import declare


@dataclass(frozen=True, kw_only=True)
class ToolView:
    tool: str
    """Its name in the server's list."""
    left_out: str | None = None
    """Why the model does not get this tool. If it is given, the other members are empty."""
    name: str | None = None
    description: str | None = None
    schema: JsonObject | None = None
    """None in code mode, where the description ends in a declaration."""
    cut: Sequence[str] = ()
    """What it loses for being too large."""
    dropped: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The keywords that each field loses."""
    unsaid: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """In words, the constraints among those that no description states."""
    fault: str | None = None
    """What is wrong with the listed schema. Its constraints cannot be put into words then."""


@dataclass(frozen=True, kw_only=True)
class Preview:
    host: Host
    namespace: str | None
    instructions: str
    cut: Sequence[str]
    tools: Sequence[ToolView]


def preview_of(
    host: Host, server: str, instructions: str | None, entries: Sequence[Any]
) -> Preview:
    """`entries` are the tools as the server lists them, and `server` is what the host calls it."""
    instructions = instructions or ""
    namespace = host.names.prefix_for(server).rstrip("_")
    shown = host.instructions.shown(instructions, server)
    shown = shown or host.instructions.if_none.format(namespace=namespace)
    excess = host.instructions.excess(instructions)
    labels = [_label(entry, index) for index, entry in enumerate(entries)]
    if refusal := _refusal(host, entries, labels):
        tools = [ToolView(tool=label, left_out=refusal) for label in labels]
    else:
        tools = _views(host, server, instructions, entries, labels)
    if host.room:
        tools = _within(host.room, tools, [namespace, shown if instructions else ""])
    return Preview(
        host=host,
        namespace=namespace if host.names.is_namespace else None,
        instructions=shown,
        cut=[f"the instructions are {excess}"] if excess else [],
        tools=tools,
    )


def _within(room: Room, views: Sequence[ToolView], shared: list[str]) -> list[ToolView]:
    """`shared` is what counts again for every tool."""
    fitted, used = list(views), 0
    for index, view in sorted(enumerate(views), key=lambda each: each[1].tool):
        size = room.wrapping + len(dumps([*shared, view.name, view.description, view.schema]))
        if view.left_out:
            continue
        if size > room.each:
            reason = f"it takes {size:,} bytes, over {room.each:,}"
        elif used + size > room.total:
            reason = f"the server's tools may take only {room.total:,} bytes in all"
        else:
            used += size
            continue
        fitted[index] = ToolView(tool=view.tool, left_out=reason)
    return fitted


def _label(entry: Any, index: int) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    return name if isinstance(name, str) else f"#{index + 1}"


def _refusal(host: Host, entries: Sequence[Any], labels: Sequence[str]) -> str | None:
    needs = compile_schema({"type": "object", **host.needs} if host.needs else True)
    for entry, label in zip(entries, labels, strict=True):
        for error in needs.iter_errors(entry):
            where = dotted([label, *error.instance_path])
            return f"the host refuses the whole list, because of {where}: {error.message}"
    return None


def _views(
    host: Host, server: str, instructions: str, entries: Sequence[Any], labels: Sequence[str]
) -> list[ToolView]:
    names = host.names.given(server, labels)
    skips = {reason: compile_schema(schema) for reason, schema in host.skips.items()}
    views, taken, order = [], set(), -1 if host.names.last_twin_wins else 1
    for entry, label in zip(entries[::order], labels[::order], strict=True):
        try:
            if not (name := names[label]):
                raise LeftOutError(
                    f"its name is over {host.names.most} characters, with the prefix"
                )
            if label != _label(entry, -1) or not isinstance(entry.get("inputSchema"), dict):
                raise LeftOutError("it needs a name and an input schema")
            if name in taken:
                raise LeftOutError(f"another tool is also called {name}")
            for reason, skipped in skips.items():
                if skipped.is_valid(entry):
                    raise LeftOutError(reason)
            views.append(_view(host, server, instructions, entry, name))
            taken.add(name)
        except LeftOutError as error:
            views.append(ToolView(tool=label, left_out=str(error)))
    return views[::order]


def _view(host: Host, server: str, instructions: str, entry: JsonObject, name: str) -> ToolView:
    listed, about = entry["inputSchema"], str(entry.get("description") or "")
    shown, shrinking = rewrite(listed, host.schema)
    description, excess = host.description.shown(about, server), host.description.excess(about)
    if host.typescript:
        declaration, shown = declare(name, shown, entry.get("outputSchema"), host.typescript)
        description += f"\n\n{instructions.strip()}" if instructions.strip() else ""
        description += f"\n\nexec tool declaration:\n```ts\n{declaration}\n```"
    fault = find_fault(listed)
    unsaid: dict[str, list[str]] = {}
    for label, hidden in () if fault else hidden_constraints(listed, shown, about):
        if words := missing_words(hidden):
            unsaid[label] = list(dict.fromkeys([*unsaid.get(label, ()), *words]))
    return ToolView(
        tool=entry["name"],
        name=name,
        description=description,
        schema=None if host.typescript else shown,
        cut=list(filter(None, [excess and f"the description is {excess}", shrinking])),
        dropped=dropped(listed, shown),
        unsaid=unsaid,
        fault=str(fault) if fault else None,
    )
