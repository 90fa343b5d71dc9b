"""A stdio server whose method table is the usual one, but with a `tools/call` that asks."""

import asyncio
import contextlib

from toolcast.runtime import Contract
from toolcast.runtime.dispatch import Dispatcher
from toolcast.runtime.protocol.exchange import AnswerPendingError, CannotAskError
from toolcast.runtime.protocol.methods import METHODS, Method, Server
from toolcast.runtime.transports.stdio import StdioServer

FORM = {"type": "object", "properties": {"name": {"type": "string"}}}


async def greet(exchange):
    try:
        with contextlib.suppress(AnswerPendingError):
            question = {"message": "Who is there?", "requestedSchema": FORM}
            answer = await exchange.ask("who", "elicitation/create", question)
            exchange.succeed({"content": [{"type": "text", "text": answer["content"]["name"]}]})
    except CannotAskError as error:
        exchange.fail(error)


def call_tool(server, exchange):
    exchange.on_cancel = asyncio.create_task(greet(exchange)).cancel


dispatcher = Dispatcher(Contract(name="asking", version="1", tools=[]), None)
methods = METHODS | {
    "tools/call": Method(call_tool, runs_handler=True),
    "prompts/list": Method(lambda *_: 1 / 0, capabilities={"prompts": {}}),
}
StdioServer(Server(dispatcher, methods), dispatcher.local, 0, 1).run()
