"""The words of names and descriptions."""

import re
from collections.abc import Iterator

from ..schema.documents import dotted
from ..schema.shape import Shape
from ..schema.values import KeyPath
from ..spec import SchemaSpec, ToolSpec

READING = {"get", "list", "search", "find", "read", "fetch", "show", "describe", "query", "view"}
READING |= {"lookup", "check", "count", "verify", "validate", "preview", "inspect", "status"}
READING |= {"diff", "compare", "estimate"}
DESTROYING = {"delete", "remove", "drop", "destroy", "purge", "erase", "truncate", "wipe"}
CHANGING = DESTROYING | {"send", "create", "update", "write", "add", "insert", "edit", "upload"}
CHANGING |= {"publish", "submit", "rename", "move", "kill", "revoke", "deploy", "set", "cancel"}
_ALSO_NOUNS = {"set", "edit", "deploy", "upload", "drop"}

_FILLER = {"a", "an", "the", "of", "to", "for", "in", "on", "by", "and", "or", "with", "from"}
_FILLER |= {"this", "that", "it", "its", "is", "are", "tool", "all", "one", "given", "new"}


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower())


def content_words(text: str) -> frozenset[str]:
    """Without filler and plural endings: `Lists the notes` and `list_note` come out the same."""
    return frozenset(re.sub(r"(ies|es|s|e|y)$", "", w) for w in words(text) if w not in _FILLER)


def changing_verb(name: str) -> str | None:
    """The verb by which a name promises a change. `get_delete_status` promises none."""
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    verbs = [word for word in parts if word in READING | CHANGING]
    if parts[-1:] in (["preview"], ["check"]) and not {"delete", "send"}.intersection(verbs[:1]):
        return None
    if READING.intersection(verbs):  # as in `upload_status`
        verbs = [word for word in verbs if word not in _ALSO_NOUNS]
    return verbs[0] if verbs and verbs[0] in CHANGING else None


def fields(side: SchemaSpec) -> Iterator[tuple[KeyPath, Shape]]:
    """Every place in a schema but its root and the branches of its unions."""
    branches: set[Shape] = set()
    for path, shape in side.shape.walk():
        branches.update(shape.variants)
        if path and shape not in branches and not shape.forbidden:
            yield path, shape


def is_bare_array(shape: Shape) -> bool:
    declared = shape.has("type") and "array" in (shape.types or ())
    return declared and not (shape.has("items", "prefixItems") or shape.variants)


def patterns(side: SchemaSpec) -> Iterator[tuple[KeyPath, Shape, str]]:
    """Each pattern that a value or its keys must match."""
    for path, shape in side.shape.walk():
        for part in shape.parts:
            for node in (part.node, part.node.get("propertyNames")):
                if isinstance(node, dict) and "pattern" in node:
                    yield path, shape, node["pattern"]


def label(side: str, path: KeyPath) -> str:
    if not path:
        return f"the {side}"
    return dotted(path) if side == "input" else f"output {dotted(path)}"


def written_at(side: SchemaSpec, shape: Shape) -> KeyPath:
    return side.written_at.get(shape.at, ())


def summary(tool: ToolSpec) -> str:
    """What a tool's author says it does, without toolcast's derived sentences."""
    return (tool.intent.does if tool.intent else tool.description or "").strip()
