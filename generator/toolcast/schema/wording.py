"""A schema's constraints in words, since hosts hide most keywords from the model.

After `with_words`, any of `KEYWORDS` can be dropped from a schema, and the model still reads it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from .documents import DEFINITIONS, NESTING, children, follow_pointer
from .statements import UNITS, is_stated
from .values import JsonObject, KeyPath, dumps, listed, loads, short_json

_RANGES = [
    ("minimum", "maximum"),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
    ("minProperties", "maxProperties"),
]
_PHRASES = {
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "uniqueItems": "no repeats",
    "const": "always {}",
    "format": "format {}",
    "pattern": "matches `{}`",
    "default": "default {}",
}
# These are rare and have no short words, so they are quoted as JSON Schema.
_QUOTED = (
    *("not", "if", "then", "else", "contains", "minContains", "maxContains"),
    *("dependentRequired", "dependentSchemas", "patternProperties", "propertyNames", "prefixItems"),
)
KEYWORDS = (*(keyword for pair in _RANGES for keyword in pair), *_PHRASES, *_QUOTED)

_FIELD_MAPS = ("properties", *DEFINITIONS)
# How words on a field's members start, and how they do if some members have schemas of their own.
_MEMBERS = {
    "items": ("each", "prefixItems", "each later item"),
    "additionalProperties": ("each value", "properties", "each other value"),
}
_EACH = re.compile(r"\beach\b", re.IGNORECASE)
_SHOWN_CHARS = 200  # of a default or an example


def with_words(schema: JsonObject) -> JsonObject:
    """A copy in which each field's description says its constraints. None is said twice."""
    worded: JsonObject = loads(dumps(schema))  # unlike deepcopy, this parts shared subschemas
    for _, field in fields_of(worded):
        if phrases := missing_words(field, worded):
            field["description"] = _with_phrases(field, [*phrases, *_example(field)])
    return worded


def fields_of(schema: JsonObject) -> Iterator[tuple[KeyPath, JsonObject]]:
    """The root, and each property and definition in it, with its path in the schema."""
    yield (), schema
    yield from _fields_inside(schema, ())


def _fields_inside(node: JsonObject, at: KeyPath) -> Iterator[tuple[KeyPath, JsonObject]]:
    for steps, child in children(node):
        if isinstance(child, dict) and steps[0] not in _QUOTED:
            if steps[0] in _FIELD_MAPS:
                yield at + steps, child
            yield from _fields_inside(child, at + steps)


def missing_words(field: JsonObject, root: JsonObject | None = None) -> list[str]:
    """Phrases for the constraints that a field's description leaves out.

    They cover its items, its forms and what it refers to in `root`, since a host may show no
    description but the field's.
    """
    return list(_missing(field, _description(field), root or {}))


def unsaid(node: JsonObject) -> list[str]:
    """Those of a node's own keywords that its description does not state."""
    return _unsaid(node, _description(node))


def _missing(node: JsonObject, text: str, root: JsonObject) -> Iterator[str]:
    if keywords := _unsaid(node, text):
        yield from _phrases(node, keywords)
    if NESTING.isdisjoint(node) and "$ref" not in node:
        return
    if str(node.get("$ref")).startswith("#/"):
        with suppress(LookupError):
            for target in _objects([follow_pointer(root, unquote(node["$ref"]))]):
                yield from _missing(target, text, {})  # one step only: it may refer to itself
    for part in _objects(node.get("allOf")):
        yield from _missing(part, text, root)
    for keyword in ("anyOf", "oneOf"):
        forms = [form for form in _objects(node.get(keyword)) if form.get("type") != "null"]
        if len(forms) == 1:
            yield from _missing(forms[0], text, root)
        elif not text or any(next(_missing(form, text, root), None) for form in forms):
            words = [", ".join(_missing(form, "", root)) for form in forms]
            if any(words):
                yield " or ".join(map(_form_in_words, forms, words))
    for keyword, (lead, exceptions, lead_for_others) in _MEMBERS.items():
        for member in _objects([node.get(keyword)]):
            # Only what follows "each" is about the members. The rest is about the field itself.
            about_each = text[found.start() :] if (found := _EACH.search(text)) else ""
            if phrases := list(_missing(member, about_each, root)):
                yield f"{lead_for_others if node.get(exceptions) else lead} {' and '.join(phrases)}"


