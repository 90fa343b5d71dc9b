"""`http`: a request to the spec's `upstream`. Handlers use this too, as `ctx.upstream`."""

from typing import TypeVar

from ...handlers.invocation import Invocation
from ..backend import Backend, Setup
from .api import api_of
from .client import Client
from .pool import Pool
from .proxy import Proxy

C = TypeVar("C", bound=Client)


class Requests(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.pool = Pool(setup.contract, api_of(setup.contract), setup.settings)
        self.identity, self.address = self.pool.upstream_identity, self.pool.url
        self._proxies: dict[str, Proxy] = {}

    async def stop(self) -> None:
        await self.pool.close()

    async def run(self, call: Invocation) -> object:
        if (proxy := self._proxies.get(call.tool.method)) is None:
            proxy = self._proxies[call.tool.method] = Proxy(call.tool, call.budget)
        client = self.client(call, Client)
        result = await proxy.result(call, client)
        client.check(result)
        return result

    def client(self, call: Invocation, cls: type[C]) -> C:
        """The call's client, which lasts until `finish`, however often the tool runs."""
        client: C = call.upstream
        if client is None or client.is_closed:
            client = call.upstream = cls(self.pool, call)
        return client

    def finish(self, call: Invocation) -> None:
        if call.upstream:
            call.upstream.close()


BACKEND = Requests
