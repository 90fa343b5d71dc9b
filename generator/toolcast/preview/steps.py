"""The steps by which hosts rewrite an input schema. hosts.toml names them and gives their settings.

Each changes the schema in place. A step with `over` runs only while the schema is over that many
bytes, and its `loses` then says what that costs.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..schema.collecting import reachable
from ..schema.documents import DEFINITIONS, children, pointer, subschemas
from ..schema.values import (
    JsonObject,
    dumps,
    listed,
    loads,
    mapping,
    members_of,
    one_or_list,
    without,
)

_TYPES: dict[str, type] = {"string": str, "integer": int, "array": list, "object": dict}
_TYPE_NAMES = (*_TYPES, "number", "boolean", "null")
_STEPS: dict[str, Callable[..., None]] = {}


class LeftOutError(Exception):
    """The host does not offer the tool. The message says why."""


class Rewritten(NamedTuple):
    schema: JsonObject
    shrinking: str | None
    """What it lost for being too large, in a sentence's words."""


def rewrite(given: JsonObject, steps: Sequence[JsonObject]) -> Rewritten:
    schema, oversize, lost = unshared(given), "", []
    for step in steps:
        before = dumps(schema) if "over" in step else b""
        if before and len(before) <= step["over"]:
            continue
        _STEPS[step["do"]](schema, **without(step, "do", "over", "loses"))
        if before and dumps(schema) != before:
            oversize = oversize or f"{len(before):,} bytes, over {step['over']:,}"
            lost.append(step["loses"])
    shrinking = f"the schema is {oversize}, and loses {' and '.join(lost)}" if lost else None
    return Rewritten(schema, shrinking)


def unshared(schema: JsonObject) -> JsonObject:
    """A copy in which no subschema stands in two places."""
    copied: JsonObject = loads(dumps(schema), exact=False)
    return copied


def _step(function: Callable[..., None]) -> Callable[..., None]:
    _STEPS[function.__name__] = function
    return function


def _nodes(schema: JsonObject) -> Iterator[JsonObject]:
    return (node for _, node in subschemas(schema))


@_step
def keep(schema: JsonObject, keywords: Mapping[str, str]) -> None:
    """Drop all but these keywords, each of which must have the type that is given for it."""
    for at, node in subschemas(schema):
        for keyword, value in list(node.items()):
            if keyword not in keywords or value is None:
                del node[keyword]
            elif not isinstance(value, _TYPES.get(keywords[keyword], object)):
                where = pointer((*at, keyword))
                raise LeftOutError(f"{where} in its schema is not of the type {keywords[keyword]}")


@_step
def drop(schema: JsonObject, keywords: Collection[str], only_at_root: bool = False) -> None:
    for node in [schema] if only_at_root else _nodes(schema):
        for keyword in keywords:
            node.pop(keyword, None)


@_step
def empty(schema: JsonObject, holding: Collection[str], depth: int = 0) -> None:
    """Turn into `{}` each subschema that holds one of these keywords, from this depth down."""
    if depth <= 0 and not schema.keys().isdisjoint(holding):
        schema.clear()
    for steps, child in children(schema):
        if isinstance(child, dict) and steps[0] not in DEFINITIONS:
            empty(child, holding, depth - 1)


@_step
def add_fields(schema: JsonObject, fields: JsonObject) -> None:
    own = schema.get("properties")
    if isinstance(own, dict | None):
        schema["properties"] = (own or {}) | copy.deepcopy(fields)


@_step
def fill(schema: JsonObject, by_type: Mapping[str, JsonObject]) -> None:
    """Give each subschema the keywords that it lacks for its type."""
    for node in _nodes(schema):
        for name in _types_of(node):
            for keyword, value in by_type.get(name, {}).items():
                node.setdefault(keyword, copy.deepcopy(value))


@_step
def replace_booleans(schema: JsonObject, by: JsonObject) -> None:
    """Replace `true` and `false` as subschemas, except under `additionalProperties`."""
    for node in _nodes(schema):
        for steps, child in list(children(node)):
            if isinstance(child, bool) and steps[0] != "additionalProperties":
                holder: Any = node[str(steps[0])] if len(steps) > 1 else node
                holder[steps[-1]] = dict(by)


@_step
def const_as_enum(schema: JsonObject) -> None:
    for node in _nodes(schema):
        if "const" in node:
            node["enum"] = [node.pop("const")]


@_step
def guess_types(
    schema: JsonObject, signs: Mapping[str, Collection[str]], unless: Collection[str]
) -> None:
    """Give a subschema with no type the first one that it has a sign of, or else empty it."""
    for node in _nodes(schema):
        types = _types_of(node)
        if not types and node.keys().isdisjoint(unless):
            types = [name for name in signs if not node.keys().isdisjoint(signs[name])][:1]
            if not types:
                node.clear()
        if types:
            node["type"] = one_or_list(types)


@_step
def nullable(value: Any) -> None:
    """Write a type or null as OpenAPI 3.0 does, wherever it stands: even in a default."""
    match mapping(value).get("type"):
        case ["null", str(other)] | [str(other), "null"]:
            value.update(type=other, nullable=True)
    for member in members_of(value).values():
        nullable(member)


@_step
def drop_definitions(schema: JsonObject) -> None:
    """Drop the definitions, and empty each reference to one."""
    drop(schema, DEFINITIONS, only_at_root=True)
    for node in _nodes(schema):
        if _definition_named_by(node):
            node.clear()


@_step
def drop_unused_definitions(schema: JsonObject, through: Collection[str]) -> None:
    """Keep the definitions that are reached `through` these keywords, and all that those use."""

    def inside(node: JsonObject) -> Iterator[JsonObject]:
        yield node
        for steps, child in children(node):
            if steps[0] in through and isinstance(child, dict):
                yield from inside(child)

    def uses(named: tuple[str, str]) -> Iterator[tuple[str, str] | None]:
        return map(_definition_named_by, _nodes(tables.get(named[0], {}).get(named[1])))

    tables = {key: schema[key] for key in DEFINITIONS if isinstance(schema.get(key), dict)}
    used = set(reachable(map(_definition_named_by, inside(schema)), uses))
    drop(schema, DEFINITIONS, only_at_root=True)
    for key, table in tables.items():
        if kept := {name: node for name, node in table.items() if (key, name) in used}:
            schema[key] = kept


def _definition_named_by(node: JsonObject) -> tuple[str, str] | None:
    match unquote(str(node.get("$ref"))).split("/"):
        case ["#", table, name, *_] if table in DEFINITIONS:
            return table, name.replace("~1", "/").replace("~0", "~")
    return None


def _types_of(node: JsonObject) -> list[str]:
    return [name for name in listed(node.get("type")) if name in _TYPE_NAMES]
