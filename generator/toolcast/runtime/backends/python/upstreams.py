"""What a handler has as `ctx.upstream` and `ctx.upstreams`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ....schema.values import JsonObject
from ...contract.backends import usual_of
from ...handlers.invocation import Invocation
from ...support.errors import SetupError, UpstreamError

if TYPE_CHECKING:
    from ..http.handler_client import HandlerClient
    from ..sql import Queries


class _ByName:
    def __init__(self, clients: HandlerClients) -> None:
        self.__clients = clients

    def __getattr__(self, name: str) -> object:
        return self.__clients.get(name)


class HandlerClients:
    """One call's clients, one for each API and database."""

    def __init__(
        self, apis: Mapping[str, HandlerClient], queries: Queries | None, call: Invocation
    ) -> None:
        self._apis, self._queries, self._call = apis, queries, call
        self._databases = queries.databases if queries else {}
        self.is_closed = False

    def get(self, name: str) -> object:
        if name in self._apis:
            return self._apis[name]
        if not (self._queries and name in self._databases):
            names = ", ".join([*self._apis, *self._databases])
            raise AttributeError(f"no upstream is named {name}; the spec has {names}")
        if not self._call.work.has_thread:
            raise SetupError("a database is for plain handlers: write `def`, not `async def`")
        from ..sql.handler_client import HandlerDatabase

        return HandlerDatabase(partial(self._queries.session, name, self._call))

    @property
    def named(self) -> object:
        return _ByName(self)

    @property
    def usual(self) -> object:
        """An API goes first, so that a spec can gain a database and keep its handlers."""
        names = self._apis or self._databases
        if (name := usual_of(names)) is None:
            named = " or ".join(f"ctx.upstreams.{name}" for name in names)
            raise SetupError(f"the spec has several upstreams, so write {named}")
        return self.get(name)

    def project(self, answer: Any, given: JsonObject) -> JsonObject:
        if not (clients := list(self._apis.values())):
            raise SetupError("ctx.project is for a spec that has an API among its upstreams")
        return next((c for c in clients if c._has_answered), clients[0]).project(answer, given)

    def cause_of(self, error: Exception) -> UpstreamError | None:
        return next(filter(None, (each.cause_of(error) for each in self._apis.values())), None)

    def check(self, result: Any) -> None:
        self._call.misfit = None
        for each in self._apis.values():
            each.check(result)

    def close(self) -> None:
        self.is_closed = True
        for each in self._apis.values():
            each.close()
