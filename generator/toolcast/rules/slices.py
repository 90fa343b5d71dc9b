"""Cutting a wide input into slices, so that probing it takes time in proportion to its fields.

A probe is a whole call, so a thousand required fields would take thousands of calls with a thousand
values each. Fields that do not depend on one another can be probed a few at a time instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..runtime.contract.tool import DeclaredTool, Example, Tool
from ..schema.documents import has_references, subschemas
from ..schema.shape import Shape
from ..schema.validation import Input
from ..schema.values import JsonObject, dumps, members_of, without
from .probes import derive_probes, valid_call

_WIDE_CALL_VALUES = 50
_SLICE_FIELDS = 16
# Under these keywords, whether one member is valid does not depend on any other.
_INDEPENDENT = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("$schema", "title", "description", "default", "examples", "deprecated"),
}


@dataclass(frozen=True)
class Slice:
    input: Input
    examples: list[Example]

    def of(self, tool: Tool) -> Tool:
        """The tool as it would be with no other fields."""
        return replace(tool, input=self.input, parse=self.input.accept, examples=self.examples)


def slices(tool: DeclaredTool, root: Shape) -> list[Slice]:
    """Slices that together hold every field, or none if the input should be probed whole."""
    nodes = [node for _, node in subschemas(root.node)]
    if len(nodes) <= _SLICE_FIELDS or has_references(root.node):
        return []  # a reference could lead into another slice
    call = valid_call(root, tool.examples)
    if max(_count_values(call), *map(_count_required, nodes)) <= _WIDE_CALL_VALUES:
        return []
    found = [
        Slice(Input(node), [] if call is None else [Example(arguments=_part_of(call, node))])
        for node, _ in _cut(root.node)
    ]
    return found if len(found) > 1 else []


def shortest_refused_call(tool: DeclaredTool, root: Shape) -> JsonObject | None:
    """The shortest probe that no repair could make valid. Reports show it as an example."""
    parts, call = slices(tool, root), valid_call(root, tool.examples)
    if parts and call and root.required:  # leaving out the longest value saves the most
        longest = max(sorted(root.required), key=lambda name: len(dumps({name: call.get(name)})))
        return {name: value for name, value in call.items() if name != longest}
    inputs = [(replace(tool, examples=part.examples), part.input.shape) for part in parts]
    constraints = (found for each in inputs or [(tool, root)] for found in derive_probes(*each))
    unrepairable = (p.arguments for each in constraints for p in each.probes if not p.is_repairable)
    return min(unrepairable, key=lambda arguments: len(dumps(arguments)), default=None)


def _part_of(value: Any, node: Any) -> Any:
    """The part of a value that a slice describes."""
    if not (isinstance(node, dict) and _is_independent(node)):
        return value
    if isinstance(value, dict) and "properties" in node:
        members = node["properties"].items()
        return {name: _part_of(value[name], child) for name, child in members if name in value}
    if isinstance(value, list) and "items" in node:
        return [_part_of(item, node["items"]) for item in value]
    return value


def _count_values(value: Any) -> int:
    """How many values an object or a list holds, at any depth."""
    return sum(1 + _count_values(each) for each in members_of(value).values())


def _count_required(node: Any) -> int:
    """How many values an object must hold, at any depth."""
    if not isinstance(node, dict):
        return 0
    members = node.get("properties", {})
    required = sum(1 + _count_required(members.get(name)) for name in node.get("required", ()))
    return required + _count_required(node.get("items"))


def _cut(node: Any) -> Iterator[tuple[Any, int]]:
    """The slices of one schema, each with the number of its fields."""
    size = sum(1 for _ in subschemas(node))
    if size <= _SLICE_FIELDS or not _is_independent(node):
        yield node, size
        return
    rest = without(node, "default", "examples")  # these hold the fields of every slice
    if "properties" in node:
        required = set(node.get("required", ()))
        for group, size in _groups(node["properties"]):
            needed = [name for name in group if name in required]
            yield rest | {"properties": group, "required": needed}, size
    else:
        for items, size in _cut(node["items"]):
            yield rest | {"items": items}, size


def _groups(properties: JsonObject) -> Iterator[tuple[JsonObject, int]]:
    """Pack an object's fields into groups that each fit one slice, and give each group's size."""
    group: JsonObject = {}
    total = 0
    for name, child in properties.items():
        for piece, size in _cut(child):
            if name in group or (group and total + size > _SLICE_FIELDS):
                yield group, total
                group, total = {}, 0
            group[name] = piece
            total += size
    yield group, total


def _is_independent(node: JsonObject) -> bool:
    """Whether it is an object or a list whose members can be validated one by one."""
    return (
        node.keys() <= _INDEPENDENT
        and ("properties" in node) != isinstance(node.get("items"), dict)
        and isinstance(node.get("additionalProperties", True), bool)
        and node.get("properties", {}).keys() >= set(node.get("required", ()))
    )
