"""Works out what release 0.2 wrote, which its lock file does not record.

It starts from today's import of the same excerpt, and takes back what has changed since. Whatever
it gets wrong looks like an edit, which an update keeps. No later lock file needs any of this.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ...rules.vocabulary import CHANGING, changing_verb
from ...runtime.backends.http.request import FORM, JSON, READS
from ...runtime.contract.media import bare_media_type, is_text
from ...runtime.contract.names import ADDED_FIELDS
from ...schema.values import JsonObject, mapping, text, without
from ...spec.backends.http.placement import FILENAME, NULLS
from ...spec.words import DESTROYING, READING, snake
from .body import Body, body_of
from .catalogue import route
from .convert import Conversion
from .credentials import Credentials
from .excerpt import Excerpt
from .input_fields import described
from .inputs import Inputs, parameters_of
from .lock import LockFile, Written
from .loose import UnsupportedError
from .operation import MULTIPART, Operation, Parameter, Payload
from .outputs import Outputs, has_id, jmespath_step
from .prose import first_sentence
from .schema_reader import Schemas
from .schemas import Schema, is_typed, merged, types_of
from .types import Types

_SUCCESS = {"success": {"type": "boolean", "from": "`true`", "description": "Always true."}}
_IDS = {"id", "uuid", "sid", "uid", "key", "sha"}
_NAMES = {"name", "full_name", "login", "username", "title", "slug", "number"}
_ADVISED_FORMAT = re.compile(r"(^| )Format: ([\w-]+)\.")
_LOOKS_LIKE_A_READ = (
    "This POST looks like a read. If it changes nothing, set `effect: read` and delete "
    "`idempotency`."
)
_NO_PLACE = "Cookie"
_OLD_NOTE = re.compile(r"Left out the (field|(?!path)\w+ parameter) ")
_ROLES = {
    "page": r"page(_?(number|num|no|index))?",
    "offset": r"(page_)?offset|skip",
    "cursor": r"(page_|next_|start_)?cursor|((next_)?page|next|continuation|pagination)_token",
    "size": r"(page_)?(limit|size)|(\w+_)?per_?page|pagesize|count|top|max_(results|items)",
}
_UNCLEAR = re.compile(
    r"after|before|from|start(_at|_index)?|starting_after|marker|\w*(page|cursor|offset)\w*"
)
_NEXT_CURSOR = r"next_(page_)?(cursor|token)|(continuation|pagination)_token"
_NEXT_URL = r"next(_page)?_?(url|uri|link)|links_next"
_USUAL_LISTS = ("data", "items", "results", "value", "values", "records")


class _Schemas(Schemas):
    """Neither subtypes nor `contentEncoding` were read."""

    def _read(self, written: Any) -> Schema:
        return super()._read(mapping(written) | {"contentEncoding": None})

    def subtypes(self, reference: str) -> list[str]:
        return []

    def _lists_its_subtypes(self, reference: str) -> bool:
        return False


class _Operation(Operation):
    """A placeholder such as `:id`, or one in a query, was none. Multipart was the last choice."""

    def __init__(self, excerpt: Excerpt, request: str) -> None:
        super().__init__(excerpt, request)
        self._query_names = {}
        for written, *names in re.findall(r"/(:(\w+)|<(?:\w+:)?(\w+)>)", request):
            self.path = self.path.replace(f"{{{''.join(names)}}}", quote(written, ":"))

    def parameters(self) -> list[Parameter]:
        """A cookie had no place to go."""
        found = super().parameters()
        return [
            replace(each, place=_NO_PLACE) if each.place == "cookie" else each for each in found
        ]

    def body(self) -> Payload:
        payload = replace(super().body(), part_types={})
        kinds = {bare_media_type(kind): kind for kind in payload.schemas}
        if payload.json_type or FORM in kinds:
            payload.schemas.pop(kinds.get(MULTIPART, ""), None)
        return Payload() if self.method in READS else payload


def written_by_0_2(lock: LockFile, today: Conversion) -> Written:
    excerpt, types = lock.excerpt, Types()
    schemas, credentials = _Schemas(excerpt), _credentials(excerpt, today.spec)
    requests = [each for each in lock.imported if each not in today.skipped]
    tools, comments = {}, {}
    for request, (key, tool) in zip(requests, today.spec.get("tools", {}).items(), strict=True):
        operation = _Operation(excerpt, request)
        with suppress(UnsupportedError, RecursionError):  # then 0.2 skipped it
            old = _Tool(operation, schemas, key, tool)
            tools[key] = types.declare(old.written(credentials))
            comments[route(tool["http"]["request"])] = old.comments
    config = {"url": today.spec["config"]["url"], **credentials.config}
    spec = without(today.spec, "upstreams") | {"config": config, "upstream": credentials.upstream}
    return Written(spec | _with_formats({"types": types.declared, "tools": tools}), comments)


def _credentials(excerpt: Excerpt, today: JsonObject) -> Credentials:
    """No plain parameter was a setting, other than `Authorization`."""
    found = Credentials.of(replace(excerpt, operations={}))
    sent = map(str.lower, today["upstream"].get("headers", ()))
    if "authorization" in sent and ("header", "authorization") not in found.keys:
        found.add("authorization", {"type": "apiKey", "in": "header", "name": "Authorization"})
    return found


class _Tool:
    def __init__(self, operation: Operation, schemas: Schemas, key: str, now: JsonObject) -> None:
        self._operation, self._schemas, self._now = operation, schemas, now
        # A GET with a word such as `list` in its name was a read, whatever else the name said.
        is_named_a_read = operation.method == "GET" and READING.intersection(key.split("_"))
        self._verb = None if is_named_a_read else changing_verb(key)
        first = next((word for word in key.split("_") if word in READING | CHANGING), None)
        is_doubted = operation.method == "POST" and first in READING - {"status"}
        self.comments = {"effect": [_LOOKS_LIKE_A_READ] if is_doubted else []}

    def written(self, credentials: Credentials) -> JsonObject:
        operation, answer = self._operation, self._operation.answer()
        effect, schema = self._effect(), self._answer()
        is_read = effect == "read"
        parameters = parameters_of(operation, self._schemas, credentials.keys)
        paginate, paging = self._pages(schema, parameters) if schema and is_read else ({}, {})
        body = body_of(operation, self._schemas)
        inputs = Inputs(operation, self._schemas, body)
        given = [each for each in parameters if not (paging and _is_taken_over(each, paging))]
        reserved = ("cursor", "limit") if paginate else ()
        inputs.add_all([*given, *body.parameters], reserved, has_key=not is_read)
        notes = (f"L{note[1:]}.".replace(_NO_PLACE, "cookie", 1) for note in inputs.notes)
        self.comments["http"] = [note for note in notes if _OLD_NOTE.match(note)]
        kind = answer.json_type or JSON
        if schema and bare_media_type(kind) != JSON and "*" not in kind:
            inputs.add_fixed("headers", "Accept", kind)
        is_implied = body.kind == "json" and self._now["http"].get("body") != "json"
        http = {
            "request": inputs.request,
            "fixed": inputs.fixed,
            "body": None if is_implied else body.kind,
            "paging": paging,
            "idempotency_header": inputs.key_header,
        }
        content = None if schema else self._content()
        tool = {
            "does": self._now["does"],
            "toolset": self._now.get("toolset"),
            "effect": effect,
            "idempotency": None if is_read else {"key": "required"},
            "paginate": paginate,
            "content": content,
            "http": {name: each for name, each in http.items() if each},
            "input": _inputs(inputs.fields, body),
            "output": self._output(schema) if schema else None if content else _SUCCESS,
        }
        return {name: each for name, each in tool.items() if each}

    def _effect(self) -> str:
        """Only the method and a few verbs in the name decided it."""
        method, verb = self._operation.method, self._verb
        if method in READS:
            why = f"This {method} is taken for a write, because its name says {verb}."
            self.comments["effect"] = [why] if verb else []
        if method == "DELETE" or verb in DESTROYING:
            return "destructive"
        return "read" if method in READS and not verb else "write"

    def _pages(self, schema: Schema, parameters: list[Parameter]) -> tuple[JsonObject, JsonObject]:
        """`paginate` and `paging`. A record with a list was a list, and fewer names were known."""
        lists = [n for n, each in schema.properties.items() if self._read(each).types == ("array",)]
        lists = lists if len(lists) < 2 else [n for n in lists if n.lower() in _USUAL_LISTS]
        if len(lists := ["items"] if schema.types == ("array",) else lists) != 1:
            return {}, {}
        query = {each.name: self._read(each.schema) for each in parameters if each.place == "query"}
        retired = [each.name for each in parameters if "deprecated" in each.description.lower()]
        named = {
            role: name
            for role, pattern in _ROLES.items()
            for name, each in reversed(query.items())
            if re.fullmatch(pattern, snake(name))
            and {*each.types} & ({"string"} if role == "cursor" else {"integer", "number"})
            and not (name in retired or each.keywords.keys() & {"enum", "deprecated"})
        }
        today = mapping(self._now["http"].get("paging"))
        # The first way that fitted won, and so did the first field that looked like the next page.
        ways = (
            {"cursor": named.get("cursor"), "next": self._find(_NEXT_CURSOR, schema)},
            {"next": self._find(_NEXT_URL, schema)},
            {"page": named.get("page")},
            {"offset": named.get("offset")},
            {"link": "next" if "link" in (*today, *self._operation.answer().headers) else None},
        )
        paginate: JsonObject = {"items": lists[0]}
        paging: JsonObject = next((way for way in ways if all(way.values())), {})
        if not paging:
            names = (
                snake(n) for n, e in query.items() if "date" not in e.keywords.get("format", "")
            )
            is_unclear = named or any(map(_UNCLEAR.fullmatch, names)) or has_id(schema)
            return {} if is_unclear else paginate, {}
        page = query[paging["page"]].keywords if "page" in paging else {}
        stated = [page[key] for key in ("default", "minimum") if page.get(key) in (0, 1)]
        paging |= {"first": 0} if page and [*stated, today.get("first")][0] == 0 else {}
        if size := named.get("size"):
            paging["size"], bounds = size, query[size].keywords
            most = max(int(bounds.get("maximum", 100)), 1)
            least = min(int(bounds.get("minimum", 1)), most)
            paginate |= {"max": most} if most < 100 else {}
            paginate |= {"default": least} if least > 20 else {}
        return paginate, paging

    def _find(self, pattern: str, schema: Schema, above: str = "", depth: int = 3) -> str | None:
        for name, written in schema.properties.items() if depth else ():
            member, words = self._read(written), above + snake(name)
            if member.types == ("string",) and re.search(pattern, words):
                return jmespath_step(name)
            if inner := self._find(pattern, member, f"{words}_", depth - 1):
                return f"{jmespath_step(name)}.{inner}"
        return None

    def _read(self, written: Any) -> Schema:
        with suppress(UnsupportedError):
            return merged(self._schemas.read(written))
        return Schema()

    def _answer(self) -> Schema | None:
        """Only the first answer was described, and no type was in doubt."""
        answer = self._operation.answer()
        schema = self._read(answer.schemas.get(answer.json_type or ""))
        return schema if schema.variants or Outputs(self._schemas).json_of(answer) else None

    def _content(self) -> JsonObject:
        """An undescribed answer was text or nothing. Text and files were told apart otherwise."""
        operation, today = self._operation, mapping(self._now.get("content"))
        schemas = operation.answer().schemas
        is_binary = any(self._read(each).is_binary for each in schemas.values())
        kinds = list(map(bare_media_type, schemas))
        binary = [each for each in kinds if re.match(r"\w+/", each) and not is_text(each)]
        has_body = kinds or (operation.method == "GET" and "204" not in operation.statuses)
        has = {
            "text": has_body and (binary != kinds or not is_binary),
            "file": not all(each.startswith(("image/", "audio/")) for each in binary)
            or (is_binary and not binary),
        }
        media = {kind: each for kind, each in today.items() if kind not in has}
        return media | {kind: {"untrusted": True} for kind in has if has[kind]}

    def _output(self, schema: Schema) -> JsonObject:
        if schema.types == ("object",) and schema.properties:
            inner = (self._item(self._read(each)) for each in schema.properties.values())
            is_envelope = not has_id(schema) and any(each.properties for each in inner)
            if fields := self._shape(schema, 0 if is_envelope else 1).get("fields"):
                return mapping(fields)
        whole = self._field(schema, 1) | {"from": "@"}
        if schema.types != ("array",):
            return {"result": whole}
        return {"items": {key: each for key, each in whole.items() if key != "optional"}}

    def _item(self, schema: Schema) -> Schema:
        return self._read(schema.keywords.get("items")) if schema.types == ("array",) else schema

    def _field(self, schema: Schema, level: int) -> JsonObject:
        """An `enum` or a `format` stood for `untrusted: false`, and for the known values."""
        field: JsonObject = self._shape(schema, level) | {"optional": True}
        leaf = self._item(schema)
        is_record = level == 1 and leaf.types == ("object",) and leaf.properties
        has_no_text = leaf.types and set(leaf.types) <= {"integer", "number", "boolean"}
        is_fixed = field.get("items", field).keys() & {"enum", "format"}
        if level < 3 and not (is_record or has_no_text or is_fixed):
            field["untrusted"] = True
        return described(field, first_sentence(schema.keywords.get("description"), 120))

    def _shape(self, schema: Schema, level: int, *, is_item: bool = False) -> JsonObject:
        """No object was open, no credential was left out, and no number could be a string."""
        if not is_typed(schema):
            return {}
        types, keywords = list(types_of(schema)), schema.keywords
        types += ["null"] if is_item and schema.is_nullable and types != ["object"] else []
        shape: JsonObject = {"type": types if len(types) > 1 else types[0]}
        if types == ["array"] and not is_item:
            shape["items"] = self._shape(self._item(schema), level, is_item=True)
        elif types == ["object"] and level < 3:
            members = {name: self._read(each) for name, each in schema.properties.items()}
            shown = [name for name, each in members.items() if not each.keywords.get("writeOnly")]
            words = set(map(snake, shown))
            if level == 2 and len(shown) > 8 and words & _IDS and words & _NAMES:
                shown = [name for name in shown if snake(name) in _IDS | _NAMES]
            shape["fields"] = fields = {n: self._field(members[n], level + 1) for n in shown}
            for name in fields.keys() & ADDED_FIELDS:
                fields[f"api_{name}"] = fields.pop(name) | {"from": name}
        elif len(types) == 1 and 0 < len(keywords.get("enum", ())) <= 20:
            shape["enum"] = keywords["enum"]
        elif types == ["string"] and keywords.get("format") in ("date-time", "date", "uuid"):
            shape["format"] = keywords["format"]
        return {key: each for key, each in shape.items() if each}


def _is_taken_over(parameter: Parameter, paging: JsonObject) -> bool:
    picks = (re.fullmatch(_ROLES[role], snake(parameter.name)) for role in _ROLES if role != "size")
    is_spare = any(picks) and not parameter.is_required
    return parameter.place == "query" and (is_spare or parameter.name in paging.values())


def _inputs(fields: JsonObject, body: Body) -> JsonObject:
    """No input said how others are sent, a list of files was one file, and a part had no type."""
    kept = {n: e for n, e in fields.items() if not text(e.get("to")).startswith((NULLS, FILENAME))}
    for name in [name for name, field in kept.items() if field.get("style") == "explode"]:
        field = kept.pop(name)
        if body.kind and text(field.get("to", "body")).startswith("body"):
            kept[name] = {key: each for key, each in field.items() if key != "style"}
        elif not field.get("optional"):
            raise UnsupportedError("an object was not exploded")
    for name, field in kept.items() if body.kind == "multipart" else ():
        file = mapping(field.get("items", field))
        if "contentEncoding" in file:
            words = field["description"].replace("Each file, in", "The bytes, in")
            kept[name] = {key: field[key] for key in field.keys() & {"optional", "to"}}
            kept[name] |= {"type": "string", "contentEncoding": "base64", "description": words}
    return kept


def _with_formats(value: Any) -> Any:
    """An input's format was a keyword, and not a sentence with an example."""
    if isinstance(value, list):
        return list(map(_with_formats, value))
    if not isinstance(value, dict):
        return value
    value = {key: _with_formats(each) for key, each in value.items()}
    if found := _ADVISED_FORMAT.search(words := text(value.get("description"))):
        dropped = ("description",) if "pattern" in value else ("description", "examples")
        value = {key: each for key, each in value.items() if key not in dropped}
        return described(value | {"format": found[2]}, _ADVISED_FORMAT.sub("", words).strip())
    return value
