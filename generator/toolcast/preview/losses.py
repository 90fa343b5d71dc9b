"""What a schema said that the model is not shown, found by comparing it before and after."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..schema.documents import DEFINITIONS, children, dotted, pointer, subschemas
from ..schema.values import JsonObject, KeyPath
from ..schema.wording import KEYWORDS, fields_of, unsaid
from .steps import unshared

# These tell a model nothing. A definition that is lost shows as a lost `$ref`.
_NO_LOSS = {"$schema", "$id", "$comment", "title", *DEFINITIONS}


def dropped(listed: JsonObject, shown: JsonObject) -> dict[str, list[str]]:
    """The keywords that each field loses."""
    found: dict[str, list[str]] = {}
    for at, node, after in _pairs(listed, shown):
        for keyword in node:
            is_lost = keyword not in _NO_LOSS and not _is_kept(keyword, after)
            if is_lost and node[keyword] not in (None, ""):
                keywords = found.setdefault(field_name(at), [])
                keywords += [] if keyword in keywords else [keyword]
    return found


def hidden_constraints(
    listed: JsonObject, shown: JsonObject, about: str
) -> list[tuple[str, JsonObject]]:
    """Each field with only the constraints that the host hides, for `missing_words` to judge.

    Many servers explain their arguments in the tool's description, `about`. So the lines of it
    that name a field are added to that field's description. A definition gets, in the same way,
    the descriptions that stand beside the references to it.
    """
    hidden = unshared(listed)
    for _, node, after in list(_pairs(hidden, shown)):
        still_unsaid = unsaid(node) if "description" in after else KEYWORDS
        for keyword in node.keys() & KEYWORDS:
            if _is_kept(keyword, after) or keyword not in still_unsaid:
                del node[keyword]
    fields, beside = [], defaultdict(list)
    for _, node in subschemas(listed):
        if "$ref" in node and "description" in node:
            beside[node["$ref"]].append(node["description"])
    for at, field in fields_of(hidden):
        if at and at[0] in DEFINITIONS and at[1] not in shown.get(str(at[0]), ()):
            continue
        if at and (lines := [*_lines_naming(str(at[-1]), about), *beside[f"#{pointer(at)}"]]):
            field["description"] = "\n".join([str(field.get("description", "")), *lines])
        fields.append((field_name(at), field))
    return fields


def _lines_naming(name: str, text: str) -> list[str]:
    lines = text.splitlines() if name in text else ()
    return [line for line in lines if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line)]


def field_name(at: KeyPath) -> str:
    """A path in a schema as people write it, such as `rows[].id`."""
    path: list[str | int] = []
    steps = iter(at)
    for keyword in steps:
        if keyword in ("properties", *DEFINITIONS):
            path.append(next(steps))
        elif keyword in ("items", "prefixItems", "additionalProperties"):
            path.append("*")
        elif keyword in ("patternProperties", "dependentSchemas", "dependencies"):
            next(steps)
    return dotted(path) or "the input"


def _is_kept(keyword: str, after: JsonObject) -> bool:
    return keyword in after or (keyword == "const" and "enum" in after)


def _pairs(
    node: JsonObject, after: JsonObject, at: KeyPath = ()
) -> Iterator[tuple[KeyPath, JsonObject, JsonObject]]:
    """Each subschema that still has a place, with what stands there now."""
    yield at, node, after
    for steps, child in children(node):
        other: Any = after.get(str(steps[0]))
        if other and len(steps) > 1:
            other = other.get(steps[1]) if isinstance(other, dict) else other[steps[1]]
        if isinstance(child, dict) and isinstance(other, dict):
            yield from _pairs(child, other, at + steps)
