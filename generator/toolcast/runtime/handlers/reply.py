"""The result or error of a call, before any transport frames it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from ...schema.hidden import escape_unneeded
from ...schema.values import JsonObject, dumps, loads

if TYPE_CHECKING:
    from ..store.jobs import StoredJob


class Asked(NamedTuple):
    """A question that a call ended with. The call is to be repeated with the answer and `state`."""

    key: str
    params: JsonObject
    state: str


def with_blocks(body: Any, blocks: list[JsonObject]) -> Any:
    """A result as one value, with its blocks under `content`, or `_content` if that is taken."""
    if not blocks and body is not None:
        return body
    return (body or {}) | {"_content" if "content" in (body or ()) else "content": blocks}


@dataclass(slots=True)
class Reply:
    """What a call ends with. `around_call` may read `error`, `body`, `content` and `replayed`.

    Its values are exact, for REST and for the store. `showing/` makes of it what a model gets.
    """

    encoded_body: bytes | None
    """The result or the error object as JSON; None where the handler gave content blocks."""
    content: list[JsonObject]
    """A tool's blocks, led by the body as text; a resource's contents; a prompt's messages."""
    error: str | None = None
    size: int = 0
    """The characters that count against the size budget."""
    replayed: bool = False
    asked: Asked | None = None
    """The question that the call ended with. If the client does not answer, it gets the error."""
    has_used_database: bool = False
    """Whether the handler ran, and used `ctx.db` or an upstream's database."""
    job: "StoredJob | None" = None
    """The job that it is about."""

    @classmethod
    def of(cls, encoded_body: bytes, error: str | None = None) -> "Reply":
        text = encoded_body.decode()
        return cls(
            encoded_body, [{"type": "text", "text": escape_unneeded(text)}], error, len(text)
        )

    @property
    def body(self) -> Any:
        """An object or None, unless the tool's output schema says otherwise."""
        return None if self.encoded_body is None else loads(self.encoded_body)

    @property
    def is_one_object(self) -> bool:
        """Whether it is the usual reply: a success whose only block is its body, an object."""
        body = self.encoded_body or b""
        return len(self.content) == 1 and body[:1] == b"{" and not self.error

    @property
    def outcome(self) -> str:
        return "ASKED" if self.asked else self.error or ("REPLAYED" if self.replayed else "OK")

    def as_one_object(self) -> Any:
        """For a caller without MCP: the body, with any blocks beside it under `content`."""
        body = self.body
        if self.encoded_body and not isinstance(body, dict):
            return body
        return with_blocks(body, self.content if body is None else self.content[1:])

    def to_mcp(self, is_modern: bool = True) -> bytes:
        """The result of `tools/call` as JSON. It is joined by hand to encode the body only once."""
        if self.encoded_body and len(self.content) == 1:  # the usual case: only the body's text
            content = b'[{"type":"text","text":%b}]' % to_json(self.content[0]["text"])
        else:
            content = dumps(self.content)
        if self.error:
            return b'{"content":%b,"isError":true}' % content
        body = self.encoded_body
        if body is None or not (is_modern or body.startswith(b"{")):
            return b'{"content":%b,"isError":false}' % content
        return b'{"content":%b,"isError":false,"structuredContent":%b}' % (content, body)

    def to_record(self) -> str:
        """The form in which the store keeps the reply to a call that had a key."""
        record = {"content": self.content} if self.encoded_body is None else {"body": self.body}
        more = {"more": self.content[1:]} if self.encoded_body and self.content[1:] else {}
        return dumps({**record, **more, "error": self.error}).decode()

    @classmethod
    def from_record(cls, text: str) -> "Reply":
        record = loads(text)
        if "body" in record:
            reply = cls.of(dumps(record["body"]), record["error"])
            reply.content += record.get("more", ())
        else:
            reply = cls(None, record["content"])
        reply.replayed = True
        return reply
