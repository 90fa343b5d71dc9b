"""Converts the schema of an answer to the fields of a tool's `output`.

An output describes, and does not filter. APIs break their own schemas, so every field is optional
and keeps only its type. Each level of nesting is described in less detail than the one above, and
what is not described there comes through as it is. Only credentials are left out.

A *lead* is a field that holds a credential somewhere inside it. It must be described for that to be
left out.
"""

import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ...runtime.contract.names import ADDED_FIELDS
from ...schema.values import JsonObject, as_text, mapping, one_or_list, without_empty
from ...spec.words import claim, snake
from .input_fields import TooLargeError, described
from .loose import UnsupportedError
from .operation import Payload
from .prose import first_sentence, plain, sentences
from .schema_reader import Schemas
from .schemas import Schema, as_one, forms_of
from .secrets import Secrets
from .types import NamedType

LIST_FIELD = "items"
"""The field that holds an answer that is a bare list."""
WHOLE_FIELD = "result"
"""The field that holds any other answer that is not a record."""
OTHERS_FIELD = "other_fields"
"""The field that holds what an open answer has besides its declared fields."""

# The levels of detail. The objects inside one get the next level.
_ENVELOPE = 0  # all its fields; it only wraps records, as a page of a list does
_RECORD = 1  # all its fields
_BRIEF = 2  # all its fields if they are few, or else its IDs and names
_OUTLINE = 3  # only the fields that lead to a credential

# Records that refer to each other lead to credentials in endless ways. These are followed to the
# first of these levels at which few enough fields describe them.
_DEPTHS = (7, 4, _BRIEF)
_MAX_LEADS = 250

_SUFFIXES = {_ENVELOPE: "_result", _RECORD: "", _BRIEF: "_brief"}
_IDS = {"id", "uuid", "sid", "uid", "key", "sha"}
_NAMES = {"name", "full_name", "login", "username", "title", "slug", "number"}
_MAX_BRIEF_FIELDS = 8
_FIXED_FORMATS = ("date-time", "date", "uuid")
_MAX_CHOICES = 20
_SCALARS = ("string", "integer", "number", "boolean")
_ANY_TYPE = ("object", "array", "string", "number", "boolean")


def jmespath_step(name: str) -> str:
    """JMESPath for one field."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else json.dumps(name)


def has_id(schema: Schema) -> bool:
    return any(snake(name) in _IDS for name in schema.properties)


@dataclass
class Outputs:
    """Reads the schemas of answers. `notes` collects what could not be read, for the user."""

    schemas: Schemas
    notes: list[str] = field(default_factory=list)

    def json_of(self, answer: Payload) -> Schema | None:
        """The schema of the answer, or None if the answer is not JSON."""
        if (media_type := answer.json_type) is None:
            return None
        schema = self.read(answer.schemas[media_type])
        may_be_another_type = "*" in media_type or len(answer.schemas) > 1
        is_vague = schema.types in ((), ("string",)) and not schema.properties
        return None if schema.is_binary or (may_be_another_type and is_vague) else schema

    def read(self, written: Any) -> Schema:
        """Read a schema, with a union as one. It has no type if the document's is in doubt."""
        try:
            schema = self.schemas.read_as_one(written)
            return self.widened(schema) if self._contradicts_itself(schema) else schema
        except UnsupportedError as error:
            self.notes.append(f"part of the result has no type: {error}")
            return Schema()

    def members(self, schema: Schema) -> dict[str, Schema]:
        return {name: self.read(each) for name, each in schema.properties.items()}

    def item(self, schema: Schema) -> Schema:
        """The schema of a list's items, or the schema itself if it is not a list."""
        return self.read(schema.keywords.get("items")) if schema.types == ("array",) else schema

    def widened(self, schema: Schema) -> Schema:
        """The schema with no type. Some documents say `items` of what is the value itself."""
        forms = [schema]
        if "items" in schema.keywords:
            forms += forms_of(self.schemas.read(schema.keywords["items"]))
        whole = as_one(Schema(keywords=schema.keywords, variants=tuple(forms)))
        return replace(whole, types=(), reference=schema.reference, is_doubtful=False)

    def _contradicts_itself(self, schema: Schema) -> bool:
        items = schema.keywords.get("items")
        implied = without_empty({"array": items is not None, "object": schema.properties})
        if schema.types and implied.keys() - schema.types:
            return True
        # `items` with no type is most likely a list, unless the items are a choice of forms.
        is_a_choice = mapping(items).keys() & {"anyOf", "oneOf"}
        return schema.is_doubtful and (schema.types != ("array",) or bool(is_a_choice))


