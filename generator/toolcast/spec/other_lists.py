"""A server's lists of resources and prompts, read into the same model as a spec."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ..runtime.uris import EXPRESSION
from ..schema.shape import Shape
from ..schema.values import JsonObject
from ..schema.violations import find_violations
from .format import format_shape
from .model import InvalidTool, PromptSpec, ResourceSpec, SchemaSpec, ToolSpec

LISTS = {
    "resources": "resources/list",
    "resourceTemplates": "resources/templates/list",
    "prompts": "prompts/list",
}
"""Each list's member in a result, and the method that gives it."""

_TEXT = {"type": "string"}


@cache
def part_of_format(name: str) -> Shape:
    return Shape({"$ref": f"#/$defs/{name}", "$defs": format_shape().node["$defs"]})


def read_others(
    lists: Mapping[str, list[Any]],
) -> Iterator[ResourceSpec | PromptSpec | InvalidTool]:
    keys: set[tuple[str, str]] = set()
    for member, entries in lists.items():
        kind = "prompt" if member == "prompts" else "resource"
        for number, entry in enumerate(entries, 1):
            given = (
                {k: v for k, v in entry.items() if v is not None} if isinstance(entry, dict) else {}
            )
            name = given.get("name")
            key = name[:190] if isinstance(name, str) and name else f"#{number}"
            while kind == "resource" and (kind, key) in keys:  # only its URI need be unique
                key = f"{key}_{number}"
            try:
                if (kind, key) in keys or not (isinstance(name, str) and name):
                    raise ValueError("it needs a name of its own")
                keys.add((kind, key))
                yield _prompt(name, given) if kind == "prompt" else _resource(key, given)
            except ValueError as error:
                yield InvalidTool(name=f"{kind}:{key}", problem=str(error), published=entry)


def as_listed(other: ToolSpec) -> ToolSpec:
    """A resource or prompt with no more than its entry in a list tells."""
    entry = other.published
    return _prompt(other.name, entry) if other.kind == "prompt" else _resource(other.key, entry)


def _checked(kind: str, entry: JsonObject, **more: Any) -> JsonObject:
    """The members that a spec has keys for, under those keys."""
    forms = {key: entry.get(key) for key in ("title", "description", "icons")}
    forms = {
        k: v for k, v in (forms | {"meta": entry.get("_meta")} | more).items() if v is not None
    }
    if violations := find_violations(part_of_format(kind), forms):
        raise ValueError(violations[0].message().removesuffix("."))
    return forms


def _texts(fields: Mapping[str, JsonObject], required: list[str]) -> SchemaSpec:
    """The arguments of a resource or prompt, of which a list tells only the names."""
    schema = {"type": "object", "properties": fields, "required": required}
    return SchemaSpec(schema=schema, is_raw=True)


def _resource(key: str, entry: JsonObject) -> ResourceSpec:
    uri, mime = entry.get("uriTemplate", entry.get("uri")), entry.get("mimeType") or None
    forms = _checked("resource", entry, uri=uri, mime=mime, annotations=entry.get("annotations"))
    is_required = {
        name.strip("+#./;?&*"): not expression.startswith(("?", "&", "/"))
        for expression in EXPRESSION.findall(forms["uri"])
        for name in expression.split(",")
    }
    required = [name for name in is_required if is_required[name]]
    fields = _texts(dict.fromkeys(is_required, _TEXT), required)
    listed_name = None if entry["name"] == key else entry["name"]
    return ResourceSpec(key=key, name=key, listed_name=listed_name, input=fields, **forms)


def _prompt(name: str, entry: JsonObject) -> PromptSpec:
    arguments = entry.get("arguments", [])
    if not isinstance(arguments, list) or not all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in arguments
    ):
        raise ValueError("each of its arguments needs a name")
    fields = {
        each["name"]: _TEXT | {k: str(each[k]) for k in ("title", "description") if each.get(k)}
        for each in arguments
    }
    required = [each["name"] for each in arguments if each.get("required")]
    forms = _checked("prompt", entry)
    return PromptSpec(key=name, name=name, input=_texts(fields, required), **forms)
