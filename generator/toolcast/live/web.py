"""Connects to a server at a URL, by Streamable HTTP or by the older HTTP+SSE transport."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..runtime.support.finders import MASK
from ..runtime.support.limits import SECRET_CHARS
from ..runtime.support.scrubbing import scrub
from ..spec import InputError
from ..spec.source.diagnostics import url_label
from .channel import ChannelError, Transport, open_channel
from .session import Ask, Session, Start

REPLY_BYTES = 32 * 1024 * 1024
_NO_SUCH_ENDPOINT = (400, 404, 405)
_UNAUTHORIZED = (401, 403)
_GATEWAY_ERRORS = (502, 503, 504)


@contextmanager
def connect_url(
    url: str, headers: Mapping[str, str], timeout: float, ask: Ask | None = None
) -> Iterator[Session]:
    label = url_label(url)
    site = _Site(url, headers, timeout)

    def connect(transport: Transport, start: Start) -> Session:
        with ExitStack() as attempt:
            channel = attempt.enter_context(open_channel(transport, timeout))
            session = Session(channel, label, start, ask)
            session.check_delivery = site.check_delivery
            stack.push(attempt.pop_all())
        return session

    try:
        if (httpx2.URL(url).port or 0) not in range(1 << 16):
            raise httpx2.InvalidURL("there is no such port")
        with ExitStack() as stack:
            try:
                session = connect(site.streamable(), "discover")
            except ChannelError as refusal:
                if site.status not in _NO_SUCH_ENDPOINT:
                    raise
                try:
                    session = connect(site.sse(), "handshake")
                except (ChannelError, httpx2.HTTPError, RuntimeError):
                    raise refusal from None
            yield session
    except (ChannelError, httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise InputError.of(label, "server-failed", site.redacted(site.explained(error))) from None


class _Site:
    """Makes the transports for one URL, and watches their HTTP statuses to explain failures."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._url, self._headers = url, headers
        self._timeout = httpx2.Timeout(timeout, read=None)  # the channel times each answer
        self.status = 200
        """The HTTP status of the latest POST."""

    @asynccontextmanager
    async def streamable(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._client() as client,
            streamable_http_client(
                self._url,
                http_client=client,
                max_sse_event_size=REPLY_BYTES,
                keep_open_on_network_error=True,  # one request that fails need not end an audit
            ) as streams,
        ):
            yield streams

    def sse(self) -> Transport:
        return sse_client(
            self._url, httpx_client_factory=self._client, max_sse_event_size=REPLY_BYTES
        )

    def check_delivery(self) -> None:
        if self.status in (*_UNAUTHORIZED, *_GATEWAY_ERRORS):
            raise ChannelError("the tool gave no answer")

    def redacted(self, message: str) -> str:
        """Mask secrets. The SDK's messages may quote the URL, and a server's a header."""
        tokens = [value.rpartition(" ")[2] for value in self._headers.values()]
        for secret in (self._url.partition("?")[2], *tokens):
            if len(secret) >= SECRET_CHARS:
                message = message.replace(secret, MASK)
        return scrub(message)

    def explained(self, error: BaseException) -> str:
        if isinstance(error.__cause__, httpx2.HTTPError):
            error = error.__cause__
        if not isinstance(error, ChannelError):
            return f"cannot reach the server: {str(error) or type(error).__name__}"
        answered = f"the server answered HTTP {self.status}"
        if self.status in _UNAUTHORIZED:
            return f"{answered}; pass any token that it needs with --header"
        return f"{error} ({answered})" if self.status >= 300 else str(error)

    def _client(self, *_: Any, **__: Any) -> httpx2.AsyncClient:
        hooks = {"response": [self._on_response]}
        return httpx2.AsyncClient(headers=self._headers, timeout=self._timeout, event_hooks=hooks)

    async def _on_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx2.AsyncByteStream):
    """Limits the size of a JSON body. The SDK limits only the size of an event."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > REPLY_BYTES:
                raise ChannelError(f"the server sent a reply of over {REPLY_BYTES >> 20} MiB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
