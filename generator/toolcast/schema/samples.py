"""Values that fit a schema, for probes and for the calls that show a breaking change."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .patterns import matching
from .shape import Shape
from .values import KeyPath

NOTHING: Any = object()
"""Stands where no value could be found."""

LONGEST_TEXT = 1_000_000
LONGEST_LIST = 10_000
_DEPTH = 8
_VISITS = 500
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
    """Bounds one search, which would take for ever in a recursive schema that nothing fits."""

    depth: int = 0
    visits: Counter[Shape] = field(default_factory=Counter)

    def deeper(self) -> "_Search":
        return _Search(self.depth + 1, self.visits)


def sample(shape: Shape | None, search: _Search | None = None) -> Any:
    return next(samples(shape, search), NOTHING) if shape else "a"


def samples(shape: Shape, search: _Search | None = None) -> Iterator[Any]:
    """Valid values, lazily: the plainest first, then those at the schema's edges."""
    return (value for value in _candidates(shape, search or _Search()) if shape.accepts(value))


def embed(shape: Shape, around: Any, path: KeyPath, value: Any, target: Shape) -> Any:
    """`around`, or else a sample, with `value` at the path and target that `walk` gave."""
    if not path or value is NOTHING:
        return value
    step = path[0]
    holders = [(form, child) for form in shape.alternatives for child in form.members_at(step)]
    if not holders:
        return NOTHING
    form, child = next((h for h in holders if target.at.startswith(h[1].at)), holders[0])
    is_list = isinstance(step, int) or child is form.items
    if not (isinstance(around, list if is_list else dict) and form.accepts(around)):
        fitting = (v for v in samples(form) if isinstance(v, list if is_list else dict))
        around = next(fitting, [] if is_list else {})
    if is_list:
        index = step if isinstance(step, int) else len(form.prefix)
        around = [*around, *(sample(form.child(i)) for i in range(len(around), index + 1))]
        around[index] = embed(child, around[index], path[1:], value, target)
        return NOTHING if any(item is NOTHING for item in around) else around
    name = str(step) if step in form.properties else "key"
    inner = embed(child, around.get(name, NOTHING), path[1:], value, target)
    return NOTHING if inner is NOTHING else {**around, name: inner}


def _candidates(shape: Shape, search: _Search) -> Iterator[Any]:
    search.visits[shape] += 1
    if search.depth > _DEPTH or search.visits[shape] > _VISITS or shape.forbidden:
        return
    examples = shape.get("examples")
    yield from examples if isinstance(examples, list) else ()
    if shape.choices is not None:
        yield from shape.choices
        return
    if shape.get("default") is not None:
        yield shape.get("default")
    if not shape.properties:
        for variant in shape.variants:
            yield from _candidates(variant, search.deeper())
    for kind in _TYPES:
        if shape.types is None or kind in shape.types:
            yield from _of_type(shape, kind, search)


def _of_type(shape: Shape, kind: str, search: _Search) -> Iterator[Any]:
    match kind:
        case "string":
            yield from _strings(shape)
        case "integer" | "number":
            yield from _numbers(shape)
        case "boolean":
            yield from (True, False)
        case "object":
            yield from _objects(shape, search.deeper())
        case "array":
            yield from _arrays(shape, search.deeper())
        case _:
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
    edges = [edge for k in keywords if type(edge := shape.get(k)) in (int, float)]
    step = shape.get("multipleOf", 1)
    yield from (1, *edges, 0, 2, -1, 0.5, step)
    for edge in edges:
        if abs(edge) < 1e15 and step > 1e-15:
            yield from ((math.floor(edge / step) + offset) * step for offset in (0, 1, -1))
            yield from (edge + 0.5, edge - 0.5, (edge + edges[0]) / 2)
    yield from (10**9, -(10**9))


def _objects(shape: Shape, search: _Search) -> Iterator[Any]:
    def filled(names: Any, form: Shape) -> Any:
        values = {name: sample(shape.child(name) or form.child(name), search) for name in names}
        return {name: value for name, value in values.items() if value is not NOTHING}

    least = filled(sorted(shape.required), shape)
    yield least
    for variant in (v for part in shape.alternatives for v in part.variants):
        chosen = least | filled(sorted(variant.required), variant)
        yield chosen
        yield from (chosen | filled([name], shape) for name in islice(shape.properties, 12))
    yield least | filled(shape.properties, shape)
    # One property at a time, breadth first, so that the first few already touch them all.
    for start, stop in ((0, 1), (1, 12)):
        for name, child in shape.properties.items():
            yield from ({**least, name: v} for v in islice(samples(child, search), start, stop))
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
    items: list[Any] = []
    for length in (max(least, 1), 2, least, most):
        needed = max(0, length - len(head))
        wanted = min(needed, 12) if shape.get("uniqueItems") else 1
        for item in source if len(items) < wanted else ():
            items += [item] if item not in items else []
            if len(items) >= wanted:
                break
        if needed <= LONGEST_LIST and (items or not needed):
            yield head + [items[index % len(items)] for index in range(needed)]
    yield from (head + [item] * max(1, min(least, LONGEST_LIST)) for item in islice(source, 12))
