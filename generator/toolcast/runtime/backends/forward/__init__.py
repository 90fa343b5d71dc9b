"""`forward`: a call of another MCP server, which is a stranger and may do anything.

`client.py` sends one call, over a `session.py` that `seats.py` keeps for its caller. The SDK is
slow to import, so those modules are loaded by the first call.
"""

from __future__ import annotations

import asyncio
import importlib
from typing import TYPE_CHECKING

from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ...support.errors import upstream_error
from ...support.workers import in_thread
from ..backend import Backend, Setup, System
from ..http import account_for
from .declared import McpUrl, forward_of, servers_of

if TYPE_CHECKING:
    from .results import Output
    from .seats import Seats


class Forwarder(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.servers = servers_of(setup.contract)
        urls = {name: each for name, each in self.servers.items() if isinstance(each, McpUrl)}
        self.accounts = {name: account_for(each, setup) for name, each in urls.items()}
        self.blocked: dict[str, list[object]] = {}
        """A test names the servers that must not be reached, each with a list for the attempts."""
        self._seats: dict[str, Seats] = {}
        self._outputs: dict[str, Output] = {}

    async def stop(self) -> None:
        await asyncio.gather(*(each.close() for each in self._seats.values()))
        await asyncio.gather(*(each.close() for each in self.accounts.values()))

    def system(self, tool: Tool) -> System:
        """A command has no address. If it had, a key would run again once its version changed."""
        account = self.accounts.get(forward_of(tool).upstream)
        return account.system if account else System()

    async def seats(self, name: str) -> Seats:
        if name not in self._seats:
            await in_thread(importlib.import_module, ".client", __name__)
            from .seats import Seats

            settings, account = self.setup.settings, self.accounts.get(name)
            self._seats.setdefault(
                name, Seats(name, self.servers[name], account, lambda: settings.values)
            )
        return self._seats[name]

    async def run(self, call: Invocation) -> object:
        tool, name = call.tool, forward_of(call.tool).upstream
        if name in self.blocked:
            self.blocked[name].append(call)
            raise upstream_error("SERVER_UNAVAILABLE", "This test may not reach the other server.")
        seats = await self.seats(name)
        from . import client, reading, results

        if (output := self._outputs.get(tool.method)) is None:
            output = self._outputs[tool.method] = results.Output(tool)
        if call.upstream is None:  # or else this runs again, for a shorter page of the same list
            call.upstream = await client.Client(seats, call, self.setup.contract).answer()
        if tool.kind == "resource":
            return reading.contents(call.upstream.result, output, call)
        if tool.kind == "prompt":
            return reading.messages(call.upstream.result, call)
        return output.of(call.upstream, call)

    def finish(self, call: Invocation) -> None:
        call.upstream = None


BACKEND = Forwarder
