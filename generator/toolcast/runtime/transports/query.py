"""The arguments that a URL holds, in the styles that OpenAPI gives a path and a query."""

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
# No decoded path holds a lone surrogate, so this can stand for a slash that is no separator.
_SLASH = "\ud800"


def with_slashes_hidden(scope: Scope) -> Scope:
    """A server decodes `%2F` in a path, after which an argument would look like two parts."""
    raw = scope.get("raw_path") or b""
    if len(parts := _ENCODED_SLASH.split(raw)) == 1:
        return scope
    pieces = [unquote(part) for part in parts]
    is_same_path = "/".join(pieces) == scope["path"]  # or else a middleware has rewritten it
    return {**scope, "path": _SLASH.join(pieces)} if is_same_path else scope


def path_arguments(values: dict[str, Any]) -> JsonObject:
    return {name: text.replace(_SLASH, "/") for name, text in values.items()}


def query_arguments(root: Shape, query: QueryParams) -> Iterable[tuple[str, Any]]:
    """An object may come as JSON, as `name[member]=...`, or as `member=...` if that is clear."""
    texts: dict[str, list[str]] = {}
    for key, text in query.multi_items():
        texts.setdefault(key, []).append(text)
    objects: dict[str, JsonObject] = {}
    for key, values in texts.items():
        if place := _place(root, key):
            name, member = place
            shapes = root.properties[name].possible_children(member)
            objects.setdefault(name, {})[member] = _value(shapes, values)
        else:
            yield key, _value(root.possible_children(key), values)
    yield from objects.items()


def _place(root: Shape, key: str) -> tuple[str, str] | None:
    """The object argument that a key is a member of, and its name in there."""
    if key in root.properties:
        return None
    if (found := _MEMBER.fullmatch(key)) and found[1] in root.properties:
        return found[1], found[2]
    holders = {n: shape for n, shape in root.properties.items() if shape.possible_children(key)}
    declaring = [n for n in holders if any(key in s.properties for s in holders[n].alternatives)]
    names = declaring or list(holders)
    return (names[0], key) if len(names) == 1 and root.is_closed else None


def _value(shapes: list[Shape], values: list[str]) -> str | list[str]:
    types = {name for shape in shapes for name in shape.types or ["any"]}
    is_json = values[0] == "null" or values[0].startswith("[")
    is_list = types == {"array"} or (types == {"array", "null"} and not is_json)
    return values if len(values) > 1 or is_list else values[0]
