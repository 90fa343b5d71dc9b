"""The operations that a document lists, and the user's choice among them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...runtime.upstream.request import PLACEHOLDER, READS
from ...schema.values import JsonObject, cut
from ...spec.diagnostics import InputError, did_you_mean, visible
from .document import ApiDocument
from .loose import UnsupportedError, mapping, text, texts
from .names import snake

UNASKED_OPERATIONS = 40  # some hosts drop the tools past this many

_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")


def route(request: str) -> str:
    """What tells one request from another: `GET /users/{}`, whatever its inputs are called."""
    return PLACEHOLDER.sub("{}", re.split("[?#]", request)[0])


@dataclass(frozen=True)
class Entry:
    request: str
    """Such as `GET /users/{name}`."""
    operation: JsonObject
    file: str
    """The one that it is written in; empty for the main one."""
    path_item: JsonObject
    path_file: str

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
    """With neither `tags` nor `only`, it is every operation."""

    tags: Sequence[str] = field(default_factory=tuple)
    only: Sequence[str] = field(default_factory=tuple)
    read_only: bool = False

    def takes(self, entry: Entry) -> bool:
        is_named = set(self.tags) & set(entry.tags) or any(map(entry.is_called, self.only))
        is_allowed = not self.read_only or entry.request.partition(" ")[0] in READS
        return is_allowed and bool(is_named or not (self.tags or self.only))

    def check(self, entries: list[Entry], source: str) -> None:
        tags = {tag for entry in entries for tag in entry.tags}
        for tag in (tag for tag in self.tags if tag not in tags):
            hint = did_you_mean(tag, tags, f"Its tags are {cut(', '.join(sorted(tags)), 500)}.")
            message = f"no operation has the tag {tag}"
            raise InputError.of(source, "unknown-tag", message, hint if tags else "It has no tags.")
        for name in (n for n in self.only if not any(entry.is_called(n) for entry in entries)):
            other = "Give an operationId, or a method and path as in 'GET /users/{name}'."
            hint = did_you_mean(name, (entry.id for entry in entries), other)
            raise InputError.of(source, "unknown-operation", f"no operation is called {name}", hint)
        if not any(map(self.takes, entries)):
            raise InputError.of(source, "no-operations", "it has no such operations to import")


def catalogue(document: ApiDocument) -> list[Entry]:
    return [
        Entry(f"{method.upper()} {path}", operation, file, item, item_file)
        for path, written in mapping(document.root.get("paths")).items()
        if not path.startswith("x-")
        for item, item_file in _followed(document, written, "", path)
        for method in item
        if method in _METHODS
        for operation, file in _followed(document, item[method], item_file, path)
    ]


def _followed(
    document: ApiDocument, value: Any, file: str, path: str
) -> Iterator[tuple[JsonObject, str]]:
    """The mapping that references lead to and its file, or nothing but a warning."""
    seen: set[str] = set()
    try:
        while reference := text(mapping(value).get("$ref")):
            if (reference := document.absolute(reference, file)) in seen:
                raise UnsupportedError(f"{cut(reference)} leads back to itself")
            seen.add(reference)
            value, file = document.find(reference), reference.partition("#")[0]
    except UnsupportedError as error:
        document.warnings.append(f"skipped {cut(path)}: {error}")
    else:
        yield mapping(value), file


def tag_table(entries: list[Entry]) -> str:
    counts = Counter(tag for entry in entries for tag in dict.fromkeys(entry.tags or ["(no tag)"]))
    return "\n".join(f"{count:6}  {visible(cut(tag))}" for tag, count in sorted(counts.items()))
