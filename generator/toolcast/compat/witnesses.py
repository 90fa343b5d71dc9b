"""Finding a *witness* to a change: a call or result that only one of the two versions allows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ..runtime.contract.tool import Example
from ..schema.samples import NOTHING, embed, sample
from ..schema.shape import Shape
from ..schema.solver.containment import Comparison, Gap
from ..schema.values import KeyPath

# A witness can be as large as its schema, so finding one for every change takes quadratic time.
_FIELDS_IN_ALL = 10_000
_AT_LEAST = 5
_TRIES = 20


class Witnesses:
    """Finds witnesses for one pair of schemas. In a large one, only the first changes get one."""

    def __init__(self, allows: Shape, refuses: Shape, examples: Sequence[Example] = ()) -> None:
        self._allows, self._refuses, self._examples = allows, refuses, examples
        self._left = max(_AT_LEAST, _FIELDS_IN_ALL // sum(1 for _ in allows.walk()))

    def find(self, path: KeyPath, shape: Shape, values: Iterator[Any]) -> Any:
        """A witness that has one of `values` at `path`, or None, as when too many were sought."""
        self._left -= 1
        return self._search(path, shape, values) if self._left >= 0 else None

    def of_gap(self, comparison: Comparison, gap: Gap) -> Any:
        # Where the solver has no proof, a witness decides the verdict, so it is always sought.
        find = self.find if gap.is_proved else self._search
        return find(gap.path, gap.inner, _values(comparison, gap))

    @cached_property
    def _base_value(self) -> Any:
        """A valid value, into which the value that shows a change is put."""
        return self._examples[0].arguments if self._examples else sample(self._allows)

    def _search(self, path: KeyPath, shape: Shape, values: Iterator[Any]) -> Any:
        for value in islice(values, _TRIES):
            whole = embed(self._allows, self._base_value, path, value, shape)
            if whole is NOTHING or whole is None:  # a null would read as no witness
                continue
            if self._allows.accepts(whole) and not self._refuses.accepts(whole):
                return whole
        return None


def _values(comparison: Comparison, gap: Gap) -> Iterator[Any]:
    """Values that show this very gap, and not just another gap in the same object."""
    for value in comparison.values_in(gap):
        keys = value if isinstance(value, dict) else ()
        if gap.missing not in keys and (gap.unwanted is None or gap.unwanted in keys):
            yield value
