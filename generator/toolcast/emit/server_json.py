"""`server.json`: the entry for the MCP Registry, which tells hosts what settings to ask for."""

import re

from ..schema.shape import Shape
from ..schema.values import JsonObject, as_text, without_nulls
from ..spec import Spec

_SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
_OWN_METADATA = "io.modelcontextprotocol.registry/publisher-provided"
# The registry refuses any other repository: another host, a folder, or a subgroup of GitLab.
_REPOSITORY = re.compile(r"https?://(?:www\.)?(github|gitlab)\.com/[\w.-]+/[\w.-]+/?", re.ASCII)


def server_json(spec: Spec, registry: JsonObject, notice: str) -> JsonObject:
    """`registry` is the spec's `server.registry`."""
    package = {
        "registryType": "pypi",
        "identifier": registry["package"],
        "version": spec.version,
        "runtimeHint": "uvx",
        "transport": {"type": "stdio"},
        "environmentVariables": _variables(spec),
    }
    entry: JsonObject = {
        "_meta": {_OWN_METADATA: {"notice": notice}},
        "$schema": _SCHEMA,
        **{key: registry[key] for key in ("name", "title", "description") if key in registry},
        "version": spec.version,
    }
    url = registry.get("repository", "")
    if known := _REPOSITORY.fullmatch(url):
        entry["repository"] = {"url": url, "source": known[1]}
    elif url.startswith("https://"):  # the only scheme that it takes here
        entry["websiteUrl"] = url
    return entry | {"packages": [package]}


def _variables(spec: Spec) -> list[JsonObject]:
    found = []
    if config := spec.config:
        root = config.fields.shape
        for name, shape in root.properties.items():
            facts = {"isRequired": name in root.required, "isSecret": name in config.secrets}
            found.append({"name": config.variables[name], **_described(shape), **facts})
    if spec.token_env:
        about = "The token that identifies the caller to this server."
        found.append({"name": spec.token_env, "description": about, "isSecret": True})
    return found


def _described(shape: Shape) -> JsonObject:
    default, choices = shape.get("default"), shape.choices
    described = {
        "description": shape.get("description"),
        "format": _format(shape),
        "default": None if default is None else as_text(default),
        "choices": choices and [as_text(choice) for choice in choices],
    }
    return without_nulls(described)


def _format(shape: Shape) -> str:
    if shape.is_only("integer") or shape.is_only("number"):
        return "number"
    return "boolean" if shape.is_only("boolean") else "string"
