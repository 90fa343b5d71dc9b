"""Rendering the files of a generated package, in memory."""

import json
from collections.abc import Callable

from ..runtime.support.version import RUNTIME_NEEDED
from ..schema.hidden import escape_hidden
from ..schema.values import JsonObject
from ..spec import Spec
from .openapi import openapi
from .reference import errors_json
from .render import render
from .server_json import server_json
from .tree import MARKER
from .views import PackageView

_MODULES = ("__init__", "schemas", "models", "validators", "registry", "interface", "__main__")


def notice(spec: Spec) -> str:
    return f"{MARKER} from {spec.name}'s tools.yaml. DO NOT EDIT."


def render_package(spec: Spec, step: Callable[[], None] = lambda: None) -> dict[str, str]:
    """Every file but those in Markdown. `step` is called after each tool, to show progress."""
    view = PackageView(spec)
    for tool in spec.callables:
        view.add(tool)
        step()
    shared = {"view": view, "notice": notice(spec), "runtime_needed": RUNTIME_NEEDED}
    imports = view.imports
    modules = (*_MODULES, "files") if view.files else _MODULES
    files = {
        f"{module}.py": render(f"package/{module}.py", imports=imports.get(module), **shared)
        for module in modules
    }
    files["py.typed"] = render("package/py.typed", **shared)
    files["tools.json"] = _json(spec.listing | {"errors": errors_json(spec)})
    if any(tool.rest for tool in spec.tools):
        files["openapi.json"] = _json({"x-notice": notice(spec), **openapi(spec)})
    if spec.registry:
        files["server.json"] = _json(server_json(spec, spec.registry, notice(spec)))
    return files


def _json(value: JsonObject) -> str:
    return escape_hidden(json.dumps(value, indent=2, ensure_ascii=False)) + "\n"
