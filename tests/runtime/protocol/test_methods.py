import json

from toolcast.runtime import Contract
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.protocol.connection import Connection
from toolcast.runtime.protocol.exchange import Peer
from toolcast.runtime.protocol.methods import Method, Server
from toolcast.runtime.wire.jsonrpc import Request


def test_a_method_that_crashes_costs_one_request():
    server = Server(Dispatcher(Contract(name="a", version="1", tools=[]), None))
    server.methods["crash"] = Method(lambda *_: 1 / 0)
    connection, responses = Connection(server, Peer("", "2025-11-25")), []
    for method in ("crash", "ping"):
        connection.receive(
            Request(1, method, {}, {}, 0), lambda data, _: responses.append(json.loads(data))
        )
    crashed, pinged = responses
    assert (crashed["error"]["code"], "division" in crashed["error"]["message"]) == (-32603, False)
    assert pinged["result"] == {}
