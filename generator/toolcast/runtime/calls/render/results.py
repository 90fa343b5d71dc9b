"""Checks a back end's result against the output schema and the size limits."""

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
from ...handlers.notes import note_changed, note_losses
from ...handlers.reply import Reply
from ...support import limits
from .masking import masked_block, masked_body
from .notes import with_notes
from .outcome import Outcome
from .sizes import checked_blocks, size_of


def render(outcome: Outcome) -> Reply:
    reply = checked_reply(outcome, outcome.value)
    if reply.size > outcome.budget:
        raise outcome.over_budget(reply)
    return with_notes(outcome, reply) if outcome.notes else reply


def checked_reply(outcome: Outcome, result: Any, *, is_picked: bool = False) -> Reply:
    """A result as a reply, with secrets masked and numbers exact, but without notes.

    If the result breaks the output schema, this raises an error that names the field. That goes to
    the log, and the caller gets INTERNAL_ERROR.
    """
    tool = outcome.tool
    if not isinstance(result, dict):
        if isinstance(result, Mapping):
            result = dict(result)
        elif not tool.output:
            return _reply_from_content(outcome, result)
        elif not tool.has_bare_result:
            raise TypeError(f"{tool.method} must return a dict, not {type(result).__name__}")
    if tool.untrusted:
        result = {**result, UNTRUSTED_FIELD: tool.untrusted}
    secrets, contract = outcome.secrets, outcome.contract
    drops_undeclared = contract.drop_undeclared_output and not (tool.action or tool.has_bare_result)
    output = tool.output
    try:
        plain = dumps_if_plain(result)
        data = plain or dumps(result)
        has_secret = secrets is not None and secrets.are_in(data)
        if plain and not (has_secret or drops_undeclared) and output and output.accepts_text(data):
            return Reply.of(data)  # the usual case, which needs no second pass over the JSON
        body = loads(data)
    except ValueError as error:
        if output and drops_undeclared and outcome.misfit and not is_picked:
            # An API's NaN or half character may be in a field that is dropped anyway.
            picked = _without_undeclared(outcome, output.shape, result)
            return checked_reply(outcome, picked, is_picked=True)
        _note_unwritable_field(error, result)
        raise
    if plain and not (has_secret or output):
        return Reply.of(data)
    body = with_decimals_written(output.shape if output else None, result, body)
    if output:
        if drops_undeclared and not is_picked:
            body = _without_undeclared(outcome, output.shape, body)
        output.check(body)
    if secrets and has_secret:
        body = masked_body(outcome, secrets, body)
        if output and not output.shape.accepts(body):
            raise ValueError("the result holds a secret, and breaks its schema if that is masked")
    return Reply.of(dumps(_with_exact_numbers(outcome, body)))


def _with_exact_numbers(outcome: Outcome, body: Any) -> Any:
    """A number that a host would round becomes a string, or else is repeated as one in a note."""
    if outcome.tool.output and holds_long_number([body]):
        body = with_long_numbers_as_text(outcome.tool.output.shape, body)
    _note_long_numbers(outcome, body)
    return body


def _note_long_numbers(outcome: Outcome, body: Any) -> None:
    for path, number in long_numbers(body) if holds_long_number([body]) else ():
        if is_beyond_a_double(number):
            exact = outcome.notes.setdefault(EXACT_FIELD, {})
            exact[dotted(path) or "the result"] = plain_text(as_decimal(number))


def replayed_reply(outcome: Outcome) -> Reply:
    """A key's first reply, from its record. An older store's records lack `exact_numbers`."""
    record = outcome.value
    reply = Reply.from_record(record)
    if EXACT_FIELD not in record:
        _note_long_numbers(outcome, reply.body)
    return with_notes(outcome, reply)


def _without_undeclared(outcome: Outcome, shape: Shape, body: JsonObject) -> JsonObject:
    paged = outcome.tool.paginate
    projection = Projection(
        rows=paged.items if paged else None, withheld={} if outcome.misfit else None
    )
    try:
        result = projection.result(shape, body)
    except FieldError as error:
        if not outcome.misfit:
            raise
        raise outcome.misfit(f"does not fit this tool's output: {error}") from None
    note_losses(outcome.notes, shape, result, projection.losses)
    return result


def _note_unwritable_field(error: ValueError, result: object) -> None:
    if path := find_unwritable(result):
        error.add_note(f"In the result, {cut(dotted(path), 200)} cannot be sent as JSON.")


def _reply_from_content(outcome: Outcome, content: object) -> Reply:
    try:
        blocks = checked_blocks(content)
    except ValueError as error:
        _note_unwritable_field(error, content)
        raise
    if secrets := outcome.secrets:
        for number, block in enumerate(blocks):
            blocks[number] = masked_block(secrets, block)
            if blocks[number] != block:
                note_changed(outcome.notes, ("content", number))
    return reply_from_blocks(outcome, blocks)


def reply_from_blocks(outcome: Outcome, blocks: list[JsonObject]) -> Reply:
    characters, binary = size_of(blocks)
    if binary > limits.BINARY_BYTES:
        message = f"The result has {binary} bytes of data; the limit is {limits.BINARY_BYTES}."
        raise outcome.too_large(message)
    return Reply(None, blocks, size=characters)
