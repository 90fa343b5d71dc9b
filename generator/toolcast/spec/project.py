"""The other files that a spec names. They stay inside its project, on disk or in a git commit."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .files import FILE_BYTES

_ROOT_MARKS = ("pyproject.toml", ".git")


class Project:
    """The files on disk. Its methods raise OSError."""

    def __init__(self, spec: Path) -> None:
        self.spec = Path(os.path.abspath(spec))
        self._given = spec
        folders = self.spec.parents
        marked = (each for each in folders if any((each / mark).exists() for mark in _ROOT_MARKS))
        self.root = next(marked, self.spec.parent)

    def label(self, path: Path) -> str:
        """A path as messages show it, beside the spec's own."""
        return os.path.normpath(self._given.parent / os.path.relpath(path, self.spec.parent))

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def read(self, path: Path) -> bytes:
        """At most one byte more than a file may have."""
        if path.exists() and not path.is_file():
            raise OSError(0, "it is not a file")
        with path.open("rb") as file:
            return file.read(FILE_BYTES + 1)

    def entries(self, folder: Path) -> dict[str, bool]:
        """The names in a folder, each with whether it is a folder itself, and not a link to one."""
        if not folder.is_dir():
            return {}
        with os.scandir(folder) as found:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in found}

    def locate(self, beside: Path, written: str) -> Path:
        """The path that a file writes. It may hold wildcards."""
        if "\0" in written or "\\" in written or Path(written).is_absolute():
            raise OSError(0, "write it relative to this file, with forward slashes")
        path = Path(os.path.normpath(beside.parent / written))
        self.check_inside(path)
        return path

    def check_inside(self, path: Path) -> None:
        if not self.real(path).is_relative_to(self.real(self.root)):
            raise OSError(0, "it lies outside the project")

    def matches(self, beside: Path, written: str) -> list[Path]:
        """The files that a pattern names, in order. `**` is any number of folders."""
        self.locate(beside, written)
        steps = Path(written).parts
        plain = next(n for n, step in enumerate(steps) if is_pattern(step))
        start = self.locate(beside, "/".join(steps[:plain]))
        return sorted(set(self._walk(start, steps[plain:])))

    def _walk(self, folder: Path, steps: Sequence[str]) -> Iterator[Path]:
        step, rest = steps[0], steps[1:]
        if step == "**":
            yield from self._walk(folder, rest or ["*"])
        for name, is_folder in self.entries(folder).items():
            # As in a shell, a wildcard skips what is hidden, such as an editor's swap file.
            if not fnmatchcase(name, step) or (name.startswith(".") and not step.startswith(".")):
                continue
            if is_folder and (rest or step == "**"):
                yield from self._walk(folder / name, steps if step == "**" else rest)
            elif not (is_folder or rest or step == "**"):
                yield folder / name


def is_pattern(written: str) -> bool:
    return not set("*?[").isdisjoint(written)
