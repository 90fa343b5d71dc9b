"""`/readyz`: whether this replica can serve a call now.

The upstream is left out. All replicas share it, so taking one out of service would not help.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import JSONResponse

from ..calls.dispatch import Dispatcher
from ..support import limits
from ..support.log import log
from ..support.scrubbing import message_of
from ..support.workers import in_thread

_CACHE_SECONDS = 1


class _Check:
    """One check. `/readyz` needs no token, so requests share a run, whose result is cached."""

    def __init__(self, run: Callable[[], Awaitable[object]]) -> None:
        self._run = run
        self._task: asyncio.Task[bool] | None = None
        self._cached_until = -math.inf

    async def passes(self) -> bool:
        task = self._task
        if task is None or (task.done() and time.monotonic() > self._cached_until):
            task = self._task = asyncio.create_task(self._outcome())
        if not task.done():
            await asyncio.wait([task], timeout=limits.READY_WAIT_SECONDS)
        return task.done() and not task.cancelled() and task.result()

    async def _outcome(self) -> bool:
        try:
            await self._run()
        except Exception as error:
            log(problem=f"not ready: {message_of(error)}")
            return False
        finally:
            self._cached_until = time.monotonic() + _CACHE_SECONDS
        return True


class Readiness:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._checks = {"store": _Check(self._check_store)}
        if jwt := dispatcher.app.jwt:
            self._checks["keys"] = _Check(jwt.keys.current)

    async def respond(self, _: Request) -> JSONResponse:
        passed = await asyncio.gather(*(check.passes() for check in self._checks.values()))
        outcomes = dict(zip(self._checks, passed, strict=True))
        outcomes["calls"] = self._dispatcher.has_room
        outcomes["tokens"] = self._dispatcher.app.token_checks.free > 0
        if failing := [name for name, passes in outcomes.items() if not passes]:
            return JSONResponse({"status": "unavailable", "failing": failing}, 503)
        return JSONResponse({"status": "ok"})

    async def _check_store(self) -> None:
        app = self._dispatcher.app
        if (store := app.store) and (app.needs_store or store.opened):
            await in_thread(lambda: store.open().check())
