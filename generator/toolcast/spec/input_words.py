"""Where the words for a declared input's constraints go, so that the model gets them.

They belong in each field's description. But Codex drops every description from a large schema, and
from a field with no type. Then the tool's own description has to hold them.
"""

from ..schema.documents import subschemas
from ..schema.values import JsonObject, KeyPath, dumps, loads
from ..schema.wording import KEYWORDS, fields_of, missing_words

_LARGE_BYTES = 5_000
_NOT_COUNTED = {*KEYWORDS, "examples", "title", "deprecated"} - {"minItems", "const"}
_GIVE_A_TYPE = {"type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"}
_HEADING = "Limits of the arguments:"


def published_input(schema: JsonObject, worded: JsonObject) -> JsonObject:
    """The schema with the words, unless they alone would cost it its descriptions."""
    return schema if _is_large(worded) and not _is_large(schema) else worded


def limits_for_description(schema: JsonObject, worded: JsonObject, room: int) -> str:
    """The limits that would be lost, as far as `room` characters go, those of top fields first."""
    is_large = _is_large(worded)
    lost = [each for each in fields_of(schema) if is_large or _GIVE_A_TYPE.isdisjoint(each[1])]
    names: dict[str, list[str]] = {}
    for path, field in sorted(lost, key=lambda each: len(_names(each[0]))):
        if words := "; ".join(missing_words(field | {"description": ""}, schema)):
            names.setdefault(words, []).append(".".join(_names(path)) or "all together")
    text = _HEADING
    for words, alike in names.items():
        line = f"\n- {', '.join(dict.fromkeys(alike))}: {words}"
        if len(text) + len(line) <= room:
            text += line
    return "" if text == _HEADING else text


def _is_large(schema: JsonObject) -> bool:
    if len(whole := dumps(schema)) <= _LARGE_BYTES:
        return False
    counted = loads(whole)
    for _, node in subschemas(counted):
        for keyword in _NOT_COUNTED & node.keys():
            del node[keyword]
    return len(dumps(counted)) > _LARGE_BYTES


def _names(path: KeyPath) -> list[str]:
    """The names of the fields along a path in a schema."""
    steps = iter(path)
    return [str(next(steps)) for step in steps if step in ("properties", "$defs")]
