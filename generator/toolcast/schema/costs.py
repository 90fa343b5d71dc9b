"""Which arguments may take long to validate, and refusing by size before any of that work."""

import math
import re
from itertools import islice

from . import limits
from .documents import compile_schema, subschemas
from .shape import Shape
from .values import JsonObject
from .violations import Skipped, Violation, explain_errors

# With a look-around or a back-reference, the engine gives up its promise of linear time.
_BACKTRACKS = re.compile(r"\(\?<?[=!>]|\\[1-9kbB]")
_SLOW_KEYWORDS = ("uniqueItems", "multipleOf")
_COLLECTIONS = ("items", "additionalProperties", "patternProperties", "contains", "$ref")
_TOO_LARGE = ("maxLength", "maxItems", "maxProperties")


def slow_from(schema: JsonObject) -> float:
    """The size in bytes from which a value of this schema may be slow to validate."""
    nodes = [node for _, node in subschemas(schema)]
    patterns = [p for n in nodes for p in (n.get("pattern", ""), *n.get("patternProperties", ()))]
    keywords = {keyword for node in nodes for keyword, value in node.items() if value}
    if keywords.intersection(_SLOW_KEYWORDS) or any(map(_BACKTRACKS.search, patterns)):
        return limits.SLOW_RULE_BYTES
    return limits.MANY_VALUES_BYTES if keywords.intersection(_COLLECTIONS) else math.inf


class SizeCheck:
    """A schema without its slow rules. `if` goes too, since it may depend on them."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        skipped = dict.fromkeys(("pattern", "if", *_SLOW_KEYWORDS), Skipped)
        self._validator = compile_schema(shape.root, keywords=skipped)

    def violations(self, value: object) -> list[Violation]:
        found = explain_errors(self._shape, self._validator.iter_errors(value))
        return list(islice((v for v in found if v.rule in _TOO_LARGE), limits.VIOLATIONS))
