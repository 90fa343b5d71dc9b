"""Handlers: the methods of the object that `server.handlers` names."""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from typing import TYPE_CHECKING, Any

from ...contract.tool import Tool
from ...handlers.context import Context
from ...handlers.invocation import Invocation
from ...support.errors import as_declared
from ..backend import Backend, Setup
from .loading import AROUND_CALL, MIGRATIONS, VERIFIER, Handler, bind, cannot_load

if TYPE_CHECKING:
    from ..http import Requests


class Handlers(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._bound: dict[str, Handler] = {}
        self._entered = AsyncExitStack()
        self._api: Requests | None = None
        """It gives handlers their `ctx.upstream`."""
        if setup.contract.upstream:
            from ..http import Requests, handler_client

            self._api = api = setup.other(Requests)
            self._client_class = handler_client.HandlerClient
            self.identity = api.identity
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

    def blocks(self, tool: Tool) -> bool:
        return not self._bound[tool.method].is_async

    async def run(self, call: Invocation) -> object:
        tool, arguments = call.tool, call.typed_arguments
        function, is_async = self._bound[tool.method]
        if tool.paginate and call.limit != arguments.limit:
            arguments = dataclasses.replace(arguments, limit=call.limit)
        client = self._api and self._api.client(call, self._client_class)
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

    def finish(self, call: Invocation) -> None:
        if self._api:
            self._api.finish(call)

    def _has_methods(self, given: object) -> bool:
        """Whether this is the handlers object itself, and not something that produces it."""
        methods = (tool.method for tool in self.setup.contract.callables if tool.needs_method)
        names = (VERIFIER, MIGRATIONS, AROUND_CALL, *methods)
        return any(hasattr(given, name) for name in names) and not inspect.isawaitable(given)

    def _use(self, handlers: object) -> None:
        self._bound = bind(self.setup.contract, handlers)
        self.setup.on_handlers(handlers)


BACKEND = Handlers
