"""From what a handler returns to a reply that fits the output schema and the size limits."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...schema.defaults import possible_children
from ...schema.documents import dotted
from ...schema.shape import Shape
from ...schema.values import cut, dumps, find_unwritable, loads
from .. import limits
from ..content import checked_blocks, sizes
from ..contract import UNTRUSTED_FIELD
from ..errors import Refusal
from ..reply import Reply
from .call import Call


async def produce(call: Call) -> Reply:
    reply = checked(call, await call.run_handler())
    if reply.size > (budget := call.app.contract.max_result_chars):
        raise too_large(call, f"The result has {reply.size} characters; the budget is {budget}.")
    return reply


def too_large(call: Call, message: str) -> Refusal:
    hint = "Do not repeat the call: it may have taken effect." if call.may_have_acted else None
    return Refusal("RESULT_TOO_LARGE", message, hint=hint)


def checked(call: Call, result: Any) -> Reply:
    """Raises an error for the log, which names the field, if the handler broke its contract."""
    tool = call.tool
    if not isinstance(result, dict):
        if isinstance(result, Mapping):
            result = dict(result)
        elif tool.output:
            raise TypeError(f"{tool.method} must return a dict, not {type(result).__name__}")
        else:
            return _of_content(call, result)
    if tool.untrusted:
        result = {**result, UNTRUSTED_FIELD: tool.untrusted}
    try:
        data = dumps(result)
        if tool.output and tool.output.accepts_text(data):  # what is checked is what is sent
            return Reply.of(data)
        body = loads(data)
    except ValueError as error:
        field = cut(dotted(find_unwritable(result)), 200) or "the result"
        raise ValueError(f"{field} cannot be sent as JSON") from error
    if tool.output:
        body = _with_numbers([Shape(tool.output.schema)], result, body)
        tool.output.check(body)
        data = dumps(body)
    return Reply.of(data)


def _of_content(call: Call, content: object) -> Reply:
    blocks = checked_blocks(content)
    characters, binary = sizes(blocks)
    if binary > limits.BINARY_BYTES:
        message = f"The result has {binary} bytes of data; the limit is {limits.BINARY_BYTES}."
        raise too_large(call, message)
    return Reply(None, blocks, size=characters)


def _with_numbers(shapes: list[Shape], given: Any, written: Any) -> Any:
    """A Decimal is written as text. Make it a number wherever the schema does not allow that."""
    if isinstance(given, Decimal):
        is_number = given.is_finite() and math.isfinite(given)
        if not (is_number and shapes) or any(shape.accepts(written) for shape in shapes):
            return written
        return int(given) if given == given.to_integral_value() else float(given)
    if isinstance(written, dict):
        members = given if isinstance(given, Mapping) else getattr(given, "__dict__", {})
        return {
            name: _with_numbers(possible_children(shapes, name), members.get(name), item)
            for name, item in written.items()
        }
    if isinstance(written, list) and isinstance(given, list | tuple):
        return [
            _with_numbers(possible_children(shapes, index), given[index], item)
            for index, item in enumerate(written)
        ]
    return written
