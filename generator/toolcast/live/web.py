"""A server behind a Streamable HTTP URL."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping

import httpx2

from ..schema.values import JsonObject
from .channel import REPLY_BYTES, ChannelError, answers, parse_message


class WebChannel:
    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        accept = {"Accept": "application/json, text/event-stream"}
        self._client = httpx2.Client(headers={**accept, **headers}, timeout=timeout)

    def exchange(self, message: JsonObject, headers: dict[str, str]) -> JsonObject | None:
        late = f"no answer to {message['method']} within {self._timeout:g} seconds"
        try:
            with self._client.stream("POST", self._url, json=message, headers=headers) as response:
                if session := response.headers.get("mcp-session-id"):
                    self._client.headers["mcp-session-id"] = session
                return self._answer(response, message) if "id" in message else None
        except (httpx2.TimeoutException, TimeoutError):
            raise ChannelError(late) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise ChannelError(f"cannot reach the server: {error}") from None

    def close(self) -> None:
        if "mcp-session-id" in self._client.headers:
            with contextlib.suppress(httpx2.HTTPError):
                self._client.delete(self._url, timeout=2)
        self._client.close()

    def _answer(self, response: httpx2.Response, request: JsonObject) -> JsonObject:
        status = f"the server answered HTTP {response.status_code}"
        if response.status_code in (401, 403):
            raise ChannelError(f"{status}; pass a token with --header 'Authorization: Bearer ...'")
        if response.is_redirect:  # following it could hand the headers to another host
            raise ChannelError(f"{status}, pointing to {response.headers.get('location')}")
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            for data in _events(self._chunks(response)):
                if answers(message := parse_message(data), request):
                    return message
            raise ChannelError("the server ended its event stream without an answer")
        body = b"".join(self._chunks(response))
        try:
            return parse_message(body)
        except ChannelError:
            if response.is_success:
                raise
            return {"error": {"code": response.status_code, "message": status}}

    def _chunks(self, response: httpx2.Response) -> Iterator[bytes]:
        deadline, size = time.monotonic() + self._timeout, 0
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > REPLY_BYTES:
                raise ChannelError(f"the server sent a reply of over {REPLY_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise TimeoutError
            yield chunk


def _events(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The data of each server-sent event."""
    pending = b""
    for chunk in chunks:
        pending += chunk
        if b"\n" in chunk:
            *events, pending = re.split(rb"\r?\n\r?\n", pending)
            for event in events:
                lines = [line[5:] for line in event.splitlines() if line.startswith(b"data:")]
                if data := b"\n".join(lines).strip():
                    yield data