def output_of(
    schema: Schema, outputs: Outputs, secrets: Secrets, rows: str | None, without: Collection[str]
) -> tuple[NamedType | JsonObject, list[str]]:
    """A tool's `output`, and the names of the credentials that it leaves out.

    `rows` is the field that holds a page of a list. The fields in `without` are left out too.
    """
    attempts = [*((depth, _MAX_LEADS) for depth in _DEPTHS), (_RECORD, math.inf)]
    for deepest, budget in attempts:
        with suppress(TooLargeError):
            description = _Description(outputs, secrets, rows, deepest, budget)
            output = description.output(schema, without)
            break
    return output, sorted(description.withheld)


@dataclass
class _Description:
    """One attempt to describe an answer. It raises TooLargeError after `budget` leads."""

    outputs: Outputs
    secrets: Secrets
    rows: str | None
    deepest: int
    """The last level at which an object that may hold a credential is let through."""
    budget: float
    withheld: set[str] = field(default_factory=set)
    _ancestors: list[str] = field(default_factory=list)

    def output(self, schema: Schema, without: Collection[str]) -> NamedType | JsonObject:
        self._ancestors.append(schema.reference)
        if schema.types != ("object",) or not schema.properties:
            whole = self._member(schema, _RECORD, is_list=True) | {"from": "@"}
            if schema.types != ("array",):
                return {WHOLE_FIELD: whole}
            del whole["optional"]
            return {LIST_FIELD: whole}
        nested = (self.outputs.item(self.outputs.read(each)) for each in schema.properties.values())
        is_envelope = self.rows or (not has_id(schema) and any(each.properties for each in nested))
        level = _ENVELOPE if is_envelope else _RECORD
        shown = {name: each for name, each in self._members(schema).items() if name not in without}
        fields = self._fields(shown, level, is_marked=False, rows=self.rows)
        if schema.is_open or not fields:
            others = {"type": "object", "from": "@", **self._others(schema, level)}
            marks = {"optional": True, "untrusted": True}
            return fields | {claim(OTHERS_FIELD, set(fields), "_"): others | marks}
        definition = {"type": "object", "fields": fields}
        return NamedType(schema.name, _SUFFIXES[level], definition) if schema.name else fields

    def _member(
        self, schema: Schema, level: int, *, is_marked: bool = False, is_list: bool = False
    ) -> JsonObject:
        """An optional field, which is untrusted if it may hold free text.

        `level` applies if the field is an object. `is_marked` says that what holds it is untrusted
        as a whole, and `is_list` that it is taken for a list even if the document leaves a doubt.
        """
        if schema.is_doubtful and not is_list:
            schema = self.outputs.widened(schema)
        converted, leaf = self._field(schema, level) | {"optional": True}, self.outputs.item(schema)
        has_no_text = leaf.types and set(leaf.types) <= {"integer", "number", "boolean"}
        has_fixed_form = leaf.keywords.get("enum") or leaf.keywords.get("format") in _FIXED_FORMATS
        if not (is_marked or has_no_text or _marks_its_fields(leaf, level)):
            converted["untrusted"] = not (has_fixed_form and leaf.types)
        if level > _OUTLINE:
            return converted
        words = first_sentence(schema.keywords.get("description"), 120)
        return described(converted, sentences(words, _known_values(leaf)))

    def _field(self, schema: Schema, level: int, *, is_item: bool = False) -> JsonObject:
        has_secrets = self.secrets.are_in(schema)
        if not (schema.types or has_secrets):
            return {}
        types = list(schema.types or _ANY_TYPE)
        scalars = [each for each in types if each in _SCALARS]
        may_be_an_id = bool(schema.types and scalars)
        self.budget -= has_secrets
        if self.budget < 0:
            raise TooLargeError
        # Where only an ID is declared, a whole record is left out and named in the result.
        if has_secrets and (level > self.deepest or (level >= _OUTLINE and may_be_an_id)):
            types = scalars or ["string"]
        if "string" not in types and _may_be_long(schema):
            types.append("string")
        members: JsonObject = {}
        if "array" in types and (has_secrets or (types == ["array"] and not is_item)):
            item = self.outputs.read(schema.keywords.get("items"))
            item = self.outputs.widened(item) if item.is_doubtful else item
            if items := self._field(item, level + is_item, is_item=True):
                members["items"] = items
        if "object" in types and (has_secrets or (types == ["object"] and level < _OUTLINE)):
            with self._inside(schema, level, may_be_an_id=may_be_an_id):
                members |= self._object(schema, level)
        kinds: list[Any] = list(types)
        if schema.name and members.keys() - {"items"}:
            definition = {"type": one_or_list(kinds), **members}
            suffix = _SUFFIXES.get(level, "_outline")
            kinds, members = [NamedType(schema.name, suffix, definition)], {}
        if is_item and schema.is_nullable:
            kinds.append("null")
        return {"type": one_or_list(kinds), **members}

    @contextmanager
    def _inside(self, schema: Schema, level: int, *, may_be_an_id: bool) -> Iterator[None]:
        """No lead is followed out of a record that stands for its ID, or lies within itself."""
        deepest = self.deepest
        if may_be_an_id or (schema.reference and schema.reference in self._ancestors):
            self.deepest = level
        self._ancestors.append(schema.reference)
        yield
        self._ancestors.pop()
        self.deepest = deepest

    def _object(self, schema: Schema, level: int) -> JsonObject:
        """The keywords that say which members an object has."""
        members = self._members(schema)
        names = {snake(name) for name in members}
        is_long_record = len(members) > _MAX_BRIEF_FIELDS and names & _IDS and names & _NAMES
        is_cut = level >= _OUTLINE or (level == _BRIEF and bool(is_long_record))
        shown = {
            name: each
            for name, each in members.items()
            if not is_cut
            or (level == _BRIEF and snake(name) in _IDS | _NAMES)
            or self.secrets.are_in(each)
        }
        fields = self._fields(shown, level, is_marked=not _marks_its_fields(schema, level))
        keywords = {"fields": fields} if fields else {}
        if is_cut or schema.is_open or not fields:
            keywords |= self._others(schema, level, members.keys() - shown.keys())
        return keywords

    def _others(self, schema: Schema, level: int, passed: Collection[str] = ()) -> JsonObject:
        """The keywords that let through an object's undeclared members, and those in `passed`.

        The described fields are named too, so that one which a person deletes stays out.
        """
        names = [name for name in schema.properties if name not in passed]
        keywords: JsonObject = {"others_except": names} if names else {}
        other = self.outputs.read(schema.keywords.get("additionalProperties"))
        if self.secrets.are_in(other):
            keywords["additionalProperties"] = self._field(other, max(level + 1, _OUTLINE))
        return keywords

    def _members(self, schema: Schema) -> dict[str, Schema]:
        """The members that an answer may have, apart from credentials."""
        credentials = self.secrets.among(schema)
        members = self.outputs.members(schema)
        members = {n: each for n, each in members.items() if not each.keywords.get("writeOnly")}
        self.withheld |= members.keys() & credentials
        return {name: each for name, each in members.items() if name not in credentials}

    def _fields(
        self, members: dict[str, Schema], level: int, *, is_marked: bool, rows: str | None = None
    ) -> JsonObject:
        fields, taken = {}, {*members, *ADDED_FIELDS}
        for name, member in members.items():
            converted = self._member(member, level + 1, is_marked=is_marked, is_list=name == rows)
            if name in ADDED_FIELDS:  # toolcast adds a field of this name to results
                fields[claim(f"api_{name}", taken, "_")] = converted | {"from": name}
            else:
                fields[name] = converted
        return fields


def _marks_its_fields(schema: Schema, level: int) -> bool:
    """Whether all of an object's text is in described fields. Any other is untrusted as a whole."""
    is_record = level == _RECORD and schema.types == ("object",) and bool(schema.properties)
    return is_record and not (schema.is_open or schema.is_doubtful)


def _known_values(schema: Schema) -> str:
    choices, meanings = schema.keywords.get("enum", ()), schema.keywords.get("meanings", {})
    if not 0 < len(choices) <= _MAX_CHOICES or schema.types == ("boolean",):
        return ""
    values = [as_text(each) or '""' for each in choices]
    named = [f"{each} ({meanings[each]})" if each in meanings else each for each in values]
    return plain(f"Known values: {', '.join(named)}", 400)


def _may_be_long(schema: Schema) -> bool:
    """Whether it is a number that a host may round. Such a value goes out as a string."""
    written = schema.keywords.get("format")
    if schema.keywords.get("enum"):
        return False
    if schema.types == ("integer",):
        return written in ("int64", "uint64", "u-int64", "long")
    return schema.types == ("number",) and written not in ("float", "double")
