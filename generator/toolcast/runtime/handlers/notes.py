"""What a result says about itself, where toolcast has lost, changed or doubts something.

A back end and then the renderer add to a result's notes. These are not in the output schema, since
they are rare and would cost tokens in every tool. Nor do they count against the size budget, or
else a note could fail a write that is done.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...schema.documents import dotted
from ...schema.shape import Shape
from ...schema.values import JsonObject, KeyPath, cut
from ..contract.names import CHANGED_FIELD, INCOMPLETE_FIELD, INVALID_FIELD
from ..support import limits

if TYPE_CHECKING:
    from ...schema.projection import Loss


def note_incomplete(notes: JsonObject, why: str) -> None:
    """Add one sentence to the result's `incomplete`."""
    if why not in (said := notes.get(INCOMPLETE_FIELD, "")):
        notes[INCOMPLETE_FIELD] = cut(f"{said} {why}".lstrip(), limits.MESSAGE_CHARS)


def note_changed(notes: JsonObject, path: KeyPath) -> None:
    """Note that a value is not as it was given: masked, spelt out or cut."""
    changed = notes.setdefault(CHANGED_FIELD, [])
    if (name := dotted(path) or "the result") not in changed:
        changed.append(name)


def note_losses(notes: JsonObject, shape: Shape, result: JsonObject, losses: list[Loss]) -> None:
    """Note what a projection lost. `invalid_fields` goes in the result, if that declares it."""
    if INVALID_FIELD in shape.properties:
        result.pop(INVALID_FIELD, None)  # only toolcast may say this
    if not losses:
        return
    if invalid := _paths(each for each in losses if each.kind in ("field", "item")):
        (result if INVALID_FIELD in shape.properties else notes)[INVALID_FIELD] = invalid
    if changed := _paths(each for each in losses if each.kind == "changed"):
        notes[CHANGED_FIELD] = list(dict.fromkeys([*notes.get(CHANGED_FIELD, ()), *changed]))
    reasons = {each.path: each.why for each in reversed(losses) if each.why}
    for (kind, path), count in Counter((each.kind, each.path) for each in losses).items():
        items = f"{count} item{'s' * (count > 1)} of {dotted(path[:-1])}"
        if kind == "item":
            note_incomplete(notes, f"{items} could not be given, since {reasons[path]}.")
        elif kind == "credential":
            where = dotted(path) or "the result"
            note_incomplete(notes, f"What looks like a credential was left out of {where}.")
        elif kind == "blank":
            note_incomplete(notes, f"{items} had only fields that this tool does not declare.")


def _paths(losses: Iterable[Loss]) -> list[str]:
    return [dotted(path) for path in dict.fromkeys(each.path for each in losses)]


def shortened(text: str, room: int, unread: int = 0) -> str:
    """Cut a text to `room` characters, which include a last line that says how much is missing.

    That line is added even if it does not fit, unless the whole text would be shorter.
    `unread` is how many characters came after `text`, and were cut off already.
    """
    if len(text) <= room and not unread:
        return text

    def notice(missing: int) -> str:
        return f"\n[Cut short: {missing} of {len(text) + unread} characters are missing.]"

    kept = min(len(text), max(0, room - len(notice(len(text) + unread))))
    short = text[:kept] + notice(len(text) + unread - kept)
    return short if unread else min(text, short, key=len)
