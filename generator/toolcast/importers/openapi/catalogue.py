"""Lists a document's operations, and selects those that the user asked for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...runtime.backends.http.request import PLACEHOLDER
from ...schema.values import JsonObject, cut, mapping, text
from ...spec.backends.http.reads import is_read
from ...spec.source.diagnostics import InputError, did_you_mean, visible
from ...spec.words import snake
from .document import ApiDocument
from .loose import UnsupportedError, texts

MAX_WITHOUT_SELECTION = 40  # some hosts drop the tools past this many

_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")


def with_braces(path: str) -> str:
    """The path with `{id}` for each `:id` or `<int:id>`, as web frameworks write a placeholder."""
    return re.sub(r"(?<=/)(?::([A-Za-z_]\w*)|<(?:\w+:)?(\w+)>)", r"{\1\2}", path)


def route(request: str) -> str:
    """A request without the names of its placeholders, such as `GET /users/{}`.

    It identifies an operation even after the user or the API has renamed an input.
    """
    return PLACEHOLDER.sub("{}", with_braces(re.split("[?#]", request)[0]))


@dataclass(frozen=True)
class Entry:
    """One operation, as the document wrote it."""

    request: str
    """Such as `GET /users/{name}`."""
    operation: JsonObject
    file: str
    """The file that the operation is written in. Empty for the main file."""
    path_item: JsonObject
    path_file: str
    """The file that its path item is written in."""

    @property
    def tags(self) -> list[str]:
        return texts(self.operation.get("tags"))

    @property
    def id(self) -> str:
        return text(self.operation.get("operationId"))

    def is_called(self, name: str) -> bool:
        return name in (self.id, self.request) or name == snake(self.id)


@dataclass(frozen=True)
class Selection:
    """What `--tag`, `--only` and `--read-only` select. By default, every operation."""

    tags: Sequence[str] = ()
    only: Sequence[str] = ()
    read_only: bool = False

    def takes(self, entry: Entry) -> bool:
        is_named = set(self.tags) & set(entry.tags) or any(map(entry.is_called, self.only))
        is_allowed = not self.read_only or is_read(entry.request, entry.operation)
        return is_allowed and bool(is_named or not (self.tags or self.only))

    def check(self, entries: list[Entry], source: str) -> None:
        """Raise an InputError if a tag or a name matches nothing, or nothing is selected."""
        tags = {tag for entry in entries for tag in entry.tags}
        for tag in self.tags:
            if tag in tags:
                continue
            hint = did_you_mean(tag, tags, f"Its tags are {cut(', '.join(sorted(tags)), 500)}.")
            message = f"no operation has the tag {tag}"
            raise InputError.of(source, "unknown-tag", message, hint if tags else "It has no tags.")
        for name in self.only:
            if any(entry.is_called(name) for entry in entries):
                continue
            other = "Give an operationId, or a method and path as in 'GET /users/{name}'."
            hint = did_you_mean(name, (entry.id for entry in entries), other)
            raise InputError.of(source, "unknown-operation", f"no operation is called {name}", hint)
        if not any(map(self.takes, entries)):
            raise InputError.of(source, "no-operations", "it has no such operations to import")


def catalogue(document: ApiDocument) -> list[Entry]:
    """Every operation. One behind a broken reference is skipped, with a warning."""
    entries = []
    for path, written in mapping(document.root.get("paths")).items():
        if path.startswith("x-") or not (found := _follow(document, written, "", path)):
            continue
        item, item_file = found
        for method in item:
            if method in _METHODS and (found := _follow(document, item[method], item_file, path)):
                operation, file = found
                entries.append(Entry(f"{method.upper()} {path}", operation, file, item, item_file))
    return entries


def _follow(
    document: ApiDocument, value: Any, file: str, path: str
) -> tuple[JsonObject, str] | None:
    """The mapping that any `$ref` leads to, and its file. If it is broken, warn and give None."""
    seen: set[str] = set()
    try:
        while reference := text(mapping(value).get("$ref")):
            if (reference := document.absolute(reference, file)) in seen:
                raise UnsupportedError(f"{cut(reference)} leads back to itself")
            seen.add(reference)
            value, file = document.find(reference), reference.partition("#")[0]
    except UnsupportedError as error:
        document.warnings.append(f"skipped {cut(path)}: {error}")
        return None
    return mapping(value), file


def tag_table(entries: list[Entry]) -> str:
    counts = Counter(tag for entry in entries for tag in dict.fromkeys(entry.tags or ["(no tag)"]))
    return "\n".join(f"{count:6}  {visible(cut(tag))}" for tag, count in sorted(counts.items()))
