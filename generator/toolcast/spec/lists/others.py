"""Reading a server's lists of resources and prompts into the same model as a spec."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...runtime.support.uris import EXPRESSION
from ...runtime.wire.lists import LISTS as ALL_LISTS
from ...schema.values import JsonObject, mapping, without, without_nulls
from ..format import check_entry
from ..model import InvalidTool, PromptSpec, ResourceSpec, SchemaSpec, ToolSpec

LISTS = without(ALL_LISTS, "tools")

_TEXT = {"type": "string"}
_KEY_CHARS = 190  # a key may have 200, and this leaves room for a number


def read_others(
    lists: Mapping[str, list[Any]],
) -> Iterator[ResourceSpec | PromptSpec | InvalidTool]:
    """Each entry of the lists. One that no server could serve becomes an InvalidTool."""
    keys: set[tuple[str, str]] = set()
    for member, entries in lists.items():
        kind = "prompt" if member == "prompts" else "resource"
        for number, entry in enumerate(entries, 1):
            given = without_nulls(mapping(entry))
            name = given["name"] if isinstance(given.get("name"), str) else ""
            key = name[:_KEY_CHARS] or f"#{number}"
            while kind == "resource" and (kind, key) in keys:  # only its URI need be unique
                key = f"{key}_{number}"
            try:
                if (kind, key) in keys or not name:
                    raise ValueError("it needs a name of its own")
                keys.add((kind, key))
                yield _prompt(name, given) if kind == "prompt" else _resource(key, given)
            except ValueError as error:
                yield InvalidTool(name=f"{kind}:{key}", problem=str(error), published=entry)


def as_listed(other: ToolSpec) -> ToolSpec:
    """A resource or prompt, reduced to what its entry in a list would tell."""
    entry = other.published
    return _prompt(other.name, entry) if other.kind == "prompt" else _resource(other.key, entry)


def _as_declared(kind: str, entry: JsonObject, **more: Any) -> JsonObject:
    """An entry as a spec would declare it. Raises ValueError if that does not fit the format."""
    shared = {key: entry.get(key) for key in ("title", "description", "icons")}
    declared = without_nulls(shared | {"meta": entry.get("_meta")} | more)
    check_entry(kind, declared)
    return declared


def _string_arguments(fields: Mapping[str, JsonObject], required: list[str]) -> SchemaSpec:
    """The input of a resource or prompt. A list gives no types, so every argument is a string."""
    schema = {"type": "object", "properties": fields, "required": required}
    return SchemaSpec(schema=schema, is_raw=True)


def _resource(key: str, entry: JsonObject) -> ResourceSpec:
    uri, mime = entry.get("uriTemplate", entry.get("uri")), entry.get("mimeType") or None
    declared = _as_declared(
        "resource", entry, uri=uri, mime=mime, annotations=entry.get("annotations")
    )
    # In a URI template, a variable of the query or an extra path segment may be left out.
    is_required = {
        name.strip("+#./;?&*"): not expression.startswith(("?", "&", "/"))
        for expression in EXPRESSION.findall(declared["uri"])
        for name in expression.split(",")
    }
    required = [name for name in is_required if is_required[name]]
    fields = _string_arguments(dict.fromkeys(is_required, _TEXT), required)
    listed_name = None if entry["name"] == key else entry["name"]
    return ResourceSpec(key=key, name=key, listed_name=listed_name, input=fields, **declared)


def _prompt(name: str, entry: JsonObject) -> PromptSpec:
    arguments = entry.get("arguments", [])
    if not isinstance(arguments, list) or not all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in arguments
    ):
        raise ValueError("each of its arguments needs a name")
    fields = {}
    for each in arguments:
        prose = {key: str(each[key]) for key in ("title", "description") if each.get(key)}
        fields[each["name"]] = _TEXT | prose
    required = [each["name"] for each in arguments if each.get("required")]
    declared = _as_declared("prompt", entry)
    return PromptSpec(key=name, name=name, input=_string_arguments(fields, required), **declared)
