"""Finding mistakes in a field that JSON Schema would ignore, such as an invalid default."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ...schema.choices import quick_check
from ...schema.documents import compile_schema, known_formats, subschemas
from ...schema.shape import Shape
from ...schema.values import JsonObject, KeyPath, listed
from ...schema.violations import find_violations, show
from ..source.diagnostics import did_you_mean
from ..source.document import Document
from .built import Located

Keywords = dict[str, Located]

# What each keyword must list for its schema to allow null.
_NULLS = {"type": "null", "enum": None, "anyOf": {"type": "null"}, "oneOf": {"type": "null"}}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_APPLIES_TO = {
    **dict.fromkeys(("minLength", "maxLength", "pattern", "format"), "string"),
    **dict.fromkeys(_BOUNDS, "number"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("fields", "properties", "minProperties", "maxProperties"), "object"),
    "others_except": "object",
}


def check_keywords(document: Document, schema: JsonObject, keywords: Keywords) -> None:
    """Check one field. A bad pattern is taken out of `schema`, so that it is reported only once."""
    if "pattern" in keywords and not _check_pattern(document, *keywords["pattern"]):
        del schema["pattern"]
    if "format" in keywords:
        _check_format(document, *keywords["format"])
    if "default" in keywords:
        document.check_exact(keywords["default"].at)
    _check_keywords_apply(document, schema.get("type"), keywords)
    _check_values(document, schema, keywords)


def _check_values(document: Document, schema: JsonObject, keywords: Keywords) -> None:
    """A field's default, its examples and the values of its enum must fit its own schema."""
    given = list(_given_values(keywords))
    if not given or any("$ref" in node for _, node in subschemas(schema)):
        return  # a reference needs the whole schema; the valid-default rule covers those
    shape = Shape(schema)
    try:
        accepts = quick_check(shape)
        broken = [
            (id, located, find_violations(shape, located.value)[0])
            for id, located in given
            if not accepts(located.value)
        ]
    except ValueError:  # reported when the whole schema is compiled
        return
    for id, (value, at), violation in broken:
        hint = ""
        if violation.did_you_mean:
            hint = f"Did you mean {violation.did_you_mean}?"
        elif shape.get("type") == "string" and not isinstance(value, str):
            hint = "If it is text, put it in single quotes."
        message = f"{show(value)} breaks its own schema: {violation.message(echo=False)}"
        document.report(at, id, message.removesuffix("."), hint)


def _given_values(keywords: Keywords) -> Iterator[tuple[str, Located]]:
    """Each value that a field gives, after the ID of the problem that it would be if invalid."""
    for keyword, (value, at) in keywords.items():
        if keyword == "default":
            yield "bad-default", Located(value, at)
        elif keyword in ("examples", "enum"):
            id = "bad-example" if keyword == "examples" else "bad-enum"
            yield from ((id, Located(item, (*at, index))) for index, item in enumerate(value))


def _check_keywords_apply(document: Document, declared: Any, keywords: Keywords) -> None:
    """JSON Schema ignores a keyword that is for another type, so nothing would enforce it."""
    if not declared:
        return
    types = {"number" if name == "integer" else name for name in listed(declared)}
    for keyword, (_, at) in keywords.items():
        if (needed := _APPLIES_TO.get(keyword)) and needed not in types:
            message = f"{keyword} applies to type {needed} only, so it would do nothing here"
            fitting = ", ".join(name for name, kind in _APPLIES_TO.items() if kind in types)
            hint = f"This type takes {fitting}." if fitting else "Delete it."
            if "array" in types:
                hint = f"For each item, put it under `items`. {hint}"
            document.report(at, "wrong-type", message, hint, key=True)


def _check_pattern(document: Document, pattern: str, at: KeyPath) -> bool:
    if re.fullmatch(r"/.+/[dgimsuvy]*", pattern):
        message = "a pattern is not written between slashes, and takes no flags"
        document.report(at, "bad-pattern", message, "For either case, write [A-Za-z].")
    elif document.node(at).style == '"' and re.search("[\0\a\b\x1b]", pattern):
        message = "in double quotes, an escape such as \\b became a control character"
        document.report(at, "bad-pattern", message, "Write patterns in single quotes.")
    elif not _compiles(pattern):
        message = f"{show(pattern)} is not a regular expression that compiles"
        hint = "Check its brackets and escapes. For [^], write [\\s\\S]."
        document.report(at, "bad-pattern", message, hint)
    else:
        return True
    return False


def _check_format(document: Document, name: str, at: KeyPath) -> None:
    if name not in known_formats():
        hint = did_you_mean(name, known_formats(), "Use a pattern instead.")
        document.report(at, "unknown-format", f"nothing would enforce the format {name}", hint)


@cache
def _compiles(pattern: str) -> bool:
    try:
        compile_schema({"pattern": pattern})
    except ValueError:
        return False
    return True


def with_null(keyword: str, value: Any) -> Any:
    """What a keyword's value becomes if its field allows null too."""
    if keyword not in _NULLS:
        return value
    items = value if isinstance(value, list) else [value]
    return items if _NULLS[keyword] in items else [*items, _NULLS[keyword]]
