"""A tool's `http`, and the request that it makes of a call's arguments."""

import base64
import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ...schema.values import JsonObject, as_text, dumps
from ..errors import InvalidArgumentError
from .request import FORM, JSON, Request, all_pairs, encoded, fill_path, pairs

Target: TypeAlias = Sequence[str]
"""A place in a request: `path`, `query`, `header` or `body`, then the name or keys within it."""

_Entry = tuple[str, Target, Any]


@dataclass(frozen=True, kw_only=True)
class Paging:
    """How the API is asked for its next page. With no member set, it gives the whole list."""

    page: Target | None = None
    first: int | None = None
    offset: Target | None = None
    cursor: Target | None = None
    next: str | None = None
    """Where an answer holds the next `cursor` or, without one, the next URL. This is JMESPath."""
    link: str | None = None
    size: Target | None = None


@dataclass(frozen=True, kw_only=True)
class Http:
    method: str
    path: str
    inputs: Mapping[str, Target] = field(default_factory=dict)
    styles: Mapping[str, str] = field(default_factory=dict)
    media_types: Mapping[str, str] = field(default_factory=dict)
    """The inputs that are sent as files, each with its type."""
    decoded: Sequence[str] = field(default_factory=tuple)
    """Those of the files that arrive as base64, and are sent as the bytes that it spells."""
    fixed: JsonObject = field(default_factory=dict)
    body: Literal["json", "form", "multipart", "text"] | None = None
    """None where the request has no body."""
    paging: Paging | None = None
    errors: Mapping[int, str] = field(default_factory=dict)
    idempotency_header: str | None = None
    sources: Mapping[str, str] = field(default_factory=dict)
    """The JMESPath of each output field that has `from`, by its pointer into the schema."""
    header_sources: Mapping[str, str] = field(default_factory=dict)

    def request(self, arguments: JsonObject, more: Iterable[tuple[Target, Any]] = ()) -> Request:
        """`more` is what is sent beside the inputs, such as a page number."""
        path = fill_path(self.path, arguments)
        request = Request(self.method, path, all_pairs(self.fixed.get("query", {})))
        request.errors = self.errors
        for name, value in self.fixed.get("headers", {}).items():
            request.set_header(name, value, name)
        sent = [
            (name, to, arguments[name]) for name, to in self.inputs.items() if name in arguments
        ]
        in_body: list[_Entry] = []
        for name, (part, *keys), value in [*sent, *(("", to, value) for to, value in more)]:
            if part == "query":
                request.query += pairs(keys[0], value, self.styles.get(name), name)
            elif part == "header":
                request.set_header(keys[0], value, name or keys[0])
            elif part == "body":
                in_body.append((name, keys, value))
        is_whole = any(list(to) == ["body"] for to in self.inputs.values())
        if self.body and (in_body or not is_whole):
            request.set_body(*self._encode(in_body))
        return request

    def _encode(self, entries: list[_Entry]) -> tuple[bytes, str]:
        if self.body == "json":
            return dumps(_nested(self.fixed.get("body", {}), entries)), JSON
        if self.body == "text":
            name, _, value = entries[0]
            return self._bytes(name, value), self.media_types.get(name, "text/plain; charset=utf-8")
        files = [entry for entry in entries if entry[0] in self.media_types]
        fields = [
            pair
            for name, value in self.fixed.get("body", {}).items()
            for pair in pairs(name, value, "deep" if isinstance(value, dict) else None, name)
        ]
        for name, keys, value in (entry for entry in entries if entry not in files):
            members = {_form_name(keys): value} if keys else value or {}
            for key, member in members.items():
                fields += pairs(key, member, self.styles.get(name), name)
        if self.body == "form":
            return encoded(fields).encode(), FORM
        import httpx2

        parts: list[Any] = [(key, (None, text.encode())) for key, text in fields]
        parts += [
            (_form_name(keys), (keys[-1], self._bytes(name, value), self.media_types[name]))
            for name, keys, value in files
        ]
        built = httpx2.Request("POST", "/", files=parts)
        return built.read(), built.headers.get("content-type", FORM)

    def _bytes(self, name: str, value: Any) -> bytes:
        text = "" if value is None else as_text(value)
        try:
            return base64.b64decode(text, validate=True) if name in self.decoded else text.encode()
        except ValueError:
            raise InvalidArgumentError(f"{name} must be base64, with no line breaks.") from None


def _nested(fixed: JsonObject, entries: list[_Entry]) -> Any:
    body = copy.deepcopy(fixed)
    for _, keys, value in entries:
        if not keys:
            return value
        holder = body
        for key in keys[:-1]:
            holder = holder.setdefault(key, {})
        holder[keys[-1]] = value
    return body


def _form_name(keys: Target) -> str:
    return keys[0] + "".join(f"[{key}]" for key in keys[1:])
