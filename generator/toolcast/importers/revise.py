"""Writing changes into a spec's files. One that cannot be made there costs only itself."""

import json
from collections.abc import Callable, Collection
from pathlib import Path

from ..schema.values import JsonObject, KeyPath
from ..spec import InputError, Spec, parse_spec
from ..spec.files import decode
from ..spec.project import Project
from .merge import differences, taken
from .patch import UnpatchableError, YamlFile, value_of


class _Unsaved(Project):
    def __init__(self, spec: Path, files: dict[Path, bytes]) -> None:
        super().__init__(spec)
        self._files = files

    def read(self, path: Path) -> bytes:
        return self._files.get(path) or super().read(path)


class Revision:
    def __init__(self, spec: Spec, disposable: Collection[str]) -> None:
        """`disposable` holds the comments that an import wrote."""
        assert spec.document
        assert spec.document.path
        self.spec = spec
        """As it is after the changes that have been made."""
        self.files: dict[Path, bytes] = {}
        self.made: list[KeyPath] = []
        self.refused: dict[KeyPath, str] = {}
        self.value: JsonObject = value_of(spec.document.root)
        self._document, self._main = spec.document, spec.document.path
        self._disposable = disposable
        self._read: dict[Path, tuple[YamlFile, str]] = {}

    def make(self, wanted: JsonObject, complete: Callable[[JsonObject], JsonObject]) -> None:
        """`complete` adds what a part of the changes needs in order to stand alone."""
        chosen: list[KeyPath] = []

        def attempt(paths: list[KeyPath], depth: int = 1) -> None:
            try:
                self._write(complete(taken(self.value, wanted, [*chosen, *paths])))
                chosen.extend(paths)
                return
            except InputError as error:
                reason = error.diagnostics[0].message
            except UnpatchableError as error:
                reason = str(error)
            if len(paths) < 2:
                self.refused |= dict.fromkeys(paths, reason)
                return
            # The changes to one field may only work together, so those are parted last.
            while len(groups := list(dict.fromkeys(path[:depth] for path in paths))) == 1:
                depth += 1
            half = set(groups[: len(groups) // 2])
            attempt([path for path in paths if path[:depth] in half], depth)
            attempt([path for path in paths if path[:depth] not in half], depth)

        attempt(list(differences(self.value, wanted)))
        if chosen and (again := list(self.refused)):  # one may have needed a later one
            self.refused = {}
            attempt(again)

    def _write(self, value: JsonObject) -> None:
        changes = list(differences(self.value, value))
        by_file: dict[Path, list[KeyPath]] = {}
        for path in changes:
            by_file.setdefault(self._owner(path), []).append(path)
        files = {}
        for file, paths in by_file.items():
            written, encoding = self._file(file)
            files[file] = written.patched(taken(written.value, value, paths)).encode(encoding)
        if files:
            source = self.spec.source
            project = _Unsaved(Path(source), files)
            self.spec = parse_spec(decode(project.read(self._main), source), source, project)
        self.files, self.made = files, changes

    def _owner(self, path: KeyPath) -> Path:
        """A new entry goes into the main file."""
        section = self._document.root.members.get(path[0])
        key = section.keys.get(path[1]) if section and path[1:] else None
        return (key and key.document and key.document.path) or self._main

    def _file(self, path: Path) -> tuple[YamlFile, str]:
        if path not in self._read:
            data = path.read_bytes()
            text = decode(data, str(path))
            self._read[path] = YamlFile(text, self._disposable), json.detect_encoding(data)
        return self._read[path]
