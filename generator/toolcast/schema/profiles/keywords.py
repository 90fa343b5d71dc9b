"""Sorts a value's constraints into those that a profile keeps, and those that go into words."""

import re
from typing import Any

from ..documents import has_references
from ..patterns import dialect_problem, has_backreference, has_lookaround
from ..values import JsonObject, type_name
from ..wording import KEYWORDS
from .table import Profile

_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_OF_TYPE = {
    "string": (
        *("minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"),
    ),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": (
        *("minItems", "maxItems", "uniqueItems", "prefixItems"),
        *("contains", "minContains", "maxContains", "unevaluatedItems"),
    ),
    "object": (
        *("minProperties", "maxProperties", "propertyNames"),
        *("dependentRequired", "dependentSchemas", "dependencies"),
    ),
}
_OF_ANY_TYPE = ("enum", "allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_LARGE_REPEAT = re.compile(r"\{(\d*,)?\d{3}")


def sort_keywords(node: JsonObject, kind: str, profile: Profile) -> tuple[JsonObject, ...]:
    """A flat schema's constraints on one type: those kept, those that have words, and the rest."""
    kept, worded, quoted = {"type": kind}, {}, {}
    for keyword in () if kind == "null" else (*_OF_TYPE.get(kind, ()), *_OF_ANY_TYPE):
        if keyword not in node:
            continue
        value = node[keyword]
        if keyword == "enum":
            types = ("integer", "number") if kind == "number" else (kind,)
            value = [choice for choice in value if type_name(choice) in types]
        if keyword in profile.keywords and _is_taken(keyword, value, profile):
            kept[keyword] = value
        elif has_words(keyword, value):
            worded[keyword] = value
        else:
            quoted[keyword] = value
    return kept, worded, quoted


def has_words(keyword: str, value: Any) -> bool:
    return keyword in KEYWORDS and not has_references({keyword: value})


def _is_taken(keyword: str, value: Any, profile: Profile) -> bool:
    """Whether an API that knows a keyword takes it with this value."""
    match keyword:
        case "format":
            return value in profile.formats
        case "pattern":  # these APIs compile a pattern into a grammar
            flaws = (has_lookaround, has_backreference, dialect_problem, _LARGE_REPEAT.search)
            return not any(flaw(value) for flaw in flaws)
        case "minItems":
            return profile.most_min_items is None or value <= profile.most_min_items
        case "enum":
            return not profile.is_openapi or all(isinstance(each, str) and each for each in value)
    return not isinstance(value, bool)  # draft 4 has booleans for its exclusive bounds
