"""Checks what a handler returns against the output schema and the size limits."""

from collections.abc import Mapping
from typing import Any

from ....schema.decimals import with_decimals_written, with_long_numbers_as_text
from ....schema.documents import dotted
from ....schema.numbers import (
    as_decimal,
    holds_long_number,
    is_beyond_a_double,
    long_numbers,
    plain_text,
)
from ....schema.projection import FieldError, Projection
from ....schema.shape import Shape
from ....schema.values import JsonObject, cut, dumps, dumps_if_plain, find_unwritable, loads
from ...contract.names import EXACT_FIELD, UNTRUSTED_FIELD
from ...handlers.notes import note_losses
from ...handlers.reply import Reply
from ...support import limits
from ...support.errors import Refusal
from ..call import Call
from .masking import masked_block, masked_body
from .notes import note_changed, with_notes
from .sizes import checked_blocks, size_of


async def make_reply(call: Call) -> Reply:
    """Run the handler and make its result a reply. This is the default for `call.make_reply`."""
    reply = checked_reply(call, await call.run_handler())
    if reply.size > call.budget:
        raise over_budget(call, reply)
    return with_notes(call, reply) if call.notes else reply


def over_budget(call: Call, reply: Reply) -> Refusal:
    return too_large(call, f"The result has {reply.size} characters; the budget is {call.budget}.")


def too_large(call: Call, message: str) -> Refusal:
    hint = "Do not repeat the call: it may have taken effect." if call.may_have_acted else None
    return Refusal("RESULT_TOO_LARGE", message, hint=hint)


def checked_reply(call: Call, result: Any, *, is_picked: bool = False) -> Reply:
    """A handler's result as a reply, with secrets masked and numbers exact, but without notes.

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
    output = tool.output
    try:
        plain = dumps_if_plain(result)
        data = plain or dumps(result)
        has_secret = secrets is not None and secrets.are_in(data)
        if plain and not (has_secret or drops_undeclared) and output and output.accepts_text(data):
            return Reply.of(data)  # the usual case, which needs no second pass over the JSON
        body = loads(data)
    except ValueError as error:
        if output and drops_undeclared and _has_an_answer(call) and not is_picked:
            # An API's NaN or half character may be in a field that is dropped anyway.
            picked = _without_undeclared(call, output.shape, result)
            return checked_reply(call, picked, is_picked=True)
        _note_unwritable_field(error, result)
        raise
    if plain and not (has_secret or output):
        return Reply.of(data)
    body = with_decimals_written(output.shape if output else None, result, body)
    if output:
        if drops_undeclared and not is_picked:
            body = _without_undeclared(call, output.shape, body)
        output.check(body)
    if secrets and has_secret:
        body = masked_body(call, secrets, body)
        if output and not output.shape.accepts(body):
            raise ValueError("the result holds a secret, and breaks its schema if that is masked")
    return Reply.of(dumps(_with_exact_numbers(call, body)))


def _with_exact_numbers(call: Call, body: Any) -> Any:
    """A number that a host would round becomes a string, or else is repeated as one in a note."""
    if call.tool.output and holds_long_number([body]):
        body = with_long_numbers_as_text(call.tool.output.shape, body)
    _note_long_numbers(call, body)
    return body


def _note_long_numbers(call: Call, body: Any) -> None:
    for path, number in long_numbers(body) if holds_long_number([body]) else ():
        if is_beyond_a_double(number):
            exact = call.notes.setdefault(EXACT_FIELD, {})
            exact[dotted(path) or "the result"] = plain_text(as_decimal(number))


def replayed_reply(call: Call, record: str) -> Reply:
    """A key's first reply. One that was recorded before release 0.3 lacks `exact_numbers`."""
    reply = Reply.from_record(record)
    call.notes.clear()
    if EXACT_FIELD not in record:
        _note_long_numbers(call, reply.body)
    return with_notes(call, reply)


def _has_an_answer(call: Call) -> bool:
    return bool(call.upstream and call.upstream.has_answered)


def _without_undeclared(call: Call, shape: Shape, body: JsonObject) -> JsonObject:
    paged = call.tool.paginate
    projection = Projection(
        rows=paged.items if paged else None, withheld={} if _has_an_answer(call) else None
    )
    try:
        result = projection.result(shape, body)
    except FieldError as error:
        if not (call.upstream and call.upstream.has_answered):
            raise
        unusable = call.upstream.unusable(f"does not fit this tool's output: {error}")
        unusable.no_effect = call.tool.read_only  # the handler has run to its end
        raise unusable from None
    note_losses(call.notes, shape, result, projection.losses)
    return result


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
        for number, block in enumerate(blocks):
            blocks[number] = masked_block(secrets, block)
            if blocks[number] != block:
                note_changed(call, ("content", number))
    return reply_from_blocks(call, blocks)


def reply_from_blocks(call: Call, blocks: list[JsonObject]) -> Reply:
    characters, binary = size_of(blocks)
    if binary > limits.BINARY_BYTES:
        message = f"The result has {binary} bytes of data; the limit is {limits.BINARY_BYTES}."
        raise too_large(call, message)
    return Reply(None, blocks, size=characters)
