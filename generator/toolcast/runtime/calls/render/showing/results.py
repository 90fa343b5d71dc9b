"""Spells out what others have hidden in a result, within its schema and its size budget."""

from contextlib import suppress
from dataclasses import replace

from .....schema.hidden import mark_hidden, stand_in_for_hidden, without_hidden
from .....schema.values import JsonObject, dumps, loads
from ....contract.names import CHANGED_FIELD, NOTE_FIELDS, SPELT_FIELD, UNTRUSTED_KEY
from ....contract.tool import Tool
from ....handlers.reply import Reply
from ..sizes import size_of
from .spelling import SPELLINGS, Spell, Spelling, spelt_block

_NOTES_START = tuple(f'{{"{name}":' for name in NOTE_FIELDS)
_NO_FIT = (
    "The call succeeded, and its whole result follows. It is flagged as an error only because it "
    "breaks the tool's output schema once its hidden characters are spelt out. Do not repeat it."
)


def spelt_result(tool: Tool, reply: Reply, budget: int, *, only_blocks: bool = False) -> Reply:
    for spell in (*SPELLINGS, without_hidden):
        spelt = _spelt(tool, reply, spell, only_blocks)
        if spelt is reply:
            return reply
        fits_schema = _fits(tool, spelt.body) or not _fits(tool, reply.body)  # as an old record may
        if fits_schema and (spelt.size <= budget or spell is not mark_hidden):
            return spelt
    spelt = _spelt(tool, reply, stand_in_for_hidden, only_blocks)
    # A client would refuse it as a success, and only an error may go without a body.
    return Reply(None, [{"type": "text", "text": _NO_FIT}, *spelt.content], "INTERNAL_ERROR")


def _spelt(tool: Tool, reply: Reply, spell: Spell, only_blocks: bool) -> Reply:
    body, blocks = reply.body, reply.content[1:] if reply.encoded_body else list(reply.content)
    notes = _take_notes(blocks)
    spelling = Spelling(spell, tool.output.shape if tool.output else None)
    if not only_blocks:  # notes quote the API's words, and the keys of maps
        if isinstance(body, dict):
            body = spelling.of(body, [*tool.untrusted, *NOTE_FIELDS])
        notes = spelling.of(notes, NOTE_FIELDS)
    changed = list(spelling.changed)
    for number, block in enumerate(blocks):
        if block.get("_meta", {}).get(UNTRUSTED_KEY):
            blocks[number] = spelt_block(block, spell)
            changed += [f"content[{number}]"] if blocks[number] != block else []
    if not changed:
        return reply

    # What counts against the budget: neither the notes nor the blocks' `_meta`.
    size = size_of([{key: each[key] for key in each.keys() - {"_meta"}} for each in blocks])[0]
    if isinstance(body, dict):
        size += len(dumps({key: body[key] for key in body.keys() - NOTE_FIELDS}).decode())
    in_full = {SPELT_FIELD: spelling.in_full} if spelling.in_full else {}
    size += len(dumps(in_full)) if in_full else 0  # unlike other notes, it grows with the result
    if CHANGED_FIELD not in notes and _has_room_for_changes(tool, body, in_full):
        body = with_changes(body, changed) | in_full
    else:
        notes = with_changes(notes, changed) | in_full
    spelt = Reply.of(dumps(body)) if reply.encoded_body else Reply(None, [])
    content = spelt.content + blocks + (Reply.of(dumps(notes)).content if notes else [])
    return replace(reply, encoded_body=spelt.encoded_body, content=content, size=size)


def _take_notes(blocks: list[JsonObject]) -> JsonObject:
    """Remove the last block if it holds the result's notes, and return those."""
    if blocks and "_meta" not in blocks[-1] and blocks[-1].get("text", "").startswith(_NOTES_START):
        with suppress(ValueError):
            notes: JsonObject = loads(blocks[-1]["text"])
            if notes.keys() <= set(NOTE_FIELDS) and _is_paths(notes.get(CHANGED_FIELD, [])):
                blocks.pop()
                return notes
    return {}


def _has_room_for_changes(tool: Tool, body: object, more: JsonObject) -> bool:
    if not isinstance(body, dict) or not _is_paths(body.get(CHANGED_FIELD, [])):
        return False
    added = {CHANGED_FIELD: [""]} | more
    is_the_tools_own = tool.output and added.keys() & tool.output.shape.properties.keys()
    return not is_the_tools_own and _fits(tool, body | added)


def _is_paths(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def with_changes(holder: JsonObject, changed: list[str]) -> JsonObject:
    return holder | {CHANGED_FIELD: list(dict.fromkeys([*holder.get(CHANGED_FIELD, ()), *changed]))}


def _fits(tool: Tool, body: object) -> bool:
    return tool.output is None or tool.output.shape.accepts(body)
