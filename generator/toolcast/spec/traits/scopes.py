"""`scopes`: what a caller's token must allow."""

from collections.abc import Iterator

from ..model import ToolSpec
from .keys import list_of, typed
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Scopes(Trait):
    kinds = EVERY_KIND
    keys = {
        "scopes": list_of(
            "The scopes that a caller must have.", typed("string", pattern="^[!-~]+$")
        )
    }

    def read(self, draft: Draft) -> None:
        draft.members["scopes"] = tuple(draft.declared.get("scopes", ()))

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.scopes:
            yield f"Needs the scope {', '.join(tool.scopes)}."

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if added := [scope for scope in new.scopes if scope not in old.scopes]:
            yield Verdict("breaking", "scope-added", f"it now needs the scope {', '.join(added)}")
