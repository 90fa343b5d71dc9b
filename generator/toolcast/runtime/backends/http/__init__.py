"""`http`: a request to the spec's `upstream`. Handlers use this too, as `ctx.upstream`."""

from typing import TypeVar

from ...handlers.invocation import Invocation
from ..backend import Backend, Setup
from .client import Client
from .output import Output
from .pool import Pool
from .proxy import proxied

C = TypeVar("C", bound=Client)


class Requests(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.pool = Pool(setup.contract, setup.settings)
        self.identity, self.address = self.pool.upstream_identity, self.pool.url
        self._outputs: dict[str, Output] = {}

    async def stop(self) -> None:
        await self.pool.close()

    async def run(self, call: Invocation) -> object:
        if (output := self._outputs.get(call.tool.method)) is None:
            output = self._outputs[call.tool.method] = Output(call.tool)
        client = self.client(call, Client)
        result = await proxied(output, client)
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
