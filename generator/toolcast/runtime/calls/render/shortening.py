"""Makes a page of one row fit the budget, so that it does not keep the caller from the later rows.

It works on a result whose secrets are masked already, since a cut could otherwise split one.
"""

from itertools import islice
from typing import Any

from ....schema.hidden import escape_unneeded
from ....schema.values import JsonObject, KeyPath, dumps
from ...contract.names import ADDED_FIELDS
from ...handlers.notes import note_changed, note_incomplete, shortened
from ...handlers.reply import Reply
from .outcome import Outcome

_LEAST_CHARS = 200
_LEAST_MEMBERS = 200  # so that a map is cut, and a record is not
_CHARS_PER_ITEM = 20  # a list is cut to fewer items than a text is to characters


def shortened_page(outcome: Outcome, body: JsonObject) -> Reply | None:
    """The page with its longest texts, lists and maps cut, or else without its row.

    None if even that is over the budget.
    """
    assert outcome.tool.paginate and outcome.tool.output
    items, shape, most = outcome.tool.paginate.items, outcome.tool.output.shape, outcome.budget
    own = {name: value for name, value in body.items() if name in ADDED_FIELDS}
    while (most := most * 3 // 4) >= _LEAST_CHARS:
        cut: list[KeyPath] = []
        short = _within(body | dict.fromkeys(own), most, (), cut) | own
        if _fits(outcome, short) and shape.accepts(short):
            for path in dict.fromkeys(cut):
                note_changed(outcome.notes, path)
            return Reply.of(dumps(short))
    if not (body.get(items) and _fits(outcome, body | {items: []})):
        return None
    note_incomplete(outcome.notes, "One row was skipped, since it is too large for a result.")
    return Reply.of(dumps(body | {items: []}))


def _fits(outcome: Outcome, body: JsonObject) -> bool:
    return len(escape_unneeded(dumps(body).decode())) <= outcome.budget


def _within(value: Any, most: int, path: KeyPath, cut: list[KeyPath]) -> Any:
    """The value with no text, list or map that is too long. `cut` gets the paths of those."""
    if isinstance(value, dict):
        members = islice(value.items(), max(most // _CHARS_PER_ITEM, _LEAST_MEMBERS))
        kept: Any = {name: _within(item, most, (*path, name), cut) for name, item in members}
    elif isinstance(value, list):
        kept = value[: most // _CHARS_PER_ITEM]
        kept = [_within(item, most, (*path, "*"), cut) for item in kept]
    elif isinstance(value, str):
        kept = shortened(value, most)
    else:
        return value
    if len(kept) < len(value):
        cut.append(path)
    return kept
