"""Finding and reading the other files that a spec names, which must lie inside its project."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .files import FILE_BYTES

_ROOT_MARKS = ("pyproject.toml", ".git")


class Project:
    """A project on disk. `Revision` overrides it to read a git commit. Its methods raise OSError.

    The project's root is the nearest folder above the spec that has a pyproject.toml or a .git.
    """

    def __init__(self, spec: Path) -> None:
        self.spec = Path(os.path.abspath(spec))
        self._given = spec
        folders = self.spec.parents
        marked = (each for each in folders if any((each / mark).exists() for mark in _ROOT_MARKS))
        self.root = next(marked, self.spec.parent)

    def label(self, path: Path) -> str:
        """A path as messages show it, which is relative if the spec's own was given so."""
        return os.path.normpath(self._given.parent / os.path.relpath(path, self.spec.parent))

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def read(self, path: Path) -> bytes:
        """A file's bytes, up to one past the limit, so that a caller can tell it is too large."""
        if path.exists() and not path.is_file():
            raise OSError(0, "it is not a file")
        with path.open("rb") as file:
            return file.read(FILE_BYTES + 1)

    def entries(self, folder: Path) -> dict[str, bool]:
        """The names in a folder, each with True if it is a folder and not a link to one."""
        if not folder.is_dir():
            return {}
        with os.scandir(folder) as found:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in found}

    def locate(self, beside: Path, written: str) -> Path:
        """The absolute form of a path, or a pattern, that is written in the file `beside`."""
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
        self.locate(beside, written)  # only for its checks
        steps = Path(written).parts
        first_wildcard = next(index for index, step in enumerate(steps) if is_pattern(step))
        start = self.locate(beside, "/".join(steps[:first_wildcard]))
        return sorted(set(self._walk(start, steps[first_wildcard:])))

    def _walk(self, folder: Path, steps: Sequence[str]) -> Iterator[Path]:
        step, rest = steps[0], steps[1:]
        if step == "**":
            yield from self._walk(folder, rest or ["*"])
        for name, is_folder in self.entries(folder).items():
            # As in a shell, a wildcard skips what is hidden, such as an editor's swap file.
            if not fnmatchcase(name, step) or (name.startswith(".") and not step.startswith(".")):
                continue
            if step == "**":
                if is_folder:
                    yield from self._walk(folder / name, steps)
            elif is_folder and rest:
                yield from self._walk(folder / name, rest)
            elif not is_folder and not rest:
                yield folder / name


def is_pattern(written: str) -> bool:
    return not set("*?[").isdisjoint(written)


class Unsaved(Project):
    """A project in which some files have contents that are not on disk yet."""

    def __init__(self, spec: Path, files: dict[Path, bytes]) -> None:
        super().__init__(spec)
        self._files = files

    def read(self, path: Path) -> bytes:
        return self._files.get(path) or super().read(path)
