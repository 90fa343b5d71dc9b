"""`sql`: statements for a database that is not the store. Handlers use this too.

A call's `session.py` is a transaction of the store's own kind, so it has the same pools and
deadlines, and `calls/execute.py` commits it once the result has passed its checks. SQLAlchemy is
slow to import, so all that needs it is loaded by the first call.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from ....schema.values import loads
from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ...support.errors import upstream_error
from ...support.workers import in_thread
from ..backend import Backend, Setup, System
from .declared import databases_of, sql_of

if TYPE_CHECKING:
    from ...store.attempts import Outcome
    from .driver import Driver
    from .query import Query
    from .session import Session


class Queries(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.databases = databases_of(setup.contract)
        self.blocked: dict[str, list[object]] = {}
        """A test names the databases that must not be reached, with a list for the attempts."""
        self._drivers: dict[str, tuple[object, str, Driver]] = {}
        """Each with the settings and the address that it was made for."""
        self._opening = threading.Lock()
        self._queries: dict[str, Query] = {}

    async def stop(self) -> None:
        for _, _, driver in self._drivers.values():
            await in_thread(driver.connector.close)

    def system(self, tool: Tool) -> System:
        """A cursor holds values in the tool's `order`, and means nothing in another.

        The address is no part of this, or a key would run again after a move to another host.
        """
        return System([repr(each) for each in sql_of(tool).order])

    def blocks(self, tool: Tool) -> bool:
        return True

    def driver(self, name: str) -> Driver:
        """A new one takes over when a secret's file gives another address."""
        settings, known = self.setup.settings.values, self._drivers.get(name)
        if known and known[0] is settings:
            return known[2]
        from .connecting import driver_at

        with self._opening:
            address, known = self.databases[name].address(settings), self._drivers.get(name)
            driver = known[2] if known and known[1] == address else driver_at(address, name)
            self._drivers[name] = settings, address, driver
        if known and known[2] is not driver:
            known[2].connector.close()
        return driver

    def session(self, name: str, call: Invocation) -> Session:
        """The call's transaction in a database. Its first use makes it."""
        from .session import Session

        if name in self.blocked:
            self.blocked[name].append(call)
            raise upstream_error("SERVER_UNAVAILABLE", "This test may not reach the database.")
        if not isinstance(session := call.work.upstreams.get(name), Session):
            session = Session(self.driver(name), call.tool, call.work.seconds)
            call.work.join(name, session)
        return session

    async def run(self, call: Invocation) -> object:
        if (query := self._queries.get(call.tool.method)) is None:
            from .query import Query

            query = self._queries[call.tool.method] = Query(call.tool)
        return query.run(self.session(query.sql.upstream, call), call)

    def outcome_of(self, receipt: str) -> Outcome:
        from .session import outcome_of

        name, of_driver = loads(receipt)
        return outcome_of(self.driver(name), of_driver) if name in self.databases else None


BACKEND = Queries
