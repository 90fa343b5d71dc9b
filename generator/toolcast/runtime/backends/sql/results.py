"""Makes a tool's result of the rows that its query has given, and notes what it lacks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....schema.projection import LEFT_OUT, UNREADABLE, FieldError, Projection
from ....schema.shape import Shape
from ....schema.values import JsonObject, loads
from ...contract.names import ADDED_FIELDS, INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ...handlers.notes import note_losses
from ..expressions import constants, reader
from .declared import sql_of
from .driver import Table
from .failures import changed, unusable

_FIRST_NAME = re.compile(r'\s*(?:(\w+)|"([^"\\]+)")\s*(?:[.\[]|$)')
_SQLITE_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:\.\d+)?)")


class Output:
    def __init__(self, tool: Tool) -> None:
        self._sql = sql = sql_of(tool)
        self._shape = tool.output.shape if tool.output else Shape({})
        self.list_shape = self._shape.properties.get(sql.items or "")
        self.row_shape = (self.list_shape.items or Shape({})) if self.list_shape else self._shape
        self._sources = {place: reader(each) for place, each in sql.sources.items()}
        own = {UNTRUSTED_FIELD: list(tool.untrusted), INVALID_FIELD: None}
        self._sources |= constants(own)
        types = self.row_shape.types
        self.is_scalar = bool(types and "object" not in types) and not self._is_picked
        """Whether each item of the list is the query's one column."""
        self.wanted = list(self._wanted())
        """The columns that the fields are read from, each with its field."""

    @property
    def _is_picked(self) -> bool:
        return self.row_shape.at in self._sql.sources

    def _wanted(self) -> Iterator[tuple[str, Shape]]:
        row, added = self.row_shape, () if self.list_shape else ADDED_FIELDS
        for name, field in [("", row)] if self._is_picked else row.properties.items():
            if (source := self._sql.sources.get(field.at)) is None:
                yield from [] if name in added else [(name, field)]
            elif found := _FIRST_NAME.match(source):
                yield found[1] or found[2], field

    def named(self, columns: Sequence[str]) -> list[str]:
        """The columns in the fields' own case, since PostgreSQL makes a bare name lower case."""
        spelt = {name.lower(): name for name, _ in self.wanted if name not in columns}
        exact = {name for name, _ in self.wanted}
        return [name if name in exact else spelt.get(name.lower(), name) for name in columns]

    def misfits(self, columns: Sequence[str]) -> Iterator[tuple[str, Shape]]:
        """A column that is missing must not pass for an optional field that is NULL."""
        if self.is_scalar and len(columns) != 1:
            yield f"the query gives {len(columns)} columns, and not one", self.row_shape
        passes_all = not (self.is_scalar or self.wanted)
        for name, field in [(n, self.row_shape) for n in columns] if passes_all else self.wanted:
            if (count := columns.count(name)) != 1:
                how_many = "more than one column" if count else "no column"
                yield f"the query gives {how_many} named {name}", field

    def one(self, table: Table, call: Invocation) -> JsonObject:
        projection = self._projection()
        try:
            result = projection.result(self._shape, self._records(table)[0])
        except FieldError as error:
            raise unusable(f"does not fit this tool's output: {error}") from None
        note_losses(call.notes, self._shape, result, projection.losses)
        return result

    def many(self, table: Table, call: Invocation) -> JsonObject:
        name, projection = self._sql.items or "rows", self._projection()
        items = (projection.item(self.row_shape, row, (name, "*")) for row in self._records(table))
        result = {name: [each for each in items if each is not LEFT_OUT]}
        note_losses(call.notes, self._shape, result, projection.losses)
        return result

    def _projection(self) -> Projection:
        return Projection(self._sources, withheld=self._sql.withheld or None)

    def _records(self, table: Table) -> list[Any]:
        columns = self.named(table.columns)
        for why, _ in self.misfits(columns):
            raise changed(why)
        if self.is_scalar:
            mend = table.is_loosely_typed
            return [_as_declared(self.row_shape, row[0]) if mend else row[0] for row in table.rows]
        records = [dict(zip(columns, row, strict=True)) for row in table.rows]
        for name, field in self.wanted if table.is_loosely_typed else ():
            is_inside = self._sql.sources.get(field.at, name).strip('" ') != name
            if is_inside or _is_converted(field):
                for record in records:
                    value = record[name]
                    record[name] = _parsed(value) if is_inside else _as_declared(field, value)
        return records


def _is_converted(field: Shape) -> bool:
    return field.get("format") == "date-time" or _is_json(field)


def _is_json(field: Shape) -> bool:
    return not {"object", "array"}.isdisjoint(field.types or ())


def _as_declared(field: Shape, value: Any) -> Any:
    """SQLite keeps JSON and times as text, so only the field shows that it is one of these."""
    if not isinstance(value, str):
        return value
    if field.get("format") == "date-time" and (found := _SQLITE_TIME.fullmatch(value)):
        return f"{found[1]}T{found[2]}Z"  # SQLite's own functions take it for UTC too
    if not _is_json(field):
        return value
    parsed = _parsed(value)
    return value if parsed is UNREADABLE else parsed


def _parsed(value: Any) -> Any:
    try:
        return loads(value) if isinstance(value, str) else value
    except ValueError:
        return UNREADABLE
