"""What a repository's manifests declare, and the install command that follows from them."""

import posixpath
import re
import tomllib

from toolcast.runtime import JsonObject

from ..catalog import registry
from ..catalog.install import Install, command_line, declared_install
from ..values import json_or_none, member
from .archive import Archive

_SCRIPT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


def package_json(data: bytes) -> JsonObject | None:
    """With `scripts` always an object. None if it is not a JSON object."""
    if not isinstance(manifest := json_or_none(data), dict):
        return None
    scripts = manifest.get("scripts")
    return manifest | {"scripts": scripts if isinstance(scripts, dict) else {}}


def pyproject(data: bytes) -> JsonObject:
    """Empty if it is not TOML."""
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}


def install_of(full_name: str, archive: Archive, slug: str) -> Install | None:
    """Prefers to run the reviewed commit itself, since a published package may differ from it."""
    server = json_or_none(archive.files.get("server.json", b""))
    declared = None if registry.SERVER.problems(server) else declared_install(server, slug)
    if archive.commit:
        line = _npm(f"github:{full_name}#{archive.commit}", archive) or _python(
            f"git+https://github.com/{full_name}@{archive.commit}", archive
        )
        if line:
            needs = declared.needs if declared and declared.package else []
            return Install(line, needs, is_pinned=True)
    return declared


def _npm(source: str, archive: Archive) -> str | None:
    manifest = package_json(archive.files.get("package.json", b"")) or {}
    declared = manifest.get("bin")
    programs = list(declared.values()) if isinstance(declared, dict) else [declared]
    if len(programs) != 1 or not isinstance(programs[0], str):
        return None
    exists = posixpath.normpath(programs[0]) in archive.files or "prepare" in manifest["scripts"]
    return command_line("npx", "-y", source) if exists else None


def _python(source: str, archive: Archive) -> str | None:
    declared = member(pyproject(archive.files.get("pyproject.toml", b"")), "project", "scripts")
    scripts = list(filter(_SCRIPT.fullmatch, declared)) if isinstance(declared, dict) else []
    if len(scripts) > 1:
        scripts = [name for name in scripts if "mcp" in name]
    return command_line("uvx", "--from", source, scripts[0]) if len(scripts) == 1 else None
