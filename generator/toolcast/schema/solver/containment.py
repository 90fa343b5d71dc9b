"""Whether an `outer` schema allows every value that an `inner` one does and, if not, where.

For an input, the old schema is the inner one. For an output, the new one is.

The solver only says yes, no or unknown. So where it does not say yes, the question is put again for
each pair of members, and then for what remains without them, which is called the *shell*.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from jsonschema_rs.canonical import Containment

from ..choices import quick_check
from ..documents import subschemas
from ..samples import samples
from ..shape import Shape
from ..values import KeyPath, same
from .side import ANNOTATIONS, Side, non_null_branch

# A schema with only these keywords can be compared one member at a time.
_SEPARABLE = {"properties", "required", "additionalProperties", "items", "minItems", "maxItems"}
_MOST_SAMPLES = 300
_MOST_PLACES = 5000
# The solver's time grows with the square of a schema's fields and choices. Past this many, it is
# given the parts instead of the whole, wherever that proves the same.
_LARGE = 200

Pair = tuple[Shape, Shape]


@dataclass(frozen=True)
class Gap:
    """A place where `inner` allows a value that `outer` may not."""

    path: KeyPath
    inner: Shape
    outer: Shape
    is_proved: bool
    """False if the solver could not tell."""
    missing: str | None = None
    """A key that only `outer` requires."""
    unwanted: str | None = None
    """A key that only `inner` allows."""


class Comparison:
    def __init__(self, inner: Side, outer: Side) -> None:
        self._inner = inner
        self._outer = outer
        self._places = 0

    def gaps(self) -> list[Gap]:
        """Empty only if the solver proved containment, whole or part by part."""
        return self._gaps((), self._inner.shape, self._outer.shape, frozenset())

    def values_in(self, gap: Gap) -> Iterator[Any]:
        """Values for the gap's place that `inner` allows and `outer` does not."""
        if _has_many_choices(gap.inner):
            return _choices_refused(gap.inner, gap.outer)
        found = chain(islice(samples(gap.inner), _MOST_SAMPLES), self._from_difference(gap))
        return (v for v in found if gap.inner.accepts(v) and not gap.outer.accepts(v))

    def _from_difference(self, gap: Gap) -> Iterator[Any]:
        """Samples of the schema that the solver gets by subtracting `outer` from `inner`."""
        try:
            inner = self._inner.canonical(self._inner.node(gap.inner))
            left = inner.subtract(self._outer.canonical(self._outer.node(gap.outer)))
            schema: Any = left.to_json_schema()
            yield from islice(samples(Shape(schema)), _MOST_SAMPLES)
        except (ValueError, TypeError):
            return

    def _verdict(self, inner: Any, outer: Any) -> object:
        """The solver's `Containment`, or None if it cannot take these schemas."""
        has_ref = any("$ref" in node for _, node in subschemas(inner))
        if not has_ref and self._inner.dialect == self._outer.dialect and same(inner, outer):
            return Containment.YES
        try:
            return self._outer.canonical(outer).covers(self._inner.canonical(inner))
        except ValueError:
            return None

    def _verdict_on_whole(self, inner: Shape, outer: Shape) -> object:
        """Like `_verdict`, but None for a large schema whose members can be compared instead."""
        if _has_many_choices(inner):
            is_narrowed = any(True for _ in _choices_refused(inner, outer))
            return Containment.NO if is_narrowed else Containment.YES
        nodes = self._inner.node(inner), self._outer.node(outer)
        size = sum(1 + len(node.get("enum", ())) for _, node in subschemas(nodes[0]))
        if size > _LARGE and self._members_decide(inner, outer):
            return None
        return self._verdict(*nodes)

    def _members_decide(self, inner: Shape, outer: Shape) -> bool:
        """Whether comparing the members and the shell can both prove and disprove containment."""
        if non_null_branch(inner) and non_null_branch(outer):
            return "anyOf" in outer.node
        return (
            inner.node.keys() - ANNOTATIONS - {"type"} <= _SEPARABLE
            and inner.types == outer.types
            and inner.get("maxItems") != 0
            and not any(child.forbidden for child in inner.properties.values())
            and self._members_can_prove(inner, outer)
        )

    def _gaps(self, path: KeyPath, inner: Shape, outer: Shape, above: frozenset[Pair]) -> list[Gap]:
        """`above` holds the pairs that are being compared on the way to this one."""
        verdict = self._verdict_on_whole(inner, outer)
        if verdict == Containment.YES:
            return []
        whole = Gap(path, inner, outer, is_proved=verdict == Containment.NO)
        self._places += 1
        if (inner, outer) in above:  # a recursive schema, whose gaps the outer comparison finds
            return []
        if self._places > _MOST_PLACES:
            return [whole]
        above |= {(inner, outer)}

        inner_branch, outer_branch = non_null_branch(inner), non_null_branch(outer)
        if inner_branch and outer_branch:
            if found := self._gaps(path, inner_branch, outer_branch, above):
                return found
            # With oneOf, a value could still be refused for fitting both branches.
            return [whole] if whole.is_proved or "anyOf" not in outer.node else []

        found = self._property_gaps(path, inner, outer, above)
        collections = _collection_members(inner, outer)
        for inner_member, outer_member in collections.values():
            found += self._gaps((*path, "*"), inner_member, outer_member, above)
        if not found and (whole.is_proved or not self._members_can_prove(inner, outer)):
            return [whole]

        names, compared = [*inner.properties, *outer.properties], list(collections)
        verdict = self._verdict(
            self._inner.shell(inner, names, compared), self._outer.shell(outer, names, compared)
        )
        if verdict != Containment.YES:
            found.append(Gap(path, inner, outer, is_proved=verdict == Containment.NO))
        return found

    def _property_gaps(
        self, path: KeyPath, inner: Shape, outer: Shape, above: frozenset[Pair]
    ) -> list[Gap]:
        found = [
            Gap(path, inner, outer, is_proved=True, missing=name)
            for name in sorted(outer.required - inner.required)
        ]
        for name, child in inner.properties.items():
            if other := outer.child(name):
                found += self._gaps((*path, name), child, other, above)
            elif outer.is_closed:
                found.append(Gap(path, inner, outer, is_proved=True, unwanted=name))
        return found

    def _members_can_prove(self, inner: Shape, outer: Shape) -> bool:
        """Whether a proof for each member and one for the shell are a proof for the whole."""
        if not _is_separable(outer):
            return False
        if outer.has("items") and (inner.prefix or not inner.items):
            return False
        # A property that only `outer` declares is not compared, so `inner` must not allow it.
        return outer.properties.keys() <= inner.properties.keys() or self._is_closed_inner(inner)

    def _is_closed_inner(self, inner: Shape) -> bool:
        """Like `Shape.is_closed`, but in the solver's copy, which `declared.py` may have closed."""
        nodes = [self._inner.node(part) for part in inner.parts if part.node]
        return not inner.has("patternProperties") and any(
            node.get("additionalProperties") is False
            and node.get("properties", {}).keys() <= inner.properties.keys()
            for node in nodes
        )


