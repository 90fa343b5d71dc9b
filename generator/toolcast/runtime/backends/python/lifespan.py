"""Starting and stopping handlers that come from an async function or are a context manager."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from ...contract.server import Contract
from .loading import AROUND_CALL, MIGRATIONS, VERIFIER, cannot_load

_MANAGERS = (contextlib.AbstractAsyncContextManager, contextlib.AbstractContextManager)


def needs_entering(handlers: object) -> bool:
    return inspect.isawaitable(handlers) or isinstance(handlers, _MANAGERS)


def is_handlers_object(contract: Contract, handlers: object) -> bool:
    """Whether this is the handlers object itself, and not something that produces it."""
    methods = (tool.method for tool in contract.offers if tool.needs_method)
    names = (VERIFIER, MIGRATIONS, AROUND_CALL, *methods)
    return any(hasattr(handlers, name) for name in names) and not inspect.isawaitable(handlers)


class Lifespan:
    """Enters the handlers, passes them to `on_entered`, and leaves them at shutdown.

    One task does both the entering and the leaving, as task groups and cancel scopes require.
    """

    def __init__(
        self, contract: Contract, handlers: object, on_entered: Callable[[object], None]
    ) -> None:
        self._contract = contract
        self._handlers: Any = handlers
        self._on_entered = on_entered
        self._entered: asyncio.Future[None] | None = None
        self._holder: asyncio.Task[None] | None = None
        self._leaving = asyncio.Event()

    async def enter(self) -> None:
        """Enter the handlers, or wait for whoever is doing so. Raises a SetupError on failure."""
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
        elif holder and not holder.get_loop().is_closed():  # a test entered them on another loop
            holder.get_loop().call_soon_threadsafe(self._leaving.set)

    async def _hold(self, entered: asyncio.Future[None]) -> None:
        async with contextlib.AsyncExitStack() as stack:
            try:
                self._on_entered(await self._enter(stack))
            except BaseException as error:
                try:
                    # Clean up first, because the process exits as soon as it sees the error.
                    return await stack.aclose()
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
        return made if is_handlers_object(self._contract, made) else inside
