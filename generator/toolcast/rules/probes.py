"""Derives probes from an input schema. A probe is a call that breaks exactly one constraint."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ..runtime.contract.names import WAIT_FIELD
from ..runtime.contract.tool import DeclaredTool, Example
from ..schema.documents import dotted, known_formats
from ..schema.repair import Repair
from ..schema.samples import LONGEST_LIST, LONGEST_TEXT, NOTHING, embed, sample, samples
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath
from ..schema.violations import broken_rules, show

_KEYWORDS = (
    *("type", "enum", "const", "pattern", "format", "minLength", "maxLength", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"),
    *("uniqueItems", "minProperties", "maxProperties", "contains", "propertyNames", "not"),
    *("anyOf", "oneOf", "if", "dependentRequired", "dependentSchemas"),
)
_ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
UNDECLARED = "toolcast_probe"
"""The key that a probe adds to an object which allows no other keys."""


class Probe(NamedTuple):
    arguments: JsonObject
    sent: str
    """The offending value, in words for a finding."""
    tool: DeclaredTool
    root: Shape

    @property
    def is_repairable(self) -> bool:
        """Whether a lossless repair makes it valid, as with "12" for an integer."""
        repair = Repair(drop_empty=self.tool.read_only, spell_integers=self.tool.read_only)
        return self.root.accepts(repair.value([self.root], self.arguments))


class Constraint(NamedTuple):
    """One keyword at one place in a schema, with the probes that break it."""

    path: KeyPath
    keyword: str
    probes: Sequence[Probe]

    def __str__(self) -> str:
        return f"`{self.keyword}` of {dotted(self.path) or 'the arguments'}"


def valid_call(root: Shape, examples: Sequence[Example]) -> JsonObject | None:
    """The tool's first example, or else made-up arguments. None if none can be made."""
    call = examples[0].arguments if examples else sample(root)
    return None if call is NOTHING else call


def derive_probes(tool: DeclaredTool, root: Shape) -> Iterator[Constraint]:
    branches: set[Shape] = set()
    base = valid_call(root, tool.examples)
    # A probe may be repaired and run. If the tool waits, it should not do so for long.
    if base is not None and WAIT_FIELD in root.properties and root.accepts(base | {WAIT_FIELD: 1}):
        base = base | {WAIT_FIELD: 1}
    for path, shape in root.walk():
        branches.update(shape.variants)
        # The branches of a union at the root are probed as that one keyword.
        if not shape.forbidden and (path or shape is root):
            site = _Site(tool, root, base, path, shape)
            yield from site.constraints(with_type=bool(path) and shape not in branches)


class _Site:
    """One place in a schema, with a valid call that has a value there.

    A probe is that call with only this value changed.
    """

    def __init__(
        self, tool: DeclaredTool, root: Shape, base: Any, path: KeyPath, shape: Shape
    ) -> None:
        self._tool, self._root, self._path, self._shape = tool, root, path, shape
        self._call = self._valid_value = NOTHING
        for call in chain([] if base is None else [base], islice(samples(root), 20)):
            for value in islice(samples(shape), 20) if path else [call]:
                whole = embed(root, call, path, value, shape)
                if whole is not NOTHING and root.accepts(whole):
                    self._call, self._valid_value = call, value
                    return

    def constraints(self, *, with_type: bool) -> Iterator[Constraint]:
        path, shape, valid = self._path, self._shape, self._valid_value
        for keyword in _restricting_keywords(shape, with_type=with_type):
            values = [] if valid is NOTHING else _breaking_values(shape, keyword, valid)
            probes = [probe for value in values for probe in self._probe(value, show(value))]
            yield Constraint(path, keyword, probes)
        is_object = isinstance(valid, dict)
        for name in sorted(shape.required):
            rest = {k: v for k, v in valid.items() if k != name} if is_object else NOTHING
            yield Constraint((*path, name), "required", self._probe(rest, "nothing"))
        if shape.is_closed:
            more = {**valid, UNDECLARED: 1} if is_object else NOTHING
            yield Constraint(path, "additionalProperties", self._probe(more, "an unknown key"))

    def _probe(self, value: Any, sent: str) -> list[Probe]:
        """The probe that has `value` at this place, or none if that call would be valid."""
        root = self._root
        call = embed(root, self._call, self._path, value, self._shape)
        if not isinstance(call, dict) or root.accepts(call):
            return []
        probe = Probe(call, sent, self._tool, root)
        # Once repaired, it may wait for longer than the audit does.
        return [] if self._path == (WAIT_FIELD,) and probe.is_repairable else [probe]


