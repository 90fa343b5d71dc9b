"""Makes an error fit what hosts show, with its hint whole and no hidden character in it."""

from dataclasses import replace

from .....schema.values import JsonObject, dumps
from ....handlers.notes import shortened
from ....handlers.reply import Reply
from ....support import limits
from .results import with_changes
from .spelling import SPELLINGS, Spelling


def shown_error(reply: Reply) -> Reply:
    exact = reply.body
    for spell in SPELLINGS:
        spelling = Spelling(spell)
        body = spelling.of(exact, exact.keys())
        body = with_changes(body, list(spelling.changed)) if spelling.changed else body
        if _excess(body) <= 0:
            break
    while _excess(body) > 0 and len(body.get("violations", ())) > 1:
        body = with_changes(body | {"violations": body["violations"][:-1]}, ["violations"])
    if _excess(body) > 0:
        body = _with_shorter_message(with_changes(body, ["message"]))
    shown = Reply.of(dumps(body))
    return replace(reply, encoded_body=shown.encoded_body, content=shown.content)


def _with_shorter_message(body: JsonObject) -> JsonObject:
    whole = body["message"]
    room = len(whole)
    while room and _excess(body) > 0:  # characters differ in size, so this takes a few tries
        room = min(room * 19 // 20, limits.ERROR_BYTES)
        body = body | {"message": shortened(whole, room)}
    return body


def _excess(body: JsonObject) -> int:
    return len(dumps(body)) - limits.ERROR_BYTES
