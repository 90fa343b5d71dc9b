"""An operation's parameters as a tool's inputs, and the request that they fill in."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ...runtime.contract import KEY_FIELD
from ...runtime.parts import essence
from ...runtime.upstream.request import JSON, PLACEHOLDER, SEPARATORS
from ...schema.values import JsonObject, cut
from ...spec.placement import usual_part
from ...spec.upstream import FRAMING_HEADERS, HEADER_NAME
from ...spec.words import claim
from .body import WHOLE, Body
from .input_fields import described, description, input_field, writable
from .loose import UnsupportedError
from .names import input_name
from .operation import Operation, Parameter, Place, place_of
from .prose import sentences
from .schemas import Schema, Schemas, merged, types_of
from .types import Named

# OpenAPI itself says to ignore the first three as parameters.
_NOT_INPUTS = {"accept", "content-type", "authorization", *FRAMING_HEADERS}
_KEY_HEADER = re.compile(r"(x-)?idempotency-?key", re.IGNORECASE)


def as_sent(schema: Schema, *, is_json: bool) -> Schema:
    """Outside JSON, null has no spelling, and a value of no stated type is text."""
    types = schema.types or (() if schema.variants else ("string",))
    return schema if is_json else replace(schema, is_nullable=False, types=types)


def _never_empty(schema: Schema, parameter: Parameter) -> Schema:
    """An empty list is not sent at all, and a query takes no empty value unless it says so."""
    keywords = dict(schema.keywords)
    if parameter.is_required:
        keywords.setdefault("minItems", 1)
    if parameter.place == "query" and any(keywords.get("enum", ())):
        keywords["enum"] = [each for each in keywords["enum"] if each != ""]
    return replace(schema, keywords=keywords)


def parameters_of(
    operation: Operation, schemas: Schemas, owned: Collection[Place]
) -> list[Parameter]:
    """Those that a caller decides. `owned` holds the places that `upstream` fills."""
    skipped = {*owned, *(("header", name) for name in _NOT_INPUTS)}
    skipped |= {("query", name) for name in operation.fixed_query}
    found = (each for parameter in operation.parameters() for each in _exploded(parameter, schemas))
    return list({place_of(each): each for each in found if place_of(each) not in skipped}.values())


def _exploded(parameter: Parameter, schemas: Schemas) -> Iterator[Parameter]:
    """By default, each field of an object in the query is a parameter of its own."""
    try:
        schema = merged(schemas.read(parameter.schema))
    except UnsupportedError:
        schema = Schema()  # which is reported when it is made an input
    if (parameter.place, parameter.style) != ("query", None) or not schema.properties:
        yield parameter
        return
    for name, written in writable(schemas, schema).items():
        yield Parameter(name, "query", written, parameter.is_required and name in schema.required)


@dataclass
class Inputs:
    operation: Operation
    schemas: Schemas
    body: Body
    fields: JsonObject = field(default_factory=dict)
    fixed: dict[str, JsonObject] = field(default_factory=dict)
    key_header: str = ""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    _in_path: dict[str, str] = field(default_factory=dict)

    @property
    def request(self) -> str:
        path = PLACEHOLDER.sub(lambda found: self._in_path[found[2]], self.operation.path)
        return f"{self.operation.method} {path}"

    def add_all(
        self, parameters: list[Parameter], reserved: Collection[str], *, is_keyed: bool
    ) -> None:
        taken = {KEY_FIELD, *reserved} if is_keyed else set(reserved)
        added = set(taken)
        for name, value in self.operation.fixed_query.items():
            self.fix("query", name, value)
        for parameter in parameters:
            if is_keyed and parameter.place == "header" and _KEY_HEADER.fullmatch(parameter.name):
                self.key_header = parameter.name
                continue
            name = input_name(parameter.name) if parameter.name != WHOLE else "body"
            if name in taken:
                name = f"{'api' if name in added else parameter.place}_{name}"[:60]
            try:
                self._add(claim(name, taken, "_"), parameter)
            except UnsupportedError as error:
                what = f"the {parameter.place} parameter {cut(parameter.name)}"
                what = (
                    "the body"
                    if parameter.name == WHOLE
                    else what.replace("body parameter", "field")
                )
                if parameter.is_required or parameter.name == WHOLE:
                    raise UnsupportedError(f"it needs {what}, but {error}") from None
                self.notes.append(f"left out {what}: {error}")
        media_type = self.body.media_type
        if self.body.kind == "json" and essence(media_type) != JSON and "*" not in media_type:
            self.fix("headers", "Content-Type", media_type)

    def fix(self, part: str, name: str, value: object) -> None:
        self.fixed.setdefault(part, {})[name] = value

    def _add(self, name: str, parameter: Parameter) -> None:
        place, schema = parameter.place, self.schemas.read(parameter.schema)
        if place == "cookie" or (place == "header" and not HEADER_NAME.fullmatch(parameter.name)):
            raise UnsupportedError("an input cannot be sent there")
        choices = schema.keywords.get("enum", ())
        if place in ("query", "header") and parameter.is_required and len(choices) == 1:
            return self.fix("query" if place == "query" else "headers", parameter.name, choices[0])
        is_json = place == "body" and self.body.kind == "json"
        schema = as_sent(schema, is_json=is_json)
        words = {"description": parameter.description} if parameter.description else {}
        schema = replace(schema, keywords=schema.keywords | words)
        schema = schema if is_json else _never_empty(schema, parameter)
        made = self._file(schema) if place == "body" and not is_json else None
        style = None if made or is_json else self._style(parameter, schema)
        made = made or input_field(self.schemas, schema)
        if parameter.shared_as and not isinstance(made.get("type"), Named):
            made = {"type": Named(parameter.shared_as, "", made)}
        wiring = {
            "optional": not parameter.is_required,
            "to": self._to(name, parameter),
            "style": style,
        }
        self.fields[name] = made | {keyword: value for keyword, value in wiring.items() if value}
        if place == "path":
            self._in_path[parameter.name] = f"{{{'+' * parameter.has_slashes}{name}}}"

    def _to(self, name: str, parameter: Parameter) -> str | None:
        usual = usual_part(self.operation.method)
        if parameter.place == "path" or (name, usual) == (parameter.name, parameter.place):
            return None
        if parameter.place == "body" and "." in parameter.name:
            raise UnsupportedError("`to` cannot name a field that has a dot")
        return f"{parameter.place}.{parameter.name}".removesuffix(".")

    def _file(self, schema: Schema) -> JsonObject | None:
        """Of a list of files, one can be sent."""
        is_list = schema.types == ("array",)
        one = self.schemas.read(schema.keywords.get("items")) if is_list else schema
        is_whole = self.body.kind == "text"
        if is_whole and schema.types != ("string",):
            return None
        if not (is_whole or (one.is_binary and self.body.kind == "multipart")):
            return None
        made: JsonObject = {"type": "string"}
        if is_whole and essence(self.body.media_type) != "text/plain":
            made["contentMediaType"] = self.body.media_type
        if one.is_binary:
            made["contentEncoding"] = "base64"
        return described(
            made, sentences(description(schema), "The bytes, in base64" * one.is_binary)
        )

    def _style(self, parameter: Parameter, schema: Schema) -> str | None:
        style, place = parameter.style, parameter.place
        types = set(types_of(schema))
        if style in ("label", "matrix"):
            raise UnsupportedError(f"toolcast does not write the style {style}")
        if style == "deep" and types & {"object", "array"}:
            return style
        if (
            "array" in types
            and style
            and style not in (SEPARATORS if place in ("query", "body") else ["comma"])
        ):
            raise UnsupportedError(f"toolcast does not write a list in the style {cut(style)}")
        if types == {"object"} and style != "json" and place != "body":
            raise UnsupportedError("toolcast writes an object there only as JSON or as deepObject")
        return style if "array" in types and place in ("query", "body") else None
