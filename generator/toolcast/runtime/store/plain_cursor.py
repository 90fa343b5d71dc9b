"""A psycopg cursor that sends one statement at a time.

psycopg runs a list of parameter sets as a pipeline, during and after which PostgreSQL does not
time an idle transaction. If the connection went silent then, its locks would be held for good.
"""

from collections.abc import Iterable
from typing import Any

import psycopg


class PlainCursor(psycopg.Cursor[Any]):
    """SQLAlchemy makes a new cursor for each statement, so the row count needs no reset."""

    _earlier_rows = 0

    def executemany(self, query: Any, params_seq: Iterable[Any], **_: Any) -> None:
        for parameters in params_seq:
            self._earlier_rows = max(self.rowcount, 0)
            self.execute(query, parameters)

    @property
    def rowcount(self) -> int:
        return self._earlier_rows + super().rowcount
