"""What a call comes to, before any transport frames it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pydantic_core

from ..schema.documents import dotted
from ..schema.values import JsonObject, KeyPath, cut, dumps, escape_hidden, loads
from ..schema.violations import Violation, declared_at
from . import limits
from .contract import Settings, Tool
from .errors import Refusal


@dataclass(slots=True)
class Reply:
    body: JsonObject | None
    """The result or the error object; None where the handler gave content blocks."""
    content: list[JsonObject]
    error: str | None = None
    size: int = 0
    """The characters that count against the size budget."""
    replayed: bool = False

    @classmethod
    def of(cls, body: Mapping[str, Any], error: str | None = None) -> "Reply":
        # Read back, so that what is checked is exactly what is sent. NaN and cycles fail here.
        data = dumps(body if isinstance(body, dict) else dict(body))
        value = pydantic_core.from_json(data, allow_inf_nan=False)
        text = data.decode()
        return cls(value, [{"type": "text", "text": escape_hidden(text)}], error, len(text))

    @classmethod
    def of_content(cls, content: object) -> "Reply":
        adapter = _blocks_adapter()
        given = [{"type": "text", "text": content}] if isinstance(content, str) else content
        blocks = loads(
            adapter.dump_json(adapter.validate_python(given), by_alias=True, exclude_none=True)
        )
        return cls(None, blocks, size=sum(len(block.get("text", "")) for block in blocks))

    def to_mcp(self) -> JsonObject:
        result: JsonObject = {"content": self.content, "isError": bool(self.error)}
        if self.body is not None and not self.error:
            result["structuredContent"] = self.body
        return result

    def to_record(self) -> str:
        record = {"content": self.content} if self.body is None else {"body": self.body}
        return dumps({**record, "error": self.error}).decode()

    @classmethod
    def from_record(cls, text: str) -> "Reply":
        record = loads(text)
        if "body" in record:
            reply = cls.of(record["body"], record["error"])
        else:
            reply = cls(None, record["content"])
        reply.replayed = True
        return reply


@cache
def _blocks_adapter() -> Any:
    from mcp_types import ContentBlock
    from pydantic import TypeAdapter

    return TypeAdapter(list[ContentBlock])


def failure(settings: Settings, tool: str, refusal: Refusal) -> Reply:
    info = settings.error(refusal.code)
    body = {
        "success": False,
        "error": refusal.code,
        "tool": cut(tool, 200),
        "message": cut(refusal.message or info.when, limits.MESSAGE_CHARS),
        "hint": info.hint,
        "retryable": info.retryable,
        "retry_after_ms": info.retry_after_ms,
    }
    body |= {key: value for key, value in refusal.members.items() if value is not None}
    return Reply.of({key: value for key, value in body.items() if value is not None}, refusal.code)


def invalid_arguments(tool: Tool, violations: list[Violation]) -> Refusal:
    """A field's own code is used where it accounts for everything that is wrong."""
    codes = {_code(tool, violation) for violation in violations}
    listed = [_discreet(tool, violation).to_json() for violation in violations]
    message = listed[0]["message"]
    if len(listed) > 1:
        message += f" See violations for {len(listed) - 1} more."
    code = codes.pop() if len(codes) == 1 else "INVALID_ARGUMENT"
    return Refusal(code, message, violations=listed)


def _discreet(tool: Tool, violation: Violation) -> Violation:
    """Of an untrusted field, neither a value nor a key that the schema does not name is quoted."""
    path = violation.path
    if set(tool.untrusted_inputs).isdisjoint(_fields(path)):
        return violation
    steps = [
        step if isinstance(step, int) or step in declared_at(tool.input.shape, path[:n]) else "?"
        for n, step in enumerate(path)
    ]
    return replace(violation, path=tuple(steps), got="")


def _fields(path: KeyPath) -> list[str]:
    """The field at a path and those that hold it, innermost first."""
    general = ["*" if isinstance(step, int) else step for step in path]
    return [dotted(general[:length]) for length in range(len(path), 0, -1)]


def _code(tool: Tool, violation: Violation) -> str:
    for field in _fields(violation.path):
        codes = tool.field_errors.get(field, {})
        if violation.rule in codes:
            return codes[violation.rule]
        # A missing or mistyped body is not a body that is too large.
        if "*" in codes and violation.rule not in ("required", "type"):
            return codes["*"]
    return "INVALID_ARGUMENT"
