"""Reads one operation into the same form, whether Swagger 2.0 or OpenAPI 3 described it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote

from ...runtime.backends.http.request import FORM, JSON, PLACEHOLDER
from ...runtime.contract.media import bare_media_type
from ...schema.values import JsonObject, cut, listed, mapping, text
from .catalogue import with_braces
from .excerpt import Excerpt
from .loose import flag, texts

ParameterKey = tuple[str, str]
"""Where a parameter is sent and its name, such as `("query", "page")`."""

MULTIPART = "multipart/form-data"

_SWAGGER_STYLES = {"csv": "comma", "ssv": "space", "pipes": "pipe", "multi": None}
_JOINED_STYLES = {"form": "comma", "spaceDelimited": "space", "pipeDelimited": "pipe"}


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str
    """`path`, `query`, `header`, `cookie`, `body` for a body's field, or a place with no use."""
    schema: Any
    is_required: bool = False
    description: str = ""
    style: str | None = None
    """How a list or object is written: a spec's `style`, `json`, or a way that toolcast lacks."""
    shared_as: str = ""
    """Its name among the document's shared parameters."""
    has_slashes: bool = False
    """Whether a path parameter may span several segments."""
    media_type: str = ""
    """What the document says that a part of a multipart body holds."""

    @property
    def key(self) -> ParameterKey:
        """A header's name is in lower case here, since it matches in any case."""
        return self.place, self.name.lower() if self.place == "header" else self.name


@dataclass(frozen=True)
class Payload:
    """A request's body, or a successful answer."""

    schemas: JsonObject = field(default_factory=dict)
    """By media type."""
    description: str = ""
    is_required: bool = False
    styles: dict[str, str | None] = field(default_factory=dict)
    """The style of each field of a form."""
    headers: tuple[str, ...] = ()
    """The names of an answer's headers, in lower case."""
    part_types: dict[str, str] = field(default_factory=dict)
    """The media type of each field of a multipart body that has one."""

    @property
    def json_schema(self) -> Any:
        return self.schemas.get(self.json_type or "")

    @property
    def json_type(self) -> str | None:
        """The media type under which it is JSON, if there is one."""
        kinds = {bare_media_type(written): written for written in reversed(self.schemas)}
        others = (each for each in self.schemas if re.search(r"[/+]json$", bare_media_type(each)))
        return kinds.get(JSON) or next(others, None) or kinds.get("*/*")


def is_special_json(media_type: str) -> bool:
    """Whether it is an API's own kind of JSON, which a request has to name."""
    return bare_media_type(media_type) != JSON and "*" not in media_type


def encoded_path(path: str) -> str:
    """A document's path as a spec writes it, with no query or fragment."""
    path = with_braces("/" + re.split("[?#]", path)[0].removeprefix("/"))
    pieces = re.split(r"(\{[^{}]+\})", path)
    safe = "/:@!$&'()*+,;=%"
    return "".join(piece if n % 2 else quote(piece, safe) for n, piece in enumerate(pieces))


