"""Whether a tool, as the other server lists it now, is still the one that the spec relies on."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ....schema.documents import dotted
from ....schema.faults import find_fault
from ....schema.shape import Shape
from ....schema.values import JsonObject, KeyPath, mapping, members_of, same
from ....schema.violations import find_violations, shapes_at
from ...contract.tool import DeclaredTool, Tool
from ...wire.headers import Mirrored, mirrored_arguments
from .declared import Pin, forward_of

# Each hint's safe value, and what a tool may do without it.
_SAFE = {
    "readOnlyHint": (True, "it only reads"),
    "destructiveHint": (False, "it destroys nothing"),
    "idempotentHint": (True, "it is safe to repeat"),
    "openWorldHint": (False, "it reaches nothing outside"),
}


class Listed:
    """One entry of a server's list of tools. The reasons that it gives quote none of its text."""

    def __init__(self, entry: JsonObject) -> None:
        self.entry = entry

    @cached_property
    def pin(self) -> Pin:
        return Pin.of(self.entry)

    @cached_property
    def shape(self) -> Shape | None:
        """That of its input, unless no call could be checked against it."""
        schema = {"type": "object"} | mapping(self.entry.get("inputSchema"))
        return None if find_fault(schema) else Shape(schema)

    @cached_property
    def mirrored(self) -> Mirrored:
        return mirrored_arguments(self.entry.get("inputSchema"))

    @cached_property
    def outputs(self) -> JsonObject:
        return mapping(mapping(self.entry.get("outputSchema")).get("properties"))

    def why_less_safe(self, tool: DeclaredTool, pin: Pin) -> str | None:
        """A claim counts if the server has weakened it, and the spec makes it too."""
        for hint, (safe, claim) in _SAFE.items():
            is_promised = (tool.annotations or {}).get(hint) is safe
            if hint == "idempotentHint" and tool.idempotency:
                continue  # the key keeps that promise
            if is_promised and _risk(self.pin, hint) > _risk(pin, hint):
                return f"the server no longer says that {claim}"
        return None

    def why_not_taken(self, tool: Tool, arguments: JsonObject, pin: Pin) -> str | None:
        is_as_pinned = self.pin.schema_hash == pin.schema_hash
        if self.shape is None:
            return None if is_as_pinned else "the server's new schema for it cannot be checked"
        # Most servers ignore an argument that they do not know, even if it is `dryRun`.
        for path in unknown_in([self.shape], arguments):
            if _is_named(tool, path):
                return f"the server does not know its argument {dotted(path)}"
        if is_as_pinned:  # then the server itself says best what is wrong with a value
            return None
        if not self.shape.accepts(arguments):
            path = find_violations(self.shape, arguments)[0].path
            if path and path[0] in arguments:
                return f"the server does not take this value of {path[0]}"
            return "the server needs other arguments"
        for name, default in self.pin.defaults.items():
            if name not in arguments and not same(pin.defaults.get(name, default), default):
                return f"the server has another default for {name}"
        return None


def _is_named(tool: Tool, path: KeyPath) -> bool:
    """Whether the spec names this argument, as it does not one that an open object lets through."""
    forward = forward_of(tool)
    name = next((old for old, new in forward.renamed.items() if new == path[0]), path[0])
    holders = shapes_at(tool.input.shape, (name, *path[1:])[:-1])
    key = path[-1] if path[1:] else name
    is_declared = any(key in form.properties for each in holders for form in each.alternatives)
    return is_declared or path[0] in forward.fixed or name in tool.claims


def _risk(pin: Pin, hint: str) -> int:
    """0 for the safe claim, 1 for no claim, and 2 for the opposite one."""
    if pin.hints.get("readOnlyHint") and hint != "openWorldHint":
        return 0
    return 1 if hint not in pin.hints else 0 if pin.hints[hint] is _SAFE[hint][0] else 2


def unknown_in(shapes: list[Shape], value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The keys of a value that these schemas do not name, if they name any and invite no more."""
    forms = [form for shape in shapes for form in shape.alternatives]
    names_keys = isinstance(value, dict) and any(
        form.properties or (not path and form.has("properties")) for form in forms
    )
    is_open = any(form.get("additionalProperties") in (True, {}) for form in forms)
    for step, member in members_of(value).items():
        if children := [child for form in forms if (child := form.child(step))]:
            if isinstance(member, dict | list):
                yield from unknown_in(children, member, (*path, step))
        elif names_keys and not is_open:
            yield (*path, step)
