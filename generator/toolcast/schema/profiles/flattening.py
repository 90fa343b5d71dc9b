"""One place of a schema as a single dict, with its `$ref` and `allOf` merged in.

A merged schema takes every value that the original does. Where two parts have different values for
a keyword, the second stays behind in `allOf`.
"""

from collections.abc import Iterator
from typing import Any

from ..documents import Schema, subschemas
from ..shape import Shape
from ..values import JsonObject, listed, type_name, without

_NOT_CONSTRAINTS = {"description", "title", "default", "examples", "$defs", "definitions"}


class Flattener:
    def __init__(self, root: JsonObject) -> None:
        self._target = Shape(root).resolve

    def flat(self, node: Schema, *, is_root: bool = False) -> JsonObject:
        """A reference that leads nowhere stays. So does a recursive one, except at the root."""
        merged: JsonObject = {}
        for part in self._parts(node, is_root, set()):
            for keyword, value in part.items():
                _merge(merged, keyword, value)
        return merged

    def _parts(self, node: Schema, is_root: bool, seen: set[str]) -> Iterator[JsonObject]:
        if isinstance(node, bool) or node.get("not") in ({}, True):
            yield {} if node is True else {"type": []}
            return
        own = without(node, "allOf")
        others = list(node.get("allOf", ()))
        if "const" in own:
            own["enum"] = [own.pop("const")]
        target = self._target(own["$ref"]) if "$ref" in own else None
        if target and (is_root or not target.is_recursive):
            if (reference := own.pop("$ref")) not in seen:
                others.insert(0, False if target.forbidden else target.node)
            seen.add(reference)
        yield own
        for other in others:
            yield from self._parts(other, is_root, seen)

    def definitions(self, node: JsonObject) -> dict[str, JsonObject]:
        """All that a schema refers to, directly or not, by reference."""
        found: dict[str, JsonObject] = {}
        pending = [node]
        while pending:
            for reference in [each.get("$ref") for _, each in subschemas(pending.pop())]:
                if reference and reference not in found and (target := self._target(reference)):
                    found[reference] = without(target.node, "$defs", "definitions", "$schema")
                    pending.append(found[reference])
        return found


def types_of(node: JsonObject) -> list[str] | None:
    """The types that a flat schema names, or that its choices have. None if it does not say."""
    named = listed(node["type"]) if "type" in node else None
    if "enum" not in node:
        return named
    of_choices = list(dict.fromkeys(map(type_name, node["enum"])))
    found = of_choices if named is None else _common_types(of_choices, named)
    return [name for name in found if name != "integer" or "number" not in found]


def _merge(merged: JsonObject, keyword: str, value: Any) -> None:
    if keyword not in merged:
        merged[keyword] = value
    elif keyword == "type":
        merged[keyword] = _common_types(listed(merged[keyword]), listed(value))
    elif keyword == "required":
        merged[keyword] = list(dict.fromkeys([*merged[keyword], *value]))
    elif keyword == "properties":
        first = merged[keyword]
        both = {name: {"allOf": [first[name], value[name]]} for name in first if name in value}
        merged[keyword] = first | value | both
    elif keyword not in _NOT_CONSTRAINTS and merged[keyword] != value:
        merged["allOf"] = [*merged.get("allOf", ()), {keyword: value}]


def _common_types(first: list[str], second: list[str]) -> list[str]:
    common = [name for name in first if name in second]
    are_numeric = all({"integer", "number"} & {*types} for types in (first, second))
    return [*common, "integer"] if are_numeric and not {"integer", "number"} & {*common} else common