def _form_in_words(form: JsonObject, words: str) -> str:
    kind = form.get("type") if isinstance(form.get("type"), str) else "value"
    words = words or ("listed" if "enum" in form else "")
    return f"{kind} ({words})" if words else f"{kind}"


def _unsaid(node: JsonObject, text: str) -> list[str]:
    return [
        keyword
        for keyword in filter(node.__contains__, KEYWORDS)
        if _has_an_effect(node, keyword)
        and not (text and is_stated(text, keyword, node[keyword], _phrase(node, keyword)))
    ]


def _has_an_effect(node: JsonObject, keyword: str) -> bool:
    value = node[keyword]
    if keyword == "format":  # such as int32, which only labels a number
        return "string" in listed(node.get("type", "string"))
    if keyword.startswith("exclusive"):  # draft 4 has flags there
        return not isinstance(value, bool)
    if keyword == "default":  # null only says that the field is optional
        return value is not None
    is_empty_bound = keyword in UNITS and keyword.startswith("min") and value == 0
    return not (is_empty_bound or (keyword == "uniqueItems" and not value))


def _phrases(node: JsonObject, keywords: list[str]) -> Iterator[str]:
    """A phrase for each keyword, except that a lower and an upper bound share one."""
    ranges = {low: high for low, high in _RANGES if low in keywords and high in keywords}
    for keyword in keywords:
        if high := ranges.get(keyword):
            start = "exactly" if node[keyword] == node[high] else f"{_json(node[keyword])} to"
            yield f"{start} {_amount(node, high)}"
        elif keyword not in ranges.values():
            yield _phrase(node, keyword)


def _phrase(node: JsonObject, keyword: str) -> str:
    value = node[keyword]
    if keyword in _QUOTED:
        return f"`{keyword}` is {_json(value)}"
    if keyword not in _PHRASES:
        return f"at {'least' if keyword.startswith('min') else 'most'} {_amount(node, keyword)}"
    if keyword == "default":
        return _PHRASES[keyword].format(short_json(value, _SHOWN_CHARS))
    return _PHRASES[keyword].format(value if keyword in ("format", "pattern") else _json(value))


def _amount(node: JsonObject, keyword: str) -> str:
    number, unit = _json(node[keyword]), UNITS.get(keyword)
    return f"{number} {unit}{'' if number == '1' else 's'}" if unit else number


def _example(field: JsonObject) -> Iterator[str]:
    """A model copies an example more surely than it reads a pattern, and hosts drop both."""
    for node in _objects([field, field.get("items")]):
        examples = node.get("examples") if "pattern" in node else None
        if isinstance(examples, list) and examples and str(examples[0]) not in _description(field):
            yield f"such as {short_json(examples[0], _SHOWN_CHARS)}"


def _with_phrases(node: JsonObject, phrases: list[str]) -> str:
    words = "; ".join(phrases)
    return joined(_description(node).rstrip(), f"{words[0].upper()}{words[1:]}.")


def joined(first: str, second: str) -> str:
    """Two parts of a description, the second as a sentence or a line of its own."""
    if not (first and second):
        return first or second
    first = first.rstrip()
    # Words after a list, a table or a block of code would seem to be a part of it.
    gap = "\n" if "\n" in first else " " if first.endswith((".", "!", "?", "。")) else ". "
    return f"{first}{gap}{second}"


def _description(node: JsonObject) -> str:
    return str(node.get("description", ""))


def _objects(schemas: Any) -> list[JsonObject]:
    return [each for each in schemas if isinstance(each, dict)] if isinstance(schemas, list) else []


def _json(value: Any) -> str:
    return dumps(value).decode()
