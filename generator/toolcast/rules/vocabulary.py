"""Splits names and descriptions into words, and knows which verbs read and which change things."""

import re

from ..runtime.contract.own_tools import effect_of
from ..spec import ToolSpec
from ..spec.words import DESTROYING, READING

CHANGING = DESTROYING | {"send", "create", "update", "write", "add", "insert", "edit", "upload"}
CHANGING |= {"publish", "submit", "rename", "move", "kill", "revoke", "deploy", "set", "cancel"}
_ALSO_NOUNS = {"set", "edit", "deploy", "upload", "drop"}

_FILLER = {"a", "an", "the", "of", "to", "for", "in", "on", "by", "and", "or", "with", "from"}
_FILLER |= {"this", "that", "it", "its", "is", "are", "tool", "all", "one", "given", "new"}


def prose_words(text: str) -> list[str]:
    """The words of a text or a name, in lower case. `listNotes` has two."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower())


def content_words(text: str) -> frozenset[str]:
    """The words without filler or plural endings, so `Lists the notes` equals `list_note`."""
    return frozenset(
        re.sub(r"(ies|es|s|e|y)$", "", w) for w in prose_words(text) if w not in _FILLER
    )


def changing_verb(name: str) -> str | None:
    """The verb in a name that says the tool changes something, if there is one.

    `delete_note` has one, but `get_delete_status` has none.
    """
    parts = prose_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    verbs = [word for word in parts if word in READING | CHANGING]
    if parts[-1:] in (["preview"], ["check"]) and not {"delete", "send"}.intersection(verbs[:1]):
        return None
    if READING.intersection(verbs):  # as in `upload_status`
        verbs = [word for word in verbs if word not in _ALSO_NOUNS]
    return verbs[0] if verbs and verbs[0] in CHANGING else None


def declared_effect(tool: ToolSpec) -> str:
    """What a tool's annotations amount to, in the words of a spec's `effect`."""
    given = tool.annotations or {}
    if "readOnlyHint" not in given and "destructiveHint" not in given:
        return "unknown"
    return effect_of(tool)


def stated_purpose(tool: ToolSpec) -> str:
    """What a tool's author says it does, without toolcast's derived sentences."""
    return (tool.intent.does if tool.intent else tool.description or "").strip()
