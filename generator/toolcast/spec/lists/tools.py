"""Reading a server's `tools/list` into the same model as a spec, to audit, compare or import it."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from ...schema.faults import find_fault
from ...schema.values import JsonObject, cut, loads, mapping, without_nulls
from ..format import check_entry, part_of_format
from ..model import InvalidTool, PromptSpec, ResourceSpec, SchemaSpec, Spec, ToolSpec
from ..source.diagnostics import InputError
from ..traits.deprecated import read_notice
from .others import LISTS, read_others

RAW_KEYS = {
    "title": "title",
    "description": "description",
    "inputSchema": "input_schema",
    "outputSchema": "output_schema",
    "annotations": "annotations",
    "icons": "icons",
    "_meta": "meta",
}
"""Each member of a published tool, and the spec key that holds it as written."""
_SERVER_KEYS = {
    "title": "title",
    "description": "description",
    "websiteUrl": "website",
    "icons": "icons",
}


def read_lists(text: str, source: str) -> dict[str, list[Any]]:
    """The tools of a saved array, result or JSON-RPC reply, and any other lists beside them."""
    hint = 'Give a saved tools/list: [...], {"tools": [...]} or {"result": {"tools": [...]}}.'
    try:
        value = loads(text, exact=False)
    except ValueError as error:
        raise InputError.of(source, "bad-json", str(error), hint) from None
    if "error" in mapping(value):
        raise InputError.of(source, "not-a-tool-list", "this is an error reply", hint)
    if {"criteria", "findings"} <= mapping(value).keys():
        raise InputError.of(source, "not-a-tool-list", "this is an audit's report", hint)
    result = mapping(value).get("result", value)
    page = result if isinstance(result, dict) else {"tools": result}
    if page.get("nextCursor"):
        hint = "Join the pages into one list without nextCursor, or name the live server."
        raise InputError.of(source, "not-a-tool-list", "this is only one page of the list", hint)
    if not isinstance(page.get("tools"), list):
        raise InputError.of(source, "not-a-tool-list", "no list of tools is in this file", hint)
    return {name: page[name] for name in ("tools", *LISTS) if isinstance(page.get(name), list)}


def spec_of_listing(
    entries: list[Any],
    source: str,
    name: str,
    version: str = "0.1.0",
    instructions: str | None = None,
) -> Spec:
    """A spec for a list of tools.

    A tool that no server could enforce is set aside in `invalid`, so that an audit can go on.
    """
    tools: dict[str, ToolSpec] = {}
    invalid = []
    changes: Counter[str] = Counter()
    for index, entry in enumerate(entries):
        given = mapping(entry).get("name")
        label = given if isinstance(given, str) and 0 < len(given) <= 200 else f"#{index + 1}"
        try:
            if label != given:
                raise ValueError("it needs a name of 1 to 200 characters")
            if label in tools:
                raise ValueError("an earlier tool has this name")
            tools[label] = _tool(label, _as_declared(entry, changes))
        except ValueError as error:
            invalid.append(InvalidTool(name=label, problem=str(error), published=entry))
    return Spec(
        source=source,
        name=server_name(name),
        version=version,
        instructions=instructions,
        enforce=False,
        shows_only_tools=True,
        tools=tuple(tools.values()),
        invalid=tuple(invalid),
        as_listed=entries,
        warnings=tuple(
            f"{change} ({count} {'tool' if count == 1 else 'tools'})"
            for change, count in changes.items()
        ),
    )


def with_others(spec: Spec, lists: Mapping[str, list[Any]], info: JsonObject) -> Spec:
    """Add a server's resources and prompts, and its own `info`, to the spec of its tools."""
    others = list(read_others({name: lists[name] for name in LISTS if name in lists}))
    known = part_of_format("server").properties
    about = {
        key: info[member]
        for member, key in _SERVER_KEYS.items()
        if known[key].accepts(info.get(member))
    }
    return replace(
        spec,
        resources=tuple(each for each in others if isinstance(each, ResourceSpec)),
        prompts=tuple(each for each in others if isinstance(each, PromptSpec)),
        invalid=(*spec.invalid, *(each for each in others if isinstance(each, InvalidTool))),
        shows_only_tools=lists.keys().isdisjoint(LISTS),
        **about,
    )


def server_name(text: str) -> str:
    """The nearest thing to `text` that a spec allows as a server's name."""
    name = "_".join(re.findall("[a-z0-9]+", text.lower()))
    if not name[:1].isalpha() or name == "toolcast":
        name = f"server_{name}"
    return name[:48].strip("_")


def _as_declared(entry: JsonObject, changes: Counter[str]) -> JsonObject:
    """A published tool as a spec would declare it. `changes` counts what had to be altered."""

    def only_known(value: Any, known: Container[str], kind: str) -> Any:
        if not isinstance(value, dict):
            return value
        given = without_nulls(value)
        changes.update(f"dropped the {kind} {cut(key)!r}" for key in given if key not in known)
        return {key: item for key, item in given.items() if key in known}

    published = only_known(entry, {*RAW_KEYS, "name"}, "unsupported member")
    declared = {RAW_KEYS[key]: value for key, value in published.items() if key != "name"}
    if "annotations" in declared:
        known = part_of_format("tool").properties["annotations"].properties
        declared["annotations"] = only_known(declared["annotations"], known, "non-MCP annotation")
    schema = declared.setdefault("input_schema", {})
    if isinstance(schema, dict) and "type" not in schema:
        changes["added `type: object`, which MCP requires of an input schema"] += 1
        declared["input_schema"] = {"type": "object", **schema}
    check_entry("tool", declared)
    return declared


def _tool(name: str, declared: JsonObject) -> ToolSpec:
    sides = {}
    for member in ("inputSchema", "outputSchema"):
        if (schema := declared.get(RAW_KEYS[member])) is not None:
            if fault := find_fault(schema, of_any_type=member == "outputSchema"):
                raise ValueError(f"{member} {fault}")
            sides[member] = SchemaSpec(schema=schema, is_raw=True)
    return ToolSpec(
        key=name,
        name=name,
        input=sides["inputSchema"],
        output=sides.get("outputSchema"),
        deprecated=read_notice(declared.get("description", "")),
        **{key: value for key, value in declared.items() if not key.endswith("_schema")},
    )
