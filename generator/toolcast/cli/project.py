"""Finds and loads a project's specs, from `[tool.toolcast]` in the nearest pyproject.toml."""

import os
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..schema.shape import Shape
from ..schema.violations import find_violations
from ..spec import InputError, Spec, load_spec
from ..spec.source.files import read_text

_HINT = 'It should have specs = ["tools.yaml"] and out = "generated", or the like.'
_TABLE_SCHEMA = {
    "type": "object",
    "properties": {
        "specs": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "out": {"type": "string"},
    },
    "required": ["specs"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class ProjectSettings:
    specs: list[Path]
    out: Path
    root: Path


def find_project() -> ProjectSettings:
    for folder in (Path.cwd(), *Path.cwd().parents):
        file = Path(os.path.relpath(folder / "pyproject.toml"))
        try:
            tools = tomllib.loads(read_text(file)).get("tool") if file.is_file() else None
        except tomllib.TOMLDecodeError as error:
            raise InputError.of(file, "bad-config", str(error)) from None
        if isinstance(tools, dict) and (table := tools.get("toolcast")) is not None:
            for violation in find_violations(Shape(_TABLE_SCHEMA), table):
                message = f"in [tool.toolcast], {violation.message()[:-1]}"
                raise InputError.of(file, "bad-config", message, _HINT)
            specs = [file.parent / spec for spec in table["specs"]]
            return ProjectSettings(specs, file.parent / table.get("out", "generated"), file.parent)
    hint = "Name a spec, or run `toolcast init .` to make this folder a project."
    raise InputError.of("toolcast", "no-spec", "no pyproject.toml here has [tool.toolcast]", hint)


def load_specs(paths: Iterable[Path], load: Callable[[Path], Spec] = load_spec) -> list[Spec]:
    """Load every spec, or raise one InputError that has the problems of them all."""
    specs, problems = [], []
    for path in paths:
        try:
            specs.append(load(path))
        except InputError as error:
            problems += error.diagnostics
    if problems:
        raise InputError(problems)
    return specs
