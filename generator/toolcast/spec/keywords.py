"""Mistakes in a field that JSON Schema itself would let pass."""

import re
from functools import cache
from typing import Any

from ..schema.choices import quick_check
from ..schema.documents import compile_schema, known_formats, subschemas
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath
from ..schema.violations import find_violations, show
from .diagnostics import did_you_mean
from .document import Document

Keywords = dict[str, tuple[Any, KeyPath]]
"""Each keyword's value, and where in the spec it was written."""

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_APPLIES_TO = {
    **dict.fromkeys(("minLength", "maxLength", "pattern", "format"), "string"),
    **dict.fromkeys(_BOUNDS, "number"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("fields", "properties", "minProperties", "maxProperties"), "object"),
}


def check_keywords(document: Document, schema: JsonObject, keywords: Keywords) -> None:
    """A bad pattern is taken out of `schema`, so that it is reported once."""
    if "pattern" in keywords and not _check_pattern(document, *keywords["pattern"]):
        del schema["pattern"]
    if "format" in keywords:
        _check_format(document, *keywords["format"])
    _check_fit(document, schema.get("type"), keywords)
    given: list[tuple[str, Any, KeyPath]] = []
    for keyword, (value, spec) in keywords.items():
        if keyword == "default":
            given.append(("bad-default", value, spec))
        elif keyword in ("examples", "enum"):
            id = "bad-example" if keyword == "examples" else "bad-enum"
            given += [(id, item, (*spec, index)) for index, item in enumerate(value)]
    if not given or any("$ref" in node for _, node in subschemas(schema)):
        return  # a reference needs the whole schema; the valid-default rule covers those
    try:
        shape = Shape(schema)
        accepts = quick_check(shape)
        broken = [(each, find_violations(shape, each[1])) for each in given if not accepts(each[1])]
    except ValueError:  # reported when the whole schema is compiled
        return
    for (id, value, spec), violations in broken:
        textual = shape.get("type") == "string" and not isinstance(value, str)
        hint = "If it is text, put it in single quotes." if textual else ""
        if close := violations[0].did_you_mean:
            hint = f"Did you mean {close}?"
        message = f"{show(value)} breaks its own schema: {violations[0].message(echo=False)}"
        document.report(spec, id, message[:-1], hint)


def _check_fit(document: Document, declared: Any, keywords: Keywords) -> None:
    """JSON Schema ignores a keyword that is for another type, so nothing would enforce it."""
    listed = [declared] if isinstance(declared, str) else declared or ()
    types = {"number" if name == "integer" else name for name in listed}
    for keyword, (_, at) in keywords.items() if types else ():
        if (needed := _APPLIES_TO.get(keyword)) and needed not in types:
            message = f"{keyword} applies to type {needed} only, so it would do nothing here"
            hint = "For each item, put it under `items`." if "array" in types else ""
            fitting = ", ".join(name for name, kind in _APPLIES_TO.items() if kind in types)
            hint = f"{hint} This type takes {fitting}." if fitting else "Delete it."
            document.report(at, "wrong-type", message, hint.strip(), key=True)


def _check_pattern(document: Document, pattern: str, at: KeyPath) -> bool:
    if re.fullmatch(r"/.+/[dgimsuvy]*", pattern):
        message = "a pattern is not written between slashes, and takes no flags"
        document.report(at, "bad-pattern", message, "For either case, write [A-Za-z].")
    elif document.node(at).style == '"' and re.search("[\0\a\b\x1b]", pattern):
        message = "in double quotes, an escape such as \\b became a control character"
        document.report(at, "bad-pattern", message, "Write patterns in single quotes.")
    elif not _compiles(pattern):
        message = f"{show(pattern)} is not a regular expression that compiles"
        document.report(
            at, "bad-pattern", message, "Check its brackets and escapes. For [^], write [\\s\\S]."
        )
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
