"""Writing a server's tools, resources and prompts as a spec that publishes exactly the same."""

from dataclasses import replace

from ..runtime.uris import UriTemplate, without_names
from ..schema.values import JsonObject
from ..spec.diagnostics import Diagnostic, InputError, Place
from ..spec.listing import RAW_KEYS
from ..spec.model import SECTIONS, InvalidTool, ResourceSpec, Spec, ToolSpec
from ..spec.references import literally
from ..spec.resolve import parse_spec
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
    """This sets aside, as invalid, each resource whose URI a server could not match."""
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


def import_spec(
    listed: Spec, *, skip_invalid: bool, declared: bool = False, handlers: str | None = None
) -> str:
    if listed.invalid and not skip_invalid:
        hint = "Mend the server's schema, or pass --skip-invalid to import the other tools."
        raise InputError(
            Diagnostic(Place(listed.source), "invalid-tool", f"{tool.name}: {tool.problem}", hint)
            for tool in listed.invalid
        )
    about = {key: getattr(listed, key) for key in ("title", "description", "website", "icons")}
    server = {"name": listed.name, "version": listed.version, **_given(about), "contract": "report"}
    server |= _given({"handlers": handlers})
    if listed.instructions:
        server["instructions"] = literally(listed.instructions)
    tools = {
        tool.name: {RAW_KEYS[key]: value for key, value in tool.published.items() if key != "name"}
        for tool in listed.tools
    }
    document: JsonObject = {"format": 1, "server": server, "tools": tools}
    for other in (*listed.resources, *listed.prompts):
        document.setdefault(SECTIONS[other.kind], {})[other.key] = _declared(other, listed)
    text = dump(document)
    # Read it back: an import is lossless or it is refused.
    written = parse_spec(text, f"the import of {listed.source}")
    for before, after in zip(listed.offers, written.offers, strict=True):
        if before.published != after.published:
            raise InputError.of(
                listed.source, "invalid-tool", f"{before.label} does not survive YAML"
            )
    if declared:
        return _DECLARED_HEADER + dump(with_declared_forms(document, listed))
    return _HEADER + text


def _declared(other: ToolSpec, listed: Spec) -> JsonObject:
    """A resource or prompt. Each argument is a string, as that is all that a list tells."""
    root = other.input.shape
    fields = {
        name: shape.node
        | _given({"description": literally(shape.get("description", ""), listed.by_name) or None})
        | ({} if name in root.required else {"optional": True})
        for name, shape in root.properties.items()
    }
    address = {}
    if isinstance(other, ResourceSpec):
        address = {"uri": other.uri, "name": other.listed_name, "mime": other.mime}
    members = ("title", "description", "annotations", "icons", "meta")
    return _given(
        address | {key: getattr(other, key) for key in members} | {"input": fields or None}
    )


def _given(members: JsonObject) -> JsonObject:
    return {key: value for key, value in members.items() if value is not None}
