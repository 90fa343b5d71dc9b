"""What a transport must do for a session."""

from typing import Protocol

from ..schema.values import JsonObject, cut, loads

REPLY_BYTES = 32 * 1024 * 1024


class ChannelError(Exception):
    """The server hung, died or said something that is not MCP."""


class Channel(Protocol):
    def exchange(self, message: JsonObject, headers: dict[str, str]) -> JsonObject | None:
        """Send a message and, if it is a request, wait for its response."""

    def close(self) -> None: ...


def parse_message(data: bytes) -> JsonObject:
    if len(data) > REPLY_BYTES:
        raise ChannelError(f"the server sent a message of over {REPLY_BYTES >> 20} MiB")
    try:
        message = loads(data)
    except ValueError:
        message = None
    if not isinstance(message, dict) or not message.keys() & {"method", "result", "error"}:
        shown = cut(data[:200].decode(errors="replace").strip(), 100)
        raise ChannelError(f"the server sent something that is not JSON-RPC: {shown}")
    return message


def answers(message: JsonObject, request: JsonObject) -> bool:
    return "method" not in message and message.get("id") in (request["id"], None)
