"""What a generated registry says of databases, and of the tools that query them."""

import contextlib
import importlib.util
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias
from urllib.parse import quote

from ....schema.values import JsonObject, as_text
from ...contract.backends import USUAL, Action, UpstreamInfo
from ...contract.server import ServerInfo
from ...contract.tool import DeclaredTool, Sources
from ..settings import SETTING, fill, settings_in

Dialect: TypeAlias = Literal["postgresql", "sqlite"]
Rows: TypeAlias = Literal["one", "many", "none"]
QUERIES = ("SELECT", "WITH", "VALUES", "TABLE")
VERBS = (*QUERIES, "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "CALL")
"""How a statement may start. Others change the schema or the modes, or end the transaction."""
ROW_COUNT = "row_count"
"""The one column of a statement that gives no rows."""
_USER_AND_REST = re.compile(r"(\w[\w+]*://[^/]*@)?(.*)", re.DOTALL)
_OTHER_SCHEME = re.compile(r"(?!postgres|sqlite)[\w+:]+://")


@dataclass(frozen=True)
class Parameter:
    """One place at which a statement takes an input."""

    name: str
    use: Literal["in", "typed"] | None = None
    """`in` is a list after IN. With `typed`, nothing around it shows PostgreSQL its type."""


@dataclass(frozen=True, kw_only=True)
class Statement:
    """One statement of a tool's `query`, as each kind of database is sent it."""

    postgresql: str
    """`$1` is the first of the parameters."""
    sqlite: str
    parameters: Sequence[Parameter] = ()
    needs_a_row: bool | None = None
    """For one before the last that has RETURNING: with no row, the call is NOT_FOUND."""


@dataclass(frozen=True)
class SortKey:
    """One entry of `order`."""

    column: str
    """As it was written, with any double quotes."""
    descending: bool = False
    nulls: Literal["first", "last"] | None = None
    """None leaves them where the database, and so an ordinary index, has them."""


@dataclass(frozen=True, kw_only=True)
class Sql(Action, Sources):
    """A tool's `sql`."""

    upstream: str = USUAL
    statements: Sequence[Statement]
    rows: Rows
    items: str | None = None
    """With `many`, the output field that holds the rows."""
    order: Sequence[SortKey] = field(default_factory=tuple)
    errors: Mapping[str, str] = field(default_factory=dict)
    """The code for each constraint, by any of its names."""

    is_one_transaction = True


def sql_of(tool: DeclaredTool) -> Sql:
    assert isinstance(tool.sql, Sql)
    return tool.sql


@dataclass(frozen=True, kw_only=True)
class SqlDatabase(UpstreamInfo):
    """An upstream with `database`. In its text, `{name}` stands for a setting."""

    database: str

    kind = "database"

    def address(self, settings: JsonObject) -> str:
        """A setting that is only the user or the password of a URL is encoded."""
        parts = _USER_AND_REST.fullmatch(self.database)
        assert parts
        user = SETTING.sub(lambda name: quote(as_text(settings[name[1]]), safe=""), parts[1] or "")
        return user + str(fill(parts[2], settings))

    @property
    def settings(self) -> set[str]:
        return set(settings_in(self.database))

    def problems(self, settings: JsonObject) -> dict[str, str]:
        if self.settings <= settings.keys() and (why := address_fault(self.address(settings))):
            return dict.fromkeys(self.settings, why)
        return {}

    def carried(self, settings: JsonObject) -> object:
        return self.address(settings)

    def is_file(self, path: str, settings: JsonObject) -> bool:
        both = (each.removeprefix("sqlite:///") for each in (path, self.address(settings)))
        with contextlib.suppress(OSError, ValueError):
            return os.path.samefile(*map(os.path.expanduser, both))
        return False

    def whose_account(self, secrets: Collection[str]) -> str:
        named = ", ".join(sorted(self.settings)) or "its address"
        return f"All callers share the database role in {named}."


def bare(name: str) -> str:
    """A name without its double quotes."""
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


def in_backticks(name: str) -> str:
    """In double quotes, SQLite would take the name of a missing column for text, and give that."""
    return "`" + bare(name).replace("`", "``") + "`"


def is_for_another_database(address: str) -> bool:
    return bool(_OTHER_SCHEME.match(address))


def address_fault(address: str) -> str | None:
    if is_for_another_database(address) or not address.strip() or "\0" in address:
        return "must lead to a SQLite file or to PostgreSQL, as in postgresql://user@host/name"
    if address.startswith("postgres") and "://" in address and not _has_driver():
        return "leads to PostgreSQL, which needs toolcast's `postgres` extra installed"
    return None


def _has_driver() -> bool:
    return importlib.util.find_spec("psycopg") is not None


def databases_of(server: ServerInfo) -> dict[str, SqlDatabase]:
    upstreams = server.all_upstreams.items()
    return {name: each for name, each in upstreams if isinstance(each, SqlDatabase)}
