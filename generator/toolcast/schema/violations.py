"""Why a value breaks its schema, in words built from the rule and the path."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import limits
from .defaults import possible_children
from .documents import compile_schema, dotted, pointer
from .numbers import Digits, as_decimals, long_numbers, may_be_rounded
from .shape import Shape
from .values import JsonObject, KeyPath, cut, type_name

if TYPE_CHECKING:
    import jsonschema_rs

EXPECTATIONS = {
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "pattern": "must match {}",
    "format": "must be a valid {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "type": "must be of type {}",
    "uniqueItems": "must not repeat an item",
    "propertyNames": "has a key that is not allowed",
    "falseSchema": "is not allowed",
    "anyOf": "fits none of the allowed forms",
    "oneOf": "must fit exactly one of the allowed forms",
}
_SIZE_RULES = {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
_quoted = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Violation:
    path: KeyPath
    rule: str
    expected: str
    got: str = ""
    did_you_mean: str | None = None

    def message(self, *, echo: bool = True) -> str:
        subject = dotted(_short(self.path)) or "the value"
        got = f"; got {self.got}" if self.got and echo else ""
        return f"{subject} {self.expected}{got}."

    def to_json(self) -> JsonObject:
        found = {"path": pointer(_short(self.path)), "rule": self.rule, "message": self.message()}
        return found | ({"did_you_mean": self.did_you_mean} if self.did_you_mean else {})


class UnreadableError(ValueError):
    """An argument is not spelt as a schema profile asks."""

    def __init__(self, path: KeyPath, expected: str) -> None:
        self.violation = Violation(path, "type", expected)


def find_violations(shape: Shape, value: Any) -> list[Violation]:
    """What is wrong with a value: up to `VIOLATIONS` things, or one if the value is large."""
    value = as_decimals(value)
    try:
        if shape.validator.is_valid(value):
            return []
        if not is_small(value):
            return [_first_violation(shape, value)]
        errors = shape.validator.iter_errors(value)
        return list(islice(explain_errors(shape, errors), limits.VIOLATIONS))
    except UnicodeEncodeError:
        return [Violation((), "type", "holds a lone surrogate, which is not text")]


def rounded_numbers(value: Any) -> list[Violation]:
    """The numbers that a host may have rounded on their way here."""
    expected = "may have been rounded on its way, as it is past 2^53. Send its digits as a string"
    found = (path for path, number in long_numbers(value) if may_be_rounded(number))
    return [Violation(path, "exact", expected) for path in islice(found, limits.VIOLATIONS)]


def overlong_fractions(value: Any) -> list[Violation]:
    """The numbers that would be rounded if they were used as floats."""
    expected = "has more digits than can be used here; round it to 15 significant digits"
    found = (path for path, number in long_numbers(value) if type(number) is Digits)
    return [Violation(path, "exact", expected) for path in islice(found, limits.VIOLATIONS)]


def expectation(rule: str, limit: Any) -> str:
    """What one keyword asks for, as the end of a sentence."""
    if rule == "enum":
        limit = cut(", ".join(map(_quoted, limit)), 400)
    elif rule == "const":
        limit = show(limit)
    elif rule == "type" and isinstance(limit, list):
        limit = " or ".join(limit)
    text = EXPECTATIONS.get(rule, f"breaks the schema's {rule} rule").format(cut(str(limit), 400))
    return text.removesuffix("s") if rule in _SIZE_RULES and limit == 1 else text


def nearest(word: str, options: Iterable[object]) -> str | None:
    """The option that a mistyped word most likely meant."""
    import difflib

    known = {option.lower(): option for option in options if isinstance(option, str)}
    close = difflib.get_close_matches(word[:200].lower(), known, n=1, cutoff=0.6)
    return known[close[0]] if close else None


def show(value: Any) -> str:
    if isinstance(value, (dict, list)):
        return f"an {type_name(value)}"
    if isinstance(value, str):
        return _quoted(cut(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    is_number = type(value) in (int, Decimal) or (type(value) is float and math.isfinite(value))
    return cut(str(value) if is_number else json.dumps(value, default=str))


def _short(path: KeyPath) -> KeyPath:
    return tuple([cut(step) if isinstance(step, str) else step for step in path[:20]])


def is_small(value: Any) -> bool:
    level, values, chars = [value], 0, 0
    for _ in range(limits.SMALL_INPUT_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                chars += len(item)
            elif isinstance(item, (dict, list)):
                if (values := values + len(item)) > limits.SMALL_INPUT_VALUES:
                    return False
                below += [*item, *item.values()] if isinstance(item, dict) else item
        if chars > limits.SMALL_INPUT_CHARS:
            return False
        if not (level := below):
            return True
    return False


class Skipped:
    """Stands in for a keyword that is not to be checked."""

    def __init__(self, parent: JsonObject, value: Any, path: list[str | int]) -> None:
        pass

    def validate(self, instance: Any) -> None:
        pass


def _first_violation(shape: Shape, value: Any) -> Violation:
    from jsonschema_rs import ValidationError

    try:  # a union's error would hold every error of every branch
        compile_schema(shape.root, keywords={"anyOf": Skipped, "oneOf": Skipped}).validate(value)
    except ValidationError as error:
        return next(_explain(shape, error))
    members = shape.properties.items() if isinstance(value, dict) else ()
    broken = [name for name, child in members if name in value and not child.accepts(value[name])]
    return Violation(tuple(broken[:1]), "anyOf", EXPECTATIONS["anyOf"])


def explain_errors(
    root: Shape, errors: Iterable[jsonschema_rs.ValidationError]
) -> Iterator[Violation]:
    for error in errors:
        yield from _explain(root, error)


def broken_rules(root: Shape, errors: Iterable[jsonschema_rs.ValidationError]) -> Iterator[str]:
    """The rule of each violation that `explain_errors` gives, without the cost of its words."""
    for error in errors:
        if (rule := error.kind.name) in ("anyOf", "oneOf"):
            yield from (violation.rule for violation in _explain(root, error))
        else:
            yield rule


def _explain(root: Shape, error: jsonschema_rs.ValidationError) -> Iterator[Violation]:
    from jsonschema_rs import ValidationErrorKind as Kind

    path, rule, value = tuple(error.instance_path), error.kind.name, error.instance
    match error.kind:
        case Kind.Required(name):
            yield Violation((*path, name), rule, "is required")
        case Kind.AdditionalProperties(names) | Kind.UnevaluatedProperties(names):
            yield from _unknown_fields(root, path, rule, names)
        case Kind.Pattern(limit) | Kind.Format(limit):
            expected = expectation(rule, limit) + _like_its_example(root, path)
            yield Violation(path, rule, expected, show(value))
        case Kind.AnyOf(branches) | Kind.OneOfNotValid(branches):
            yield from _explain_union(root, error, branches)
        case Kind.Enum(options):
            close = nearest(value, options) if isinstance(value, str) else None
            yield Violation(path, rule, expectation(rule, options), show(value), close)
        case Kind.BacktrackLimitExceeded():
            limit = f"the limit of {limits.PATTERN_STEPS:,} steps"
            yield Violation(path, rule, f"is too long to match against its pattern within {limit}")
        case _:
            facts = error.kind.as_dict().values() if rule in EXPECTATIONS else ()
            sized = rule in _SIZE_RULES and isinstance(value, str | list | dict)
            got = str(len(value)) if sized else show(value)  # type: ignore[arg-type]
            yield Violation(path, rule, expectation(rule, next(iter(facts), None)), got)


def _unknown_fields(root: Shape, path: KeyPath, rule: str, names: list[str]) -> Iterator[Violation]:
    """Only the first says which fields there are, so that a long list is not repeated."""
    declared = list(dict.fromkeys(declared_at(root, path)))
    valid = f"the fields are {cut(', '.join(declared), 400)}" if declared else "none is declared"
    for number, name in enumerate(names):
        expected = "is not a known field" + ("" if number else f"; {valid}")
        yield Violation((*path, name), rule, expected, did_you_mean=nearest(name, declared))


def _like_its_example(root: Shape, path: KeyPath) -> str:
    """A model corrects a value more easily from an example than from a regular expression."""
    for shape in shapes_at(root, path):
        for form in shape.alternatives:
            for example in form.get("examples") or ():
                if isinstance(example, str) and shape.accepts(example):
                    return f", like {_quoted(cut(example, 200))}"
    return ""


def _explain_union(
    root: Shape,
    error: jsonschema_rs.ValidationError,
    branches: list[list[jsonschema_rs.ValidationError]],
) -> Iterator[Violation]:
    """Where the value's type singles out one branch, that branch's errors are the useful ones."""
    path, types, fitting = tuple(error.instance_path), [], []
    for branch in branches:
        wrong = [e for e in branch if e.kind.name == "type" and tuple(e.instance_path) == path]
        if wrong:
            types += wrong[0].kind.as_dict()["types"]
        else:
            fitting.append(branch)
    if len(fitting) == 1:
        yield from explain_errors(root, fitting[0])
    elif fitting:
        yield Violation(path, error.kind.name, expectation(error.kind.name, None))
    else:
        yield Violation(path, "type", expectation("type", sorted(set(types))), show(error.instance))


def declared_at(root: Shape, path: KeyPath) -> list[str]:
    shapes = shapes_at(root, path)
    return [name for shape in shapes for form in shape.alternatives for name in form.properties]


def shapes_at(root: Shape, path: KeyPath) -> list[Shape]:
    shapes = [root]
    for step in path:
        shapes = possible_children(shapes, step)
    return shapes
