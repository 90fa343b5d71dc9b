"""JSON-RPC messages as plain values, over one of the SDK's transports on a thread of its own."""

import json
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, contextmanager
from typing import Any, TypeAlias

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import ValidationError

from ..schema.values import JsonObject, cut, loads

Transport: TypeAlias = AbstractAsyncContextManager[tuple[Any, Any]]
"""Gives the streams to read from and to write to."""
Respond: TypeAlias = Callable[[JsonObject], JsonObject]
"""Gives the `result` or `error` member for a request of the server's."""

CLOSING_SECONDS = 5.0

# The transports log a traceback for what they also hand to us.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class ChannelError(Exception):
    """The server hung, died or said something that is not MCP."""


class NoAnswerError(ChannelError):
    pass


class ClosedError(ChannelError):
    pass


class Channel:
    def __init__(self, portal: BlockingPortal, streams: tuple[Any, Any], timeout: float) -> None:
        self._portal = portal
        self._reader, self._writer = streams
        self.timeout = timeout
        self.noise = ""
        """The first thing that the server sent which was not JSON-RPC."""

    def send(self, message: JsonObject, headers: dict[str, str]) -> None:
        parsed = jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **message})
        sent = SessionMessage(parsed, ClientMessageMetadata(headers=headers))
        self._within(self.timeout, lambda: self._writer.send(sent))

    def answer_to(self, request: JsonObject, respond: Respond, timeout: float) -> JsonObject:
        deadline = time.monotonic() + timeout
        while True:
            try:
                message = self._receive(deadline - time.monotonic())
            except NoAnswerError:
                late = f"no answer to {request['method']} within {timeout:g} seconds"
                raise NoAnswerError(late) from None
            if "method" in message and "id" in message:
                asked = time.monotonic()
                self.send({"id": message["id"], **respond(message)}, {})
                deadline += time.monotonic() - asked  # a person may have been thinking
            elif "id" in message and message["id"] in (request["id"], None):
                return message

    def _receive(self, timeout: float) -> JsonObject:
        """The next message, which is empty if it was not JSON-RPC."""
        received = self._within(timeout, self._reader.receive)
        if isinstance(received, ValidationError):
            self.noise = self.noise or cut(str(received.errors()[0]["input"]).strip(), 100)
            return {}
        if isinstance(received, Exception):
            raise received
        message = received.message.model_dump(by_alias=True, exclude_unset=True)
        if getattr(received.metadata, "error_type", None):  # the transport wrote this error
            raise ChannelError(message["error"]["message"]) from received.metadata.cause
        try:
            return dict(loads(json.dumps(message)))  # the SDK lets NaN and deep nesting through
        except ValueError as error:
            raise ChannelError(f"the server sent JSON that cannot be used: {error}") from None

    def _within(self, seconds: float, job: Callable[[], Any]) -> Any:
        async def run() -> Any:
            with anyio.fail_after(seconds):
                return await job()

        try:
            return self._portal.call(run)
        except TimeoutError:
            raise NoAnswerError("the server takes no more messages") from None
        except (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise ClosedError("the server closed the connection before it answered") from None


@contextmanager
def open_channel(transport: Transport, timeout: float) -> Iterator[Channel]:
    """If the transport has failed, its own error is raised in place of a ClosedError."""
    with start_blocking_portal() as portal:
        stack = ExitStack()
        try:
            try:
                opening = portal.wrap_async_context_manager(_opened(transport, timeout))
                yield Channel(portal, stack.enter_context(opening), timeout)
            finally:
                stack.close()  # without our exception, which the transport would put in a group
        except ExceptionGroup as group:
            raise _first(group) from None


@asynccontextmanager
async def _opened(transport: Transport, timeout: float) -> AsyncIterator[tuple[Any, Any]]:
    streams = None
    with anyio.move_on_after(timeout) as scope:
        async with transport as streams:
            scope.deadline = math.inf
            yield streams
            scope.deadline = anyio.current_time() + CLOSING_SECONDS
    if streams is None:
        raise NoAnswerError(f"no connection within {timeout:g} seconds")


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
