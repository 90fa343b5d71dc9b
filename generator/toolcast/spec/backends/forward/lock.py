"""The lock file beside a spec, which pins what each of its MCP servers has listed."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ....runtime.contract.tool import Kind
from ....runtime.wire.lists import LISTS
from ....schema.hidden import escape_hidden
from ....schema.shape import Shape
from ....schema.values import JsonObject, loads, mapping
from ...source.diagnostics import InputError
from ...source.files import decode
from ...source.project import Project

_FORMAT = 1
_ABOUT = "Written by toolcast import --forward. It pins what each server listed. Commit it."
_OBJECT = {"type": "object"}
_TABLE = {"type": "object", "additionalProperties": _OBJECT}
_SERVER = {
    "type": "object",
    "properties": {
        "listed": _OBJECT | {"properties": {member: {"type": "array"} for member in LISTS}},
        "written": _TABLE
        | {
            "properties": dict.fromkeys(
                ("tools", "resources", "prompts", "types", "config"), _TABLE
            )
        },
        "deleted": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["listed", "written", "deleted"],
    "additionalProperties": False,
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "format": {"const": _FORMAT},
        "upstreams": _OBJECT | {"additionalProperties": _SERVER},
    },
    "required": ["format", "upstreams"],
}
_KINDS: dict[str, tuple[Kind, str]] = {
    "tools": ("tool", "name"),
    "resources": ("resource", "uri"),
    "resourceTemplates": ("resource", "uriTemplate"),
    "prompts": ("prompt", "name"),
}


@dataclass(frozen=True)
class Locked:
    """One server's part of the lock file."""

    listed: JsonObject
    """Its `server` info and `instructions`, and each of its lists."""
    written: JsonObject = field(default_factory=dict)
    """What the import wrote for it, before anyone edited that."""
    deleted: list[str] = field(default_factory=list)
    """What the user has deleted. It stays out, even if it leaves the server and comes back."""

    @cached_property
    def entries(self) -> dict[tuple[Kind, str], JsonObject]:
        return entries_of(self.listed)


_read: WeakKeyDictionary[Project, dict[str, Locked]] = WeakKeyDictionary()


def entries_of(listed: JsonObject) -> dict[tuple[Kind, str], JsonObject]:
    """Each entry of a server's lists, by its kind and by its name or URI. The first counts."""
    found: dict[tuple[Kind, str], JsonObject] = {}
    for member, (kind, key) in _KINDS.items():
        for entry in map(mapping, listed.get(member, ())):
            found.setdefault((kind, str(entry.get(key))), entry)
    return found


def lock_path(spec: Path) -> Path:
    return spec.with_name(f"{spec.stem}.mcp.lock")


def read_lock(project: Project) -> dict[str, Locked]:
    """By the upstream's name. It is empty if there is no lock file."""
    if project not in _read:
        path = lock_path(project.spec)
        try:
            _read[project] = _parsed(
                decode(project.read(path), project.label(path)), project.label(path)
            )
        except OSError as error:
            if path.name in project.entries(path.parent):
                raise InputError.of(
                    project.label(path), "unreadable", str(error.strerror)
                ) from None
            _read[project] = {}
    return _read[project]


def _parsed(text: str, label: str) -> dict[str, Locked]:
    try:
        value: Any = loads(text, exact=False)
    except ValueError:
        value = None
    if type(mapping(value).get("format")) is int and value["format"] > _FORMAT:
        raise InputError.of(label, "bad-lock", "a newer toolcast wrote it", "Upgrade toolcast.")
    if not Shape(_SCHEMA).accepts(value):
        hint = (
            "Restore it from version control. Or delete it, and pin again with `import --update`."
        )
        raise InputError.of(label, "bad-lock", "it is not as toolcast wrote it", hint)
    return {name: Locked(**each) for name, each in value["upstreams"].items()}


def lock_data(servers: dict[str, Locked]) -> bytes:
    """Each value has a line, and nothing is invisible, so that a review shows every change."""
    upstreams = {name: vars(each) for name, each in servers.items()}
    value = {"about": _ABOUT, "format": _FORMAT, "upstreams": upstreams}
    return f"{escape_hidden(json.dumps(value, indent=1, ensure_ascii=False))}\n".encode()
