"""Reads a REST call's arguments from its URL, in the styles that OpenAPI defines."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from starlette.datastructures import QueryParams
from starlette.types import Scope

from ...schema.shape import Shape
from ...schema.values import JsonObject

_MEMBER = re.compile(r"([^\[\]]+)\[([^\[\]]+)\]")
_ENCODED_SLASH = re.compile(b"%2f", re.IGNORECASE)
# No decoded path holds a lone surrogate, so this can stand for a slash within an argument.
_HIDDEN_SLASH = "\ud800"


def with_slashes_hidden(scope: Scope) -> Scope:
    """Keep `%2F` in a path from being routed as a slash. `path_arguments` restores it.

    The ASGI server has decoded the path, so one argument would otherwise look like two segments.
    """
    raw = scope.get("raw_path") or b""
    if len(parts := _ENCODED_SLASH.split(raw)) == 1:
        return scope
    pieces = [unquote(part) for part in parts]
    is_same_path = "/".join(pieces) == scope["path"]  # or else a middleware has rewritten it
    return {**scope, "path": _HIDDEN_SLASH.join(pieces)} if is_same_path else scope


def path_arguments(values: dict[str, Any]) -> JsonObject:
    return {name: text.replace(_HIDDEN_SLASH, "/") for name, text in values.items()}


def query_arguments(root: Shape, query: QueryParams) -> Iterable[tuple[str, Any]]:
    """The arguments in a query, as names and values that are still text.

    An object may come as JSON, as `name[member]=...`, or as just `member=...` if only one argument
    can have that member.
    """
    texts: dict[str, list[str]] = {}
    for key, text in query.multi_items():
        texts.setdefault(key, []).append(text)
    objects: dict[str, JsonObject] = {}
    for key, values in texts.items():
        if place := _object_member(root, key):
            name, member = place
            shapes = root.properties[name].possible_children(member)
            objects.setdefault(name, {})[member] = _value(shapes, values)
        else:
            yield key, _value(root.possible_children(key), values)
    yield from objects.items()


def _object_member(root: Shape, key: str) -> tuple[str, str] | None:
    """If a query's key is a member of an object argument, the names of argument and member."""
    if key in root.properties:
        return None
    if (found := _MEMBER.fullmatch(key)) and found[1] in root.properties:
        return found[1], found[2]
    allowing = [name for name, shape in root.properties.items() if shape.possible_children(key)]
    declaring = [
        name
        for name in allowing
        if any(key in shape.properties for shape in root.properties[name].alternatives)
    ]
    names = declaring or allowing
    return (names[0], key) if len(names) == 1 and root.is_closed else None


def _value(shapes: list[Shape], values: list[str]) -> str | list[str]:
    """A list if the key was repeated or can only be an array, and otherwise its one value."""
    types = {name for shape in shapes for name in shape.types or ["any"]}
    is_json = values[0] == "null" or values[0].startswith("[")
    is_list = types == {"array"} or (types == {"array", "null"} and not is_json)
    return values if len(values) > 1 or is_list else values[0]
