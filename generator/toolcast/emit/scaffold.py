"""Rendering the files that a user goes on to edit: a new project, or a class of handlers."""

import json
from importlib import metadata

from ..spec import Spec
from .render import render
from .views import PackageView

_FILES = {
    "tools.yaml": "tools.yaml",
    "{name}_handlers/__init__.py": "__init__.py",
    "{name}_handlers/tools.py": "tools.py",
    "{name}_handlers/migrations/0001_notes.py": "migration.py",
    "tests/test_tools.py": "test_tools.py",
    "pyproject.toml": "pyproject.toml",
    "Makefile": "Makefile",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".github/workflows/ci.yml": "ci.yml",
}


def render_project(name: str) -> dict[str, str]:
    values = {"name": name, "requirement": _requirement()}
    return {
        path.format(name=name): render(f"project/{template}", **values)
        for path, template in _FILES.items()
    }


def render_handlers(spec: Spec) -> str:
    view = PackageView(spec)
    for tool in spec.offers:
        view.add(tool)
    imports = sorted({*view.imports["interface"], "UnimplementedError"}) if view.handled else []
    return render("project/handlers.py", view=view, imports=imports)


def _requirement() -> str:
    """A requirement that installs toolcast from wherever this copy came.

    A bare name could fetch someone else's package.
    """
    installed = metadata.distribution("toolcast")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # pip 23 needs a host here
        return f"toolcast @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"toolcast @ {origin['url']}" if origin else f"toolcast>={installed.version}"
