"""The output field that lists what was left out of a result because it was invalid.

With `http` or `undeclared_output: drop`, a result is picked out of a larger value, and an optional
field that is invalid is left out. This trait has no key of its own.
"""

from ...runtime.contract import INVALID_FIELD
from ...schema.documents import subschemas
from ..built import Built
from .trait import Draft, Trait


class Projected(Trait):
    kinds = ("tool", "resource")

    def read(self, draft: Draft) -> None:
        result = draft.result
        if result is None or not ("http" in draft.declared or draft.references.drops_output):
            return
        if _has_optional_field(result):
            about = "Paths that were left out of this result, because their values were invalid."
            listed = {"type": "array", "items": {"type": "string"}, "description": about}
            draft.add_field("output", "output", INVALID_FIELD, listed)


def _has_optional_field(result: Built) -> bool:
    """Fields that traits have added, such as `next_cursor`, do not count."""
    for path, node in subschemas(result.schema):
        optional = set(node.get("properties", ())).difference(node.get("required", ()))
        if not path:
            optional -= result.added
        if optional:
            return True
    return False
