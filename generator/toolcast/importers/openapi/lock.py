"""Reads and writes the lock file beside an imported spec.

It records what was selected and what the document said then. With it, an update can tell the user's
edits from the API's changes.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ...schema.shape import Shape
from ...schema.values import JsonObject, loads
from ...spec.diagnostics import InputError
from ...spec.files import read_text
from .catalogue import Selection
from .document import DOCUMENT_BYTES
from .excerpt import Excerpt

_FORMAT = 1
_ABOUT = "Written by toolcast import, for --update and --check. Commit it with the spec."
_TEXTS = {"type": "array", "items": {"type": "string"}}
_REQUESTS = {"type": "array", "items": {"type": "string", "pattern": "^[A-Z]+ "}}


def _object(**members: JsonObject) -> JsonObject:
    return {
        "type": "object",
        "properties": members,
        "required": list(members),
        "additionalProperties": False,
    }


_SCHEMA = _object(
    about={},
    format={"const": _FORMAT},
    name={"type": "string"},
    broken=_TEXTS,
    deleted=_TEXTS,
    selections={
        "type": "array",
        "items": _object(tags=_TEXTS, only=_TEXTS, read_only={"type": "boolean"}),
    },
    imported=_TEXTS,
    others=_REQUESTS,
    excerpt=_object(
        root={"type": "object"},
        operations={
            "type": "object",
            "propertyNames": _REQUESTS["items"],
            "additionalProperties": {"type": "object"},
        },
        parts={"type": "object"},
        faults={"type": "object", "additionalProperties": {"type": "string"}},
    ),
)


@dataclass(frozen=True)
class LockFile:
    name: str
    """The server's name at the first import."""
    selections: Sequence[Selection]
    imported: Sequence[str]
    """The imported operations, by method and path. The excerpt also has any others in use."""
    others: Sequence[str]
    """The document's other operations, for which the user may write tools later."""
    excerpt: Excerpt
    broken: Sequence[str] = ()
    """The breaks that an update could not mend. `--check` reports each until the spec is mended."""
    deleted: Sequence[str] = ()
    """The routes whose tools the user deleted. These stay out even if they leave and come back."""

    @property
    def tags(self) -> set[str]:
        return {tag for selection in self.selections for tag in selection.tags}

    @property
    def data(self) -> bytes:
        members = {
            "about": _ABOUT,
            "format": _FORMAT,
            "name": self.name,
            "broken": self.broken,
            "deleted": self.deleted,
            "selections": list(map(asdict, self.selections)),
            "imported": self.imported,
            "others": self.others,
            "excerpt": vars(self.excerpt),
        }
        return f"{_json_by_lines(members, depth=3)}\n".encode()


def _json_by_lines(value: object, depth: int) -> str:
    """JSON with a line for each member down to `depth`, so that a change shows in a diff."""
    if not (depth and value and isinstance(value, dict | list | tuple)):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, dict):
        rows = (
            f"{json.dumps(key)}: {_json_by_lines(each, depth - 1)}" for key, each in value.items()
        )
        return "{\n" + ",\n".join(rows) + "\n}"
    return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"


def lock_path(spec: Path) -> Path:
    return spec.with_name(f"{spec.stem}.openapi.lock")


def read_lock(spec: Path) -> LockFile:
    path = lock_path(spec)
    hint = (
        "Restore it from version control. Or import the earlier document, with the same name and "
        f"selection, into another folder, and move {path.name} here."
    )
    if not path.exists():
        message = "it is missing, and without it your edits cannot be told from the API's changes"
        raise InputError.of(path, "no-lock", message, hint)
    try:
        value = loads(read_text(path, 2 * DOCUMENT_BYTES))
    except ValueError:
        value = None
    if isinstance(value, dict) and type(value.get("format")) is int and value["format"] > _FORMAT:
        raise InputError.of(path, "bad-lock", "a newer toolcast wrote it", "Upgrade toolcast.")
    is_valid = Shape(_SCHEMA).accepts(value)
    if not (is_valid and set(value["imported"]) <= set(value["excerpt"]["operations"])):
        raise InputError.of(path, "bad-lock", "it is not as toolcast wrote it", hint)
    selections = [
        Selection(tuple(each["tags"]), tuple(each["only"]), each["read_only"])
        for each in value["selections"]
    ]
    plain = {key: value[key] for key in ("name", "imported", "others", "broken", "deleted")}
    return LockFile(**plain, selections=selections, excerpt=Excerpt(**value["excerpt"]))
