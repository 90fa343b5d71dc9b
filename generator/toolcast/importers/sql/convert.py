"""Makes a type, a list tool and a get tool of each table."""

import re
from collections.abc import Sequence

from ...runtime.contract.names import NOTE_FIELDS
from ...schema.credentials import is_credential
from ...schema.values import JsonObject, without_empty
from ...spec.backends.sql.describing import UnfitError
from ...spec.references import literally
from ...spec.words import claim, snake, snake_case
from ..yaml_text import Commented
from .tables import Table, Tables

_TAKEN = ("cursor", "limit", "next_cursor", *NOTE_FIELDS)
_SECRET = re.compile(r"(^|_)(pass(word|wd)?|pwd|secret|token|salt|rands|credential|t?otp)s?(_|$)")
_TABLE_OF_SECRETS = re.compile(r"session|token|credential|api_?key|two_factor")
_PLAIN_SECRET = re.compile(r"(^|_)(key|data|code|value|hash|digest)$")
_ABOUT_A_SECRET = re.compile(r"_(id|at|type|name|algo|algorithm|scope|url)$")
_MOST_FILTERS = 6
_NAME_CHARS = 48
_LINE_CHARS = 88
_READ = {"effect": "read", "open_world": False}


class Conversion:
    def __init__(self, tables: Tables) -> None:
        self.types, self.tools = Commented({}, {}), JsonObject()
        self._tables, self._stems = tables, set[str]()

    def add(self, table: Table) -> None:
        """Raises an UnfitError if the table has no column to page by."""
        stem = _unused(table.name, "table", self._stems)
        tools = _Tools(table, stem, self._tables)
        self.tools[f"list_{stem}"] = tools.list_tool()
        self.tools |= {f"get_{stem}": tools.get_tool()} if table.key else {}
        self.types[tools.type_name] = tools.row_type()
        if names := ", ".join(tools.left_out):
            self.types.comments[tools.type_name] = [f"Left out, as named like a secret: {names}."]


class _Tools:
    """The type and the tools of one table. `stem` is the table's part of their names."""

    def __init__(self, table: Table, stem: str, tables: Tables) -> None:
        self._table, self._stem = table, stem
        self._tables, self._quoted = tables, tables.quoted
        self.type_name = f"{stem}_row"
        self.left_out = [name for name in secret_columns(table) if name not in table.key]
        self._columns = {c.name: c for c in table.columns if c.name not in self.left_out}
        taken = set(_TAKEN)
        self._names = {name: _unused(name, "column", taken) for name in self._columns}
        """The field of each column."""
        self._row_ids = {name: _unused(f"row_{name}", "", taken) for name in table.row_ids}
        self._words = f"the table {literally(table.name)}"
        self._about = literally((table.comment or "").strip())

    def row_type(self) -> JsonObject:
        fields = {self._names[name]: _as_prose(each.field) for name, each in self._columns.items()}
        return without_empty({"type": "object", "description": self._about, "fields": fields})

    def list_tool(self) -> JsonObject:
        filters, names = self._filters(), self._names
        tests = [f"(:{names[each]} IS NULL OR {self._equals(each)})" for each in filters]
        inputs = {
            names[each]: self._input(each, "Only rows with this {}. If omitted, any.")
            for each in filters
        }
        avoid = "You need the rows of another table."
        if self._table.key:
            avoid = f"You know the row's key; use {{get_{self._stem}}}."
        return {
            "does": f"Lists the rows of {self._words}. {self._about}".strip(),
            "use_when": f"You need to find rows of {self._words}, or to go through them all.",
            "avoid_when": avoid,
            "returns": "One page of rows, in a fixed order. A column that is NULL is left out.",
            **_READ,
            "paginate": {"items": "rows"},
            "sql": {"query": self._select(names | self._row_ids, tests), "order": self._order()},
            **without_empty(
                {"input": {n: each | {"optional": True} for n, each in inputs.items()}}
            ),
            "output": {"rows": {"type": "array", "items": {"type": self.type_name}}},
        }

    def get_tool(self) -> JsonObject:
        names, key = self._names, self._table.key
        query = self._select(names, [self._equals(each) for each in key])
        return {
            "does": f"Gives one row of {self._words}, by its key. {self._about}".strip(),
            "use_when": f"You know the row's {' and '.join(names[each] for each in key)}.",
            "avoid_when": f"You have to find the row first; use {{list_{self._stem}}}.",
            "returns": "The row. A column that is NULL is left out.",
            **_READ,
            "sql": {"query": query, "rows": "one"},
            "input": {names[each]: self._input(each, "The row's {}.") for each in key},
            "output": self.type_name,
        }

    def _filters(self) -> list[str]:
        table, comparable = self._table, self._comparable()
        useful = (n for n in comparable if self._columns[n].type.labels or n in table.references)
        return [name for name in useful if [name] != table.key][:_MOST_FILTERS]

    def _comparable(self) -> list[str]:
        unsure = ("json", "list", "bytes", "other")
        return [name for name, each in self._columns.items() if each.type.family not in unsure]

    def _order(self) -> list[str]:
        own = self._table.key
        if not (own or self._row_ids):
            own = self._tables.telling_apart(self._table, self._comparable())
        if not (order := [*(self._names[each] for each in own), *self._row_ids.values()]):
            raise UnfitError("it has no column to sort by")
        return list(map(self._quoted, order))

    def _equals(self, column: str) -> str:
        return f"{self._quoted(column)} = :{self._names[column]}"

    def _input(self, name: str, about: str) -> JsonObject:
        column = self._columns[name]
        words = f"{about.format(self._names[name])} {literally(column.comment or '')}".strip()
        return column.type.input_field | {"description": words}

    def _select(self, names: dict[str, str], tests: Sequence[str]) -> str:
        lines, quoted = ["SELECT"], self._quoted
        for column, name in names.items():
            chosen = quoted(column) + ("" if column == name else f" AS {quoted(name)}")
            if len(lines[-1]) + len(chosen) > _LINE_CHARS:
                lines.append(" ")  # only between columns, since a name may hold a space
            lines[-1] += f" {chosen},"
        lines[-1] = lines[-1].removesuffix(",")
        where = [f"{'  AND' if number else 'WHERE'} {each}" for number, each in enumerate(tests)]
        return "\n".join([*lines, f"FROM {self._table.written}", *where, ""])


def _as_prose(field: JsonObject) -> JsonObject:
    return field | (
        {"description": literally(field["description"])} if "description" in field else {}
    )


def secret_columns(table: Table) -> list[str]:
    """The columns that are named like a credential, as even `key` is in a table of sessions."""
    is_of_secrets = _TABLE_OF_SECRETS.search(snake(table.name))

    def is_secret(name: str) -> bool:
        looks_it = _SECRET.search(name) or (is_of_secrets and _PLAIN_SECRET.search(name))
        return bool(is_credential(name, "any") or (looks_it and not _ABOUT_A_SECRET.search(name)))

    texts = (each for each in table.columns if each.type.may_be_secret)
    return [each.name for each in texts if is_secret(snake(each.name))]


def _unused(name: str, stem: str, taken: set[str]) -> str:
    return claim(snake_case(snake(name)[:_NAME_CHARS].strip("_"), stem), taken, "_")
