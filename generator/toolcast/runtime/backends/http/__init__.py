"""`http`: a request to an upstream API. Handlers use this too, as `ctx.upstream`."""

import asyncio

from ...contract.tool import Tool
from ...handlers.invocation import Invocation
from ..backend import Backend, Setup, System
from .account import Account
from .api import Api, apis_of
from .client import Client
from .operation import http_of
from .output import Output
from .proxy import proxied


class Requests(Backend):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.accounts = accounts_for(setup)
        self._outputs: dict[str, Output] = {}

    async def stop(self) -> None:
        await asyncio.gather(*(each.close() for each in self.accounts.values()))

    def system(self, tool: Tool) -> System:
        return self.accounts[http_of(tool).upstream].system

    async def run(self, call: Invocation) -> object:
        if (output := self._outputs.get(call.tool.method)) is None:
            output = self._outputs[call.tool.method] = Output(call.tool)
        client: Client | None = call.upstream  # it lasts until `finish`, however often this runs
        if client is None or client.is_closed:
            client = call.upstream = Client(self.accounts[output.http.upstream], call)
        result = await proxied(output, client)
        client.check(result)
        return result

    def finish(self, call: Invocation) -> None:
        if call.upstream:
            call.upstream.close()


def accounts_for(setup: Setup) -> dict[str, Account]:
    return {name: account_for(api, setup) for name, api in apis_of(setup.contract).items()}


def account_for(api: Api, setup: Setup) -> Account:
    if api.auth is None:
        return Account(api, setup)
    if api.auth.way == "caller_header":
        from .auth.brought import Brought

        return Brought(api, setup)
    from .auth.fetched import Fetched

    return Fetched(api, setup)


BACKEND = Requests
