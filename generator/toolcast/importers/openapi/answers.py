"""Chooses what a tool gives of an operation's answers: an `output`, `content`, or both."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...runtime.backends.denials import REFUSAL_FLAGS
from ...runtime.contract.names import ADDED_FIELDS
from ...schema.values import JsonObject, without
from ...spec.backends.http.texts import HEADER_NAME
from ...spec.words import claim
from .loose import UnsupportedError
from .media import FILE, TEXT, accept_header, besides_json, content_of, json_lines
from .names import identifier
from .operation import Operation, Payload
from .outputs import LIST_FIELD, WHOLE_FIELD, Outputs, jmespath_step, output_of
from .schemas import Schema
from .secrets import Secrets
from .types import NamedType

_Output = NamedType | JsonObject | None

_SUCCESS = {"success": {"type": "boolean", "from": "`true`", "description": "Always true."}}
_EMPTY_RESULT = NamedType("done", "", {"type": "object", "fields": _SUCCESS})
_ANY_BODY = {"from": "@", "optional": True, "untrusted": True}
_NO_BODY = ("204", "205")
# These are about the connection or the caller, and not about what was asked for.
_IDLE_HEADER = re.compile(r".*(rate-?limit|access-control|cookie).*|date|server|vary|connection")


def answer_of(operation: Operation) -> Payload:
    """All of an operation's successful answers as one."""
    first, answers = operation.answer(), operation.answers()
    schemas: dict[str, list[object]] = {kind: [each] for kind, each in first.schemas.items()}
    for answer in answers.values():
        for kind, written in answer.schemas.items():
            is_json = first.json_type and kind == answer.json_type
            known = schemas.setdefault(first.json_type or kind if is_json else kind, [])
            if written not in known and (written or not known):
                known.append(written)
    return replace(
        first,
        schemas={k: each[0] if len(each) == 1 else {"anyOf": each} for k, each in schemas.items()},
        headers=tuple(dict.fromkeys(name for each in answers.values() for name in each.headers)),
    )


def _describes_every_success(operation: Operation) -> bool:
    """A `default` answer does not count, since it is as often that of an error."""
    return all(
        status in _NO_BODY or (status != "default" and each.json_schema)
        for status, each in operation.answers().items()
    )


@dataclass
class Result:
    """What one tool gives."""

    output: _Output = None
    content: JsonObject | None = None
    accept: str | None = None
    """The `Accept` header, where the usual one would not ask for the right type."""
    comments: list[str] = field(default_factory=list)
    """What was left out of the output, and why."""
    returns: str = ""
    """What a caller must know before it asks for a credential that it would never get."""


