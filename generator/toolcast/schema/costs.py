"""Estimating how long arguments take to validate.

A server validates most arguments on its event loop. `Cost` says which ones may be too slow for
that, and so go to `validator_process.py`.
"""

import math
import re
import time
from itertools import islice

from . import limits
from .documents import compile_schema, subschemas
from .numbers import as_decimals
from .shape import Shape
from .values import JsonObject, without
from .violations import Skipped, Violation, explain_errors

# With a look-around or a back-reference, the engine gives up its promise of linear time.
_BACKTRACKS = re.compile(r"\(\?<?[=!>]|\\[1-9kbB]")
_SLOW_KEYWORDS = ("uniqueItems", "multipleOf")
_COLLECTION_KEYWORDS = ("items", "additionalProperties", "patternProperties", "contains", "$ref")
_SIZE_KEYWORDS = ("maxLength", "maxItems", "maxProperties")
_NOTICEABLE_SECONDS = 0.001


class Cost:
    """Whether values of one schema are too slow to validate on a server's event loop.

    Large values always are. Small ones may use `SLOW_SHARE` of the loop's time: each validation
    adds to a debt, which passing time pays off. While that debt would take over
    `SLOW_CREDIT_SECONDS` to pay, small values count as slow too.
    """

    def __init__(self, schema: JsonObject) -> None:
        nodes = [node for _, node in subschemas(schema)]
        keywords = {keyword for node in nodes for keyword, value in node.items() if value}
        self.has_slow_rule = bool(keywords.intersection(_SLOW_KEYWORDS)) or any(
            _BACKTRACKS.search(pattern)
            for node in nodes
            for pattern in (node.get("pattern", ""), *node.get("patternProperties", ()))
        )
        self.slow_from = math.inf
        """The size in bytes from which a value may be slow."""
        if self.has_slow_rule:
            self.slow_from = limits.SLOW_RULE_BYTES
        elif keywords.intersection(_COLLECTION_KEYWORDS):
            self.slow_from = limits.MANY_VALUES_BYTES
        self._debt_ends_at = -math.inf

    def is_slow(self, size: int) -> bool:
        if (
            self.has_slow_rule
            and self._debt_ends_at > time.monotonic() + limits.SLOW_CREDIT_SECONDS
        ):
            return size > 0
        return size >= self.slow_from

    def record_time(self, seconds: float) -> None:
        """Record how long a validation on the event loop took."""
        if seconds > _NOTICEABLE_SECONDS:
            start = max(self._debt_ends_at, time.monotonic())
            self._debt_ends_at = start + seconds / limits.SLOW_SHARE


class SizeCheck:
    """Finds the parts of a value that are too large, without running the schema's slow rules.

    It skips `if` as well, since a condition may depend on those rules.
    """

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        skipped = dict.fromkeys(("pattern", "if", *_SLOW_KEYWORDS), Skipped)
        self._validator = compile_schema(shape.root, keywords=skipped)

    def violations(self, value: object) -> list[Violation]:
        found = explain_errors(self._shape, self._validator.iter_errors(as_decimals(value)))
        return list(islice((v for v in found if v.rule in _SIZE_KEYWORDS), limits.VIOLATIONS))


def expanded_size(schema: JsonObject) -> float:
    """How many subschemas it has with each `$ref` written out. A validator may visit them all."""
    root, sizes = Shape(schema), dict[str, float]()

    def size_of(node: object) -> float:
        references = [each.get("$ref", each.get("$dynamicRef")) for _, each in subschemas(node)]
        return len(references) + sum(size_at(str(each)) for each in references if each)

    def size_at(reference: str) -> float:
        if reference not in sizes:
            sizes[reference] = 0  # if it leads back here, only the value's depth can repeat it
            target = root.resolve(reference)
            sizes[reference] = size_of(target.node) if target else math.inf
        return sizes[reference]

    try:
        return size_of(without(schema, "$defs", "definitions"))
    except RecursionError:
        return math.inf
