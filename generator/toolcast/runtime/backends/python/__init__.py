"""Handlers: the methods of the object that `server.handlers` names."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import inspect
import time
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from typing import TYPE_CHECKING, Any

from ...contract.backends import USUAL
from ...contract.tool import Tool
from ...handlers.context import Context
from ...handlers.invocation import Invocation
from ...support.errors import UpstreamError, as_declared
from ..backend import Backend, Setup, System
from .loading import AROUND_CALL, MIGRATIONS, VERIFIER, Handler, bind, cannot_load
from .upstreams import HandlerClients

if TYPE_CHECKING:
    from ...store.attempts import Outcome
    from ..http.account import Account
    from ..sql import Queries


class Handlers(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._bound: dict[str, Handler] = {}
        self._entered = AsyncExitStack()
        self._accounts: dict[str, Account] = {}
        """They give handlers their `ctx.upstreams`."""
        self._queries: Queries | None = None
        if setup.contract.has_database:
            from .. import sql

            self._queries = setup.other(sql.Queries)
        if setup.contract.has_api:
            from ..http import Requests, handler_client

            self._accounts = setup.other(Requests).accounts
            self._new_client = handler_client.HandlerClient
        if not self.needs_start or self._has_methods(setup.handlers):
            self._use(setup.handlers)

    @property
    def needs_start(self) -> bool:
        """Whether the handlers come from an async function, or are a context manager."""
        given, managers = self.setup.handlers, AbstractAsyncContextManager | AbstractContextManager
        return inspect.isawaitable(given) or isinstance(given, managers)

    async def start(self) -> None:
        given = self.setup.handlers
        try:
            inside = made = await given if inspect.isawaitable(given) else given
            if isinstance(made, AbstractAsyncContextManager):
                inside = await self._entered.enter_async_context(made)
            elif isinstance(made, AbstractContextManager):
                inside = self._entered.enter_context(made)
            self._use(made if self._has_methods(made) else inside)
        except BaseException as error:
            raise cannot_load(self.setup.contract, error) from None

    async def stop(self) -> None:
        await self._entered.aclose()

    def system(self, tool: Tool) -> System:
        """A handler may use any upstream, so keys and cursors are bound to them all.

        If the spec has an `upstream`, that alone counts, so that keys outlast the adding of others.
        """
        systems = {name: account.system for name, account in self._accounts.items()}
        named = [systems[USUAL]] if USUAL in systems else systems.values()
        identity = [part for each in named for part in each.identity]
        headers = sorted(self.setup.contract.caller_headers)
        return System(identity, None, headers)

    async def prepare(self, call: Invocation) -> None:
        """A token that is kept in SQLite cannot be renewed while the handler holds the lock."""
        deadline = time.monotonic() + call.tool.timeout
        for account in self._accounts.values():
            if account.api.needs_store(self.setup.settings.values):
                with contextlib.suppress(UpstreamError):  # the handler may not need it
                    await account.credential(call, deadline)

    def blocks(self, tool: Tool) -> bool:
        return not self._bound[tool.method].is_async

    async def run(self, call: Invocation) -> object:
        tool, arguments = call.tool, call.typed_arguments
        function, is_async = self._bound[tool.method]
        if tool.paginate and call.limit != arguments.limit:
            arguments = dataclasses.replace(arguments, limit=call.limit)
        client = call.upstream  # it lasts until `finish`, however often the handler runs
        if (self._accounts or self._queries) and (client is None or client.is_closed):
            apis = {name: self._new_client(each, call) for name, each in self._accounts.items()}
            client = call.upstream = HandlerClients(apis, self._queries, call)
        call.effects.is_unwatched = True
        try:
            result: Any = function(arguments, call.context or Context(call))
            if is_async:
                result = await result
            elif inspect.iscoroutine(result):  # an async handler behind a plain decorator
                result = asyncio.run_coroutine_threadsafe(result, call.loop).result()
        except Exception as error:
            declared = as_declared(error, self.setup.contract.errors, tool.errors)
            if better := declared or (client and client.cause_of(error)):
                raise better from error
            raise
        if client:
            client.check(result)
        return result

    def outcome_of(self, receipt: str) -> Outcome:
        return self._queries.outcome_of(receipt) if self._queries else None

    def finish(self, call: Invocation) -> None:
        if call.upstream:
            call.upstream.close()

    def _has_methods(self, given: object) -> bool:
        """Whether this is the handlers object itself, and not something that produces it."""
        methods = (tool.method for tool in self.setup.contract.callables if tool.needs_method)
        names = (VERIFIER, MIGRATIONS, AROUND_CALL, *methods)
        return any(hasattr(given, name) for name in names) and not inspect.isawaitable(given)

    def _use(self, handlers: object) -> None:
        self._bound = bind(self.setup.contract, handlers)
        self.setup.on_handlers(handlers)


BACKEND = Handlers
