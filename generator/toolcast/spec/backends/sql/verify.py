"""The check of tools with `sql`: the database prepares each statement, and runs none."""

import contextlib
import re
from collections.abc import Callable, Sequence

from ....runtime import Tool
from ....runtime.backends.sql.arguments import arguments_of
from ....runtime.backends.sql.declared import ROW_COUNT, databases_of
from ....runtime.backends.sql.failures import KINDS
from ....runtime.backends.sql.paging import Pages
from ....runtime.backends.sql.query import Query
from ....schema.shape import Shape
from ....schema.values import JsonObject
from ...findings import Check, Difference, Field, Harm, Server, Trial, some
from ..trials import why_unchecked
from .columns import Column, Type
from .connecting import UnreachableError, describer_at
from .describing import Describer, UnfitError
from .fit import input_misfit, misfits

_COUNT = Column(ROW_COUNT, Type("the number of changed rows", "integer"), is_nullable=False)
_SQLSTATE = re.compile(r"[0-9A-Z]{5}")


class DatabaseCheck:
    planned: Sequence[Tool] = ()
    differences: Sequence[Difference] = ()

    def __init__(self, server: Server, name: str) -> None:
        self.target = name
        self._address = databases_of(server.contract)[name].address(server.config.values)
        self._tools = [
            tool for tool in server.contract.tools if tool.sql and tool.sql.upstream == name
        ]

    def describe(self, tool: Tool) -> str:
        return "its statements, which are not run"

    async def run(self, step: Callable[[], None]) -> dict[str, Trial]:
        try:
            with describer_at(self._address, self.target) as database:
                return {tool.label: _trial(tool, database) for tool in self._tools}
        except UnreachableError as error:
            why = why_unchecked(self.target, error)
            return {tool.label: Trial(why_not=why, is_unfinished=True) for tool in self._tools}


def database_checks(server: Server) -> list[Check]:
    used = {tool.sql.upstream for tool in server.contract.tools if tool.sql}
    return [DatabaseCheck(server, name) for name in databases_of(server.contract) if name in used]


def _trial(tool: Tool, database: Describer) -> Trial:
    trial, query = Trial(), Query(tool)
    sql, driver = query.sql, database.driver
    columns: Sequence[Column] = ()
    for number, statement in enumerate(sql.statements):
        text, arguments = driver.text_of(statement), arguments_of(statement, query.inputs, {})
        at = ("sql", "query", number)
        try:
            columns, taken = database.describe(text, arguments)
            if sql.order and number == len(sql.statements) - 1:
                at = ("sql", "order", 0)
                database.describe(Pages(driver, text, sql.order).statement("", 1), arguments)
        except UnfitError as error:
            trial.add(Harm.FAILS, f"The database says: {error}.", error.edit, at)
            return trial
        # With a type of its own, a time would hide that of the column that it meets.
        untyped = [
            each._replace(kind="text") if each.kind == "time" else each for each in arguments
        ]
        with contextlib.suppress(UnfitError):
            taken = taken if untyped == arguments else database.describe(text, untyped).parameters
        for argument, kind in zip(arguments, taken, strict=False):
            found = input_misfit(argument.name, kind, query.inputs.properties[argument.name])
            trial.findings += [found] if found and found not in trial.findings else []
    columns = columns if columns and sql.rows != "none" else [_COUNT]
    if tool.output:
        _compare(query, columns, trial)
    elif columns != [_COUNT]:
        trial.missing_keys = {"output": _output(columns, sql.rows == "many")}
    for name in sql.errors:
        is_general = name in KINDS.values() or _SQLSTATE.fullmatch(name)
        if not (is_general or database.has_constraint(name)):
            what = f"No error of the database can have the name {name}."
            edit = f"Write a constraint's name, or one of {', '.join(KINDS.values())}."
            trial.add(Harm.INPUT, what, edit, ("sql", "errors", name))
    return trial


def _compare(query: Query, columns: Sequence[Column], trial: Trial) -> None:
    output = query.output
    names = output.named([each.name for each in columns])
    for why, field in output.misfits(names):
        edit = f"Correct the field, or name its column with AS. The query gives {some(names, 12)}."
        trial.add(Harm.FAILS, f"{why[0].upper()}{why[1:]}.", edit, Field("output", field.at))
    by_name, row = dict(zip(names, columns, strict=True)), output.row_shape
    pairs: list[tuple[str, Shape]] = [(names[0], row)] if output.is_scalar else output.whole
    required = {row.properties[name].at for name in row.required & row.properties.keys()}
    for name, field in pairs:
        if name in by_name:
            column, is_required = by_name[name], field.at in required
            trial.findings += misfits(name, column.type, field, is_required)
            if column.is_nullable and is_required and not field.accepts(None):
                trial.notes.append(f"Make {name} optional, unless the query rules out NULL.")


def _output(columns: Sequence[Column], is_list: bool) -> JsonObject:
    """An outer join may give NULL for any column, so each is optional."""
    fields = {each.name: each._replace(is_nullable=None).field for each in columns}
    items = {"type": "object", "fields": fields}
    return {"rows": {"type": "array", "items": items}} if is_list else fields
