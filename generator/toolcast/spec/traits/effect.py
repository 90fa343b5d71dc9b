"""`effect` and `open_world`, which become the tool's annotations."""

from collections.abc import Iterator

from ..model import ToolSpec
from .keys import choice, typed
from .trait import Draft, Trait, Verdict


class Effect(Trait):
    must_be_read = True
    keys = {
        "effect": choice("What it does to the world.", ["read", "write", "destructive"]),
        "open_world": typed(
            "boolean",
            "Whether it reaches, or returns text from, parties outside this server's control. "
            "With `http` or `forward`, it is true unless set.",
        ),
    }
    shows_in_lists = True

    def read(self, draft: Draft) -> None:
        declared, hints = draft.declared, {}
        if effect := declared.get("effect"):
            hints["readOnlyHint"] = effect == "read"
            hints["destructiveHint"] = effect == "destructive"
            hints["idempotentHint"] = effect == "read"
        if "open_world" in declared or draft.backend.is_open_world:
            hints["openWorldHint"] = declared.get("open_world", True)
        if hints or "annotations" in declared:
            draft.members["annotations"] = dict(declared.get("annotations", hints))

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.read_only:
            yield "Read-only and safe to retry."
        elif "readOnlyHint" in (tool.annotations or {}):
            destroys = tool.hint("destructiveHint")
            yield "Destructive: it cannot be undone." if destroys else "Has side effects."

    def error_codes(self, tool: ToolSpec) -> Iterator[str]:
        if not tool.read_only:
            yield "OUTCOME_UNKNOWN"

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.read_only and not new.read_only:
            yield Verdict("breaking", "read-only-lost", "it is no longer read-only")
        if old.is_idempotent and not new.is_idempotent:
            yield Verdict("breaking", "idempotence-lost", "it is no longer safe to repeat")
        if _says_not_destructive(old) and not (_says_not_destructive(new) or new.read_only):
            yield Verdict("breaking", "now-destructive", "it is now destructive")
        if new.hint("openWorldHint") and not old.hint("openWorldHint"):
            yield Verdict("notice", "now-open-world", "it is now open-world")


def _says_not_destructive(tool: ToolSpec) -> bool:
    """MCP assumes that a tool is destructive unless it says otherwise."""
    return (tool.annotations or {}).get("destructiveHint") is False
