"""Puts a server's list through a host's facts, and gives what the model would receive."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..schema.documents import compile_schema, dotted
from ..schema.faults import find_fault
from ..schema.values import JsonObject, cut, dumps, mapping
from ..schema.wording import missing_words
from .host import Host, Room
from .losses import dropped, hidden_constraints
from .steps import LeftOutError, rewrite
from .typescript import declare

_PROBLEM_CHARS = 200  # a validator's message quotes the whole value


@dataclass(frozen=True, kw_only=True)
class ToolView:
    tool: str
    """Its name in the server's list."""
    left_out: str | None = None
    """Why the model does not get this tool. Then the members after the next are empty."""
    lacks_room: bool = False
    """Whether that reason is its size, or that of the tools before it."""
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


class Misfit(NamedTuple):
    """A part of a tool for which a host refuses the whole list."""

    tool: str
    where: str
    problem: str
    is_null: bool

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}"


def preview_of(
    host: Host,
    server: str,
    instructions: str | None,
    entries: Sequence[Any],
    *,
    with_losses: bool = True,
) -> Preview:
    """`entries` are the tools as the server lists them, and `server` is what the host calls it.

    Without losses it is quicker, and no tool has `dropped`, `unsaid` or `fault`.
    """
    instructions = instructions or ""
    namespace = host.names.prefix_for(server).rstrip("_")
    shown = host.instructions.shown(instructions, server)
    shown = shown or host.instructions.if_none.format(namespace=namespace)
    excess = host.instructions.excess(instructions)
    if misfit := next(misfits(host, entries), None):
        refusal = f"the host refuses the whole list, because of {misfit}"
        tools = [ToolView(tool=label, left_out=refusal) for label in _labels(entries)]
    else:
        tools = _views(host, server, instructions, entries, with_losses)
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
        fitted[index] = ToolView(tool=view.tool, left_out=reason, lacks_room=True)
    return fitted


def _name_of(entry: Any) -> str | None:
    name = mapping(entry).get("name")
    return name if isinstance(name, str) else None


def _labels(entries: Sequence[Any]) -> list[str]:
    return [_name_of(entry) or f"#{number}" for number, entry in enumerate(entries, 1)]


def misfits(host: Host, entries: Sequence[Any]) -> Iterator[Misfit]:
    """The first misfit of each tool that has one."""
    needs = compile_schema({"type": "object", **host.needs} if host.needs else True)
    for entry, label in zip(entries, _labels(entries), strict=True):
        if error := next(needs.iter_errors(entry), None):
            where = dotted([label, *error.instance_path])
            problem = cut(error.message, _PROBLEM_CHARS)
            yield Misfit(label, where, problem, is_null=error.instance is None)


def _views(
    host: Host, server: str, instructions: str, entries: Sequence[Any], with_losses: bool
) -> list[ToolView]:
    labels = _labels(entries)
    names = host.names.given(server, labels)
    skips = {reason: compile_schema(schema) for reason, schema in host.skips.items()}
    views, taken, order = [], set(), -1 if host.names.last_twin_wins else 1
    for entry, label in zip(entries[::order], labels[::order], strict=True):
        try:
            if not (name := names[label]):
                most = host.names.most
                raise LeftOutError(f"its name is over {most} characters, with the prefix")
            if not _name_of(entry) or not isinstance(entry.get("inputSchema"), dict):
                raise LeftOutError("it needs a name and an input schema")
            if name in taken:
                raise LeftOutError(f"another tool is also called {name}")
            for reason, skipped in skips.items():
                if skipped.is_valid(entry):
                    raise LeftOutError(reason)
            views.append(_view(host, server, instructions, entry, name, with_losses))
            taken.add(name)
        except LeftOutError as error:
            views.append(ToolView(tool=label, left_out=str(error)))
    return views[::order]


def _view(
    host: Host, server: str, instructions: str, entry: JsonObject, name: str, with_losses: bool
) -> ToolView:
    listed, about = entry["inputSchema"], str(entry.get("description") or "")
    shown, shrinking = rewrite(listed, host.schema)
    description, excess = host.description.shown(about, server), host.description.excess(about)
    if host.typescript:
        declaration, shown = declare(name, shown, entry.get("outputSchema"), host.typescript)
        description += f"\n\n{instructions.strip()}" if instructions.strip() else ""
        description += f"\n\nexec tool declaration:\n```ts\n{declaration}\n```"
    view = ToolView(
        tool=entry["name"],
        name=name,
        description=description,
        schema=None if host.typescript else shown,
        cut=list(filter(None, [excess and f"the description is {excess}", shrinking])),
    )
    return _with_losses(view, listed, shown, about) if with_losses else view


def _with_losses(view: ToolView, listed: JsonObject, shown: JsonObject, about: str) -> ToolView:
    fault = find_fault(listed)
    unsaid: dict[str, list[str]] = {}
    for label, hidden in () if fault else hidden_constraints(listed, shown, about):
        if words := missing_words(hidden):
            unsaid[label] = list(dict.fromkeys([*unsaid.get(label, ()), *words]))
    lost = dropped(listed, shown)
    return replace(view, dropped=lost, unsaid=unsaid, fault=str(fault) if fault else None)
