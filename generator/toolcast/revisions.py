"""Reads a project's files as they were at a git revision, for `diff --against`."""

import os
import subprocess
from functools import cached_property
from pathlib import Path

from .spec import InputError
from .spec.source.project import Project


class Revision(Project):
    """It is given the paths that the files would have if that commit were checked out."""

    def __init__(self, spec: Path, revision: str) -> None:
        super().__init__(spec)
        self._revision = revision
        self._folder = spec.resolve().parent
        found = self._git(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        if found.returncode:
            said = found.stderr.decode(errors="replace").strip()
            hint = "In CI, fetch the whole history (fetch-depth: 0) and name origin/main."
            raise InputError.of(
                spec, "bad-revision", said or f"git has no revision {revision}", hint
            )
        self._commit = found.stdout.decode().strip()
        self.root = self._folder = Path(self._text("rev-parse", "--show-toplevel").rstrip("\n"))
        self.spec = self._former_path(spec.resolve())

    @property
    def has_spec(self) -> bool:
        return self.spec.name in self.entries(self.spec.parent)

    def label(self, path: Path) -> str:
        return f"{self._revision}:{super().label(path)}"

    def real(self, path: Path) -> Path:
        return path  # git follows links as it reads, and never out of the repository

    def read(self, path: Path) -> bytes:
        name = os.fsencode(f"{self._commit}:{path.relative_to(self.root).as_posix()}\n")
        found = self._git("cat-file", "--batch", "--follow-symlinks", input=name).stdout
        header, _, data = found.partition(b"\n")
        if header.split()[1:2] != [b"blob"]:
            raise OSError(0, f"{self._revision} has no such file")
        return data[:-1]

    def entries(self, folder: Path) -> dict[str, bool]:
        return self._folders.get(folder, {})

    @cached_property
    def _folders(self) -> dict[Path, dict[str, bool]]:
        """For each folder in the commit, its entries' names and whether each is a folder."""
        folders: dict[Path, dict[str, bool]] = {}
        for line in filter(None, self._text("ls-tree", "-rtz", self._commit).split("\0")):
            about, _, name = line.partition("\t")
            path = self.root / name
            folders.setdefault(path.parent, {})[path.name] = " tree " in about
        return folders

    def _former_path(self, path: Path) -> Path:
        """Where the file was at the revision, if it has been moved since."""
        if path.name in self.entries(path.parent):
            return path
        # Each rename is three fields: its score, the old path and the new one.
        options = ("-z", "--name-status", "--find-renames=20%", "--diff-filter=R")
        parts = self._text("diff", *options, self._commit).split("\0")
        moves = zip(parts[1::3], parts[2::3], strict=False)
        return next((self.root / old for old, new in moves if self.root / new == path), path)

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._git(*arguments).stdout)

    def _git(self, *arguments: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", str(self._folder), *arguments]
        return subprocess.run(command, input=input, capture_output=True, check=False)
