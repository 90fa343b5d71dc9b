"""Two requests to one server may each have a view of their own."""

import asyncio
from types import SimpleNamespace

from tests.support.processes import HELLO, call, request
from tests.support.specs import contract_of, spec_of
from toolcast.runtime.app.catalogue import Catalogue, Selection
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.protocol.connection import Connection
from toolcast.runtime.protocol.exchange import Peer
from toolcast.runtime.protocol.methods import Server
from toolcast.runtime.wire.jsonrpc import read_message
from toolcast.schema.values import dumps, loads

TOOLS = {"look": {"effect": "read"}, "wipe": {"effect": "destructive", "confirm": "Sure?"}}


async def done(args, ctx):
    return {"done": True}


def test_each_request_lists_and_reaches_its_own_view(tmp_path):
    contract = contract_of(spec_of(TOOLS))
    dispatcher = Dispatcher(contract, SimpleNamespace(look=done, wipe=done), db=str(tmp_path / "d"))
    server = Server(dispatcher)

    async def seen_through(selection):
        view = selection and Catalogue(contract, selection)
        connection = Connection(server, Peer(dispatcher.local, "2025-06-18", catalogue=view))
        responses = asyncio.Queue()
        for message in (request("tools/list"), call("wipe")):
            connection.receive(read_message(dumps(message)), lambda r, _: responses.put_nowait(r))
        listed, called = [loads(await responses.get())["result"] for _ in range(2)]
        outcome = loads(called["content"][0]["text"]).get("error", "done")
        return [tool["name"] for tool in listed["tools"]], outcome

    async def main():
        unasked = await seen_through(Selection(skip_confirmation=True))
        return unasked, await seen_through(Selection(read_only=True)), await seen_through(None)

    assert asyncio.run(main()) == (
        (["look", "wipe"], "done"),
        (["look"], "UNKNOWN_TOOL"),
        (["look", "wipe"], "CONFIRMATION_UNAVAILABLE"),
    )


def test_a_view_has_its_own_instructions():
    contract = contract_of(spec_of(TOOLS, server={"instructions": "Be kind. End with `wipe`."}))
    dispatcher, responses = Dispatcher(contract, None), []
    view = Catalogue(contract, Selection(read_only=True))
    connection = Connection(
        Server(dispatcher), Peer(dispatcher.local, "2025-06-18", catalogue=view)
    )
    hello = read_message(dumps(request("initialize", **HELLO)))
    connection.receive(hello, lambda response, _: responses.append(loads(response)))
    assert responses[0]["result"]["instructions"] == "Be kind."
