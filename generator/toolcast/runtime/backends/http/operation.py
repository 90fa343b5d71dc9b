"""A tool's `http` in the spec, and how it turns a call's arguments into a request."""

import base64
import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from ....schema.values import JsonObject, dumps, listed
from ...contract.backends import USUAL, Action, Actions
from ...contract.tool import Sources
from ...support.errors import InvalidArgumentError
from . import multipart
from .multipart import FormPart
from .request import FORM, JSON, READS, Request, all_pairs, encoded, fill_path, pairs, text_of

Target: TypeAlias = Sequence[str]
"""A place in a request: `path`, `query`, `header`, `cookie` or `body`, then a name or keys."""


class _BodyValue(NamedTuple):
    input_name: str
    """Empty for a value that is not one of the tool's inputs."""
    keys: Sequence[str]
    """Where it goes in the body. With no keys, it is the whole body."""
    value: Any


@dataclass(frozen=True, kw_only=True)
class Paging:
    """A tool's `http.paging`. A Target is where that value goes, and the manual has each key."""

    page: Target | None = None
    first: int | None = None
    offset: Target | None = None
    filters_within: int | None = None
    cursor: Target | None = None
    next: str | None = None
    next_header: str | None = None
    link: str | None = None
    size: Target | None = None


@dataclass(frozen=True, kw_only=True)
class Poll:
    """A tool's `http.poll`. `until` and `failed` are JMESPath."""

    path: str | None = None
    """What to GET: a path, or one `{name}` for a URL. None is for the Location header."""
    until: str
    failed: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Sending(Action):
    """The part of a tool's `http` that makes the request."""

    upstream: str = USUAL
    method: str
    path: str
    """The path below the API's URL, in which `{name}` stands for an input."""
    inputs: Mapping[str, Target] = field(default_factory=dict)
    """Where each input goes in the request."""
    styles: Mapping[str, str] = field(default_factory=dict)
    """How an input that is an array or an object is written: its `style`."""
    taken: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each exploded object, the names that other values have in its query or form."""
    media_types: Mapping[str, str] = field(default_factory=dict)
    """The inputs that are sent as files, each with its media type."""
    decoded: Sequence[str] = field(default_factory=tuple)
    """The file inputs that the caller gives as base64, and that are sent decoded."""
    parts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The `type` and `filename` of a multipart body's fields, by the field's name."""
    filenames: Mapping[str, str] = field(default_factory=dict)
    """The input that names the files of a multipart body's field, by the field's name."""
    nulls: str | None = None
    """The input that lists the other inputs that are to be sent as null."""
    fixed: JsonObject = field(default_factory=dict)
    """What every request carries, under "query", "headers" and "body"."""
    body: Literal["json", "form", "multipart", "text"] | None = None
    """How the body is encoded, or None if the request has none."""
    paging: Paging | None = None
    poll: Poll | None = None
    errors: Mapping[int, str] = field(default_factory=dict)
    """The error code for an HTTP status, in place of the usual one."""
    idempotency_header: str | None = None
    """The header in which the API takes an idempotency key, if it has one."""

    @property
    def takes_keys(self) -> bool:
        return bool(self.idempotency_header)

    @property
    def patched(self) -> list[str] | None:
        in_body = [name for name, target in self.inputs.items() if target[0] == "body"]
        return in_body if self.method == "PATCH" else None

    @property
    def is_edit(self) -> bool:
        # A PUT or POST to a record edits it. One to a path such as /pulls/{n}/merge needs no input.
        return self.method == "PATCH" or (self.method in ("PUT", "POST") and self.path[-1] == "}")

    def changes_nothing(self, values: JsonObject, given: set[str], dropped: set[str]) -> bool:
        emptied = {self.inputs[name][0] for name in dropped & self.inputs.keys()}
        still_sent = {self.inputs[name][0] for name in given & self.inputs.keys()}
        has_body = "body" in still_sent or self.fixed.get("body") or values.get(self.nulls or "")
        return not has_body and emptied.isdisjoint(still_sent)

    def request(self, arguments: JsonObject, more: Iterable[tuple[Target, Any]] = ()) -> Request:
        """The request for a call. `more` is sent beside the inputs, as a page number is."""
        arguments = self._with_nulls(arguments)
        request = self.plain_request(self.method, fill_path(self.path, arguments))
        request.query, request.errors = all_pairs(self.fixed.get("query", {})), self.errors
        sent = [
            (name, to, arguments[name]) for name, to in self.inputs.items() if name in arguments
        ]
        sent += [("", to, value) for to, value in more]
        in_body: list[_BodyValue] = []
        for name, (part, *keys), value in sent:
            if isinstance(value, dict) and (both := value.keys() & self.taken.get(name, ())):
                raise InvalidArgumentError(f"{name} cannot hold {min(both)}, which is sent apart.")
            if part == "query":
                request.query += pairs(keys[0], value, self.styles.get(name), name)
            elif part == "header":
                request.set_header(keys[0], value, name or keys[0])
            elif part == "cookie":
                request.add_cookie(keys[0], value, name or keys[0])
            elif part == "body":
                in_body.append(_BodyValue(name, keys, value))
        # An input that is the whole body may be optional, and then without it no body is sent.
        is_whole = any(list(to) == ["body"] for to in self.inputs.values())
        is_needless = self.method in READS and "body" not in self.fixed  # some proxies refuse it
        if self.body and (in_body or not (is_whole or is_needless)):
            request.set_body(*self._encode(in_body, arguments))
        return request

    def plain_request(self, method: str, target: str) -> Request:
        """One that has nothing but the `fixed` headers."""
        request = Request(method, target)
        for name, value in self.fixed.get("headers", {}).items():
            request.set_header(name, value, name)
        return request

    def _with_nulls(self, arguments: JsonObject) -> JsonObject:
        if not (names := self.nulls and arguments.get(self.nulls)):
            return arguments
        if both := [name for name in names if arguments.get(name) is not None]:
            raise InvalidArgumentError(f"{both[0]} has a value, so it cannot be in {self.nulls}.")
        return arguments | dict.fromkeys(names)

    def _encode(self, entries: list[_BodyValue], arguments: JsonObject) -> tuple[bytes, str]:
        """The body, and its media type."""
        if self.body == "json":
            return dumps(_nested(self.fixed.get("body", {}), entries)), JSON
        if self.body == "text":
            name, _, value = entries[0]
            return self._bytes(name, value), self.media_types.get(name, "text/plain; charset=utf-8")
        files = [entry for entry in entries if entry.input_name in self.media_types]
        parts = [
            part
            for name, value in self.fixed.get("body", {}).items()
            for part in self._fields(name, value, "deep" if isinstance(value, dict) else None, name)
        ]
        for name, keys, value in (entry for entry in entries if entry not in files):
            members = {form_name(keys): value} if keys else (value or {})
            for key, member in members.items():
                parts += self._fields(key, member, self.styles.get(name), name)
        if self.body == "form":
            return encoded([(part.name, part.content.decode()) for part in parts]).encode(), FORM
        for entry in files:
            parts += self._files(entry, arguments)
        return multipart.encode(parts)

    def _fields(self, key: str, value: Any, style: str | None, label: str) -> Iterator[FormPart]:
        """One value as a form's fields. An object that has no style is JSON, and says so."""
        items = value if isinstance(value, list) else [value]
        is_json = not style and all(isinstance(item, dict | list) for item in items)
        media_type = self.parts.get(key, {}).get("type", JSON if is_json else None)
        for name, text in pairs(key, value, style, label):
            yield FormPart(name, text.encode(), media_type)

    def _files(self, entry: _BodyValue, arguments: JsonObject) -> Iterator[FormPart]:
        name, key = entry.input_name, form_name(entry.keys)
        part = self.parts.get(key, {})
        files = [self._bytes(name, each) for each in listed(entry.value)]
        given = listed(arguments.get(self.filenames[key])) if key in self.filenames else []
        names = given or ([part["filename"]] * len(files) if "filename" in part else None)
        return multipart.file_parts(key, files, part.get("type", self.media_types[name]), names)

    def _bytes(self, name: str, value: Any) -> bytes:
        text = text_of(value)
        try:
            return base64.b64decode(text, validate=True) if name in self.decoded else text.encode()
        except ValueError:
            raise InvalidArgumentError(f"{name} must be base64, with no line breaks.") from None


@dataclass(frozen=True, kw_only=True)
class Http(Sources, _Sending):
    """A tool's `http`, in a generated registry: a request, and how to read its answer."""


def http_of(tool: Actions) -> Http:
    """The `http` of a tool that is known to have one."""
    assert isinstance(tool.http, Http)
    return tool.http


def _nested(fixed: JsonObject, entries: list[_BodyValue]) -> Any:
    """A JSON body: the fixed members, with each value put in at its keys."""
    body = copy.deepcopy(fixed)
    for _, keys, value in entries:
        if not keys:
            return value
        holder = body
        for key in keys[:-1]:
            holder = holder.setdefault(key, {})
        holder[keys[-1]] = value
    return body


def form_name(keys: Target) -> str:
    return keys[0] + "".join(f"[{key}]" for key in keys[1:])
