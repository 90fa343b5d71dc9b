"""Finds the command that starts a spec's server from any folder."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..spec import InputError, Spec
from .project import find_project


class Launch(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    folder: str = ""


def launch_of(spec: Spec, *, takes_pythonpath: bool) -> Launch:
    """The script in the project's own environment, or else this Python with the package."""
    root = Path(spec.source).resolve().parent
    outs = [root, Path.cwd(), root / "generated", Path.cwd() / "generated"]
    with suppress(InputError):
        project = find_project()
        if any(each.resolve() == Path(spec.source).resolve() for each in project.specs):
            root = project.root.resolve()
            outs.insert(0, project.out.resolve())
    out = next((each for each in outs if (each / spec.package / "__main__.py").is_file()), None)
    if not out:
        message = f"there is no {spec.package} beside it, here or in `generated`"
        hint = "Run `toolcast generate`, or run this from the folder that holds the package."
        raise InputError.of(spec.source, "not-generated", message, hint)
    if script := shutil.which(f"{spec.name}-mcp", path=root / ".venv" / "bin"):
        return Launch([script], {})
    found = [each for each in places_of_handlers(spec) if _has_module(each, spec.handlers_module)]
    folders = dict.fromkeys(map(str, [out, *found[:1]]))
    if takes_pythonpath:  # -P keeps the modules of the host's working folder out
        path = os.pathsep.join(folders)
        return Launch([sys.executable, "-P", "-m", spec.package], {"PYTHONPATH": path})
    if len(folders) > 1:
        message = "this host drops PYTHONPATH, and the handlers are not beside the package"
        hint = "Install the project in its .venv, or give a command after --."
        raise InputError.of(spec.source, "conflict", message, hint)
    return Launch([sys.executable, "-m", spec.package], {}, str(out))


def places_of_handlers(spec: Spec) -> list[Path]:
    """The folders in which handlers that are not installed are looked for, in order."""
    roots = [Path(spec.source).resolve().parent, Path.cwd()]
    with suppress(InputError):
        roots.append(find_project().root.resolve())
    return [*roots, *(root / "src" for root in roots)]


def _has_module(folder: Path, name: str) -> bool:
    return bool(name) and ((folder / name).is_dir() or (folder / f"{name}.py").exists())