class Operation:
    def __init__(self, excerpt: Excerpt, request: str) -> None:
        self.request = request
        self.written = excerpt.operations[request]
        self.method, path = request.split(" ", 1)
        self.path = encoded_path(path)
        query = path.partition("#")[0].partition("?")[2]
        pairs = parse_qsl(query, keep_blank_values=True)
        self.fixed_query = {name: value for name, value in pairs if "{" not in name + value}
        """The constants of a query that the document wrote into the path."""
        self._query_names = {value[1:-1]: name for name, value in pairs if value[:1] == "{"}
        """The name under which each placeholder of that query is sent."""
        self._excerpt = excerpt
        self._is_swagger = "swagger" in excerpt.root

    @property
    def statuses(self) -> list[str]:
        return list(mapping(self.written.get("responses")))

    @property
    def sign_in_cookies(self) -> list[str]:
        """The names of the cookies that the document's security schemes send."""
        schemes = map(mapping, mapping(self._excerpt.root.get("securitySchemes")).values())
        return [text(each.get("name")) for each in schemes if _place(each) == "cookie"]

    def parameters(self) -> list[Parameter]:
        """All but the body. The path's come first, in its order, even if not declared."""
        in_path = [name for _, name in PLACEHOLDER.findall(self.path)]
        found = {("path", name): Parameter(name, "path", {}, True) for name in in_path}
        for node, shared_as in self._declared():
            name, place = text(node.get("name")), _place(node)
            is_read_elsewhere = place in ("body", "formdata")
            if place == "path" and name in self._query_names and name not in in_path:
                name, place = self._query_names[name], "query"
            if name and not (is_read_elsewhere or (place == "path" and name not in in_path)):
                parameter = self._parameter(node, name, place, shared_as)
                found[parameter.key] = parameter
        for name in self._query_names.values():
            found.setdefault(("query", name), Parameter(name, "query", {}))
        return list(found.values())

    def doubts(self) -> Iterator[str]:
        """Where the path and its parameters are not as OpenAPI wants, and what was made of that."""
        in_path = [name for _, name in PLACEHOLDER.findall(self.path)]
        for name in in_path:
            if f"{{{name}}}" not in self.request:
                yield f"the path has {cut(name)} without braces, and it is taken for a placeholder"
        for node, _ in self._declared():
            name = text(node.get("name"))
            if _place(node) == "path" and name not in (*in_path, *self._query_names):
                yield f"left out the path parameter {cut(name)}: the path has no place for it"

    def body(self) -> Payload:
        if self._is_swagger:
            return self._swagger_body()
        node = self._excerpt.follow(self.written.get("requestBody"))
        content = mapping(node.get("content"))
        encodings = {
            (bare_media_type(media_type), name): mapping(encoding)
            for media_type, each in content.items()
            for name, encoding in mapping(mapping(each).get("encoding")).items()
        }
        return Payload(
            _schemas(content),
            text(node.get("description")),
            flag(node.get("required")),
            styles={name: _field_style(encoding) for (_, name), encoding in encodings.items()},
            part_types={
                name: text(encoding.get("contentType"))
                for (kind, name), encoding in encodings.items()
                if kind == MULTIPART
            },
        )

    def answers(self) -> dict[str, Payload]:
        """The successful responses by status, or else the `default` one, which may be empty."""
        responses = mapping(self.written.get("responses"))
        statuses = [each for each in responses if each[:1] == "2"] or responses.keys() & {"default"}
        return {at: self._answer(at, responses[at]) for at in statuses} or {"default": Payload()}

    def answer(self) -> Payload:
        """The first successful response that has a body, or else the first successful one."""
        answers = [each for _, each in sorted(self.answers().items())]
        return next((each for each in answers if each.schemas), answers[0])

    def _swagger_body(self) -> Payload:
        """Swagger 2.0 lists a body, or the fields of a form, among the parameters."""
        nodes, types = [node for node, _ in self._declared()], self._media_types("consumes")
        if fields := {text(n.get("name")): n for n in nodes if _place(n) == "formdata"}:
            required = [name for name, node in fields.items() if flag(node.get("required"))]
            has_file = any(node.get("type") == "file" for node in fields.values())
            kind = MULTIPART if has_file or (MULTIPART in types and FORM not in types) else FORM
            schema = {"properties": fields, "required": required}
            lists = {name: node for name, node in fields.items() if node.get("type") == "array"}
            styles = {name: _swagger_style(node) for name, node in lists.items()}
            return Payload({kind: schema}, is_required=bool(required), styles=styles)
        for node in reversed(nodes):  # the operation's own come after its path's, and override them
            if _place(node) == "body":
                schemas = dict.fromkeys(types, node.get("schema"))
                return Payload(schemas, text(node.get("description")), flag(node.get("required")))
        return Payload()

    def _answer(self, status: str, written: Any) -> Payload:
        node = self._excerpt.follow(written)
        schemas = _schemas(mapping(node.get("content")))
        if self._is_swagger and "schema" in node:
            schemas = dict.fromkeys(self._media_types("produces"), node["schema"])
        elif self._is_swagger and JSON not in (own := self._media_types("produces")):
            schemas = dict.fromkeys(own if self.method == "GET" else ())
        headers = tuple(name.lower() for name in mapping(node.get("headers")))
        is_empty = status in ("204", "205") or self.method == "HEAD"
        return Payload({} if is_empty else schemas, text(node.get("description")), headers=headers)

    def _declared(self) -> Iterator[tuple[JsonObject, str]]:
        """Each declared parameter, with its name among the shared ones if it is one."""
        for written in listed(self.written.get("parameters")):
            reference = text(mapping(written).get("$ref"))
            shared_as = "" if "/paths/" in reference else reference.rpartition("/")[2]
            yield self._excerpt.follow(written), shared_as

    def _media_types(self, key: str) -> list[str]:
        written = self.written.get(key) or self._excerpt.root.get(key)
        return texts(written) or [JSON]

    def _parameter(self, node: JsonObject, name: str, place: str, shared_as: str) -> Parameter:
        schema, style = node.get("schema", node), _swagger_style(node)
        if not self._is_swagger:
            style = _style(node) if place == "query" else text(node.get("style")) or "simple"
            style = "simple" if (place, style) == ("cookie", "form") else style
        if content := _schemas(mapping(node.get("content"))):
            schema, style = next(iter(content.values())), "json"
        return Parameter(
            name=name,
            place=place,
            schema={"allOf": [schema], "deprecated": node.get("deprecated")},
            is_required=place == "path" or flag(node.get("required")),
            description=text(node.get("description")),
            style="comma" if style == "simple" else style,
            shared_as=shared_as,
            has_slashes=flag(node.get("x-multi-segment")),
        )


def _place(parameter: JsonObject) -> str:
    return text(parameter.get("in")).strip().lower()


def _schemas(content: JsonObject) -> JsonObject:
    return {media_type: mapping(each).get("schema") for media_type, each in content.items()}


def _swagger_style(node: JsonObject) -> str | None:
    written = text(node.get("collectionFormat")) or "csv"
    return _SWAGGER_STYLES.get(written, written)


def _field_style(encoding: JsonObject) -> str | None:
    """Without `style` or `explode`, a form's field goes by its media type: an object is JSON."""
    return (_style(encoding) or "explode") if encoding.keys() & {"style", "explode"} else None


def _style(node: JsonObject) -> str | None:
    style = text(node.get("style")) or "form"
    if style not in _JOINED_STYLES:
        return "deep" if style == "deepObject" else style
    return None if flag(node.get("explode", style == "form")) else _JOINED_STYLES[style]
