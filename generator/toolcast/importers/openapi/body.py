"""Chooses how an operation's body is sent, and splits the body into parameters."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...runtime.backends.http.request import FORM, JSON
from ...runtime.contract.media import bare_media_type, is_text
from ...schema.values import cut
from .input_fields import writable_fields
from .loose import UnsupportedError
from .names import input_name
from .operation import MULTIPART, Operation, Parameter, Payload
from .schema_reader import Schemas
from .schemas import Schema, merged

WHOLE_BODY = ""
"""The name of the parameter that is the whole body."""


@dataclass(frozen=True)
class Body:
    kind: str = ""
    """A value of a spec's `http.body`, such as `json`. Empty if there is no body."""
    media_type: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    notes: Sequence[str] = ()
    """What was left out, and why."""


def body_of(operation: Operation, schemas: Schemas) -> Body:
    """Prefer JSON, then a form, then multipart. Any other body is sent as one text or file."""
    payload = operation.body()
    if not payload.schemas:
        return Body()
    if operation.method == "HEAD":
        if payload.is_required:
            raise UnsupportedError("it needs a body, which toolcast does not send with a HEAD")
        return Body(notes=("left out the body: toolcast sends none with a HEAD",))
    kinds = {bare_media_type(media_type): media_type for media_type in payload.schemas}
    choices = [
        ("json", payload.json_type),
        ("form", kinds.get(FORM)),
        ("multipart", kinds.get(MULTIPART)),
    ]
    files = _file_fields(schemas, payload.schemas.get(kinds.get(MULTIPART, "")))
    for kind, media_type in choices:
        if media_type is None:
            continue
        written = payload.schemas[media_type]
        schema = schemas.read(written)
        # A form is a flat list of fields, so a union of forms becomes one that has them all.
        if kind != "json" or _differ_in_required_only(schema):
            schema = merged(schema)
        if schema.is_binary or (kind != "json" and schema.types not in ((), ("object",))):
            continue
        if kind != "multipart" and files and _file_fields(schemas, written):
            continue  # the document gives one schema for all, but only multipart carries a file
        notes = [
            f"left out the file {cut(name)}: only a multipart body has it, and this one is {kind}"
            for name in files
            if name not in schema.properties
        ][:1]
        if _has_fields(schema, kind):
            if schema.is_open:
                notes.append("left out the body's other fields: the document does not name them")
            return Body(kind, media_type, _fields(schemas, schema, payload), notes)
        if kind == "multipart" and files:
            raise UnsupportedError("it takes a file beside a field whose name `to` cannot write")
        if kind != "json":
            written = {"allOf": [written], "type": "object"}
        return Body(kind, media_type, [_whole(written, payload)], notes)
    return _raw(payload, schemas)


def _file_fields(schemas: Schemas, written: object) -> list[str]:
    """The names of a body's fields that hold a file, or a list of files."""
    names = []
    with suppress(UnsupportedError):  # that is reported if the schema is ever used
        for name, member in writable_fields(schemas, merged(schemas.read(written))).items():
            schema = schemas.read(member)
            if schema.is_binary or schemas.read(schema.keywords.get("items")).is_binary:
                names.append(name)
    return names


def _differ_in_required_only(schema: Schema) -> bool:
    return bool(schema.properties) and not any(each.properties for each in schema.variants)


def _has_fields(schema: Schema, kind: str) -> bool:
    """Whether the body can be made of one input for each of its fields."""
    extra = schema.keywords.get("additionalProperties")
    if schema.variants or schema.types != ("object",) or not (schema.properties or extra is False):
        return False
    # A renamed input needs `to`, which would read a dot or brackets as a path into the body.
    is_path = re.compile(r"\.|\[\d*\]|^$" if kind == "json" else r"\.|^$")
    return not any(input_name(n) != n and is_path.search(n) for n in schema.properties)


def _fields(schemas: Schemas, schema: Schema, payload: Payload) -> list[Parameter]:
    return [
        Parameter(
            name,
            "body",
            written,
            name in schema.required,
            style=payload.styles.get(name),
            media_type=payload.part_types.get(name, ""),
        )
        for name, written in writable_fields(schemas, schema).items()
    ]


def _whole(written: object, payload: Payload) -> Parameter:
    return Parameter(WHOLE_BODY, "body", written, payload.is_required, payload.description)


def _raw(payload: Payload, schemas: Schemas) -> Body:
    """A body that is neither JSON nor a form: one text, or one file."""
    others = [
        each for each in payload.schemas if bare_media_type(each) not in (JSON, FORM, MULTIPART)
    ]
    first = others[0] if others else next(iter(payload.schemas))
    media_type = first if others and "*" not in first else "application/octet-stream"
    schema = schemas.read(payload.schemas[first])
    is_scalar = schema.types in (("integer",), ("number",), ("boolean",))
    if bare_media_type(media_type) == "text/plain" and is_scalar:
        return Body("text", media_type, [_whole(payload.schemas[first], payload)])
    written = {"type": "string", "description": schema.keywords.get("description")}
    if not is_text(media_type) and (schema.is_binary or schema.types != ("object",)):
        written["format"] = "binary"
    return Body("text", media_type, [_whole(written, payload)])
