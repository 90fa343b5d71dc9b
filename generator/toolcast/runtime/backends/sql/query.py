"""Runs the statements of one tool. All of its calls share this."""

from ....schema.shape import Shape
from ...contract.claims import with_claims
from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from ...handlers.page import Page
from ...support import limits
from ...support.errors import upstream_error
from .arguments import arguments_of
from .declared import ROW_COUNT, sql_of
from .driver import Table
from .failures import unusable
from .paging import Pages
from .results import Output
from .session import Session


class Query:
    def __init__(self, tool: Tool) -> None:
        self.sql, self._is_read = sql_of(tool), tool.read_only
        self.inputs = Shape(with_claims(tool.input.schema, tool.claims))
        self.output = Output(tool)
        rows = self.output.list_shape
        self._most = int(rows.get("maxItems", limits.SQL_ROWS)) if rows else limits.SQL_ROWS

    def run(self, session: Session, call: Invocation) -> object:
        sql, driver, values = self.sql, session.driver, call.values
        *earlier, (text, arguments) = (
            (driver.text_of(each), arguments_of(each, self.inputs, values))
            for each in sql.statements
        )
        for statement, each in zip(sql.statements, earlier, strict=False):
            if not session.run(*each).rows and statement.needs_a_row:
                raise upstream_error("NOT_FOUND", None)
        if sql.order:
            pages = Pages(driver, text, sql.order)
            table, position = pages.page(session, arguments, call.position, call.limit)
            return Page(self.output.many(table, call), position)
        most = self._most if sql.rows == "many" else 1
        if self._is_read:  # a write's rows cannot be limited, as giving them may be what it does
            text = f"SELECT * FROM (\n{text}\n) AS found LIMIT {most + 1}"
        table = session.run(text, arguments)
        if sql.rows == "many":
            if len(table.rows) > most:
                note_incomplete(call.notes, f"There are more than these first {most} rows.")
            return self.output.many(table._replace(rows=table.rows[:most]), call)
        count = len(table.rows) if table.columns else table.changed
        if sql.rows == "one" and count == 0:
            raise upstream_error("NOT_FOUND", None)
        if sql.rows == "one" and count not in (1, None):  # None where the database does not count
            raise unusable("has several rows, where this tool expects one")
        is_row = sql.rows == "one" and table.columns
        if not (is_row or count is not None or call.tool.output):
            return {}
        return self.output.one(table if is_row else Table([ROW_COUNT], [[count]]), call)
