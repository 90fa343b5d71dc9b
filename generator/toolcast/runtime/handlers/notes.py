"""Says in a result what its projection has lost."""

from collections import Counter
from collections.abc import Iterable

from ...schema.documents import dotted
from ...schema.projection import Loss
from ...schema.shape import Shape
from ...schema.values import JsonObject, cut
from ..contract.names import CHANGED_FIELD, INCOMPLETE_FIELD, INVALID_FIELD
from ..support import limits


def note_incomplete(notes: JsonObject, why: str) -> None:
    """Add one sentence to the result's `incomplete`."""
    if why not in (said := notes.get(INCOMPLETE_FIELD, "")):
        notes[INCOMPLETE_FIELD] = cut(f"{said} {why}".lstrip(), limits.MESSAGE_CHARS)


def note_losses(notes: JsonObject, shape: Shape, result: JsonObject, losses: list[Loss]) -> None:
    """`invalid_fields` goes into the result if its shape declares that. The rest are notes."""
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
