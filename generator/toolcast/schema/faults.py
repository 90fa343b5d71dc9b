"""Checking that a JSON Schema compiles, and saying where it goes wrong if it does not."""

from dataclasses import dataclass

import jsonschema_rs

from .documents import allows_non_object, compile_schema, pointer, subschemas
from .shape import Shape
from .values import JsonObject, KeyPath, cut
from .violations import show

SCHEMA_DEPTH = 64


@dataclass(frozen=True)
class Fault:
    path: KeyPath
    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"at {pointer(self.path) or 'the root'}: {self.message}"


def find_fault(schema: JsonObject, *, of_any_type: bool = False) -> Fault | None:
    """The first reason why a schema cannot be enforced. Its root may have to be an object."""
    if _height(schema) > SCHEMA_DEPTH:
        return Fault((), f"the schema is nested over {SCHEMA_DEPTH} levels deep")
    if allows_non_object(schema) and not of_any_type:
        return Fault(("type",), "a tool's schema must have `type: object` at its root")
    try:
        compile_schema(schema)
    except jsonschema_rs.ValidationError as error:
        return _broken_reference(schema) or _explained(error)
    except ValueError as error:
        return Fault((), cut(str(error), 200))
    return None


def _height(value: object) -> int:
    if not isinstance(value, (dict, list)):
        return 1
    return 1 + max(map(_height, value.values() if isinstance(value, dict) else value), default=0)


def _broken_reference(schema: JsonObject) -> Fault | None:
    for path, node in subschemas(schema):
        if not isinstance(reference := node.get("$ref"), str):
            continue
        is_dangling = reference.startswith("#/") and Shape(schema).resolve(reference) is None
        if is_dangling or ("://" in reference and "$id" not in schema):
            problem = "points at nothing" if is_dangling else "is remote, and nothing is fetched"
            message = f"$ref {cut(reference, 200)} {problem}"
            return Fault((*path, "$ref"), message, "Write the schema in its place.")
    return None


def _explained(error: jsonschema_rs.ValidationError) -> Fault:
    path = tuple(error.instance_path)
    if error.kind.as_dict().get("format") == "regex":
        return Fault(path, f"{show(error.instance)} is not a regular expression that compiles")
    if not path:
        return Fault(path, cut(error.message, 200))
    return Fault(path, f"{show(error.instance)} is not a valid value for {cut(str(path[-1]))}")
