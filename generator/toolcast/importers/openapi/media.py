"""Chooses a tool's `content`, and its `Accept` header, from the media types of an answer."""

import re

from ...runtime.backends.http.request import JSON
from ...runtime.contract.media import bare_media_type, is_text
from ...schema.values import JsonObject
from .loose import UnsupportedError
from .operation import Payload, is_special_json
from .outputs import Outputs
from .schemas import Schema

TEXT, FILE = {"text": {"untrusted": True}}, {"file": {"untrusted": True}}

_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]+/([a-z0-9.+-]+|\*)")
# Beside JSON and with its schema, these are the same value written in another way.
_OTHER_NOTATION = re.compile(r".*[/+-](json|xml|yaml)|text/(plain|html)|\*/\*")
_JSON_LINES = re.compile(r".*(ndjson|jsonl|json-seq|jsonlines)")


def content_of(answer: Payload, outputs: Outputs) -> JsonObject:
    """A tool's `content`, for an answer that is not JSON."""
    types = [bare_media_type(each) for each in answer.schemas]
    if types == ["text/event-stream"]:
        raise UnsupportedError("its answer is a stream of events, which does not end")
    is_binary = any(outputs.read(each).is_binary for each in answer.schemas.values())
    binary_types = [
        each
        for each in types
        if _MEDIA_TYPE.fullmatch(each) and not (is_text(each) or _JSON_LINES.fullmatch(each))
    ]
    content: JsonObject = {}
    if types and (len(binary_types) < len(types) or not is_binary):
        content |= TEXT
    for kind in ("image", "audio"):
        if own := [each for each in binary_types if each.startswith(f"{kind}/")]:
            content[kind] = {"mime": own, "untrusted": True}
    has_file = any(not each.startswith(("image/", "audio/")) for each in binary_types)
    if has_file or "*/*" in types or (is_binary and not binary_types):
        content |= FILE
    return content


def besides_json(answer: Payload, schema: Schema, outputs: Outputs, *, is_read: bool) -> JsonObject:
    """The `content` for what a route that says JSON may give in its place."""
    if is_read and not (schema.types or schema.properties):
        return TEXT | FILE  # frameworks say this much of any route, and of a download too
    others = {
        kind: written
        for kind, written in answer.schemas.items()
        if not (written == answer.json_schema and _OTHER_NOTATION.fullmatch(bare_media_type(kind)))
        and bare_media_type(kind) != "text/event-stream"
        and not _JSON_LINES.fullmatch(bare_media_type(kind))  # this is read as a list
    }
    return content_of(Payload(others), outputs)


def accept_header(answer: Payload, *, has_content: bool) -> str | None:
    """Some APIs give their own kind of JSON only to a request that asks for it."""
    media_type = answer.json_type or JSON
    if not is_special_json(media_type):
        return None
    return f"{media_type}, */*;q=0.5" if has_content else media_type


def json_lines(answer: Payload) -> list[object]:
    """The schema under each media type that has one JSON value on each line."""
    kinds = answer.schemas.items()
    return [each for kind, each in kinds if _JSON_LINES.fullmatch(bare_media_type(kind))]
