"""Reading and sending bodies, within a deadline and each caller's share of the memory."""

import asyncio
from collections.abc import Awaitable, Mapping

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Send

from ..support import limits
from ..support.errors import Refusal
from ..support.shares import Owner, Shares
from .asgi import AnyConnection


class BodyRefusal(Refusal):
    """A refusal with a more exact HTTP status than its error code has, such as 413."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.status = status


class Bodies:
    """Counts the memory that large request and response bodies take up, for each caller.

    Small bodies are not counted, since the limit on connections bounds their total.
    """

    def __init__(self) -> None:
        self._received = Shares(limits.REQUEST_BYTES)
        self._unread = Shares(limits.UNREAD_BYTES)

    async def read(
        self, connection: AnyConnection, receive: Receive, headers: Mapping[str, str], owner: Owner
    ) -> bytes:
        """Read a request's body, or raise a Refusal. Pass the body to `release` afterwards."""
        length = int(headers.get("content-length", "0").partition("\n")[0])
        if length > limits.MESSAGE_BYTES:
            raise _too_large()
        if self._unread.is_overdrawn(owner):
            raise Refusal("SERVER_UNAVAILABLE", "Too many responses have not been read yet.")
        most = limits.MESSAGE_BYTES if "transfer-encoding" in headers else length
        if most <= limits.UNCOUNTED_BYTES and connection.has_whole_body():
            return _body_in(await receive())  # it needs neither a deadline nor a share
        reserved, kept, body = 0, 0, bytearray()
        try:
            async with asyncio.timeout(limits.CLIENT_WAIT_SECONDS):
                while True:
                    event = await receive()
                    body += _body_in(event)
                    if len(body) > limits.MESSAGE_BYTES:
                        raise _too_large()
                    # Reserve all of it at once, or else half-read uploads could deadlock.
                    if not reserved and _counted_bytes(body):
                        reserved = await self._reserve(owner, most or limits.MESSAGE_BYTES)
                    if not event.get("more_body"):
                        kept = _counted_bytes(body)
                        return bytes(body)
        except TimeoutError:
            message = f"The body did not arrive within {limits.CLIENT_WAIT_SECONDS:g} seconds."
            raise BodyRefusal(408, "TIMEOUT", message) from None
        finally:
            if reserved > kept:
                self._received.give_back(owner, reserved - kept)

    def release(self, body: bytes, owner: Owner) -> None:
        if size := _counted_bytes(body):
            self._received.give_back(owner, size)

    def send(self, send: Send, owner: Owner, message: Message) -> Awaitable[None]:
        """Send an ASGI message. A large body goes in pieces, and counts until it has been read."""
        is_large = len(message.get("body", b"")) > limits.UNCOUNTED_BYTES
        return self._send_in_pieces(send, owner, message) if is_large else send(message)

    async def _send_in_pieces(self, send: Send, owner: Owner, message: Message) -> None:
        body, size = message["body"], len(message["body"])
        self._unread.overdraw(owner, size)
        try:
            for start in range(0, size, limits.UNCOUNTED_BYTES):
                piece = body[start : start + limits.UNCOUNTED_BYTES]
                await send({**message, "body": piece, "more_body": True})
            await send({**message, "body": b""})
        finally:
            self._unread.give_back(owner, size)

    async def _reserve(self, owner: Owner, size: int) -> int:
        if not await self._received.wait_async(owner, limits.UPLOAD_WAIT_SECONDS, size):
            raise Refusal("SERVER_UNAVAILABLE", "Too many large requests are under way.")
        return size


def _body_in(event: Message) -> bytes:
    if event["type"] == "http.disconnect":
        raise ClientDisconnect
    return bytes(event.get("body", b""))


def _counted_bytes(body: bytes | bytearray) -> int:
    return len(body) if len(body) > limits.UNCOUNTED_BYTES else 0


def _too_large() -> Refusal:
    message = f"The body is over the limit of {limits.MESSAGE_BYTES} bytes."
    return BodyRefusal(413, "INVALID_ARGUMENT", message)
