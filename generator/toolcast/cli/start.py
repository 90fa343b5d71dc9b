"""`toolcast init`: writes a new project, or the rest of one around a spec that exists."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..emit.scaffold import ownership_line, render_container, render_project, render_project_around
from ..pipeline import build
from ..saving import save
from ..spec import InputError, Spec, load_spec, parse_spec
from ..spec.lists.tools import server_name
from ..spec.source.files import read_text
from .output import plural, warn

_MAX_NAME_CHARS = 24  # with a tool's name after it, this stays inside every host's limit


def init(
    directory: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            help="A new folder, which the server is named after, or one that has a tools.yaml.",
        ),
    ],
) -> None:
    """Start a working project: spec, handlers, test, Makefile, Dockerfile and CI workflow."""
    if (directory / "tools.yaml").exists():
        _start_around_spec(directory)
        return
    name = server_name(directory.resolve().name)[:_MAX_NAME_CHARS].rstrip("_")
    files = render_project(name)
    built = build(parse_spec(files["tools.yaml"]))
    files |= {f"{built.spec.package}/{file}": text for file, text in built.files.items()}
    if taken := [directory / file for file in files if (directory / file).exists()]:
        hint = "Nothing was written. Choose a new folder."
        others = f", with {plural(len(taken) - 1, 'other file')}" if len(taken) > 1 else ""
        raise InputError.of(taken[0], "exists", f"it is in the way{others}", hint)
    save({directory / file: text.encode() for file, text in files.items()})
    print(f"Created the {name} server. Next:\n\n  cd {shlex.quote(str(directory))}\n  make test")


def _start_around_spec(directory: Path) -> None:
    """Add the files that the folder lacks, and change none that it has."""
    spec = load_spec(directory / "tools.yaml")
    if (directory / "pyproject.toml").exists():
        _add_container(directory, spec)
        return
    module = spec.handlers_module
    code = [name for name in (module, f"{module}.py") if module and (directory / name).exists()]
    files = {directory / file: text for file, text in render_project_around(spec, code).items()}
    kept = [path for path in files if path.exists()]
    warn([f"{path} is kept as it is" for path in kept])
    if spec.registry and directory / "README.md" in kept:
        warn([f"the MCP Registry needs `{ownership_line(spec.registry)}` in README.md"])
    save({path: text.encode() for path, text in files.items() if path not in kept})
    steps = [] if directory.samefile(".") else [f"cd {shlex.quote(str(directory))}"]
    steps.append("make generate test")
    print(f"Made a project of the {spec.name} server. Next:\n", *steps, sep="\n  ")
    if not spec.handlers:
        print(f"\nFor tools of your own, set server.handlers to {spec.name}_handlers.tools:Tools.")


def _add_container(directory: Path, spec: Spec) -> None:
    """A project may lack a Dockerfile. That needs the script which `init` gives a project."""
    pyproject, files = directory / "pyproject.toml", render_container(spec)
    if f"{spec.name}-mcp" not in read_text(pyproject) or (directory / "Dockerfile").exists():
        hint = 'Nothing was written. It needs [tool.toolcast] with specs = ["tools.yaml"].'
        raise InputError.of(pyproject, "exists", "this is a project", hint)
    lacking = [file for file in files if not (directory / file).exists()]
    save({directory / file: files[file].encode() for file in lacking})
    print(f"This is a project already. Added {' and '.join(lacking)}.")
