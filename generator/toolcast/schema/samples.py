"""Making up values that fit a schema, for probes and for calls that show a breaking change.

The generators here propose likely candidates, and `samples` keeps those that the validator accepts.
The search is bounded, so it may find nothing though a valid value exists.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from .patterns import matching
from .shape import Shape
from .values import JsonObject, KeyPath

NOTHING: Any = object()
"""Returned when no value was found. None cannot say that, since null is a value."""

LONGEST_TEXT = 1_000_000
LONGEST_LIST = 10_000
_DEPTH = 8
_VISITS = 500
_FEW = 12  # how many properties, values or items are tried where there could be any number
_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_FORMATS = {
    "date": "2030-01-02",
    "date-time": "2030-01-02T03:04:05Z",
    "time": "03:04:05Z",
    "duration": "P1D",
    "email": "a@example.com",
    "idn-email": "a@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "iri": "https://example.com/",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "json-pointer": "/a",
    "relative-json-pointer": "0",
}


@dataclass(frozen=True)
class _Search:
    """Limits one search, which would never end in a recursive schema that nothing fits."""

    depth: int = 0
    visits: Counter[Shape] = field(default_factory=Counter)

    def deeper(self) -> "_Search":
        return _Search(self.depth + 1, self.visits)


def sample(shape: Shape | None, search: _Search | None = None) -> Any:
    """The plainest valid value, or NOTHING. Without a shape, anything is valid."""
    return next(samples(shape, search), NOTHING) if shape else "a"


def samples(shape: Shape, search: _Search | None = None) -> Iterator[Any]:
    """Valid values, lazily: the plainest first, then those at the schema's edges."""
    return (value for value in _candidates(shape, search or _Search()) if shape.accepts(value))


def embed(shape: Shape, around: Any, path: KeyPath, value: Any, target: Shape) -> Any:
    """A copy of `around` that has `value` at `path`, or NOTHING if none can be made.

    `path` and `target` are a pair from `shape.walk()`. Wherever `around` lacks a valid object or
    list on that path, a sample is used.
    """
    if not path or value is NOTHING:
        return value
    step = path[0]
    options = [
        (parent, child) for parent in shape.alternatives for child in parent.members_at(step)
    ]
    if not options:
        return NOTHING
    towards_target = (
        (parent, child) for parent, child in options if target.at.startswith(child.at)
    )
    parent, child = next(towards_target, options[0])
    container = list if isinstance(step, int) or child is parent.items else dict
    if not (isinstance(around, container) and parent.accepts(around)):
        around = next(
            (each for each in samples(parent) if isinstance(each, container)), container()
        )
    if container is list:
        index = step if isinstance(step, int) else len(parent.prefix)
        around = [*around, *(sample(parent.child(i)) for i in range(len(around), index + 1))]
        around[index] = embed(child, around[index], path[1:], value, target)
        return NOTHING if any(item is NOTHING for item in around) else around
    name = str(step) if step in parent.properties else "key"
    inner = embed(child, around.get(name, NOTHING), path[1:], value, target)
    return NOTHING if inner is NOTHING else {**around, name: inner}


def _candidates(shape: Shape, search: _Search) -> Iterator[Any]:
    search.visits[shape] += 1
    if search.depth > _DEPTH or search.visits[shape] > _VISITS or shape.forbidden:
        return
    if isinstance(examples := shape.get("examples"), list):
        yield from examples
    if shape.choices is not None:
        yield from shape.choices
        return
    if shape.get("default") is not None:
        yield shape.get("default")
    if not shape.properties:
        for variant in shape.variants:
            yield from _candidates(variant, search.deeper())
    types = _TYPES if shape.types is None else shape.types
    if "string" in types:
        yield from _strings(shape)
    for kind in ("integer", "number"):
        yield from _numbers(shape) if kind in types else ()
    if "boolean" in types:
        yield from (True, False)
    if "object" in types:
        yield from _objects(shape, search.deeper())
    if "array" in types:
        yield from _arrays(shape, search.deeper())
    if "null" in types:
        yield None


def _strings(shape: Shape) -> Iterator[str]:
    least, most = int(shape.get("minLength", 0)), int(shape.get("maxLength", 1000))
    if shape.get("format") in _FORMATS:
        yield _FORMATS[shape.get("format")]
    if shape.get("contentEncoding") == "base64":
        yield "YQ=="
    if shape.has("pattern"):
        yield from matching(shape.get("pattern"), least, most)
    yield from ("a" * n for n in (max(1, least), least, most) if n <= LONGEST_TEXT)
    yield from (text.ljust(min(least, LONGEST_TEXT), "a") for text in ("b", "A", "0", "a b!", "é"))


def _numbers(shape: Shape) -> Iterator[float]:
    keywords = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
    edges = [edge for edge in map(shape.get, keywords) if type(edge) in (int, float)]
    step = shape.get("multipleOf", 1)
    yield from (1, *edges, 0, 2, -1, 0.5, step)
    for edge in edges:
        if abs(edge) < 1e15 and step > 1e-15:
            yield from ((math.floor(edge / step) + offset) * step for offset in (0, 1, -1))
            yield from (edge + 0.5, edge - 0.5, (edge + edges[0]) / 2)
    yield from (10**9, -(10**9))


def _objects(shape: Shape, search: _Search) -> Iterator[Any]:
    def filled(names: Iterable[str], branch: Shape) -> JsonObject:
        values = {name: sample(shape.child(name) or branch.child(name), search) for name in names}
        return {name: value for name, value in values.items() if value is not NOTHING}

    minimal = filled(sorted(shape.required), shape)
    yield minimal
    for alternative in shape.alternatives:
        for variant in alternative.variants:
            for_variant = minimal | filled(sorted(variant.required), variant)
            yield for_variant
            for name in islice(shape.properties, _FEW):
                yield for_variant | filled([name], shape)
    yield minimal | filled(shape.properties, shape)
    # Give each property one value before giving any a second, so that all of them come up early.
    for start, stop in ((0, 1), (1, _FEW)):
        for name, child in shape.properties.items():
            for value in islice(samples(child, search), start, stop):
                yield minimal | {name: value}
    if not shape.properties:
        count = min(max(1, int(shape.get("minProperties", 1))), LONGEST_LIST)
        yield filled([f"key{number or ''}" for number in range(count)], shape)


def _arrays(shape: Shape, search: _Search) -> Iterator[Any]:
    head = [sample(each, search) for each in shape.prefix]
    if any(item is NOTHING for item in head):
        return
    least, most = int(shape.get("minItems", 0)), int(shape.get("maxItems", 100))
    if least == 0:
        yield []
    source = samples(shape.items, search) if shape.items else iter(("a", 1, True))
    distinct: list[Any] = []
    for length in (max(least, 1), 2, least, most):
        needed = max(0, length - len(head))
        wanted = min(needed, _FEW) if shape.get("uniqueItems") else 1
        while len(distinct) < wanted and (item := next(source, NOTHING)) is not NOTHING:
            if item not in distinct:
                distinct.append(item)
        if needed <= LONGEST_LIST and (distinct or not needed):
            yield head + list(islice(cycle(distinct), needed))
    for item in islice(source, _FEW):
        yield head + [item] * max(1, min(least, LONGEST_LIST))
