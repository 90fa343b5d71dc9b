"""Puts questions to a client from before 2026, as requests, and waits for its responses."""

import asyncio
import itertools
from collections.abc import Callable

from ...schema.values import JsonObject, dumps
from ..support import limits
from ..wire.jsonrpc import RequestId, Response, notification

_ids = itertools.count(1)


class Questions:
    """The open questions of one connection, on which the responses come back too."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._open: dict[RequestId | None, asyncio.Future[JsonObject | None]] = {}
        self.has_ended = False

    async def ask(self, method: str, params: JsonObject) -> JsonObject | None:
        """None if the request fails, or gets no answer."""
        return await self._request(next(_ids), method, params)

    async def _request(self, id: RequestId, method: str, params: JsonObject) -> JsonObject | None:
        if self.has_ended:
            return None
        self._open[id] = asyncio.get_running_loop().create_future()
        self._send(dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        try:
            return await asyncio.wait_for(self._open[id], limits.QUESTION_SECONDS)
        except TimeoutError:
            return None
        finally:
            if self._open.pop(id, None):  # it is still open, so withdraw it
                self._send(notification("notifications/cancelled", {"requestId": id}))

    def receive(self, response: Response) -> None:
        answer = self._open.pop(response.id, None)
        if answer and not answer.done():
            answer.set_result(response.result)

    def end(self) -> None:
        """Give up on all of them, because the client can send nothing more."""
        self.has_ended = True
        for id in list(self._open):
            self.receive(Response(id, None))
