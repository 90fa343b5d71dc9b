"""Applies changes to a spec's files in memory, and checks that the spec still loads.

A change that cannot be made is refused by itself, and the others are still made.
"""

import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from ..schema.collecting import reachable
from ..schema.values import JsonObject, KeyPath, members_of
from ..spec import InputError, Spec, parse_spec
from ..spec.source.diagnostics import Place
from ..spec.source.document import Document
from ..spec.source.files import decode
from ..spec.source.includes import Includes
from ..spec.source.project import Project, Unsaved
from .blame import Problem, refusals
from .merge import differences, value_at, with_changes
from .patch import NewComments, UnpatchableError, YamlFile, value_of


class SpecEditor:
    def __init__(
        self, spec: Spec, disposable: Collection[str], others: Mapping[Path, bytes] = {}
    ) -> None:
        """`disposable` holds the comments that an import wrote, which need not be kept.

        `others` has contents to assume for other files of the project.
        """
        assert spec.document
        assert spec.document.path
        self.spec = spec
        """The spec with the changes that have been made."""
        self.files: dict[Path, bytes] = {}
        """The new contents of each file that has changed."""
        self.made: list[KeyPath] = []
        self.refused: dict[KeyPath, str] = {}
        """Why each change that was not made could not be."""
        self.value: JsonObject = value_of(spec.document.root)
        """The spec's value before any change."""
        self._document, self._main = spec.document, spec.document.path
        self._unchanged, self._disposable, self._others = spec, disposable, others
        self._parsed_files: dict[Path, tuple[YamlFile, str]] = {}

    def apply(
        self,
        wanted: JsonObject,
        complete: Callable[[JsonObject], JsonObject],
        comments: Mapping[KeyPath, NewComments],
    ) -> None:
        """Make as many of the changes from `value` to `wanted` as can be made.

        `complete` adds what a partly changed spec needs in order to load, such as the types that
        it uses.
        """

        def problems_of(paths: list[KeyPath]) -> list[Problem]:
            return self._try_value(complete(with_changes(self.value, wanted, paths)), comments)

        self.refused = refusals(list(differences(self.value, wanted)), problems_of)

    def _try_value(
        self, value: JsonObject, comments: Mapping[KeyPath, NewComments]
    ) -> list[Problem]:
        """Patch the files to have this value and load them. If that fails, nothing changes."""
        changes = list(differences(self.value, value))
        by_file: dict[Path, list[KeyPath]] = {self._file_of(path): [] for path in comments}
        for path in changes:
            by_file.setdefault(self._file_of(path), []).append(path)
        files, problems = dict[Path, bytes](), list[Problem]()
        for file, paths in by_file.items():
            written, encoding = self._parsed(file)
            try:
                text = written.patched(with_changes(written.value, value, paths))
                text = YamlFile(text, ()).recommented(comments) if comments else text
                files |= {file: text.encode(encoding)} if text != written.text else {}
            except UnpatchableError as error:
                problems += [Problem(*each, is_certain=True) for each in error.reasons.items()]
        if problems:
            return problems
        if not files:
            self.spec, self.files, self.made = self._unchanged, {}, []
            return []
        source = self.spec.source
        project = Unsaved(Path(source), {**self._others, **files})
        text = decode(project.read(self._main), source)
        try:
            self.spec = parse_spec(text, source, project)
        except InputError as error:
            paths_at = _paths_by_place(text, source, project)
            found = ((paths_at.get(each.place, ()), each.message) for each in error.diagnostics)
            return [Problem(at, words, types=_types_near(value, at)) for at, words in found]
        self.files, self.made = files, changes
        return []

    def _file_of(self, path: KeyPath) -> Path:
        """The file that a path's entry is written in. A new entry goes into the main file."""
        section = self._document.root.members.get(path[0])
        key = section.keys.get(path[1]) if section and path[1:] else None
        return (key and key.document and key.document.path) or self._main

    def _parsed(self, path: Path) -> tuple[YamlFile, str]:
        """A file as it is on disk, and its encoding."""
        if path not in self._parsed_files:
            data = self._others.get(path) or path.read_bytes()
            text = decode(data, str(path))
            self._parsed_files[path] = YamlFile(text, self._disposable), json.detect_encoding(data)
        return self._parsed_files[path]


def _types_near(spec: JsonObject, path: KeyPath) -> tuple[str, ...]:
    """The types of the innermost part on a path that uses any, and the types that these use."""
    declared = spec.get("types", {})
    parts = (value_at(spec, path[:end]) for end in range(len(path), 1, -1))
    nearest = next((names for part in parts if (names := _named(part, declared))), [])
    return tuple(reachable(nearest, lambda name: _named(declared[name], declared)))


def _named(value: object, declared: JsonObject) -> list[str]:
    if isinstance(value, str):
        return [value] if value in declared else []
    return [name for each in members_of(value).values() for name in _named(each, declared)]


def _paths_by_place(text: str, source: str, project: Project) -> dict[Place, KeyPath]:
    """The path of each key and value of a spec, by the place that a diagnostic would give."""
    try:
        document = Document(text, source, project.spec)
        Includes(document, project).join(document)
    except InputError:
        return {}
    found: dict[Place, KeyPath] = {}
    pending = [(KeyPath(), document.root)]
    while pending:
        path, node = pending.pop()
        found |= {document.place(path, key=is_key): path for is_key in (True, False)}
        pending += [((*path, step), member) for step, member in node.members.items()]
    return found
