"""Checks what a handler returns against the output schema and the size limits."""

from collections.abc import Mapping
from typing import Any

from ...schema.decimals import with_decimals_as_numbers
from ...schema.documents import dotted
from ...schema.projection import FieldError, Projection
from ...schema.shape import Shape
from ...schema.values import JsonObject, cut, dumps, find_unwritable, loads
from .. import limits
from ..content import checked_blocks, size_of
from ..contract import INVALID_FIELD, UNTRUSTED_FIELD
from ..errors import Refusal
from ..reply import Reply
from .call import Call


async def make_reply(call: Call) -> Reply:
    """Run the handler and make its result a reply. This is the default for `call.make_reply`."""
    reply = checked_reply(call, await call.run_handler())
    if reply.size > call.budget:
        raise over_budget(call, reply)
    return reply


def over_budget(call: Call, reply: Reply) -> Refusal:
    return too_large(call, f"The result has {reply.size} characters; the budget is {call.budget}.")


def too_large(call: Call, message: str) -> Refusal:
    hint = "Do not repeat the call: it may have taken effect." if call.may_have_acted else None
    return Refusal("RESULT_TOO_LARGE", message, hint=hint)


def checked_reply(call: Call, result: Any) -> Reply:
    """A handler's result as a reply, with secrets masked.

    If the result breaks the output schema, this raises an error that names the field. That goes to
    the log, and the caller gets INTERNAL_ERROR.
    """
    tool = call.tool
    if not isinstance(result, dict):
        if isinstance(result, Mapping):
            result = dict(result)
        elif not tool.output:
            return _reply_from_content(call, result)
        elif not tool.has_bare_result:
            raise TypeError(f"{tool.method} must return a dict, not {type(result).__name__}")
    if tool.untrusted:
        result = {**result, UNTRUSTED_FIELD: tool.untrusted}
    secrets, contract = call.app.secrets, call.app.contract
    drops_undeclared = contract.drop_undeclared_output and not (tool.http or tool.has_bare_result)
    try:
        data = dumps(result)
        if secrets and secrets.are_in(data):
            data = dumps(secrets.mask_value(loads(data)))
        if tool.output and not drops_undeclared and tool.output.accepts_text(data):
            return Reply.of(data)  # the usual case, which needs no second pass over the JSON
        body = loads(data)
    except ValueError as error:
        _note_unwritable_field(error, result)
        raise
    if tool.output:
        body = with_decimals_as_numbers(tool.output.shape, result, body)
        if drops_undeclared:
            body = _without_undeclared(call, tool.output.shape, body)
        tool.output.check(body)
        data = dumps(body)
    return Reply.of(data)


def _without_undeclared(call: Call, shape: Shape, body: JsonObject) -> JsonObject:
    paged = call.tool.paginate
    try:
        return Projection(rows=paged.items if paged else None).result(shape, body, INVALID_FIELD)
    except FieldError as error:
        if not (call.upstream and call.upstream.has_answered):
            raise
        unusable = call.upstream.unusable(f"does not fit this tool's output: {error}")
        unusable.no_effect = call.tool.read_only  # the handler has run to its end
        raise unusable from None


def _note_unwritable_field(error: ValueError, result: object) -> None:
    if path := find_unwritable(result):
        error.add_note(f"In the result, {cut(dotted(path), 200)} cannot be sent as JSON.")


def _reply_from_content(call: Call, content: object) -> Reply:
    try:
        blocks = checked_blocks(content)
    except ValueError as error:
        _note_unwritable_field(error, content)
        raise
    if secrets := call.app.secrets:
        blocks = secrets.mask_value(blocks)
    return reply_from_blocks(call, blocks)


def reply_from_blocks(call: Call, blocks: list[JsonObject]) -> Reply:
    characters, binary = size_of(blocks)
    if binary > limits.BINARY_BYTES:
        message = f"The result has {binary} bytes of data; the limit is {limits.BINARY_BYTES}."
        raise too_large(call, message)
    return Reply(None, blocks, size=characters)
