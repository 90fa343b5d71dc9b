"""Starting and stopping the back ends that need it."""

import asyncio
import contextlib
from collections.abc import Sequence

from .backend import Backend


class Lifespan:
    """One task does both the starting and the stopping, as task groups and cancel scopes need."""

    def __init__(self, backends: Sequence[Backend]) -> None:
        self._backends = backends
        self._entered: asyncio.Future[None] | None = None
        self._holder: asyncio.Task[None] | None = None
        self._leaving = asyncio.Event()

    async def enter(self) -> None:
        """Start them, or wait for whoever is doing so. Raises what a start has raised."""
        if self._entered is None:
            self._entered = asyncio.get_running_loop().create_future()
            self._leaving = asyncio.Event()
            self._holder = asyncio.create_task(self._hold(self._entered))
        await asyncio.shield(self._entered)

    async def leave(self) -> None:
        """Raises what a stop has raised. A later `enter` starts them again."""
        holder, self._holder, self._entered = self._holder, None, None
        if holder and holder.get_loop() is asyncio.get_running_loop():
            self._leaving.set()
            await holder
        elif holder and not holder.get_loop().is_closed():  # a test started them on another loop
            holder.get_loop().call_soon_threadsafe(self._leaving.set)

    async def _hold(self, entered: asyncio.Future[None]) -> None:
        async with contextlib.AsyncExitStack() as stack:
            try:
                for backend in self._backends:
                    stack.push_async_callback(backend.stop)
                    await backend.start()
            except BaseException as error:  # or else `enter` would wait for ever
                try:
                    # Clean up first, because the process exits as soon as it sees the error.
                    return await stack.aclose()
                finally:
                    entered.set_exception(error)
            entered.set_result(None)
            # A loop that closes cancels its tasks, and the back ends should still stop cleanly.
            with contextlib.suppress(asyncio.CancelledError):
                await self._leaving.wait()
