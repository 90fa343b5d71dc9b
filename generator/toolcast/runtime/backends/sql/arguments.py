"""Makes a statement's arguments of a call's values, each with the type that its schema gives it."""

import base64
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from ....schema.shape import Shape
from ....schema.values import JsonObject, listed
from ...support.errors import InvalidArgumentError
from .declared import Parameter, Statement

Kind: TypeAlias = Literal[
    "text", "integer", "number", "boolean", "json", "bytes", "date", "time", "date-time", "duration"
]
_TIMES: Mapping[Any, Kind] = {name: name for name in ("date", "time", "date-time", "duration")}
_BY_TYPE: Mapping[str, Kind] = {"integer": "integer", "number": "number", "boolean": "boolean"}
_BY_CLASS: Mapping[type, Kind] = {bool: "boolean", int: "integer", str: "text"}


class Argument(NamedTuple):
    name: str
    value: Any
    kind: Kind | Literal["kept"]
    """A list has the kind of its items. `kept` is a value that the database itself has given."""
    is_list: bool = False
    use: str | None = None
    """The `use` of its Parameter."""


def arguments_of(statement: Statement, inputs: Shape, values: JsonObject) -> list[Argument]:
    """An input that is absent is NULL, or after IN an empty list."""
    return [
        _argument(each, inputs.properties[each.name], values.get(each.name))
        for each in statement.parameters
    ]


def _argument(parameter: Parameter, shape: Shape, value: Any) -> Argument:
    name, use = parameter.name, parameter.use
    if use == "in":
        value = [] if value is None else listed(value)
    kind, is_list = kind_of(shape, value), False
    if kind == "json" and isinstance(value, list | None) and (items := _items_of(shape)):
        kind, is_list = kind_of(items, next(iter(value or ()), None)), True
    if any(isinstance(each, str) and "\0" in each for each in listed(value)):
        raise InvalidArgumentError(f"{name} holds a NUL character, which a database cannot take.")
    if kind == "bytes" and value is not None:
        value = [_decoded(name, each) for each in value] if is_list else _decoded(name, value)
    return Argument(name, value, kind, is_list, use)


def _items_of(shape: Shape) -> Shape | None:
    """If a schema is for a list of scalars of one kind, that of its items."""
    items = shape.items if _types(shape) == {"array"} else None
    types = _types(items) if items else set()
    return items if types and types.isdisjoint({"object", "array"}) else None


def _types(shape: Shape) -> set[str]:
    types = set(shape.types or ()) - {"null"}
    return types - {"integer"} if "number" in types else types


def kind_of(shape: Shape, value: Any) -> Kind:
    """Where the schema allows several scalars, the value decides."""
    types = _types(shape)
    if not types.isdisjoint({"object", "array"}) or isinstance(value, dict | list):
        return "json"
    if len(types) == 1 and (kind := _BY_TYPE.get(next(iter(types)))):
        return kind
    if value is not None and not isinstance(value, str):
        return _BY_CLASS.get(type(value), "number")
    if shape.get("contentEncoding") == "base64":
        return "bytes"
    return _TIMES.get(shape.get("format"), "text")


def _decoded(name: str, text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise InvalidArgumentError(f"{name} is not base64.") from None
