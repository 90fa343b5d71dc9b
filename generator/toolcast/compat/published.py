"""Changes to what a model or a host reads, though they may break no call: each old and new."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..rules.vocabulary import declared_effect
from ..schema.values import JsonObject, KeyPath, dumps, same, without
from ..spec import Spec, ToolSpec
from ..spec.model import PromptSpec, ResourceSpec
from .change import Change

# These members of a list's entry are compared as schemas.
_COMPARED_ELSEWHERE = {"inputSchema", "outputSchema", "arguments"}
_KINDS = {"_meta": "meta", "mimeType": "media-type", "uriTemplate": "address", "uri": "address"}


def shown(old: Any, new: Any) -> tuple[str | None, str | None]:
    """Two values as text, where None is a value that is absent. Text stays as it is."""
    are_texts = all(isinstance(each, str | None) for each in (old, new))
    before, after = (v if are_texts or v is None else dumps(v).decode() for v in (old, new))
    return before, after


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[JsonObject, JsonObject]:
    """Each mapping without the members that the other has too."""
    kept = {key for key in old if key in new and same(old[key], new[key])}
    return without(old, *kept), without(new, *kept)


def notice(
    kind: str, message: str, old: Any, new: Any, field: str = "", at: KeyPath = ()
) -> Change:
    before, after = shown(old, new)
    return Change("notice", kind, "", message, field, old=before, new=after, at=at)


def entry_changes(was: ToolSpec, now: ToolSpec) -> Iterator[Change]:
    """The changes to a tool's, resource's or prompt's entry in its list, apart from its schemas."""
    before, after = differing(was.published, now.published)
    for member in without(before | after, *_COMPARED_ELSEWHERE):
        old, new = before.get(member), after.get(member)
        name = _KINDS.get(member, member)
        message, key = f"its {member} changed", name
        if member in ("annotations", "_meta"):
            old, new = differing(old or {}, new or {})
        if member == "annotations" and declared_effect(was) != declared_effect(now):
            message = f"its effect went from {declared_effect(was)} to {declared_effect(now)}"
            key = "effect"
        if not same(old, new):
            yield notice(f"{name}-changed", message, old, new, at=(*now.at, key))


def content_changes(was: ToolSpec, now: ToolSpec) -> Iterator[Change]:
    """The changes to text that a spec holds, and that a model gets only when it calls."""
    if isinstance(was, PromptSpec) and isinstance(now, PromptSpec):
        old, new = ("\n".join(f"{m.role}: {m.content}" for m in p.messages) for p in (was, now))
        if old != new:
            at = (*now.at, "messages")
            yield notice("messages-changed", "its messages changed", old, new, at=at)
    if isinstance(was, ResourceSpec) and isinstance(now, ResourceSpec) and was.data != now.data:
        texts = (each if isinstance(each, str) else None for each in (was.data, now.data))
        yield notice("file-changed", "its file changed", next(texts), next(texts), at=now.at)
    if not same(dict(was.hints), dict(now.hints)):
        hints = differing(was.hints, now.hints)
        yield notice("hint-changed", "its errors' hints changed", *hints, at=(*now.at, "errors"))


def introduction_changes(old: Spec, new: Spec) -> Iterator[Change]:
    """The changes to what a server says of itself when a client connects."""
    if old.is_saved_list or new.is_saved_list:
        if old.instructions or new.instructions:
            message = "a saved list has no instructions, so the server's were not compared"
            yield Change("notice", "instructions-not-compared", "", message)
        return
    for key in ("instructions", "title", "description", "website", "icons"):
        was, now = getattr(old, key), getattr(new, key)
        if key == "instructions":  # a spec's are published without the space around them
            was, now = ((each or "").strip() or None for each in (was, now))
        if not same(was, now):
            message = f"the server's {key} changed"
            yield notice(f"{key}-changed", message, was, now, at=("server", key))
