"""Rendering the files that a user goes on to edit: a new project, or a class of handlers."""

import json
from collections.abc import Sequence
from importlib import metadata

from ..rules.probes import valid_call
from ..schema.values import JsonObject
from ..spec import Spec
from .python import statement
from .render import render
from .views import PackageView

# Each file of a project, with its template.
_FOR_A_CONTAINER = {"Dockerfile": "Dockerfile", ".dockerignore": "dockerignore"}
_IN_EVERY_PROJECT = {
    "pyproject.toml": "pyproject.toml",
    "Makefile": "Makefile",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".github/workflows/ci.yml": "ci.yml",
    **_FOR_A_CONTAINER,
}
_OF_THE_NOTES_SERVER = {
    "tools.yaml": "tools.yaml",
    "{name}_handlers/__init__.py": "__init__.py",
    "{name}_handlers/tools.py": "tools.py",
    "{name}_handlers/migrations/0001_notes.py": "migration.py",
    "tests/test_tools.py": "test_tools.py",
}


def render_project(name: str) -> dict[str, str]:
    """A new project, with a small server that keeps notes."""
    return _render(_OF_THE_NOTES_SERVER | _IN_EVERY_PROJECT, name, [f"{name}_handlers"])


def render_project_around(spec: Spec, code: Sequence[str]) -> dict[str, str]:
    """A project for a spec that exists. `code` is the file or folder of its handlers, if any."""
    files = {}
    if not spec.handlers:
        code = [f"{spec.name}_handlers"]
        files[f"{code[0]}/__init__.py"] = render("project/__init__.py", name=spec.name)
        files[f"{code[0]}/tools.py"] = render_handlers(spec)
    settings = valid_call(spec.config.fields.shape, ()) if spec.config else None
    files["tests/test_contract.py"] = render(
        "project/test_contract.py",
        name=spec.name,
        settings=statement("SETTINGS = ", settings or {}, 0),
    )
    return files | _render(_IN_EVERY_PROJECT, spec.name, code, spec)


def render_container(spec: Spec) -> dict[str, str]:
    return _render(_FOR_A_CONTAINER, spec.name, [], spec)


def ownership_line(registry: JsonObject) -> str:
    """What the MCP Registry looks for in a package's README, to know whose package it is."""
    return f"mcp-name: {registry['name']}"


def _render(
    templates: dict[str, str], name: str, code: Sequence[str], spec: Spec | None = None
) -> dict[str, str]:
    requirement = _requirement("toolcast[postgres]" if spec and spec.has_database else "toolcast")
    sources = [f"{name}_contract", *code]
    values: JsonObject = {"name": name, "sources": sources, "requirement": requirement}
    upstreams = spec.all_upstreams.values() if spec else ()
    values["forwards"] = any(each.kind == "server" for each in upstreams)
    registry = spec.registry if spec else None
    values["ownership"] = ownership_line(registry or {"name": f"com.example/{name}"})
    return {
        path.format(name=name): render(f"project/{template}", **values)
        for path, template in templates.items()
    }


def render_handlers(spec: Spec) -> str:
    view = PackageView(spec)
    for tool in spec.callables:
        view.add(tool)
    imports = {*view.imports["interface"], "UnimplementedError"} - {"AsyncContext"}
    return render("project/handlers.py", view=view, imports=sorted(imports))


def _requirement(name: str) -> str:
    """A requirement that installs toolcast from wherever this copy came.

    A bare name could fetch someone else's package.
    """
    installed = metadata.distribution("toolcast")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # pip 23 needs a host here
        return f"{name} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{name} @ {origin['url']}" if origin else f"{name}>={installed.version}"
