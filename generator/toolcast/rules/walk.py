"""Walks the fields of a tool's schemas, and names and locates them for a finding."""

from collections.abc import Iterator

from ..schema.documents import dotted
from ..schema.shape import Shape
from ..schema.values import KeyPath
from ..spec import SchemaSpec


def fields(side: SchemaSpec) -> Iterator[tuple[KeyPath, Shape]]:
    """Every place in a schema except its root and the branches of its unions."""
    branches: set[Shape] = set()
    for path, shape in side.shape.walk():
        branches.update(shape.variants)
        if path and shape not in branches and not shape.forbidden:
            yield path, shape


def is_bare_array(shape: Shape) -> bool:
    """Whether it is an array that says nothing about its items."""
    declared = shape.has("type") and "array" in (shape.types or ())
    return declared and not (shape.has("items", "prefixItems") or shape.variants)


def patterns(side: SchemaSpec) -> Iterator[tuple[KeyPath, Shape, str]]:
    """Each pattern that a value or its keys must match."""
    for path, shape in side.shape.walk():
        for part in shape.parts:
            for node in (part.node, part.node.get("propertyNames")):
                if isinstance(node, dict) and "pattern" in node:
                    yield path, shape, node["pattern"]


def label(side: str, path: KeyPath) -> str:
    """What a finding calls a field, such as `tags`, `output tags` or `the input`."""
    if not path:
        return f"the {side}"
    return dotted(path) if side == "input" else f"output {dotted(path)}"


def written_at(side: SchemaSpec, shape: Shape) -> KeyPath:
    """The keys under which a field is written in the spec, or none if that is not known."""
    return side.written_at.get(shape.at, ())
