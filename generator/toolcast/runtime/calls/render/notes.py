"""What a result says about itself, where toolcast has lost, changed or doubts something.

Steps put members into `call.notes`, and `with_notes` adds them to the reply. They are not in the
output schema, since they are rare and would cost tokens in every tool. Nor do they count against
the size budget, or else a note could fail a write that is done. This is not a step of its own.
"""

from dataclasses import replace

from ....schema.documents import dotted
from ....schema.values import JsonObject, KeyPath, dumps
from ...contract.names import CHANGED_FIELD, UNTRUSTED_FIELD
from ...handlers.reply import Reply
from ..call import Call

NOTES_KEY = "toolcast/notes"


def note_changed(call: Call, path: KeyPath) -> None:
    """Note that a value is not as the handler gave it: masked, spelt out or cut."""
    changed = call.notes.setdefault(CHANGED_FIELD, [])
    if (name := dotted(path) or "the result") not in changed:
        changed.append(name)


def with_notes(call: Call, reply: Reply) -> Reply:
    """A tool's reply with its notes: in the result if they fit there, or else in a last block."""
    if call.notes:
        reply = with_notes_in_body(call, reply)
    if call.notes:
        reply.content += Reply.of(dumps(call.notes)).content
    return reply


def with_notes_in_body(call: Call, reply: Reply) -> Reply:
    """Move the notes into the result, if it is an object that has room for them."""
    body, output = reply.body, call.tool.output
    if not isinstance(body, dict):
        return reply
    notes, own = call.notes, set(body)
    if call.tool.untrusted and UNTRUSTED_FIELD in notes:  # the two lists become one
        notes = notes | {UNTRUSTED_FIELD: [*call.tool.untrusted, *notes[UNTRUSTED_FIELD]]}
        own.discard(UNTRUSTED_FIELD)
    if not own.isdisjoint(notes) or (output and not output.shape.accepts(body | notes)):
        return reply
    noted = Reply.of(dumps(body | notes))
    call.notes.clear()
    return replace(
        reply, encoded_body=noted.encoded_body, content=noted.content + reply.content[1:]
    )


def put_notes_in_meta(call: Call, block: JsonObject) -> None:
    """For a resource or a prompt, where one more block would become a part of the text."""
    if call.notes:
        block["_meta"] = {**block.get("_meta", {}), NOTES_KEY: dict(call.notes)}
