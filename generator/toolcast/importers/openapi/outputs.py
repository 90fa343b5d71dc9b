"""An operation's answer as a tool's result: shallow, and with nothing that the API must send.

APIs break their own schemas, so every field is optional and keeps little but its type. A record
lists its own fields, and an object within it only the plain ones, or those that identify it.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...runtime.contract import ADDED_FIELDS
from ...runtime.parts import essence, is_text
from ...runtime.upstream.request import JSON
from ...schema.values import JsonObject
from ...spec.words import claim
from .input_fields import described
from .loose import UnsupportedError
from .names import snake
from .operation import Operation, Payload
from .prose import first_sentence
from .schemas import Schema, Schemas, is_typed, merged, types_of
from .types import Named

ROWS = "items"
"""The field that holds an answer that is a bare list."""

_SUCCESS = {"type": "boolean", "from": "`true`", "description": "Always true."}
DONE = Named("done", "", {"type": "object", "fields": {"success": _SUCCESS}})
"""The result of an operation whose answer is empty."""

_ENVELOPE, _RECORD, _BRIEF, _OUTLINE = range(4)
_SUFFIXES = {_ENVELOPE: "_result", _RECORD: "", _BRIEF: "_brief"}
_IDS = {"id", "uuid", "sid", "uid", "key", "sha"}
_NAMES = {"name", "full_name", "login", "username", "title", "slug", "number"}
_BRIEF_FIELDS = 8
_FORMATS = ("date-time", "date", "uuid")
_CHOICES = 20
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]+/([a-z0-9.+-]+|\*)")


def step_to(name: str) -> str:
    """JMESPath for one field."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else json.dumps(name)


@dataclass
class Outputs:
    schemas: Schemas
    notes: list[str] = field(default_factory=list)

    def json_of(self, answer: Payload) -> Schema | None:
        """The schema of an answer that is JSON."""
        if (media_type := answer.json_type) is None:
            return None
        schema = self.read(answer.schemas[media_type])
        is_other = "*" in media_type or len(answer.schemas) > 1
        is_vague = schema.types in ((), ("string",)) and not schema.variants
        return None if schema.is_binary or (is_other and is_vague) else schema

    def result(self, schema: Schema) -> Any:
        """A tool's `output`."""
        if schema.types == ("object",) and schema.properties:
            nested = (self._item(self.read(each)) for each in schema.properties.values())
            is_envelope = not has_id(schema) and any(each.properties for each in nested)
            level = _ENVELOPE if is_envelope else _RECORD
            made = self._field(schema, level)
            if output := made["type"] if isinstance(made["type"], Named) else made.get("fields"):
                return output
        whole = self._member(schema, _RECORD) | {"from": "@"}
        if schema.types == ("array",):
            del whole["optional"]
        return {ROWS if schema.types == ("array",) else "result": whole}

    def content(self, operation: Operation, answer: Payload) -> JsonObject | None:
        """A tool's `content`, for an answer that is not JSON."""
        types = [essence(each) for each in answer.schemas]
        if not types:  # a read that gave nothing would be of no use, so the document is silent
            is_silent = operation.method == "GET" and "204" not in operation.statuses
            return {"text": {"untrusted": True}} if is_silent else None
        if types == ["text/event-stream"]:
            raise UnsupportedError("its answer is a stream of events, which does not end")
        is_binary = any(self.read(each).is_binary for each in answer.schemas.values())
        others = [each for each in types if not is_text(each) and _MEDIA_TYPE.fullmatch(each)]
        content: JsonObject = {}
        if len(others) < len(types) or not is_binary:
            content["text"] = {"untrusted": True}
        for kind in ("image", "audio"):
            if own := [each for each in others if each.startswith(f"{kind}/")]:
                content[kind] = {"mime": own, "untrusted": True}
        if any(not each.startswith(("image/", "audio/")) for each in others or [""] * is_binary):
            content["file"] = {"untrusted": True}
        return content

    def read(self, written: Any) -> Schema:
        try:
            return merged(self.schemas.read(written))
        except UnsupportedError as error:
            self.notes.append(f"part of the result has no type: {error}")
            return Schema()

    def _item(self, schema: Schema) -> Schema:
        return self.read(schema.keywords.get("items")) if schema.types == ("array",) else schema

    def _member(self, schema: Schema, level: int) -> JsonObject:
        """`level` is that of an object here. Within a brief, the mark on its holder is enough."""
        made = self._field(schema, level)
        leaf = self._item(schema)
        is_record = level == _RECORD and leaf.types == ("object",) and leaf.properties
        is_plain = leaf.types and set(leaf.types) <= {"integer", "number", "boolean"}
        is_fixed = made.get("items", made).keys() & {"enum", "format"}
        is_free = level < _OUTLINE and not (is_record or is_plain or is_fixed)
        words = first_sentence(schema.keywords.get("description"), 120)
        return described(
            made | {"optional": True} | ({"untrusted": True} if is_free else {}), words
        )

    def _field(self, schema: Schema, level: int, *, is_item: bool = False) -> JsonObject:
        if not is_typed(schema):
            return {}
        types = list(types_of(schema))
        types += ["null"] if is_item and schema.is_nullable and types != ["object"] else []
        made: JsonObject = {"type": types if types[1:] else types[0]}
        if types == ["array"] and not is_item:
            items = self._field(self._item(schema), level, is_item=True)
            return made | ({"items": items} if items else {})
        if types == ["object"] and level < _OUTLINE and (fields := self._fields(schema, level)):
            made["fields"] = fields
            made = {"type": Named(schema.name, _SUFFIXES[level], made)} if schema.name else made
        elif types[1:] == [] and 0 < len(schema.keywords.get("enum", ())) <= _CHOICES:
            made["enum"] = schema.keywords["enum"]
        elif types == ["string"] and schema.keywords.get("format") in _FORMATS:
            made["format"] = schema.keywords["format"]
        return made

    def _fields(self, schema: Schema, level: int) -> JsonObject:
        members = {name: self.read(each) for name, each in schema.properties.items()}
        members = {
            name: each for name, each in members.items() if not each.keywords.get("writeOnly")
        }
        words = {snake(name) for name in members}
        if level == _BRIEF and len(members) > _BRIEF_FIELDS and words & _IDS and words & _NAMES:
            members = {name: each for name, each in members.items() if snake(name) in _IDS | _NAMES}
        fields, taken = {}, {*members, *ADDED_FIELDS}
        for name, member in members.items():
            made = self._member(member, level + 1)
            if name in ADDED_FIELDS:
                fields[claim(f"api_{name}", taken, "_")] = made | {"from": name}
            else:
                fields[name] = made
        return fields


def has_id(schema: Schema) -> bool:
    return any(snake(name) in _IDS for name in schema.properties)


def accept_header(answer: Payload) -> str | None:
    """Some APIs give their own kind of JSON only to a request that asks for it."""
    media_type = answer.json_type or JSON
    return None if essence(media_type) in (JSON, "*/*") or "*" in media_type else media_type
