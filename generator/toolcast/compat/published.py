"""Changes to what a model or a host reads, though they may break no call: each old and new."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..rules.vocabulary import declared_effect
from ..schema.values import JsonObject, KeyPath, dumps, same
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
    before, after = ({k: v for k, v in each.items() if k not in kept} for each in (old, new))
    return before, after


def notice(kind: str, message: str, old: Any, new: Any, at: KeyPath, field: str = "") -> Change:
    before, after = shown(old, new)
    return Change("notice", kind, "", message, field, old=before, new=after, at=at)


def entry_changes(was: ToolSpec, now: ToolSpec) -> Iterator[Change]:
    """The changes to a tool's, resource's or prompt's entry in its list, apart from its schemas."""
    before, after = differing(was.published, now.published)
    for member in before | after:
        if member in _COMPARED_ELSEWHERE:
            continue
        old, new = before.get(member), after.get(member)
        name = _KINDS.get(member, member)
        message, key = f"its {member} changed", name
        if member in ("annotations", "_meta"):
            old, new = differing(old or {}, new or {})
        if member == "annotations" and declared_effect(was) != declared_effect(now):
            message = f"its effect went from {declared_effect(was)} to {declared_effect(now)}"
            key = "effect"
        if not same(old, new):
            yield notice(f"{name}-changed", message, old, new, (*now.at, key))


def content_changes(was: ToolSpec, now: ToolSpec) -> Iterator[Change]:
    """The changes to text that a spec holds, and that a model gets only when it calls."""
    if isinstance(was, PromptSpec) and isinstance(now, PromptSpec):
        old, new = ("\n".join(f"{m.role}: {m.content}" for m in p.messages) for p in (was, now))
        if old != new:
            at = (*now.at, "messages")
            yield notice("messages-changed", "its messages changed", old, new, at)
    if isinstance(was, ResourceSpec) and isinstance(now, ResourceSpec) and was.data != now.data:
        texts = (each if isinstance(each, str) else None for each in (was.data, now.data))
        yield notice("file-changed", "its file changed", next(texts), next(texts), now.at)
    if not same(dict(was.hints), dict(now.hints)):
        at = (*now.at, "errors")
        yield notice(
            "hint-changed", "its errors' hints changed", *differing(was.hints, now.hints), at
        )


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
            yield notice(f"{key}-changed", f"the server's {key} changed", was, now, ("server", key))


def error_text_changes(old: Spec, new: Spec) -> Iterator[Change]:
    for code, now in new.errors.items():
        if was := old.errors.get(code):
            before, after = (f"{each.when} {each.hint}" for each in (was, now))
            if before != after:
                message = f"the words of the error {code} changed"
                yield notice("hint-changed", message, before, after, ("errors", code), code)