def _restricting_keywords(shape: Shape, *, with_type: bool) -> Iterator[str]:
    """The keywords that rule anything out."""
    for keyword in filter(shape.keywords.__contains__, _KEYWORDS):
        limit = shape.get(keyword)
        allows_anything = (
            (keyword == "type" and not with_type)
            or (keyword in ("minLength", "minItems", "minProperties", "uniqueItems") and not limit)
            or (keyword == "format" and limit not in known_formats())
        )
        if not allows_anything:
            yield keyword


def _breaking_values(shape: Shape, keyword: str, valid: Any) -> list[Any]:
    """Values that break this keyword and, if possible, no other."""
    # A server may refuse some wrong types and not others, so send several.
    wanted = 3 if keyword in ("type", "pattern") else 1
    alone, together = [], []
    for value in _candidates(shape, keyword, valid):
        if shape.accepts(value):
            continue
        errors = list(shape.validator.iter_errors(value))
        enclosing = {step for error in errors for step in error.schema_path}
        rules = {*broken_rules(shape, errors), *(["if"] if enclosing & {"then", "else"} else [])}
        if rules == {keyword}:
            alone.append(value)
        elif keyword in rules | enclosing:
            together.append(value)
        if len(alone) == wanted:
            break
    # A wrong type cannot help breaking an enum too.
    return (alone + together)[:wanted] if keyword == "type" else alone or together[:1]


def _candidates(shape: Shape, keyword: str, valid: Any) -> Iterator[Any]:
    """Values that are likely to break the keyword, most of them made from a valid one."""
    limit = shape.get(keyword)
    text = valid if isinstance(valid, str) and valid else "a"
    if keyword in ("minLength", "maxLength"):
        length = int(limit) + (1 if keyword == "maxLength" else -1)
        if length <= LONGEST_TEXT:
            yield text.ljust(length, text[-1])[:length]
    elif keyword in ("minItems", "maxItems", "uniqueItems"):
        items = valid if isinstance(valid, list) and valid else [sample(shape.items)]
        length = {"minItems": limit - 1, "maxItems": limit + 1}.get(keyword, max(2, len(items)))
        if length <= LONGEST_LIST and items[0] is not NOTHING:
            source = items[:1] if keyword == "uniqueItems" else items
            yield [source[index % len(source)] for index in range(int(length))]
    elif keyword.lower().endswith(("minimum", "maximum")) and not isinstance(limit, bool):
        step = shape.get("multipleOf", 1) * (1 if "max" in keyword.lower() else -1)
        yield from (limit, limit + step, limit * 2)
    elif keyword == "multipleOf":
        start = valid if isinstance(valid, int | float) else 0
        yield from (start + 1, start - 1, start + limit / 2)
    elif keyword in ("pattern", "format"):
        # The first two pass Python's own regular expressions where ECMA-262 refuses them.
        yield from (text.translate(_ARABIC_DIGITS), text + "\n", "!" + text[1:], "! ~(\\{", "")
    elif keyword in ("enum", "const") and isinstance(valid, str | bool):
        yield f"{valid}_x" if isinstance(valid, str) else not valid
    elif keyword in ("enum", "const") and isinstance(valid, int | float):
        yield from (valid + 1, valid - 1, valid + 1_000_003)
    elif keyword == "type":
        as_text = [] if isinstance(valid, str) else [json.dumps(valid)]
        yield from (True, 1.5, *as_text, "x", [], {})
    else:
        yield from (True, "x", 1.5, [], {}, None)
        if isinstance(valid, dict):
            yield from ({k: v for k, v in valid.items() if k != name} for name in valid)
            count = min(int(shape.get("maxProperties", 0)), LONGEST_LIST) + 1
            yield valid | {f"! {number}": 1 for number in range(count)}
            for name, child in shape.properties.items():
                yield from ({**valid, name: value} for value in islice(samples(child), 12))
