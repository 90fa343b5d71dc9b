"""From what a handler returns to a reply that fits the output schema and the size limits."""

from collections.abc import Mapping
from typing import Any

from ...schema.decimals import with_decimals_as_numbers
from ...schema.documents import dotted
from ...schema.projection import FieldError, Projection
from ...schema.shape import Shape
from ...schema.values import JsonObject, cut, dumps, find_unwritable, loads
from .. import limits
from ..content import checked_blocks, sizes
from ..contract import INVALID_FIELD, UNTRUSTED_FIELD
from ..errors import Refusal
from ..reply import Reply
from .call import Call


async def make_reply(call: Call) -> Reply:
    reply = checked(call, await call.run_handler())
    if reply.size > call.budget:
        raise over_budget(call, reply)
    return reply


def over_budget(call: Call, reply: Reply) -> Refusal:
    return too_large(call, f"The result has {reply.size} characters; the budget is {call.budget}.")


def too_large(call: Call, message: str) -> Refusal:
    hint = "Do not repeat the call: it may have taken effect." if call.may_have_acted else None
    return Refusal("RESULT_TOO_LARGE", message, hint=hint)


def checked(call: Call, result: Any) -> Reply:
    """Raises an error for the log, which names the field, if the handler broke its contract."""
    tool = call.tool
    if not isinstance(result, dict):
        if isinstance(result, Mapping):
            result = dict(result)
        elif not tool.output:
            return _of_content(call, result)
        elif not tool.has_bare_result:
            raise TypeError(f"{tool.method} must return a dict, not {type(result).__name__}")
    if tool.untrusted:
        result = {**result, UNTRUSTED_FIELD: tool.untrusted}
    secrets = call.app.config and call.app.config.secrets
    projects = call.app.contract.drop_undeclared_output and not (tool.http or tool.has_bare_result)
    try:
        data = dumps(result)
        if secrets and secrets.are_in(data):
            data = dumps(secrets.mask_value(loads(data)))
        if tool.output and not projects and tool.output.accepts_text(data):
            return Reply.of(data)
        body = loads(data)
    except ValueError as error:
        _name_the_field(error, result)
        raise
    if tool.output:
        body = with_decimals_as_numbers(tool.output.shape, result, body)
        body = _projected(call, tool.output.shape, body) if projects else body
        tool.output.check(body)
        data = dumps(body)
    return Reply.of(data)


def _projected(call: Call, shape: Shape, body: JsonObject) -> JsonObject:
    paged = call.tool.paginate
    try:
        return Projection(rows=paged.items if paged else None).result(shape, body, INVALID_FIELD)
    except FieldError as error:
        if not (call.upstream and call.upstream.has_answered):
            raise
        unusable = call.upstream.unusable(f"does not fit this tool's output: {error}")
        unusable.no_effect = call.tool.read_only  # the handler has run to its end
        raise unusable from None


def _name_the_field(error: ValueError, result: object) -> None:
    if path := find_unwritable(result):
        error.add_note(f"In the result, {cut(dotted(path), 200)} cannot be sent as JSON.")


def _of_content(call: Call, content: object) -> Reply:
    try:
        blocks = checked_blocks(content)
    except ValueError as error:
        _name_the_field(error, content)
        raise
    if secrets := call.app.config and call.app.config.secrets:
        blocks = secrets.mask_value(blocks)
    return of_blocks(call, blocks)


def of_blocks(call: Call, blocks: list[JsonObject]) -> Reply:
    characters, binary = sizes(blocks)
    if binary > limits.BINARY_BYTES:
        message = f"The result has {binary} bytes of data; the limit is {limits.BINARY_BYTES}."
        raise too_large(call, message)
    return Reply(None, blocks, size=characters)
