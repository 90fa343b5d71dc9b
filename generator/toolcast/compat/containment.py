"""Whether one schema allows all that another does and, if not, where. The solver decides."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from jsonschema_rs.canonical import Containment

from ..schema.choices import quick_check
from ..schema.documents import subschemas
from ..schema.samples import samples
from ..schema.shape import Shape
from ..schema.values import KeyPath, same
from .side import ANNOTATIONS, Side, beside_null

_SEPARABLE = {"properties", "required", "additionalProperties", "items", "minItems", "maxItems"}
_TRIES = 300
_PLACES = 5000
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
        found = chain(islice(samples(gap.inner), _TRIES), self._from_difference(gap))
        return (v for v in found if gap.inner.accepts(v) and not gap.outer.accepts(v))

    def _from_difference(self, gap: Gap) -> Iterator[Any]:
        try:
            inner = self._inner.canonical(self._inner.node(gap.inner))
            left = inner.subtract(self._outer.canonical(self._outer.node(gap.outer)))
            schema: Any = left.to_json_schema()
            yield from islice(samples(Shape(schema)), _TRIES)
        except (ValueError, TypeError):
            return

    def _verdict(self, inner: Any, outer: Any) -> object:
        refers = any("$ref" in node for _, node in subschemas(inner))
        if not refers and self._inner.dialect == self._outer.dialect and same(inner, outer):
            return Containment.YES
        try:
            return self._outer.canonical(outer).covers(self._inner.canonical(inner))
        except ValueError:
            return None

    def _verdict_on_whole(self, inner: Shape, outer: Shape) -> object:
        if _has_many_choices(inner):
            is_narrowed = any(True for _ in _choices_refused(inner, outer))
            return Containment.NO if is_narrowed else Containment.YES
        nodes = self._inner.node(inner), self._outer.node(outer)
        size = sum(1 + len(node.get("enum", ())) for _, node in subschemas(nodes[0]))
        if size > _LARGE and self._is_sum_of_members(inner, outer):
            return None
        return self._verdict(*nodes)

    def _is_sum_of_members(self, inner: Shape, outer: Shape) -> bool:
        """Whether any gap in a member is a gap in the whole, and the shell shows all others."""
        if beside_null(inner) and beside_null(outer):
            return "anyOf" in outer.node
        return (
            inner.node.keys() - ANNOTATIONS - {"type"} <= _SEPARABLE
            and inner.types == outer.types
            and inner.get("maxItems") != 0
            and not any(child.forbidden for child in inner.properties.values())
            and self._splits(inner, outer)
        )

    def _gaps(self, path: KeyPath, inner: Shape, outer: Shape, above: frozenset[Pair]) -> list[Gap]:
        verdict = self._verdict_on_whole(inner, outer)
        if verdict == Containment.YES:
            return []
        whole = Gap(path, inner, outer, verdict == Containment.NO)
        self._places += 1
        if (inner, outer) in above:  # values are finite, so any gap shows on the way here
            return []
        if self._places > _PLACES:
            return [whole]
        above |= {(inner, outer)}
        if (a := beside_null(inner)) and (b := beside_null(outer)):
            is_settled = not whole.is_proved and "anyOf" in outer.node
            return self._gaps(path, a, b, above) or ([] if is_settled else [whole])
        found = [
            Gap(path, inner, outer, True, missing=name)
            for name in sorted(outer.required - inner.required)
        ]
        for name, child in inner.properties.items():
            if other := outer.child(name):
                found += self._gaps((*path, name), child, other, above)
            elif outer.is_closed:
                found.append(Gap(path, inner, outer, True, unwanted=name))
        lists = inner.items and outer.items and not (inner.prefix or outer.prefix)
        if lists and inner.items and outer.items:
            found += self._gaps((*path, "*"), inner.items, outer.items, above)
        maps = inner.extra and outer.extra and not _has_patterned_keys(inner, outer)
        if maps and inner.extra and outer.extra:
            found += self._gaps((*path, "*"), inner.extra, outer.extra, above)
        if not found and (whole.is_proved or not self._splits(inner, outer)):
            return [whole]
        # That was the members. Is there more, at this level itself?
        names = [*inner.properties, *outer.properties]
        done = [keyword for keyword, d in (("items", lists), ("additionalProperties", maps)) if d]
        own = self._verdict(
            self._inner.shell(inner, names, done), self._outer.shell(outer, names, done)
        )
        if own != Containment.YES:
            found.append(Gap(path, inner, outer, own == Containment.NO))
        return found

    def _splits(self, inner: Shape, outer: Shape) -> bool:
        """Whether a proof for each member and one for the shell are a proof for the whole."""
        own = [part.node.keys() - ANNOTATIONS - {"$ref", "type"} for part in outer.parts]
        is_plain = sum(map(bool, own)) <= 1 and set().union(*own) <= _SEPARABLE
        is_plain = is_plain and all(a.types == outer.types for a in outer.parts if a.has("type"))
        nodes = [self._inner.node(part) for part in inner.parts if part.node]
        is_shut = not inner.has("patternProperties") and any(
            node.get("additionalProperties") is False
            and node.get("properties", {}).keys() <= inner.properties.keys()
            for node in nodes
        )
        has_lists = bool(inner.items and not inner.prefix) or not outer.has("items")
        return (
            is_plain
            and has_lists
            and not outer.prefix
            and (is_shut or outer.properties.keys() <= inner.properties.keys())
        )


def _has_patterned_keys(*shapes: Shape) -> bool:
    return any(shape.has("patternProperties") for shape in shapes)


def _has_many_choices(shape: Shape) -> bool:
    choices = shape.choices or ()
    return len(choices) > _LARGE and not any(isinstance(each, dict | list) for each in choices)


def _choices_refused(inner: Shape, outer: Shape) -> Iterator[Any]:
    """The values of an enum can be tried one by one, with no solver."""
    allowed, kept = quick_check(inner), quick_check(outer)
    return (value for value in inner.choices or () if allowed(value) and not kept(value))
