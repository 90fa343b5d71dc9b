"""The back ends, each in a folder whose `BACKEND` is its class. `backend.py` is their interface."""

import importlib
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, TypeVar, cast

from ..contract.server import Contract
from ..contract.tool import Tool
from .backend import Backend, Settings, Setup
from .lifespan import Lifespan

if TYPE_CHECKING:
    from ..store import Store

B = TypeVar("B", bound=Backend)


class Backends:
    """The back ends that one server uses. If `handlers` is None, the server is a mock."""

    def __init__(
        self,
        contract: Contract,
        settings: Settings,
        store: Callable[[], "Store"],
        handlers: object | None,
        on_handlers: Callable[[object], None],
    ) -> None:
        self._setup = Setup(contract, settings, store, handlers, on_handlers, self.get)
        self._made: dict[type[Backend], Backend] = {}
        self._by_name: dict[str, Backend] = {}
        for tool in contract.callables:
            self.of(tool)
        if handlers is not None:  # they may have a hook or check tokens, even with no tool to serve
            self._named("python")
        to_start = [each for each in self._made.values() if each.needs_start]
        self.lifespan = Lifespan(to_start) if to_start else None
        """If there is one, it must be entered before any call."""

    def of(self, tool: Tool) -> Backend:
        if tool.is_fixed:
            return self._named("fixed")
        is_mock = self._setup.handlers is None
        return self._named("mock" if is_mock else tool.action_name or "python")

    def get(self, cls: type[B]) -> B:
        if cls not in self._made:
            self._made[cls] = cls(self._setup)
        return cast("B", self._made[cls])

    async def stop(self) -> None:
        """Stop each, even if another fails to. The lifespan is first, as it may use the others."""
        async with AsyncExitStack() as stack:
            for each in self._made.values():
                if not each.needs_start:
                    stack.push_async_callback(each.stop)
            if self.lifespan:
                await self.lifespan.leave()

    def _named(self, name: str) -> Backend:
        if name not in self._by_name:
            self._by_name[name] = self.get(importlib.import_module(f".{name}", __name__).BACKEND)
        return self._by_name[name]
