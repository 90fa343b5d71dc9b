"""A result that is picked from a larger value, as with `http` or `undeclared_output: drop`."""

from ...runtime.contract import INVALID_FIELD
from ...schema.documents import subschemas
from .trait import Draft, Trait


class Projected(Trait):
    kinds = ("tool", "resource")

    def read(self, draft: Draft) -> None:
        result = draft.result
        if result is None or not ("http" in draft.declared or draft.references.drops_output):
            return
        optional = [
            name
            for at, node in subschemas(result.schema)
            for name in node.get("properties", ())
            if name not in node.get("required", ()) and (at or name not in result.added)
        ]
        if optional:
            about = "Paths that were left out of this result, because their values were invalid."
            listed = {"type": "array", "items": {"type": "string"}, "description": about}
            draft.add_field("output", "output", INVALID_FIELD, listed)
