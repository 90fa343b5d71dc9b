"""JSON Schema documents: compiling one, and finding one's way around it."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from .values import JsonObject, KeyPath

if TYPE_CHECKING:
    import jsonschema_rs

Schema: TypeAlias = JsonObject | bool

SCHEMA_MAPS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
SCHEMA_HOLDERS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames"}
    | {"additionalProperties", "unevaluatedProperties", "contentSchema"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
# For every validator: formats are asserted, nothing is fetched, and errors quote no value.
_OPTIONS: dict[str, Any] = {"validate_formats": True, "offline": True, "mask": "the value"}
_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]")
# `[\w-.]` is everywhere in JavaScript, though only outside Unicode mode is its dash plain.
LOOSE_DASH = re.compile(r"(?<=[^\\]\\[wdsWDS])-(?!\])")


def compile_schema(schema: Schema, **options: Any) -> jsonschema_rs.Validator:
    import jsonschema_rs

    return jsonschema_rs.validator_for(as_compiled(schema), **_OPTIONS, **options)


def compile_for_text(schema: Schema) -> jsonschema_rs.JsonTextValidator:
    """A validator that takes JSON text, and builds no Python objects from it."""
    import jsonschema_rs

    return jsonschema_rs.JsonTextValidator(as_compiled(schema), **_OPTIONS)


@cache
def known_formats() -> frozenset[str]:
    import jsonschema_rs

    return frozenset(jsonschema_rs.known_formats(jsonschema_rs.Draft202012))


def plain_dashes(pattern: str) -> str:
    """The same pattern, in a form that stricter engines take. Only a class is touched."""
    return _CLASS.sub(lambda found: LOOSE_DASH.sub(r"\\-", found[0]), pattern)


def dialect_of(schema: Schema) -> JsonObject:
    """The `$schema` that applies, if any. Older servers use draft-07's tuples without one."""
    if isinstance(schema, dict) and "$schema" in schema:
        return {"$schema": schema["$schema"]}
    if any(isinstance(node.get("items"), list) for _, node in subschemas(schema)):
        return {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {}


def as_compiled(schema: Schema) -> Schema:
    """With its dialect named, and its patterns in the form that the engine takes."""
    if any(LOOSE_DASH.search(str(node.get("pattern"))) for _, node in subschemas(schema)):
        schema = copy.deepcopy(schema)
        for _, node in subschemas(schema):
            if isinstance(node.get("pattern"), str):
                node["pattern"] = plain_dashes(node["pattern"])
    return schema if isinstance(schema, bool) else dialect_of(schema) | schema


def children(node: JsonObject) -> Iterator[tuple[KeyPath, Any]]:
    """The schemas directly inside one, each with the steps that lead to it."""
    for keyword, value in node.items():
        if keyword in SCHEMA_MAPS and isinstance(value, dict):
            yield from (((keyword, name), child) for name, child in value.items())
        elif keyword in SCHEMA_HOLDERS and isinstance(value, list):
            yield from (((keyword, index), child) for index, child in enumerate(value))
        elif keyword in SCHEMA_HOLDERS:
            yield (keyword,), value


def subschemas(schema: object, at: KeyPath = ()) -> Iterator[tuple[KeyPath, JsonObject]]:
    """Every schema object in a document, the root first. References are not followed."""
    if isinstance(schema, dict):
        yield at, schema
        for steps, child in children(schema):
            yield from subschemas(child, at + steps)


def is_bare(schema: JsonObject) -> bool:
    """Whether a tool's schema allows a value that is not an object."""
    return schema.get("type") != "object"


def has_references(schema: Schema) -> bool:
    """Whether any part of it means something only within its whole document."""
    return any("$ref" in node or "$dynamicRef" in node for _, node in subschemas(schema))


def rebased(schema: JsonObject, at: str) -> JsonObject:
    """A copy whose references still hold when it is placed at a pointer in another document."""
    moved = copy.deepcopy(schema)
    for node in {id(node): node for _, node in subschemas(moved)}.values():
        reference = node.get("$ref")
        if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
            node["$ref"] = f"#{at}{reference[1:]}"
    moved.pop("$id", None)
    return moved


def close(node: JsonObject) -> None:
    """Allow an object only the properties that it, or a part of it, declares."""
    node["unevaluatedProperties" if "allOf" in node else "additionalProperties"] = False


def pointer(path: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def resolve(document: Any, target: str) -> Any:
    """Follow a JSON Pointer, which may start with `#`; LookupError if it leads nowhere."""
    for step in target.split("/")[1:]:
        if isinstance(document, dict):
            document = document[step.replace("~1", "/").replace("~0", "~")]
        elif isinstance(document, list) and step.isdecimal():
            document = document[int(step)]
        else:
            raise LookupError(target)
    return document


def dotted(path: Iterable[str | int]) -> str:
    """A path as people write it: `messages[].body`, where `*` stands for every item."""
    text = ""
    for step in path:
        if step == "*" or isinstance(step, int):
            text += "[]" if step == "*" else f"[{step}]"
        else:
            text += f".{step}" if text else step
    return text
