"""One side of a comparison: the old or the new version of a schema, prepared for the solver."""

import re
from typing import Any, cast

import jsonschema_rs

from ..documents import as_compiled, dialect_of, follow_pointer, known_formats, rebased, subschemas
from ..shape import Shape
from ..values import JsonObject, without

# The keywords that do not constrain a value.
ANNOTATIONS = frozenset(
    {"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"}
    | {"$comment", "$defs", "definitions", "$id", "$schema"}
)
_DEFINITION = re.compile(r"#/\$defs/root/(\$defs|definitions)/([^/~%]+)")


class Side:
    """A schema as a `shape` to walk, and as a `document` to hand to the solver.

    The solver is often given just one subschema. So that its references still resolve, the document
    is embedded beside it at `#/$defs/root`.
    """

    def __init__(self, schema: JsonObject) -> None:
        self.shape = Shape(schema)
        self.document = rebased(cast(JsonObject, as_compiled(schema)), "/$defs/root")
        self.dialect = dialect_of(schema)
        self.document.pop("$schema", None)
        for _, node in subschemas(self.document):
            if node.get("format") not in known_formats():  # nothing enforces it
                node.pop("format", None)

    def canonical(self, node: Any) -> jsonschema_rs.CanonicalSchema:
        """A part of `document` in the solver's own form."""
        needed = self._needed_by(node)
        definitions = {"$defs": {"root": needed}} if needed else {}
        schema = {**self.dialect, **definitions, "allOf": [node]}
        return jsonschema_rs.canonicalize(schema, validate_formats=True, offline=True)

    def _needed_by(self, node: Any) -> JsonObject:
        """The definitions that a node refers to. If it refers elsewhere, the whole document."""
        needed: JsonObject = {}
        pending = [node]
        while pending:
            for _, each in subschemas(pending.pop()):
                if "$ref" not in each:
                    continue
                found = _DEFINITION.fullmatch(str(each["$ref"]))
                if not (found and found[2] in self.document.get(found[1], ())):
                    return self.document
                section, name = found.groups()
                if name not in needed.setdefault(section, {}):
                    needed[section][name] = self.document[section][name]
                    pending.append(needed[section][name])
        return needed

    def node(self, shape: Shape) -> Any:
        """The part of `document` at a shape's place."""
        return follow_pointer(self.document, shape.at)

    def shell(self, shape: Shape, names: list[str], keywords: list[str]) -> JsonObject:
        """A shape's constraints on the value itself, as opposed to those on its members.

        The properties in `names` may hold anything, and `required` and `keywords` are left out.
        """
        shell: JsonObject = {}
        for part in reversed(shape.parts):
            node = self.node(part)
            if isinstance(node, dict):
                shell |= node
            elif node is False:
                shell["not"] = {}
        shell = without(shell, "$ref", "required", *ANNOTATIONS, *keywords)
        return shell | {"properties": dict.fromkeys(names, True)}


def non_null_branch(shape: Shape) -> Shape | None:
    """X, if the shape is just a union of X and null."""
    others = [variant for variant in shape.variants if not variant.is_only("null")]
    is_just_a_union = shape.node.keys() - ANNOTATIONS <= {"anyOf", "oneOf"}
    return others[0] if is_just_a_union and len(others) == 1 and len(shape.variants) == 2 else None
