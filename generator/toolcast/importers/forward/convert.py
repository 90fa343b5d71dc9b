"""Writes what a server lists as the tools, resources and prompts of a spec."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...runtime.contract.names import INVALID_FIELD, KEY_FIELD, UNTRUSTED_FIELD
from ...runtime.contract.questions import NEEDS_USER_KEY
from ...runtime.support.finders import MASK
from ...schema.documents import allows_non_object, subschemas
from ...schema.hidden import without_hidden
from ...schema.shape import Shape
from ...schema.values import (
    JsonObject,
    as_text,
    cut,
    map_strings,
    mapping,
    members_of,
    short_json,
    without,
    without_empty,
    without_nulls,
)
from ...spec import SchemaSpec, Spec, ToolSpec
from ...spec.backends.forward import TARGET_KEYS
from ...spec.lists.tools import spec_of_listing, with_others
from ...spec.model import SECTIONS, ResourceSpec
from ...spec.references import literally
from ..declared import checked_fields, left_raw
from ..declared_fields import CannotDeclareError, SpecTypes
from ..tool_list import importable, resource_or_prompt
from ..type_uses import used_types
from ..yaml_text import Commented
from .effects import effect_keys

# An imported output describes, and does not filter.
_FILTERS = (
    *("enum", "const", "format", "pattern", "default", "examples"),
    *("multipleOf", "uniqueItems", "discriminator"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_NO_TEXT = {"integer", "number", "boolean", "null"}
_KNOWN_VALUES = 20


@dataclass
class Conversion:
    sections: JsonObject
    """`types`, `tools`, `resources` and `prompts`."""
    listed: Spec
    """The server as it describes itself."""
    skipped: list[tuple[str, str]]
    """The name of each tool, resource or prompt that is not in `sections`, and why."""
    warnings: list[str]


def convert(given: JsonObject, upstream: str) -> Conversion:
    """`given` is what the server lists, as a lock file keeps it."""
    lists = map_strings(given, without_hidden)
    warnings = ["left out the hidden characters in the server's texts"] if lists != given else []
    tools, skipped = [], []
    for entry, original in zip(lists["tools"], given["tools"], strict=True):
        if mapping(entry).get("name") != mapping(original).get("name"):
            skipped.append((original["name"], "its name has hidden characters"))
        elif mapping(mapping(entry).get("execution")).get("taskSupport") == "required":
            skipped.append((entry.get("name"), "it runs only as a task"))
        else:
            tools.append(without(entry, "execution") if isinstance(entry, dict) else entry)
    info = lists.get("server", {})
    listed = spec_of_listing(
        tools, upstream, as_text(info.get("name", "")), instructions=lists.get("instructions")
    )
    listed, types = importable(with_others(listed, lists, info)), SpecTypes()
    sections: JsonObject = {"types": types.declared, "tools": {}}
    for each in listed.callables:
        target = each.uri if isinstance(each, ResourceSpec) else each.name
        forward = {"forward": {"upstream": upstream, TARGET_KEYS[each.kind]: target}}
        if each.kind == "tool":
            sections["tools"][each.key] = _tool(each, forward, listed, types)
        else:
            entry = without(resource_or_prompt(each, listed), "icons", "meta")
            sections.setdefault(SECTIONS[each.kind], {})[each.key] = entry | forward
    skipped += [(each.name, each.problem) for each in listed.invalid]
    return Conversion(sections, listed, skipped, [*warnings, *listed.warnings])


def _tool(tool: ToolSpec, forward: JsonObject, listed: Spec, types: SpecTypes) -> JsonObject:
    effects, doubt = effect_keys(tool)
    comments = {"effect": [doubt]} if doubt else {}
    try:
        inputs = without_empty({"input": _fields(tool, "input", _without_defaults, listed, types)})
    except CannotDeclareError as error:
        inputs, comments["input_schema"] = {"input_schema": tool.input.schema}, left_raw(error)
    has_no_room_for_a_key = "input_schema" in inputs or KEY_FIELD in tool.input.shape.properties
    if has_no_room_for_a_key and effects.get("idempotency") != "natural":
        effects = without(effects, "idempotency")
    title = tool.title or (tool.annotations or {}).get("title")
    needs_user = (tool.meta or {}).get(NEEDS_USER_KEY) is True
    entry = {
        "title": title,
        "does": literally((tool.description or "").strip() or title or tool.name),
        **effects,
        **forward,
        **inputs,
        **_result(tool, listed, types, comments),
        "meta": {NEEDS_USER_KEY: True} if needs_user else None,
    }
    return Commented(without_nulls(entry), comments)


def _result(
    tool: ToolSpec, listed: Spec, types: SpecTypes, comments: dict[str, list[str]]
) -> JsonObject:
    """The keys for its result. With none, all the server's content is passed on."""
    if (
        tool.output is None
        or allows_non_object(tool.output.schema)
        or _repeats_blocks(tool.output.shape)
    ):
        return {}
    try:
        fields = _fields(tool, "output", _without_filters, listed, types)
    except CannotDeclareError as error:
        comments["output_schema"] = left_raw(error)
        return {"output_schema": {"type": "object"}, "content": "any"}
    for name, field in fields.items():
        kinds = tool.output.shape.properties[name].types
        field |= {} if kinds and kinds <= _NO_TEXT else {"untrusted": True}
    used = used_types({"tools": {"": {"output": fields}}}, types.declared)
    _withhold_declared([fields, [types.declared[name] for name in used]])
    return {"output": fields} | ({} if "content" in fields else {"content": "any"})


