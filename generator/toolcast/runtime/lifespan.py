"""Handlers that are made by an async function, or that are a context manager."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from .contract import Contract
from .handlers import AROUND_CALL, MIGRATIONS, VERIFIER, cannot_load

_MANAGERS = (contextlib.AbstractAsyncContextManager, contextlib.AbstractContextManager)


def needs_entering(handlers: object) -> bool:
    return inspect.isawaitable(handlers) or isinstance(handlers, _MANAGERS)


def has_members(contract: Contract, handlers: object) -> bool:
    """Whether this is the handlers object, and not something that yields it when entered."""
    methods = (tool.method for tool in contract.offers if tool.needs_method)
    names = (VERIFIER, MIGRATIONS, AROUND_CALL, *methods)
    return any(hasattr(handlers, name) for name in names) and not inspect.isawaitable(handlers)


class Lifespan:
    """Enters and leaves in one task of its own, as task groups and cancel scopes require."""

    def __init__(
        self, contract: Contract, handlers: object, adopt: Callable[[object], None]
    ) -> None:
        self._contract = contract
        self._handlers: Any = handlers
        self._adopt = adopt
        self._entered: asyncio.Future[None] | None = None
        self._holder: asyncio.Task[None] | None = None
        self._leaving = asyncio.Event()

    async def enter(self) -> None:
        """Any number of callers may wait here. Raises a SetupError if the handlers fail."""
        if self._entered is None:
            self._entered = asyncio.get_running_loop().create_future()
            self._leaving = asyncio.Event()
            self._holder = asyncio.create_task(self._hold(self._entered))
        await asyncio.shield(self._entered)

    async def leave(self) -> None:
        """Raises what the handlers raise on the way out. A later `enter` enters them again."""
        holder, self._holder, self._entered = self._holder, None, None
        if holder and holder.get_loop() is asyncio.get_running_loop():
            self._leaving.set()
            await holder
        elif holder and not holder.get_loop().is_closed():  # a test's loop, which we cannot run
            holder.get_loop().call_soon_threadsafe(self._leaving.set)

    async def _hold(self, entered: asyncio.Future[None]) -> None:
        async with contextlib.AsyncExitStack() as stack:
            try:
                self._adopt(await self._enter(stack))
            except BaseException as error:
                try:
                    return await stack.aclose()  # now, since the process ends once it is told
                finally:
                    entered.set_exception(cannot_load(self._contract, error))
            entered.set_result(None)
            # A loop that closes cancels its tasks, and the handlers should still leave cleanly.
            with contextlib.suppress(asyncio.CancelledError):
                await self._leaving.wait()

    async def _enter(self, stack: contextlib.AsyncExitStack) -> object:
        made = await self._handlers if inspect.isawaitable(self._handlers) else self._handlers
        inside = made
        if isinstance(made, contextlib.AbstractAsyncContextManager):
            inside = await stack.enter_async_context(made)
        elif isinstance(made, contextlib.AbstractContextManager):
            inside = stack.enter_context(made)
        return made if has_members(self._contract, made) else inside
