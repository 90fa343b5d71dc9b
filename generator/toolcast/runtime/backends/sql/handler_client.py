"""`ctx.upstreams.NAME` for a database. A handler knows it as a `Database`, like `ctx.db`."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa

from ...store.database import Parameters
from ...store.statements import prepare, read_all_rows
from ...store.transaction import savepoint
from ...support.errors import SetupError
from .declared import VERBS, Dialect
from .session import Session

_ALLOWED = re.compile(
    rf"(?:[\s(]|--.*|/\*(?:(?!\*/|/\*)[\s\S])*\*/)*+(?:{'|'.join(VERBS)})\b", re.IGNORECASE
)
_CAST = re.compile(r"(?<![:\w]):(\w+)(?=::)")  # SQLAlchemy finds this parameter only before a space


class HandlerDatabase:
    def __init__(self, session: Callable[[], Session]) -> None:
        self._session = session

    @property
    def dialect(self) -> Dialect:
        return self._session().transaction.dialect

    def execute(
        self, statement: str | sa.Executable, parameters: Parameters | None = None, /
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        sql = statement if isinstance(statement, str) else getattr(statement, "text", "SELECT")
        if isinstance(statement, sa.schema.BaseDDLElement) or not _ALLOWED.match(sql):
            raise SetupError(
                f"a statement for an upstream starts with one of {', '.join(VERBS)}. toolcast ends "
                "the transaction itself, and changes neither the schema nor the modes"
            )
        if isinstance(statement, str):
            names = parameters[0] if parameters and isinstance(parameters, Sequence) else parameters
            sql = _CAST.sub(lambda found: found[0] + " " * (found[1] in (names or ())), sql)
            statement, parameters = prepare(sql, parameters, self.dialect)
        return self._execute(statement, parameters)

    def _execute(
        self, statement: sa.Executable, parameters: Parameters | None = None
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        session = self._session()
        with session.connection() as connection:
            session.driver.refuse_several(connection)
            result = connection.execute(statement, parameters)
            read_all_rows(result)  # an error in reading one would quote it
            return result

    def savepoint(self) -> AbstractContextManager[None]:
        return savepoint(lambda sql: self._execute(sa.text(sql)))
