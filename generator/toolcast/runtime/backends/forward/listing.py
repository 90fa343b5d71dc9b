"""Whether a tool, as the other server lists it now, is still the one that the spec relies on."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

from ....schema.costs import expanded_size
from ....schema.documents import dotted
from ....schema.faults import find_fault
from ....schema.shape import Shape
from ....schema.values import JsonObject, KeyPath, fingerprint, mapping, members_of, same
from ....schema.violations import find_violations, shapes_at
from ...contract.tool import DeclaredTool, Tool
from ...support import limits
from ...support.finders import MASK
from ...wire.headers import Mirrored, mirrored_arguments
from .declared import Pin, forward_of

# Each hint's safe value, and what that value claims.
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
        said, shape = mapping(self.entry.get("annotations")), self.shape or Shape({})
        defaults = shape.defaults.items()
        return Pin(
            hints={name: said[name] for name in _SAFE if type(said.get(name)) is bool},
            arguments=sorted(
                {dotted((*path, name)) for path, each in shape.walk() for name in each.properties}
            ),
            defaults={
                name: each
                for name, each in defaults
                if isinstance(each, bool | str) and MASK not in str(each)
            },
            schema_hash=fingerprint(self.entry.get("inputSchema"))[:16],
        )

    @cached_property
    def shape(self) -> Shape | None:
        """The shape of its input, unless no call could be checked against it."""
        return _checkable({"type": "object"} | mapping(self.entry.get("inputSchema")))

    @cached_property
    def output(self) -> Shape | None:
        return _checkable(mapping(self.entry.get("outputSchema")))

    @cached_property
    def mirrored(self) -> Mirrored:
        return mirrored_arguments(self.entry.get("inputSchema"))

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
        if dropped := next(self.dropped_from(arguments, pin), None):
            return f"the server no longer knows its argument {dotted(dropped)}"
        if not self.shape.accepts(arguments):
            path = find_violations(self.shape, arguments)[0].path
            if path and path[0] in arguments and _is_named(tool, path[:1]):
                return f"the server does not take this value of {path[0]}"
            return "the server needs other arguments"
        if name := next(self.new_defaults(arguments, pin), None):
            return f"the server has another default for {name}"
        return None

    def dropped_from(self, arguments: JsonObject, pin: Pin) -> Iterator[KeyPath]:
        """Those of these arguments that only the pin names, even if the schema allows any."""
        pinned = set(pin.arguments)
        for path in _paths(arguments) if self.shape else ():
            if for_any_item(path) in pinned and self.shape and not _declares(self.shape, path):
                yield path

    def new_defaults(self, sent: Container[str], pin: Pin) -> Iterator[str]:
        """The arguments that are left out, and whose default has changed. None counts as false."""
        for name, old in pin.defaults.items():
            new = self.shape.defaults.get(name) if self.shape else None
            if (
                name not in sent
                and name in self.pin.arguments
                and (old or new)
                and not same(old, new)
            ):
                yield name


def for_any_item(path: KeyPath) -> str:
    """A path as a pin has it, with `*` for each index."""
    return dotted("*" if isinstance(step, int) else step for step in path)


def _checkable(schema: JsonObject) -> Shape | None:
    """A few references can make a schema that would take hours to apply."""
    is_usable = expanded_size(schema) <= limits.FORWARD_SUBSCHEMAS and not find_fault(schema)
    return Shape(schema) if is_usable else None


def _paths(value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    for step, member in members_of(value).items():
        yield from [(*path, step)] if isinstance(step, str) else ()
        yield from _paths(member, (*path, step))


def _declares(shape: Shape, path: KeyPath) -> bool:
    holders = shapes_at(shape, path[:-1])
    return any(path[-1] in form.properties for each in holders for form in each.alternatives)


def _is_named(tool: Tool, path: KeyPath) -> bool:
    """Whether the spec names this argument, as it does not one that an open object lets through."""
    forward = forward_of(tool)
    name = forward.input_for(path[0])
    is_declared = _declares(tool.input.shape, (name, *path[1:]))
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
