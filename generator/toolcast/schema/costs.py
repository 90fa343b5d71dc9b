"""Which arguments may take long to validate, and refusing by size before any of that work."""

import math
import re
import time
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


_NOTICEABLE_SECONDS = 0.001


class Cost:
    """Whether values of one schema are too slow to validate on a server's event loop."""

    def __init__(self, schema: JsonObject) -> None:
        nodes = [node for _, node in subschemas(schema)]
        keywords = {keyword for node in nodes for keyword, value in node.items() if value}
        self.has_slow_rule = bool(keywords.intersection(_SLOW_KEYWORDS)) or any(
            _BACKTRACKS.search(pattern)
            for node in nodes
            for pattern in (node.get("pattern", ""), *node.get("patternProperties", ()))
        )
        many = limits.MANY_VALUES_BYTES if keywords.intersection(_COLLECTIONS) else math.inf
        self.slow_from = limits.SLOW_RULE_BYTES if self.has_slow_rule else many
        """The size in bytes from which a value may be slow."""
        self._paid_off_at = -math.inf

    def is_slow(self, size: int) -> bool:
        """Even small values count as slow once they have used more than their part of the time."""
        if self.has_slow_rule and self._paid_off_at > time.monotonic() + limits.SLOW_CREDIT_SECONDS:
            return size > 0
        return size >= self.slow_from

    def spend(self, seconds: float) -> None:
        if seconds > _NOTICEABLE_SECONDS:
            start = max(self._paid_off_at, time.monotonic())
            self._paid_off_at = start + seconds / limits.SLOW_SHARE


class SizeCheck:
    """A schema without its slow rules. `if` goes too, since it may depend on them."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        skipped = dict.fromkeys(("pattern", "if", *_SLOW_KEYWORDS), Skipped)
        self._validator = compile_schema(shape.root, keywords=skipped)

    def violations(self, value: object) -> list[Violation]:
        found = explain_errors(self._shape, self._validator.iter_errors(value))
        return list(islice((v for v in found if v.rule in _TOO_LARGE), limits.VIOLATIONS))
