"""A server behind a URL: Streamable HTTP, or the HTTP+SSE transport that came before it."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..spec import InputError
from .channel import ChannelError, Transport, open_channel
from .session import Ask, Session, Start

REPLY_BYTES = 32 * 1024 * 1024
_NO_SUCH_ENDPOINT = (400, 404, 405)


@contextmanager
def connect_url(
    url: str, headers: Mapping[str, str], timeout: float, ask: Ask | None = None
) -> Iterator[Session]:
    # Reports get shared, so the label has no password or query.
    scheme, _, rest = url.partition("://")
    place, slash, path = rest.partition("?")[0].partition("/")
    label = f"{scheme}://{place.rpartition('@')[2]}{slash}{path}"
    site = _Site(url, headers, timeout)

    def connect(transport: Transport, start: Start) -> Session:
        with ExitStack() as attempt:
            channel = attempt.enter_context(open_channel(transport, timeout))
            session = Session(channel, label, start, ask)
            stack.push(attempt.pop_all())
        return session

    try:
        with ExitStack() as stack:
            try:
                session = connect(site.streamable(), "discover")
            except ChannelError as refusal:
                if site.status not in _NO_SUCH_ENDPOINT:
                    raise
                try:
                    session = connect(site.older(), "handshake")
                except (ChannelError, httpx2.HTTPError, RuntimeError):
                    raise refusal from None
            yield session
    except ChannelError as error:
        raise InputError.of(label, "server-failed", site.explained(error)) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        message = f"cannot reach the server: {str(error) or type(error).__name__}"
        raise InputError.of(label, "server-failed", message) from None


class _Site:
    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._url, self._headers = url, headers
        self._timeout = httpx2.Timeout(timeout, read=None)  # the channel times each answer
        self.status = 200
        """Of the latest POST."""

    @asynccontextmanager
    async def streamable(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._client() as client,
            streamable_http_client(
                self._url, http_client=client, max_sse_event_size=REPLY_BYTES
            ) as streams,
        ):
            yield streams

    def older(self) -> Transport:
        return sse_client(
            self._url, httpx_client_factory=self._client, max_sse_event_size=REPLY_BYTES
        )

    def explained(self, error: ChannelError) -> str:
        answered = f"the server answered HTTP {self.status}"
        if self.status in (401, 403):
            return f"{answered}; pass a token with --header 'Authorization: Bearer ...'"
        return f"{error} ({answered})" if self.status >= 300 else str(error)

    def _client(self, *_: Any, **__: Any) -> httpx2.AsyncClient:
        hooks = {"response": [self._watch]}
        return httpx2.AsyncClient(headers=self._headers, timeout=self._timeout, event_hooks=hooks)

    async def _watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Limited(response.stream)


class _Limited(httpx2.AsyncByteStream):
    """The SDK limits the size of an event, but not of a JSON body."""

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