def _repeats_blocks(shape: Shape) -> bool:
    """Some servers give their blocks again as data, where an image would not fit the budget."""
    blocks = shape.properties["content"].items if list(shape.properties) == ["content"] else None
    return bool(blocks and any("mimeType" in form.properties for form in blocks.alternatives))


def _fields(
    tool: ToolSpec, side: str, adapt: Callable[[JsonObject], None], listed: Spec, types: SpecTypes
) -> JsonObject:
    """Nested objects are closed, so that a field which the user deletes stays out."""
    schema = copy.deepcopy(
        {key: each for key, each in tool.sides[side].schema.items() if key[:2] != "x-"}
    )
    adapt(schema)
    adapted: Any = {side: SchemaSpec(schema=schema, is_raw=True)}
    return checked_fields(replace(tool, **adapted), side, listed, types, closes=True)


def _withhold_declared(value: Any) -> None:
    """Give each open object `others_except`, so that a field which the user deletes stays out."""
    field = mapping(value)
    if (
        isinstance(field.get("fields"), dict)
        and field["fields"]
        and field.get("additionalProperties") is True
    ):
        del field["additionalProperties"]
        field["others_except"] = list(field["fields"])
    for each in members_of(value).values():
        _withhold_declared(each)


def _without_defaults(schema: JsonObject) -> None:
    """A spec's default is sent with each call, and a server may tell that from a value left out."""
    for _, node in subschemas(schema):
        if (default := node.pop("default", None)) is not None and MASK not in as_text(default):
            _add_sentence(node, f"Default: {short_json(default, 200)}.")


def _add_sentence(node: JsonObject, sentence: str) -> None:
    said = str(node.get("description", "")).rstrip()
    node["description"] = f"{said}{'.' * said[-1:].isalnum()} {sentence}".lstrip()


def _without_filters(schema: JsonObject) -> None:
    """Change an output's schema so that only a value's type can make it invalid."""
    for keyword in ("title", "description"):  # a spec has no place for those of a whole result
        schema.pop(keyword, None)
    own = (UNTRUSTED_FIELD, INVALID_FIELD)  # as another toolcast server has
    if "properties" in schema:
        schema["properties"] = without(schema["properties"], *own)
        schema["required"] = [name for name in schema.get("required", ()) if name not in own]
    for _, node in list(subschemas(schema)):
        if values := node.get("enum", [node["const"]] if "const" in node else []):
            known = ", ".join(cut(as_text(each), 40) for each in values[:_KNOWN_VALUES])
            more = " and more" if values[_KNOWN_VALUES:] else ""
            _add_sentence(node, f"Known values: {known}{more}.")
        for keyword in _FILTERS:
            node.pop(keyword, None)
        if "oneOf" in node and "anyOf" not in node:  # without those, a value may fit several
            node["anyOf"] = node.pop("oneOf")
