"""JSON Schemas as plain dicts: compiling them, visiting their subschemas, and writing paths."""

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

DEFINITIONS = ("$defs", "definitions")
# The value of each of these keywords maps names to schemas.
SCHEMA_MAPS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
# The value of each of these is a schema or a list of schemas.
SCHEMA_HOLDERS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames"}
    | {"additionalProperties", "unevaluatedProperties", "contentSchema"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
NESTING = SCHEMA_MAPS | SCHEMA_HOLDERS
# For every validator: formats are asserted, nothing is fetched, and errors quote no value.
_OPTIONS: dict[str, Any] = {"validate_formats": True, "offline": True, "mask": "the value"}
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]")
# The dash in `[\w-.]`. JavaScript takes it literally, except in Unicode mode, where it is an error.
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
    """The same pattern with each `LOOSE_DASH` in a class escaped, as stricter engines need."""
    return _ESCAPE_OR_CLASS.sub(lambda found: LOOSE_DASH.sub(r"\\-", found[0]), pattern)


def dialect_of(schema: Schema) -> JsonObject:
    """`{"$schema": ...}` for the dialect that applies, or `{}` for the default one.

    Older servers write draft-07's tuples without naming that draft, so a list under `items` counts
    as naming it.
    """
    if isinstance(schema, dict) and "$schema" in schema:
        return {"$schema": schema["$schema"]}
    if any(isinstance(node.get("items"), list) for _, node in subschemas(schema)):
        return {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {}


def as_compiled(schema: Schema) -> Schema:
    """A schema as the validator is given it: with its dialect named and its patterns escaped."""
    patterns = [str(node["pattern"]) for _, node in subschemas(schema) if "pattern" in node]
    if any(map(LOOSE_DASH.search, patterns)):
        schema = copy.deepcopy(schema)
        for _, node in subschemas(schema):
            if isinstance(node.get("pattern"), str):
                node["pattern"] = plain_dashes(node["pattern"])
    return schema if isinstance(schema, bool) else dialect_of(schema) | schema


def children(node: JsonObject) -> list[tuple[KeyPath, Any]]:
    """The schemas directly inside one, each with the steps that lead to it."""
    found: list[tuple[KeyPath, Any]] = []
    for keyword in filter(NESTING.__contains__, node):
        value = node[keyword]
        if keyword in SCHEMA_MAPS and isinstance(value, dict):
            found += [((keyword, name), child) for name, child in value.items()]
        elif keyword in SCHEMA_HOLDERS and isinstance(value, list):
            found += [((keyword, index), child) for index, child in enumerate(value)]
        elif keyword in SCHEMA_HOLDERS:
            found.append(((keyword,), value))
    return found


def subschemas(schema: object, at: KeyPath = ()) -> Iterator[tuple[KeyPath, JsonObject]]:
    """Every schema object in a document, the root first. References are not followed."""
    pending = [(at, schema)]
    while pending:
        at, node = pending.pop()
        if isinstance(node, dict):
            yield at, node
            if not NESTING.isdisjoint(node):
                pending += [(at + steps, child) for steps, child in reversed(children(node))]


def allows_non_object(schema: JsonObject) -> bool:
    """Whether a tool's schema allows a value that is not an object."""
    return schema.get("type") != "object"


def has_references(schema: Schema) -> bool:
    """Whether a schema holds a reference, and so cannot be used apart from its document."""
    return any("$ref" in node or "$dynamicRef" in node for _, node in subschemas(schema))


def rebased(schema: JsonObject, at: str) -> JsonObject:
    """A copy to embed in another document at the pointer `at`, with its references adjusted."""
    moved = copy.deepcopy(schema)
    # One dict may stand in several places, and must be changed only once.
    for node in {id(node): node for _, node in subschemas(moved)}.values():
        reference = node.get("$ref")
        if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
            node["$ref"] = f"#{at}{reference[1:]}"
    moved.pop("$id", None)
    return moved


def close(node: JsonObject) -> None:
    """Change an object's schema so that it refuses undeclared properties."""
    node["unevaluatedProperties" if "allOf" in node else "additionalProperties"] = False


def pointer(path: Iterable[str | int]) -> str:
    """A path as a JSON Pointer."""
    text = ""
    for step in path:
        text += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return text


def follow_pointer(document: Any, target: str) -> Any:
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
