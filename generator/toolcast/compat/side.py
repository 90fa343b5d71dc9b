"""One version of a schema, as the solver is given it."""

from typing import Any, cast

import jsonschema_rs

from ..schema.documents import as_compiled, dialect_of, known_formats, rebased, resolve, subschemas
from ..schema.shape import Shape
from ..schema.values import JsonObject

ANNOTATIONS = frozenset(
    {"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"}
    | {"$comment", "$defs", "definitions", "$id", "$schema"}
)


class Side:
    def __init__(self, schema: JsonObject) -> None:
        self.shape = Shape(schema)
        self.document = rebased(cast(JsonObject, as_compiled(schema)), "/$defs/root")
        self.dialect = dialect_of(schema)
        self.document.pop("$schema", None)
        for _, node in subschemas(self.document):
            if node.get("format") not in known_formats():  # nothing enforces it
                node.pop("format", None)

    def canonical(self, node: Any) -> jsonschema_rs.CanonicalSchema:
        refers = any("$ref" in each for _, each in subschemas(node))
        home = {"$defs": {"root": self.document}} if refers else {}
        schema = {**self.dialect, **home, "allOf": [node]}
        return jsonschema_rs.canonicalize(schema, validate_formats=True, offline=True)

    def node(self, shape: Shape) -> Any:
        return resolve(self.document, shape.at)

    def shell(self, shape: Shape, names: list[str], items: bool) -> JsonObject:
        """A shape's own constraints, with those of the given members taken out."""
        shell: JsonObject = {}
        for part in reversed(shape.parts):
            node = self.node(part)
            shell |= node if isinstance(node, dict) else {} if node else {"not": {}}
        for keyword in ("$ref", "required", *ANNOTATIONS, *(["items"] if items else [])):
            shell.pop(keyword, None)
        return shell | {"properties": dict.fromkeys(names, True)}


def beside_null(shape: Shape) -> Shape | None:
    """The other branch of `anyOf: [something, null]`."""
    others = [variant for variant in shape.variants if not variant.is_only("null")]
    plain = shape.node.keys() - ANNOTATIONS <= {"anyOf", "oneOf"}
    return others[0] if plain and len(others) == 1 and len(shape.variants) == 2 else None