@dataclass(frozen=True)
class Answers:
    """Converts the answers of one API."""

    secrets: Secrets
    verdicts: Collection[str]
    """The flags that `upstream.failed` reads."""

    @property
    def failed(self) -> str:
        """The value of `upstream.failed`, or an empty string."""
        return " || ".join(f"{jmespath_step(name)} == `false`" for name in self.verdicts)

    def result(
        self, operation: Operation, outputs: Outputs, rows: str | None, *, is_read: bool
    ) -> Result:
        """`rows` is the field that holds the list, if the tool is paged."""
        answer = answer_of(operation)
        schema = outputs.json_of(answer)
        if schema is None:
            if content := content_of(answer, outputs):
                return Result(content=content)
            return self._undescribed(operation, answer, is_read=is_read)
        if self.secrets.is_password(schema):
            raise UnsupportedError("its whole answer is a credential")
        if not (schema.types or schema.properties or is_read or self.secrets.are_in(schema)):
            return self._undescribed(operation, answer, is_read=is_read)
        if rows and len(schema.types) != 1:  # only the first answer is the list
            schema = outputs.json_of(operation.answer()) or schema
        if not _describes_every_success(operation):
            schema = schema.opened()
        result = self._described(schema, outputs, rows, is_read=is_read)
        if "location" in answer.headers:
            result.output = _with(result.output, _header_fields(["location"]))
        if not rows and schema.types == ("object",) and schema.properties:
            result.output = self._with_lines(result.output, answer, outputs)
        if not rows:
            result.content = besides_json(answer, schema, outputs, is_read=is_read)
        # Over REST, content comes under that name. Text beside such a field is the field's own.
        if "content" in (fields := _fields_of(result.output)) and result.content == TEXT:
            result.content = None
        elif "content" in fields and result.content:
            renamed = {"api_content": {"from": "content"} | fields["content"]}
            result.output = without(fields, "content") | renamed
        result.accept = accept_header(answer, has_content=bool(result.content))
        return result

    def _described(
        self, schema: Schema, outputs: Outputs, rows: str | None, *, is_read: bool
    ) -> Result:
        signs = [n for n in _signs_of_refusal(schema, outputs) if n not in (*self.verdicts, rows)]
        # A result that shows such a sign is never refused for it, so a write would be recorded as
        # done, and a list would look empty. Any other caller can judge it, given the API's reason.
        if signs and is_read and not rows:
            schema, signs = schema.opened(), []
        output, withheld = output_of(schema, outputs, self.secrets, rows, without=signs)
        result = Result(output)
        if signs and not is_read:
            result.output = _with(_SUCCESS, _fields_of(result.output))
        if names := ", ".join(withheld):
            result.comments.append(f"left out as credentials, wherever they are: {names}")
            result.returns = f"The API's answer without its credentials: {names}."
        if names := " and ".join(signs):
            why = "so that a refusal shown there fails the call"
            result.comments.append(f"left out {names}, {why}")
        return result

    def _with_lines(self, output: _Output, answer: Payload, outputs: Outputs) -> _Output:
        """An output with a field for NDJSON, which is read as a list, if the route may give it."""
        if not (kinds := json_lines(answer)):
            return output
        line = {"anyOf": [{}, answer.json_schema, *kinds]}
        schema = Schema(("array",), keywords={"items": line})
        listed, _ = output_of(schema, outputs, self.secrets, None, ())
        wiring = {"from": "type(@) == 'array' && @ || `null`", "optional": True}
        name = claim("lines", set(_fields_of(output)), "_")
        return _with(output, {name: _fields_of(listed)[LIST_FIELD] | wiring})

    def _undescribed(self, operation: Operation, answer: Payload, *, is_read: bool) -> Result:
        """The result where the document describes no body."""
        headers = self._headers(answer.headers)
        if operation.method == "HEAD" or set(operation.answers()) <= set(_NO_BODY):
            return Result(_with(_SUCCESS, headers) if headers else _EMPTY_RESULT)
        if is_read:
            return Result(output=headers or None, content=TEXT | FILE)
        headers = self._headers(["location", *answer.headers])
        fields = _with(_SUCCESS | {WHOLE_FIELD: _ANY_BODY}, headers)
        if len(headers) > 1:
            return Result(fields)
        return Result(NamedType("answered", "", {"type": "object", "fields": fields}))

    def _headers(self, names: Iterable[str]) -> JsonObject:
        wanted = [n for n in names if HEADER_NAME.fullmatch(n) and not _IDLE_HEADER.fullmatch(n)]
        secret = self.secrets.among(Schema(properties=dict.fromkeys(wanted)))
        return _header_fields(n for n in wanted if n not in (*secret, "authorization"))


def verdicts_of(operations: Iterable[Operation], outputs: Outputs) -> list[str]:
    """The flags with which an API refuses under a 200: its successes may only have them true."""
    votes = Counter[str]()
    for operation in operations:
        with suppress(UnsupportedError, RecursionError):
            schema = outputs.json_of(operation.answer()) or Schema()
            for name in schema.properties.keys() & REFUSAL_FLAGS:
                flag = outputs.read(schema.properties[name])
                is_always_true = flag.types == ("boolean",) and flag.keywords.get("enum") == [True]
                votes[name] += 1 if is_always_true else -1
    return [name for name in REFUSAL_FLAGS if votes[name] > 0]


def _signs_of_refusal(schema: Schema, outputs: Outputs) -> list[str]:
    """The fields of an answer that the runtime would take for a refusal, were they not declared."""
    members = schema.properties if schema.types == ("object",) else {}
    flags = [
        name
        for name in REFUSAL_FLAGS
        if name in members
        and {"boolean", "string"} & set(outputs.read(members[name]).types or ["boolean"])
    ]
    return flags + (["errors"] if {"data", "errors"} <= members.keys() else [])


def _header_fields(names: Iterable[str]) -> JsonObject:
    return {
        identifier(name.removeprefix("x-"), "header"): {
            "type": "string",
            "from_header": name.title(),
            "optional": True,
            "untrusted": True,
        }
        for name in names
    }


def _fields_of(output: _Output) -> JsonObject:
    return output.definition["fields"] if isinstance(output, NamedType) else output or {}


def _with(output: _Output, more: JsonObject) -> JsonObject:
    """An output with more fields. One whose name is taken gets another."""
    fields = dict(_fields_of(output))
    taken = {*fields, *ADDED_FIELDS, "content"}
    for name, each in more.items():
        if "from_header" in each:
            fields[claim(f"{name}_header" if name in taken else name, taken, "_")] = each
        else:
            fields[name] = each
    return fields
