"""Reads and writes the lock file beside an imported spec.

It records what was selected, what the document said then, and what the import wrote. With it, an
update can tell the user's edits from the API's changes, and from those of a later release.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...schema.shape import Shape
from ...schema.values import ABSENT, JsonObject, KeyPath, loads, without_empty
from ...spec.format import format_shape
from ...spec.source.diagnostics import InputError
from ...spec.source.files import read_text
from ..yaml_text import comments_of
from .catalogue import Selection
from .convert import Conversion
from .document import DOCUMENT_BYTES
from .excerpt import Excerpt
from .renames import route_of

_FORMAT = 2
_ABOUT = "Written by toolcast import, for --update and --check. Commit it with the spec."
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_REQUEST = {"type": "string", "pattern": "^[A-Z]+ "}


def _object(**members: JsonObject) -> JsonObject:
    return _table(False) | {"properties": members, "required": list(members)}


def _list(item: JsonObject) -> JsonObject:
    return {"type": "array", "items": item}


def _table(member: JsonObject | bool) -> JsonObject:
    return {"type": "object", "additionalProperties": member}


_FIRST_FORMAT = _object(
    about={},
    format={"const": 1},
    name=_TEXT,
    broken=_TEXTS,
    deleted=_TEXTS,
    selections=_list(_object(tags=_TEXTS, only=_TEXTS, read_only={"type": "boolean"})),
    imported=_TEXTS,
    others=_list(_REQUEST),
    excerpt=_object(
        root={"type": "object"},
        operations=_table({"type": "object"}) | {"propertyNames": _REQUEST},
        parts={"type": "object"},
        faults=_table(_TEXT),
    ),
)
_PLACE: JsonObject = {
    "at": _list({"type": ["string", "integer"]}) | {"minItems": 1},
    "route": _TEXT,
}
_SCHEMA = _object(
    **_FIRST_FORMAT["properties"] | {"format": {"const": _FORMAT}},
    conflicts=_list(_object(**_PLACE, base={}) | {"required": list(_PLACE)}),
    deleted_fields=_list(_object(**_PLACE)),
    warnings=_TEXTS,
    comments=_table(_table(_TEXTS)),
    written={"required": ["config", "upstream"]},
)


@dataclass(frozen=True)
class Written:
    """What an import wrote, before anyone edited it."""

    spec: JsonObject
    comments: dict[str, dict[str, list[str]]]
    """By a tool's route, the comments above each of its keys."""
    warnings: Sequence[str] = ()
    """What it told the user, which an update need not repeat."""

    @classmethod
    def of(cls, conversion: Conversion) -> "Written":
        comments = {
            route_of(tool): own
            for tool in conversion.spec.get("tools", {}).values()
            if (own := without_empty(comments_of(tool)))
        }
        skipped = [f"skipped {request}: {why}" for request, why in conversion.skipped.items()]
        return cls(conversion.spec, comments, skipped + conversion.notes)


@dataclass(frozen=True)
class Remembered:
    """What an earlier import had at a place in conflict, or where the user deleted a field."""

    at: KeyPath
    """The place, in a spec whose types are written out."""
    route: str
    """That of the place's tool, which finds the tool if it is renamed."""
    base: Any
    is_conflict: bool

    @property
    def members(self) -> JsonObject:
        has_base = self.is_conflict and self.base is not ABSENT
        return {"at": self.at, "route": self.route} | ({"base": self.base} if has_base else {})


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
    written: Written | None = None
    """None in the lock file of release 0.2. `release_0_2.py` works it out."""
    broken: Sequence[str] = ()
    """The breaks that an update could not mend. `--check` reports each until the spec is mended."""
    deleted: Sequence[str] = ()
    """The routes whose tools the user deleted. These stay out even if they leave and come back."""
    remembered: Sequence[Remembered] = ()

    @property
    def tags(self) -> set[str]:
        return {tag for selection in self.selections for tag in selection.tags}

    @property
    def data(self) -> bytes:
        assert self.written
        members = {
            "about": _ABOUT,
            "format": _FORMAT,
            "name": self.name,
            "broken": self.broken,
            "conflicts": [each.members for each in self.remembered if each.is_conflict],
            "deleted": self.deleted,
            "deleted_fields": [each.members for each in self.remembered if not each.is_conflict],
            "selections": list(map(asdict, self.selections)),
            "imported": self.imported,
            "others": self.others,
            "excerpt": vars(self.excerpt),
            "warnings": self.written.warnings,
            "comments": self.written.comments,
            "written": self.written.spec,
        }
        return f"{_json_by_lines(members, depth=3)}\n".encode()


def _json_by_lines(value: object, depth: int) -> str:
    """JSON with a line for each member down to `depth`, so that a change shows in a diff."""
    if not (depth and value and isinstance(value, dict | list | tuple)):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, dict):
        rows = (f"{json.dumps(key)}: {_json_by_lines(value[key], depth - 1)}" for key in value)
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
    is_valid = Shape({"anyOf": [_SCHEMA, _FIRST_FORMAT]}).accepts(value)
    is_valid = is_valid and ("written" not in value or format_shape().accepts(value["written"]))
    if not (is_valid and set(value["imported"]) <= set(value["excerpt"]["operations"])):
        raise InputError.of(path, "bad-lock", "it is not as toolcast wrote it", hint)
    selections = [
        Selection(tuple(each["tags"]), tuple(each["only"]), each["read_only"])
        for each in value["selections"]
    ]
    plain = {key: value[key] for key in ("name", "imported", "others", "broken", "deleted")}
    lock = LockFile(**plain, selections=selections, excerpt=Excerpt(**value["excerpt"]))
    if "written" not in value:
        return lock
    remembered = [
        Remembered(tuple(each["at"]), each["route"], each.get("base", base), key == "conflicts")
        for key, base in (("conflicts", ABSENT), ("deleted_fields", JsonObject()))
        for each in value[key]
    ]
    written = Written(value["written"], value["comments"], value["warnings"])
    return replace(lock, written=written, remembered=remembered)
