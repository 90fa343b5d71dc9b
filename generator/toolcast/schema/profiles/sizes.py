"""What model APIs count in an input schema, at every depth."""

from ..documents import subschemas
from ..shape import Shape
from ..values import JsonObject


def count_optional(schema: JsonObject) -> int:
    return sum(len(shape.properties.keys() - shape.required) for _, shape in Shape(schema).walk())


def count_unions(schema: JsonObject) -> int:
    shapes = (shape for _, shape in Shape(schema).walk())
    return sum(len(shape.types or ()) > 1 or bool(shape.variants) for shape in shapes)


def count_fields(schema: JsonObject) -> int:
    return sum(len(node.get("properties", ())) for _, node in subschemas(schema))


def count_choices(schema: JsonObject) -> int:
    return sum(len(node.get("enum", ())) for _, node in subschemas(schema))
