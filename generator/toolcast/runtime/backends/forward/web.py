"""The transport to a server at a URL, by Streamable HTTP."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client

from ....schema.values import JsonObject
from ...support import limits
from ..http.credential import Credential
from ..http.pool import NoAnswerError, Pool
from .guard import MESSAGE_BYTES, as_relayed, has_too_many_values
from .link import Link, Request

# The SDK does not say which POST carries which request. This header does, and is never sent.
_REQUEST_HEADER = "x-toolcast-request"
_END_SECONDS = 0.1
_BLANK_LINE = re.compile(rb"\n\n|\r\r|\n\r")  # with any of the three line ends
_NOT_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, NoAnswerError)


class Web(httpx2.AsyncBaseTransport):
    """Each session has one, and so cookies of its own. They share the pool's connections."""

    _link: Link

    def __init__(self, url: str, pool: Pool, credential: Credential) -> None:
        self._url, self._pool = url, pool
        self.credential = credential
        """The latest of this session's caller. It goes with the messages that are of no call."""
        self.last_words = ""

    @contextlib.asynccontextmanager
    async def open(self, link: Link) -> AsyncIterator[tuple[Any, Any]]:
        self._link = link
        # A compressed answer could be of any size.
        headers = {"user-agent": self._pool.user_agent, "accept-encoding": "identity"}
        timeout = httpx2.Timeout(None, connect=limits.CONNECT_SECONDS)  # calls time themselves
        client = httpx2.AsyncClient(
            transport=self, headers=headers, timeout=timeout, trust_env=False
        )
        del client.headers["connection"], client.headers["accept"]  # each header costs time
        with anyio.CancelScope() as scope:
            async with streamable_http_client(
                self._url,
                http_client=client,
                max_sse_event_size=MESSAGE_BYTES,
                keep_open_on_network_error=True,
            ) as streams:
                yield streams
                scope.deadline = anyio.current_time() + limits.CANCEL_SECONDS  # for its DELETE

    def headers(self, request: Request | None) -> dict[str, str]:
        return {_REQUEST_HEADER: str(request.id)} if request else {}

    def notice(self, link: Link, message: JsonObject) -> None:
        pass

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if _REQUEST_HEADER in request.headers:  # after a redirect, only the extension is left
            request.extensions[_REQUEST_HEADER] = int(request.headers.pop(_REQUEST_HEADER))
        ours = self._link.waiting.get(request.extensions.get(_REQUEST_HEADER, 0))
        credential = (ours and ours.sender and ours.sender.credential) or self.credential
        for name, value in credential.headers.items():
            request.headers[name] = value
        if credential.query:
            request.url = request.url.copy_merge_params(credential.query)
        try:
            response = await self._pool.transport().handle_async_request(request)
        except _NOT_CONNECTED as error:
            if ours:
                ours.is_sent = False
            raise httpx2.ConnectError(str(error)) from None
        if ours:
            ours.status, ours.headers = response.status_code, response.headers
            ours.has_session = "mcp-session-id" in request.headers
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Body(response.stream, response.headers, ours)
        return response


class _Body(httpx2.AsyncByteStream):
    """Does for an answer what `guard.py` does for a command's output."""

    def __init__(
        self, stream: httpx2.AsyncByteStream, headers: httpx2.Headers, request: Request | None
    ) -> None:
        self._stream, self._chunks, self._request = stream, aiter(stream), request
        self._is_events = headers.get("content-type", "").lower().startswith("text/event-stream")
        self._is_compressed = headers.get("content-encoding", "identity").lower() != "identity"

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._is_compressed:
            raise httpx2.ReadError("the answer is compressed, which was not asked for")
        held = bytearray()
        async for chunk in self._chunks:
            held += chunk
            if len(held) > MESSAGE_BYTES:
                raise self._too_large()
            if self._is_events and _BLANK_LINE.search(held[-len(chunk) - 1 :]):
                *events, rest = _BLANK_LINE.split(bytes(held))
                held = bytearray(rest)
                yield b"".join(map(self._checked_event, events))
        if not self._is_events:  # an event that has not ended does not count
            yield self._checked(bytes(held))

    def _checked_event(self, event: bytes) -> bytes:
        """Its message may be spread over several lines."""
        lines = event.splitlines()
        if data := [each[5:] for each in lines if each[:5] == b"data:"]:
            lines = [each for each in lines if each[:5] != b"data:"]
            lines += [b"data:" + each for each in self._checked(b"\n".join(data)).split(b"\n")]
        return b"\n".join(lines) + b"\n\n"

    def _checked(self, json: bytes) -> bytes:
        if has_too_many_values(json):
            raise self._too_large()
        return as_relayed(json)

    def _too_large(self) -> Exception:
        if self._request:
            self._request.is_too_large = True
        return httpx2.ReadError("the answer is far too large")

    async def aclose(self) -> None:
        """The SDK stops reading at the response. Read on to the end, or the connection is lost."""
        try:
            with anyio.move_on_after(_END_SECONDS), contextlib.suppress(httpx2.HTTPError):
                await anext(self._chunks, None)
        finally:
            await self._stream.aclose()
