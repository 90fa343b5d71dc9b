"""The arguments of a write that repair has dropped.

Null for a field that cannot be null usually means "not given", and strict hosts send it for every
optional field. In an edit it may also mean "clear this", so the caller is told that it was ignored.
Its other nulls are then in doubt too, so an edit in which they would clear a field is refused.
"""

import re
from collections.abc import Iterator
from typing import Any

from .....schema.defaults import possible_children
from .....schema.documents import dotted
from .....schema.repair import is_optional
from .....schema.shape import Shape
from .....schema.values import JsonObject, KeyPath, loads
from ....contract.names import IGNORED_FIELD, KEY_FIELD
from ....contract.tool import Tool
from ....support.errors import Refusal
from ...call import Call

_EDITING_VERB = re.compile(r"(?:^|_)(?:update|edit|patch|modify)(?:_|$)")
_IDENTIFIER = re.compile(r"(?:^|_)(?i:id)$|[a-z]I[dD]$")
_IN_DOUBT_HINT = (
    "Send null only for a field that is to be cleared, and leave out the rest. If you must send "
    "every field, tell the user that this server needs --schema-profile openai."
)


def note_dropped(call: Call, sent: JsonObject) -> None:
    """Note what `call.arguments` lacks of `sent`, or refuse an edit that is empty or in doubt."""
    if not (dropped := list(_dropped(sent, call.arguments, ()))):
        return
    names = list(dict.fromkeys(map(dotted, dropped)))
    if _is_empty_edit(call.tool, call.values, dropped):
        message = f"{', '.join(names)} cannot be null, and the call changes nothing else."
        hint = "Send a value. If the field is to be cleared, this tool cannot do that with null."
        if nulls := call.tool.action and call.tool.action.nulls:
            hint = f"Send a value or, to clear the field, name it in {nulls}."
        raise Refusal("INVALID_ARGUMENT", message, hint=hint)
    if _is_edit(call.tool) and (cleared := list(_cleared([call.tool.input.shape], call.arguments))):
        message = (
            f"Null stands for no value in {', '.join(names)}, but would clear "
            f"{', '.join(map(dotted, cleared))}. Nothing was done."
        )
        raise Refusal("INVALID_ARGUMENT", message, hint=_IN_DOUBT_HINT)
    call.notes[IGNORED_FIELD] = names


def _cleared(shapes: list[Shape], value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The fields that are null, though they could have been left out."""
    for name, item in value.items() if isinstance(value, dict) else ():
        if item is None and is_optional(shapes, name):
            yield (*path, name)
        yield from _cleared(possible_children(shapes, name), item, (*path, name))


def _dropped(sent: Any, kept: Any, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(sent, str) and isinstance(kept, dict | list):
        sent = loads(sent)
    if isinstance(sent, dict) and sent != kept:
        for name, item in sent.items():
            if name in kept:
                yield from _dropped(item, kept[name], (*path, name))
            else:
                yield (*path, name)
    elif isinstance(sent, list) and sent != kept:
        for item, other in zip(sent, kept, strict=True):
            yield from _dropped(item, other, (*path, "*"))


def _is_edit(tool: Tool) -> bool:
    return tool.action.is_edit if tool.action else bool(_EDITING_VERB.search(tool.method))


def _is_empty_edit(tool: Tool, values: JsonObject, dropped: list[KeyPath]) -> bool:
    """Whether the tool edits a record, and what is left only says which record."""
    if not _is_edit(tool):
        return False
    left = {name for name, value in values.items() if name != KEY_FIELD and _says_anything(value)}
    if tool.action:
        return tool.action.changes_nothing(values, left, {str(path[0]) for path in dropped})
    return all(map(_IDENTIFIER.search, left))


def _says_anything(value: Any) -> bool:
    return not isinstance(value, dict) or any(map(_says_anything, value.values()))
