"""A server in this process, which must answer every request and never with an internal error."""

import asyncio

from toolcast.runtime.protocol.connection import Connection
from toolcast.runtime.protocol.exchange import Peer
from toolcast.runtime.protocol.methods import Server
from toolcast.runtime.support.workers import on_this_loop
from toolcast.runtime.wire.jsonrpc import Request, read_message
from toolcast.runtime.wire.versions import BATCH_VERSION
from toolcast.schema.values import dumps, loads

_RUNNER = asyncio.Runner()


class Served:
    def __init__(self, dispatcher):
        self._server, self._caller = Server(dispatcher), dispatcher.local

    def answer(self, line):
        message = read_message(line)
        if not (response := _RUNNER.run(self._respond(message))):
            return None
        answer = loads(response)
        assert not isinstance(message, Request) or answer["id"] == message.id
        for each in answer if isinstance(answer, list) else [answer]:
            assert each.get("error", {}).get("code") != -32603, each
            assert b'"INTERNAL_ERROR' not in dumps(each.get("result", {}).get("content")), each
        return answer

    async def _respond(self, message):
        response = asyncio.get_running_loop().create_future()
        respond = on_this_loop(response.set_result)
        connection = Connection(self._server, Peer(self._caller, BATCH_VERSION))
        connection.receive(message, lambda data, code: respond(data))
        return await response
