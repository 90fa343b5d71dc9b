"""One call's transaction in a database. No error leaves here with the database's text in it."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from ....schema.values import dumps
from ...contract.tool import Tool
from ...store.attempts import Outcome
from ...store.lease import driver_connection_of
from ...store.transaction import Transaction
from ...support import limits
from ...support.errors import StoreUnavailableError, UpstreamError
from . import failures
from .arguments import Argument
from .declared import Sql
from .driver import Driver, Table

_POLL_SECONDS = 0.05
_UNREAD = object()


class Session:
    """An UpstreamTransaction. For a `read` tool it refuses writes, and is never committed."""

    def __init__(self, driver: Driver, tool: Tool, seconds: float | None) -> None:
        self.driver, self.can_be_traced = driver, driver.can_be_traced
        write, for_handler = not tool.read_only, tool.needs_method
        settings = driver.settings(write=write, for_handler=for_handler)
        self.transaction = Transaction(
            driver.connector, write=write, seconds=seconds, settings=settings
        )
        self._what = f"{tool.label} on {driver.name}"
        self._errors: Mapping[str, str] = tool.sql.errors if isinstance(tool.sql, Sql) else {}
        self._counts_changes = write and for_handler
        self._changes_at_first: object = _UNREAD
        self._receipt: Any = None

    @contextlib.contextmanager
    def connection(self, arguments: Sequence[Argument] = ()) -> Iterator[sa.Connection]:
        with self.hiding_errors(arguments), self.transaction.connection() as connection:
            if self._counts_changes and self._changes_at_first is _UNREAD:
                self._changes_at_first = self.driver.changes(driver_connection_of(connection))
            yield connection

    @contextlib.contextmanager
    def hiding_errors(self, arguments: Sequence[Argument] = ()) -> Iterator[None]:
        try:
            yield
        except StoreUnavailableError as error:
            raise _outage(self.driver, error, self._what) from None
        except Exception as error:
            cause = getattr(error, "orig", None) or error
            if fault := self.driver.fault(cause, self.transaction.open_connection):
                raise failures.refusal(fault, self._errors, arguments, self._what) from None
            raise

    def run(self, sql: str, arguments: Sequence[Argument], kept: int = 0) -> Table:
        with self.connection(arguments) as connection:
            return self.driver.run(driver_connection_of(connection), sql, arguments, kept)

    def compared(self, query: str, arguments: Sequence[Argument]) -> str:
        with self.connection(arguments) as connection:
            return self.driver.compared(driver_connection_of(connection), query, arguments)

    def has_written(self) -> bool:
        with self.connection() as connection:
            return self.driver.changes(driver_connection_of(connection)) != self._changes_at_first

    def receipt(self) -> str:
        with self.connection() as connection:
            self._receipt = self.driver.receipt(driver_connection_of(connection))
        return dumps([self.driver.name, self._receipt]).decode()

    def commit(self) -> None:
        try:
            with self.hiding_errors():
                self.transaction.commit()
        except UpstreamError as error:
            outcome = self._outcome_of_commit()
            if outcome != "committed":
                error.no_effect = outcome == "aborted"
                raise

    def _outcome_of_commit(self) -> Outcome:
        """It may have been refused, or the connection broke before or after it took hold."""
        if self._receipt is None:
            return "aborted" if self.transaction.open_connection else None
        self.close()
        give_up = time.monotonic() + limits.SQL_OUTCOME_SECONDS
        while time.monotonic() < give_up:
            with contextlib.suppress(UpstreamError):
                if (outcome := outcome_of(self.driver, self._receipt)) != "in progress":
                    return outcome
            time.sleep(_POLL_SECONDS)
        return None

    def revoke(self) -> None:
        self.transaction.revoke()

    def close(self) -> None:
        self.transaction.close()


def outcome_of(driver: Driver, receipt: Any) -> Outcome:
    """It is asked as by a writer, since a standby may not have heard of the transaction yet."""
    if not (driver.can_be_traced and receipt):
        return None
    transaction = Transaction(driver.connector, write=True, seconds=limits.STORE_SECONDS)
    try:
        with contextlib.closing(transaction), transaction.connection() as connection:
            return driver.outcome(driver_connection_of(connection), receipt)
    except StoreUnavailableError as error:
        raise _outage(driver, error, driver.name) from None


def _outage(driver: Driver, error: StoreUnavailableError, what: str) -> UpstreamError:
    cause = getattr(error.__cause__, "orig", None) or error.__cause__ or error
    return failures.outage(error, driver.fault(cause, None), what)
