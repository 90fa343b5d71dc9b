"""Puts a result's notes into its reply. `handlers/notes.py` says what notes are."""

from dataclasses import replace

from ....schema.values import JsonObject, dumps
from ...contract.names import UNTRUSTED_FIELD
from ...handlers.reply import Reply
from .outcome import Outcome

NOTES_KEY = "toolcast/notes"


def with_notes(outcome: Outcome, reply: Reply) -> Reply:
    """A tool's reply with its notes: in the result if they fit there, or else in a last block."""
    if outcome.notes:
        reply = with_notes_in_body(outcome, reply)
    if outcome.notes:
        reply.content += Reply.of(dumps(outcome.notes)).content
    return reply


def with_notes_in_body(outcome: Outcome, reply: Reply) -> Reply:
    """Move the notes into the result, if it is an object that has room for them."""
    body, output = reply.body, outcome.tool.output
    if not isinstance(body, dict):
        return reply
    notes, own = outcome.notes, set(body)
    if outcome.tool.untrusted and UNTRUSTED_FIELD in notes:  # the two lists become one
        notes = notes | {UNTRUSTED_FIELD: [*outcome.tool.untrusted, *notes[UNTRUSTED_FIELD]]}
        own.discard(UNTRUSTED_FIELD)
    if not own.isdisjoint(notes) or (output and not output.shape.accepts(body | notes)):
        return reply
    noted = Reply.of(dumps(body | notes))
    outcome.notes.clear()
    return replace(
        reply, encoded_body=noted.encoded_body, content=noted.content + reply.content[1:]
    )


def put_notes_in_meta(outcome: Outcome, block: JsonObject) -> None:
    """For a resource or a prompt, where one more block would become a part of the text."""
    if outcome.notes:
        block["_meta"] = {**block.get("_meta", {}), NOTES_KEY: dict(outcome.notes)}
