"""Makes a tool's result of the rows that its query has given, and notes what it lacks."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import jmespath

from ....schema.projection import LEFT_OUT, Projection, Source
from ....schema.shape import Shape
from ....schema.values import JsonObject, loads, without
from ...contract.names import ADDED_FIELDS, INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ...handlers.notes import note_losses
from ..expressions import constants, members_read, reader
from ..failures import no_longer_fits, projecting
from .declared import sql_of
from .driver import Table
from .failures import unusable

_SQLITE_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:\.\d+)?)")


class Output:
    def __init__(self, tool: Tool) -> None:
        self._sql = sql = sql_of(tool)
        self._shape = tool.output.shape if tool.output else Shape({})
        self.list_shape = self._shape.properties.get(sql.items or "")
        self.row_shape = (self.list_shape.items or Shape({})) if self.list_shape else self._shape
        own = constants({UNTRUSTED_FIELD: list(tool.untrusted), INVALID_FIELD: None})
        self._sources = {place: reader(each) for place, each in sql.sources.items()} | own
        row, added = self.row_shape, () if self.list_shape else ADDED_FIELDS
        is_picked = row.at in sql.sources
        self.is_scalar = bool(row.types and "object" not in row.types) and not is_picked
        """Whether each item of the list is the query's one column."""
        self.whole: list[tuple[str, Shape]] = []
        """The fields that are just one column, each after that column's name."""
        self._wanted: list[tuple[str, Shape]] = []
        """Those, and each column that any other `from` reads."""
        self._loose_sources = dict(self._sources)
        """For SQLite, which keeps JSON and times as text."""
        for name, field in ({"": row} if is_picked else without(row.properties, *added)).items():
            self._add_field(name, field)

    def _add_field(self, name: str, field: Shape) -> None:
        source = self._sql.sources.get(field.at)
        tree = jmespath.compile(source).parsed if source else {"type": "field", "value": name}
        self._wanted += [(column, field) for column in (members_read(source) if source else [name])]
        if tree["type"] != "field":
            self._loose_sources[field.at] = partial(_read_in_json, self._sources[field.at])
            return
        self.whole.append((column := str(tree["value"]), field))
        if _is_json(field) or field.get("format") == "date-time":
            self._loose_sources[field.at] = lambda row: _as_declared(field, row[column])

    def named(self, columns: Sequence[str]) -> list[str]:
        """The columns in the fields' own case, since PostgreSQL makes a bare name lower case."""
        spelt = {name.lower(): name for name, _ in self._wanted if name not in columns}
        exact = {name for name, _ in self._wanted}
        return [name if name in exact else spelt.get(name.lower(), name) for name in columns]

    def misfits(self, columns: Sequence[str]) -> Iterator[tuple[str, Shape]]:
        """A column that is missing must not pass for an optional field that is NULL."""
        if self.is_scalar and len(columns) != 1:
            yield f"the query gives {len(columns)} columns, and not one", self.row_shape
        passes_all = not (self.is_scalar or self._wanted)
        for name, field in [(n, self.row_shape) for n in columns] if passes_all else self._wanted:
            if (count := columns.count(name)) != 1:
                how_many = "more than one column" if count else "no column"
                yield f"the query gives {how_many} named {name}", field

    def one(self, table: Table, call: Invocation) -> JsonObject:
        projection = self._projection(table)
        with projecting(call, unusable):
            result = projection.result(self._shape, self._records(table)[0])
        note_losses(call.notes, self._shape, result, projection.losses)
        return result

    def many(self, table: Table, call: Invocation) -> JsonObject:
        name, projection = self._sql.items or "rows", self._projection(table)
        items = (projection.item(self.row_shape, row, (name, "*")) for row in self._records(table))
        result = {name: [each for each in items if each is not LEFT_OUT]}
        note_losses(call.notes, self._shape, result, projection.losses)
        return result

    def _projection(self, table: Table) -> Projection:
        sources = self._loose_sources if table.is_loosely_typed else self._sources
        return Projection(sources, withheld=self._sql.withheld or None)

    def _records(self, table: Table) -> list[Any]:
        columns = self.named(table.columns)
        for why, _ in self.misfits(columns):
            raise no_longer_fits("database", why)
        if not self.is_scalar:
            return [dict(zip(columns, row, strict=True)) for row in table.rows]
        is_loose = table.is_loosely_typed
        return [_as_declared(self.row_shape, row[0]) if is_loose else row[0] for row in table.rows]


def _read_in_json(source: Source, row: JsonObject) -> Any:
    return source({name: _if_json(value) for name, value in row.items()})


def _is_json(field: Shape) -> bool:
    return not {"object", "array"}.isdisjoint(field.types or ())


def _as_declared(field: Shape, value: Any) -> Any:
    """SQLite keeps JSON and times as text, so only the field shows that it is one of these."""
    if not isinstance(value, str):
        return value
    if field.get("format") == "date-time" and (found := _SQLITE_TIME.fullmatch(value)):
        return f"{found[1]}T{found[2]}Z"  # SQLite's own functions take it for UTC too
    return _if_json(value, None) if _is_json(field) else value


def _if_json(value: Any, starts: tuple[str, ...] | None = ("[", "{")) -> Any:
    """Text that is JSON, and starts as one of these if any are given, as its value."""
    if isinstance(value, str) and value.lstrip().startswith(starts or ""):
        with contextlib.suppress(ValueError):
            return loads(value)
    return value
