"""One version of a schema, as the solver is given it."""

import re
from typing import Any, cast

import jsonschema_rs

from ..schema.documents import as_compiled, dialect_of, known_formats, rebased, resolve, subschemas
from ..schema.shape import Shape
from ..schema.values import JsonObject

ANNOTATIONS = frozenset(
    {"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"}
    | {"$comment", "$defs", "definitions", "$id", "$schema"}
)
_DEFINITION = re.compile(r"#/\$defs/root/(\$defs|definitions)/([^/~%]+)")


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
        needed = self._needed_by(node)
        home = {"$defs": {"root": needed}} if needed else {}
        schema = {**self.dialect, **home, "allOf": [node]}
        return jsonschema_rs.canonicalize(schema, validate_formats=True, offline=True)

    def _needed_by(self, node: Any) -> JsonObject:
        """The definitions that a node refers to. If it refers elsewhere, the whole document."""
        needed: JsonObject = {}
        pending = [node]
        while pending:
            for reference in (e["$ref"] for _, e in subschemas(pending.pop()) if "$ref" in e):
                found = _DEFINITION.fullmatch(str(reference))
                if not found or found[2] not in self.document.get(found[1], ()):
                    return self.document
                section = needed.setdefault(found[1], {})
                if found[2] not in section:
                    section[found[2]] = self.document[found[1]][found[2]]
                    pending.append(section[found[2]])
        return needed

    def node(self, shape: Shape) -> Any:
        return resolve(self.document, shape.at)

    def shell(self, shape: Shape, names: list[str], keywords: list[str]) -> JsonObject:
        """A shape's own constraints, with those of the given properties and keywords taken out."""
        shell: JsonObject = {}
        for part in reversed(shape.parts):
            node = self.node(part)
            shell |= node if isinstance(node, dict) else {} if node else {"not": {}}
        for keyword in ("$ref", "required", *ANNOTATIONS, *keywords):
            shell.pop(keyword, None)
        return shell | {"properties": dict.fromkeys(names, True)}


def beside_null(shape: Shape) -> Shape | None:
    """The other branch of `anyOf: [something, null]`."""
    others = [variant for variant in shape.variants if not variant.is_only("null")]
    plain = shape.node.keys() - ANNOTATIONS <= {"anyOf", "oneOf"}
    return others[0] if plain and len(others) == 1 and len(shape.variants) == 2 else None
