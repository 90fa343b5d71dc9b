"""A server's entry in the settings of each host."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import tomli_w

from ..schema.values import JsonObject, without_empty

_BEARER = "Authorization"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """How a host reaches a server: by `command` or by `url`."""

    name: str
    command: Sequence[str] = ()
    folder: str = ""
    """Where the command starts."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The variables whose values are written out."""
    references: Sequence[str] = ()
    """The variables that are only named, so that the host gets their values elsewhere."""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """By header, the variable that holds its token."""


@dataclass(frozen=True)
class HostFormat:
    file: str
    """Where the entry goes."""
    source: Literal["environment", "prompt", "none"]
    """Where the host gets the value of a reference. With `none`, the entry has a blank for it."""
    reference: str = ""
    """What stands for a variable in a text. A host that has this expands any `$` so."""


# Without `:-`, Gemini CLI and Claude Code would pass on an unset variable's name as its value.
HOSTS = {
    "codex": HostFormat("~/.codex/config.toml", "environment"),
    "gemini-cli": HostFormat("~/.gemini/settings.json", "environment", "${NAME:-}"),
    "claude-code": HostFormat(".mcp.json", "environment", "${NAME:-}"),
    "claude-desktop": HostFormat("claude_desktop_config.json (Settings, Developer)", "none"),
    "cursor": HostFormat("~/.cursor/mcp.json", "environment", "${env:NAME}"),
    "vscode": HostFormat(".vscode/mcp.json", "prompt", "${input:NAME}"),
}


def render_entry(host: str, entry: Entry) -> str:
    """The text of a settings file that holds only this server."""
    if host == "codex":
        return tomli_w.dumps({"mcp_servers": {entry.name: _for_codex(entry)}})
    servers = {entry.name: _as_json(HOSTS[host], entry)}
    settings: JsonObject = {"mcpServers": servers}
    if host == "vscode":
        asked = [*entry.references, *entry.headers.values()]
        prompt = {"type": "promptString", "password": True}
        inputs = [{"id": name, "description": name, **prompt} for name in asked]
        settings = without_empty({"inputs": inputs, "servers": servers})
    return json.dumps(settings, indent=2) + "\n"


def _for_codex(entry: Entry) -> JsonObject:
    headers = dict(entry.headers)
    remote = {"bearer_token_env_var": headers.pop(_BEARER, ""), "env_http_headers": headers}
    local = {"env_vars": list(entry.references), "env": dict(entry.values)}
    return without_empty({**_place(entry), **local, **remote})


def _as_json(host: HostFormat, entry: Entry) -> JsonObject:
    def reference(name: str) -> str:
        return host.reference.replace("NAME", name)

    headers = {
        header: ("Bearer " if header == _BEARER else "") + reference(name)
        for header, name in entry.headers.items()
    }
    env = {**entry.values, **{name: reference(name) for name in entry.references}}
    kind = "http" if entry.url else "stdio"
    return without_empty({"type": kind, **_place(entry), "env": env, "headers": headers})


def _place(entry: Entry) -> JsonObject:
    program, *arguments = entry.command or [""]
    return {"command": program, "args": arguments, "cwd": entry.folder, "url": entry.url}
