"""Short ways to write a JSON Schema, for a trait's keys and for the fields that it adds."""

from typing import Any

from ...schema.values import JsonObject, without_nulls


def typed(name: str, description: str | None = None, **keywords: Any) -> JsonObject:
    return without_nulls({"type": name, **keywords, "description": description})


def text(description: str | None = None, **keywords: Any) -> JsonObject:
    """A string that is not empty."""
    return typed("string", description, minLength=1, **keywords)


def integer(description: str, minimum: int = 1, **keywords: Any) -> JsonObject:
    return typed("integer", description, minimum=minimum, **keywords)


def choice(description: str, values: list[str], **keywords: Any) -> JsonObject:
    return {"enum": values, **keywords, "description": description}


def duration(description: str, default: str) -> JsonObject:
    description += " A duration, such as 500ms, 30s, 5m, 24h or 7d."
    return ref("duration", description=description, default=default)


def list_of(description: str, items: JsonObject, **keywords: Any) -> JsonObject:
    return typed("array", description, **keywords) | {"items": items}


def closed(description: str | None, properties: JsonObject, **keywords: Any) -> JsonObject:
    """A mapping that may have only these keys."""
    return map_of(description, False, properties=properties, **keywords)


def map_of(description: str | None, values: JsonObject | bool, **keywords: Any) -> JsonObject:
    """A mapping whose keys the spec's author chooses."""
    return typed("object", description) | keywords | {"additionalProperties": values}


def ref(name: str, **keywords: Any) -> JsonObject:
    """One of a trait's `definitions`, or of those in tools.schema.json."""
    return {"$ref": f"#/$defs/{name}", **keywords}
