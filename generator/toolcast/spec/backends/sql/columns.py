"""A database's types, and the fields that hold their values exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ....schema.values import JsonObject, listed

Numeric: TypeAlias = Literal["integer", "long", "decimal", "float", "boolean"]
Textual: TypeAlias = Literal["text", "bytes", "date", "date-time", "uuid", "time", "other"]
Family: TypeAlias = Numeric | Textual | Literal["json", "list", "unknown"]

_FIELDS: dict[Family, JsonObject] = {
    "integer": {"type": "integer"},
    "long": {"type": ["integer", "string"]},
    "float": {"type": "number"},
    "boolean": {"type": "boolean"},
    "json": {"type": ["object", "array", "string", "number", "boolean"]},
    "bytes": {"type": "string", "contentEncoding": "base64"},
    "unknown": {"type": ["string", "number"]},
    "uuid": {"type": "string", "format": "uuid"},
}
_OWN_TEXT = ("decimal", "date", "date-time", "time", "bytes")
"""The families whose strings are the database's writing, and nobody's words."""


@dataclass(frozen=True)
class Type:
    name: str
    """As the database writes it."""
    family: Family
    """`time` and `other` have forms that no `format` names. Only SQLite has `unknown`."""
    length: int | None = None
    labels: Sequence[str] = ()
    item: "Type | None" = None
    is_whole: bool = True
    """False for a decimal that is declared with places."""
    is_loose: bool = False
    """Whether this is SQLite's, which only suggests what the values are."""

    @property
    def field(self) -> JsonObject:
        """For an output. A time has no `format` there, since it may be `infinity`."""
        if self.item:
            item = self.item.field
            item = item | {"type": [*listed(item["type"]), "null"]}
            return {
                "type": "array",
                "items": item | ({"enum": [*item["enum"], None]} if "enum" in item else {}),
            }
        if self.labels:
            return {"type": "string", "enum": list(self.labels)}
        if self.family == "decimal" and self.is_loose:
            return {"type": "number"}
        limit = {"maxLength": self.length} if self.length else {}
        return _FIELDS.get(self.family, {"type": "string"}) | limit

    @property
    def input_field(self) -> JsonObject:
        """The runtime takes digits in a string for a number, and keeps them all."""
        if self.family in ("date", "date-time"):
            return {"type": "string", "format": self.family}
        number = {"long": "integer", "decimal": "number"}.get(self.family)
        return {"type": number} if number else self.field

    @property
    def may_be_secret(self) -> bool:
        return self.may_hold_prose or self.family in ("bytes", "uuid")

    @property
    def may_hold_prose(self) -> bool:
        """Whether its values may be other people's words."""
        is_open = self.family in ("text", "json", "other", "unknown") and not self.labels
        return self.item.may_hold_prose if self.item else is_open


class Column(NamedTuple):
    name: str
    type: Type
    is_nullable: bool | None = None
    """None for the column of an expression or a view, of which the database does not say."""
    comment: str | None = None

    @property
    def field(self) -> JsonObject:
        field = dict(self.type.field)
        if self.is_nullable is not False or self.type.family == "json":  # JSON has a null too
            field["optional"] = True
        family = (self.type.item or self.type).family
        is_own_text = family in _OWN_TEXT and field["type"] != "number"
        if self.type.may_hold_prose or is_own_text:
            field["untrusted"] = self.type.may_hold_prose
        return field | ({"description": self.comment.strip()} if self.comment else {})
