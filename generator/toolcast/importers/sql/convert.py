"""Makes a type, a list tool and a get tool of each table."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...runtime.contract.names import NOTE_FIELDS
from ...schema.credentials import is_credential
from ...schema.values import JsonObject, without_nulls
from ...spec.backends.sql.columns import Column
from ...spec.references import literally
from ...spec.words import claim, snake, snake_case
from ..yaml_text import Commented
from .tables import Table

_TAKEN = ("cursor", "limit", "next_cursor", *NOTE_FIELDS)
_HASHED = re.compile(r"_?(hash|digest|salt)$")
_SORTABLE = (
    "integer",
    "long",
    "decimal",
    "float",
    "boolean",
    "text",
    "date",
    "date-time",
    "uuid",
    "time",
    "unknown",
)
_MOST_FILTERS = 6
_NAME_CHARS = 48
_LINE_CHARS = 88
_READ = {"effect": "read", "open_world": False}


class _Source(NamedTuple):
    """What both tools of a table are made from."""

    table: Table
    stem: str
    """The table's part of their names."""
    columns: dict[str, Column]
    names: dict[str, str]
    """The field of each column."""
    chosen: list[str]
    """What follows SELECT."""

    @property
    def words(self) -> str:
        return f"the table {literally(self.table.name)}"

    @property
    def about(self) -> str:
        return f" {literally(self.table.comment.strip())}" if self.table.comment else ""


class Conversion:
    def __init__(self, quoted: Callable[[str], str]) -> None:
        self.types, self.tools = Commented({}, {}), JsonObject()
        self._quoted, self._stems = quoted, set[str]()

    def add(self, table: Table) -> None:
        stem = _unused(table.name, "table", self._stems)
        secret = [
            each.name for each in table.columns if _is_secret(each) and each.name not in table.key
        ]
        columns = [each for each in table.columns if each.name not in secret]
        taken = set(_TAKEN)
        names = {each.name: _unused(each.name, "column", taken) for each in columns}
        fields = {names[each.name]: _as_prose(each.field) for each in columns}
        row = without_nulls(
            {"type": "object", "description": table.comment and literally(table.comment)}
        )
        self.types[f"{stem}_row"] = row | {"fields": fields}
        if secret:
            self.types.comments[f"{stem}_row"] = [
                f"Left out, as named like a credential: {', '.join(secret)}."
            ]
        chosen = [self._chosen(name, names[name]) for name in names]
        source = _Source(table, stem, {each.name: each for each in columns}, names, chosen)
        self.tools[f"list_{stem}"] = self._list(source, taken)
        if table.key:
            self.tools[f"get_{stem}"] = self._get(source)

    def _chosen(self, column: str, name: str) -> str:
        return self._quoted(column) + ("" if column == name else f" AS {self._quoted(name)}")

    def _list(self, source: _Source, taken: set[str]) -> JsonObject:
        table, names = source.table, source.names
        filters = [
            each
            for each in source.columns.values()
            if (each.type.labels or each.name in table.references)
            and [each.name] != table.key
            and each.type.family in _SORTABLE
        ][:_MOST_FILTERS]
        tests = [
            f"(:{names[each.name]} IS NULL OR {self._quoted(each.name)} = :{names[each.name]})"
            for each in filters
        ]
        places = {name: _unused(f"row_{name}", "", taken) for name in table.place}
        sortable = [name for name, each in source.columns.items() if each.type.family in _SORTABLE]
        order = [*places.values()] or [names[each] for each in table.key or sortable]
        chosen = [*source.chosen, *(f"{name} AS {alias}" for name, alias in places.items())]
        return without_nulls(
            {
                "does": f"Lists the rows of {source.words}.{source.about}",
                "use_when": f"You need to find rows of {source.words}, or to go through them all.",
                "avoid_when": f"You know the row's key; use {{get_{source.stem}}}."
                if table.key
                else "You need the rows of another table.",
                "returns": "One page of rows, in a fixed order. A column that is NULL is left out.",
                **_READ,
                "paginate": {"items": "rows"},
                "sql": {
                    "query": _query(chosen, table, tests),
                    "order": [self._quoted(each) for each in order],
                },
                "input": {
                    names[each.name]: _input(
                        each, f"Only rows with this {names[each.name]}. If omitted, any."
                    )
                    | {"optional": True}
                    for each in filters
                }
                or None,
                "output": {"rows": {"type": "array", "items": {"type": f"{source.stem}_row"}}},
            }
        )

    def _get(self, source: _Source) -> JsonObject:
        names, key = source.names, source.table.key
        tests = [f"{self._quoted(each)} = :{names[each]}" for each in key]
        return {
            "does": f"Gives one row of {source.words}, by its key.{source.about}",
            "use_when": f"You know the row's {' and '.join(names[each] for each in key)}.",
            "avoid_when": f"You have to find the row first; use {{list_{source.stem}}}.",
            "returns": "The row. A column that is NULL is left out.",
            **_READ,
            "sql": {"query": _query(source.chosen, source.table, tests)},
            "input": {
                names[each]: _input(source.columns[each], f"The row's {names[each]}.")
                for each in key
            },
            "output": f"{source.stem}_row",
        }


def _query(chosen: Sequence[str], table: Table, tests: Sequence[str]) -> str:
    lines = ["SELECT"]
    for each in chosen:  # a line breaks only between columns, since a name may hold a space
        if len(lines[-1]) + len(each) > _LINE_CHARS:
            lines.append(" ")
        lines[-1] += f" {each},"
    lines[-1] = lines[-1].removesuffix(",")
    conditions = [f"{'  AND' if number else 'WHERE'} {each}" for number, each in enumerate(tests)]
    return "\n".join([*lines, f"FROM {table.written}", *conditions, ""])


def _input(column: Column, about: str) -> JsonObject:
    comment = f" {literally(column.comment.strip())}" if column.comment else ""
    return column.type.input_field | {"description": about + comment}


def _as_prose(field: JsonObject) -> JsonObject:
    return field | (
        {"description": literally(field["description"])} if "description" in field else {}
    )


def _is_secret(column: Column) -> bool:
    is_text = column.type.family in ("text", "bytes", "unknown")
    return is_text and is_credential(_HASHED.sub("", snake(column.name)), "any")


def _unused(name: str, stem: str, taken: set[str]) -> str:
    return claim(snake_case(snake(name)[:_NAME_CHARS].strip("_"), stem), taken, "_")
