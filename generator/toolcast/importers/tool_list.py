"""Writes a server's tools, resources and prompts as a spec that publishes exactly the same."""

from dataclasses import replace

from ..runtime.support.uris import UriTemplate, without_names
from ..schema.values import JsonObject, without_nulls
from ..spec.lists.tools import RAW_KEYS
from ..spec.model import SECTIONS, InvalidTool, ResourceSpec, Spec, ToolSpec
from ..spec.references import literally
from ..spec.resolve import parse_spec
from ..spec.source.diagnostics import Diagnostic, InputError, Place
from .declared import with_declared_forms
from .yaml_text import dump

_HEADER = """\
# Imported by toolcast: each tool is published exactly as the server listed it.
# `toolcast lint` shows what to tighten.
"""
_DECLARED_HEADER = """\
# Imported by toolcast: each tool takes the calls that it took before.
# `toolcast lint` shows what to tighten.
"""


def importable(listed: Spec) -> Spec:
    """Mark as invalid each resource whose URI a generated server could not match."""
    resources: dict[str, ResourceSpec] = {}
    invalid = list(listed.invalid)
    for resource in listed.resources:
        try:
            UriTemplate(resource.uri)
            if resources.setdefault(without_names(resource.uri), resource) is not resource:
                raise ValueError("an earlier resource has this URI")
        except ValueError as error:
            invalid.append(InvalidTool(name=resource.label, problem=str(error), published=None))
    return replace(listed, resources=tuple(resources.values()), invalid=tuple(invalid))


def refuse_invalid(listed: Spec) -> None:
    if listed.invalid:
        hint = "Mend the server's schema, or pass --skip-invalid to import the other tools."
        raise InputError(
            Diagnostic(Place(listed.source), "invalid-tool", f"{tool.name}: {tool.problem}", hint)
            for tool in listed.invalid
        )


def import_spec(
    listed: Spec, *, skip_invalid: bool, declared: bool = False, handlers: str | None = None
) -> str:
    """The text of the spec. `handlers` is the value for `server.handlers`."""
    if not skip_invalid:
        refuse_invalid(listed)
    about = {key: getattr(listed, key) for key in ("title", "description", "website", "icons")}
    server = {
        "name": listed.name,
        "version": listed.version,
        **about,
        "contract": "report",
        "handlers": handlers,
        "instructions": literally(listed.instructions or "") or None,
    }
    tools = {
        tool.name: {RAW_KEYS[key]: value for key, value in tool.published.items() if key != "name"}
        for tool in listed.tools
    }
    document: JsonObject = {"format": 1, "server": without_nulls(server), "tools": tools}
    for offer in (*listed.resources, *listed.prompts):
        section = document.setdefault(SECTIONS[offer.kind], {})
        section[offer.key] = resource_or_prompt(offer, listed)
    text = dump(document)
    # Read it back: an import is lossless or it is refused.
    written = parse_spec(text, f"the import of {listed.source}")
    for before, after in zip(listed.callables, written.callables, strict=True):
        if before.published != after.published:
            message = f"{before.label} does not survive YAML"
            raise InputError.of(listed.source, "invalid-tool", message)
    if declared:
        return _DECLARED_HEADER + dump(with_declared_forms(document, listed))
    return _HEADER + text


def resource_or_prompt(offer: ToolSpec, listed: Spec) -> JsonObject:
    """Its entry in the spec. Each argument is a string, as a list gives no types."""
    root = offer.input.shape
    fields = {}
    for name, shape in root.properties.items():
        field = fields[name] = dict(shape.node)
        if description := shape.get("description"):
            field["description"] = literally(description, listed.by_name)
        if name not in root.required:
            field["optional"] = True
    address = {}
    if isinstance(offer, ResourceSpec):
        address = {"uri": offer.uri, "name": offer.listed_name, "mime": offer.mime}
    members = ("title", "description", "annotations", "icons", "meta")
    return without_nulls(
        address | {key: getattr(offer, key) for key in members} | {"input": fields or None}
    )