def _is_separable(shape: Shape) -> bool:
    """Whether one part has all of a shape's constraints, and these are all `_SEPARABLE`."""
    by_part = [part.node.keys() - ANNOTATIONS - {"$ref", "type"} for part in shape.parts]
    constraints = [keywords for keywords in by_part if keywords]
    return (
        len(constraints) <= 1
        and all(keywords <= _SEPARABLE for keywords in constraints)
        and all(part.types == shape.types for part in shape.parts if part.has("type"))
        and not shape.prefix
    )


def _collection_members(inner: Shape, outer: Shape) -> dict[str, Pair]:
    """The shapes of two lists' items and of two maps' values, by the keyword that holds them."""
    pairs = {}
    if inner.items and outer.items and not (inner.prefix or outer.prefix):
        pairs["items"] = inner.items, outer.items
    has_patterns = inner.has("patternProperties") or outer.has("patternProperties")
    if inner.extra and outer.extra and not has_patterns:
        pairs["additionalProperties"] = inner.extra, outer.extra
    return pairs


def _has_many_choices(shape: Shape) -> bool:
    choices = shape.choices or ()
    return len(choices) > _LARGE and not any(isinstance(each, dict | list) for each in choices)


def _choices_refused(inner: Shape, outer: Shape) -> Iterator[Any]:
    """The values of `inner`'s enum that `outer` refuses. They are tried without the solver."""
    in_inner, in_outer = quick_check(inner), quick_check(outer)
    return (value for value in inner.choices or () if in_inner(value) and not in_outer(value))
