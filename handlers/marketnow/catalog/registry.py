"""The official MCP Registry's format: one entry into a listing."""

import posixpath
import re
from datetime import datetime
from typing import Any

from marketnow_contract import models
from toolcast.runtime import Checker, JsonObject

from ..values import member, timestamp
from .install import declared_install
from .skills import Listing
from .words import short_slug, slug

_OFFICIAL = "io.modelcontextprotocol.registry/official"
_URL = re.compile(r"https?://[!-~]{1,490}")
_SUBDOMAINS = ("mcp", "www", "api")
_UNDATED = "1970-01-01T00:00:00Z"


def _object(*required: str, **members: JsonObject) -> JsonObject:
    # The registry's encoder writes null, or "", for much that is absent.
    return {"type": ["object", "null"], "properties": members, "required": list(required)}


def _list_of(item: JsonObject) -> JsonObject:
    return {"type": ["array", "null"], "items": item | {"type": "object"}}


_TEXT = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "null"]}
_INPUTS = _list_of(
    _object(name=_TEXT_OR_NULL, value=_TEXT_OR_NULL, default=_TEXT_OR_NULL, valueHint=_TEXT_OR_NULL)
)
_SERVER = {
    **_object(
        "name",
        "description",
        name={"type": "string", "pattern": "^[A-Za-z0-9.-]+/[A-Za-z0-9._-]+$", "maxLength": 200},
        description=_TEXT,
        title=_TEXT_OR_NULL,
        version=_TEXT_OR_NULL,
        websiteUrl=_TEXT_OR_NULL,
        repository=_object(url=_TEXT_OR_NULL),
        remotes=_list_of(_object("type", "url", type=_TEXT, url=_TEXT, headers=_INPUTS)),
        packages=_list_of(
            _object(
                "registryType",
                "identifier",
                registryType=_TEXT,
                identifier=_TEXT,
                version=_TEXT_OR_NULL,
                transport=_object(),
                packageArguments=_INPUTS,
                runtimeArguments=_INPUTS,
                environmentVariables=_INPUTS,
            )
        ),
    ),
    "type": "object",
}
_STATE = _object(
    status={"enum": ["active", "deprecated", "deleted"]},
    isLatest={"type": "boolean"},
    publishedAt={"type": "string", "format": "date-time"},
)
SERVER = Checker(_SERVER)
ENTRY = Checker(
    _object("server", server=_SERVER, _meta=_object(**{_OFFICIAL: _STATE})) | {"type": "object"}
)


def state_of(entry: JsonObject) -> JsonObject:
    """Its status and date. Other registries may give neither, and then it counts as current."""
    said = member(entry, "_meta", _OFFICIAL) or {}
    return {"status": "active", "isLatest": True, "publishedAt": _UNDATED} | said


def listing_of(entry: JsonObject) -> Listing:
    """For an entry that `ENTRY` accepts. ValueError or OverflowError for a date out of range."""
    server = entry["server"]
    namespace, _, name = server["name"].partition("/")
    labels = namespace.lower().split(".")
    owner = slug(next((each for each in labels[::-1] if each not in _SUBDOMAINS), ""))
    short = slug(name)
    # Dozens of servers are named `mcp`, so the slug starts with the owner.
    handle = slug(short if f"{short}-".startswith(f"{owner}-") else f"{owner}-{short}") or "skill"
    repository = server.get("repository") or {}
    links = [repository.get("url"), server.get("websiteUrl")]
    return Listing(
        source="registry",
        key=server["name"],
        slug=short_slug(handle),
        name=(server.get("title") or "").strip() or handle,
        description=server["description"],
        version=server.get("version"),
        url=next((link for link in links if _URL.fullmatch(link or "")), None),
        folder=_folder(repository.get("subfolder")),
        install=declared_install(server, handle),
        capabilities=_declared_capabilities(server),
        published_at=timestamp(datetime.fromisoformat(state_of(entry)["publishedAt"].upper())),
    )


def _folder(declared: object) -> str | None:
    path = posixpath.normpath(f"/{declared}") if isinstance(declared, str) else ""
    return path.strip("/") or None


def _declared_capabilities(server: JsonObject) -> dict[str, models.Capability]:
    remotes, packages = server.get("remotes") or [], server.get("packages") or []
    groups = ("headers", "environmentVariables", "packageArguments", "runtimeArguments")
    inputs = [item for part in remotes + packages for key in groups for item in _dicts(part, key)]
    evidence = {
        "network": [f"remote {remote['url']}" for remote in remotes],
        "credentials": [f"secret {item.get('name')}" for item in inputs if item.get("isSecret")],
        "filesystem": [
            f"path {item.get('name') or item.get('valueHint') or 'argument'}"
            for item in inputs
            if item.get("format") == "filepath"
        ],
    }
    return {
        name: {"status": "declared", "evidence": [text[:200] for text in dict.fromkeys(found)][:5]}
        for name, found in evidence.items()
        if found
    }


def _dicts(holder: JsonObject, key: str) -> list[Any]:
    found = holder.get(key)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
