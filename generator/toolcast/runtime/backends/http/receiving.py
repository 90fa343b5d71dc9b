"""Reads an answer's body from the wire and decompresses it, within the limits on size and memory.

It does not use httpx2's decompression, which takes a deflate stream that is cut off for a whole
one, passes on a coding that it does not know, and runs on the event loop.
"""

from __future__ import annotations

import contextlib
import gzip
import io
import zlib
from collections.abc import AsyncIterable
from functools import partial
from typing import TYPE_CHECKING, cast

from ...support import limits
from .memory import Hold

if TYPE_CHECKING:
    import httpx2

# Other words are ignored, since some servers put a charset or "none" in Content-Encoding.
_CODINGS = ("gzip", "x-gzip", "deflate", "br", "zstd", "compress", "x-compress")


class BodyError(Exception):
    """The upstream reported success, but its body is too large or cannot be decompressed."""

    def __init__(self, reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> None:
        super().__init__(reason)
        self.code = code


async def read_refusal(response: httpx2.Response) -> bytes:
    """The start of the body that comes with an error status."""
    body, most = bytearray(), limits.ERROR_ANSWER_BYTES
    async for chunk in cast("AsyncIterable[bytes]", response.stream):
        body += chunk
        if len(body) > most:
            break
    with contextlib.suppress(BodyError):
        return _decompressed(bytes(body), _codings_of(response), most)[:most]
    return b""


async def read_body(response: httpx2.Response, hold: Hold) -> tuple[bytes, int]:
    """The whole body of a success, and the memory that was taken for the work on it."""
    codings, body, taken = _codings_of(response), io.BytesIO(), 0
    small, most = limits.UNCOUNTED_DOWNLOAD_BYTES, limits.ANSWER_BYTES
    try:
        async for chunk in cast("AsyncIterable[bytes]", response.stream):
            body.write(chunk)
            _check_size(body.tell())
            if body.tell() > small and not taken:
                # All at once, or else the memory would fill with bodies that none can finish.
                length = "" if codings else response.headers.get("content-length", "")
                expected = min(int(length), most) if length.isdecimal() else most
                await hold.take(expected)
                taken = expected
        content = sent = body.getvalue()
        if codings and (taken or len(content := _decompressed(sent, codings, small)) > small):
            if not taken:
                await hold.take(most)
                taken = most
            content = await hold.in_thread(partial(_decompressed, sent, codings, most))
            _check_size(len(content))
        is_large = len(content) > limits.UNCOUNTED_BYTES
        needed = len(content) * limits.MEMORY_PER_ANSWER_BYTE if is_large else 0
        if needed > taken:
            await hold.take(needed - taken)
        taken = max(0, taken - needed)
        return content, needed
    finally:
        if taken:
            hold.give_back(taken)


def _check_size(size: int) -> None:
    if size > limits.ANSWER_BYTES:
        raise BodyError(f"is over {limits.ANSWER_BYTES} bytes", "RESULT_TOO_LARGE")


def _codings_of(response: httpx2.Response) -> list[str]:
    named = response.headers.get_list("content-encoding", split_commas=True)
    return [each.lower() for each in named if each.lower() in _CODINGS]


def _decompressed(data: bytes, codings: list[str], most: int) -> bytes:
    """The data without its codings. If that is over `most` bytes, it stops soon after."""
    for coding in reversed(codings if data else ()):
        try:
            if coding.endswith("gzip"):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
            elif coding == "deflate":
                data = _inflated(data, most)
            else:
                raise BodyError(f"is compressed with {coding}, which was not asked for")
        except EOFError:
            raise BodyError("is cut off, so it cannot be decompressed") from None
        except (OSError, zlib.error):
            raise BodyError("cannot be decompressed") from None
        if len(data) > most:
            break
    return data


def _inflated(data: bytes, most: int) -> bytes:
    # Servers send deflate both with and without the zlib header of RFC 1950.
    has_header = data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    inflated = stream.decompress(data, most + 1)
    if len(inflated) <= most and not stream.eof:
        raise EOFError
    if stream.unused_data:
        raise zlib.error
    return inflated
