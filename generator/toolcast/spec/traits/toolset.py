"""`toolset`: the group with which an operator switches it on or off."""

from typing import ClassVar

from ...schema.values import JsonObject
from ..diagnostics import did_you_mean
from .trait import EVERY_KIND, Draft, Trait


class InToolset(Trait):
    kinds = EVERY_KIND
    keys: ClassVar[JsonObject] = {
        "toolset": {
            "type": "string",
            "description": "One of `toolsets`. Without it, this is always served.",
        },
    }

    def read(self, draft: Draft) -> None:
        name, known = draft.declared.get("toolset"), draft.references.toolsets
        if name is not None and name not in known:
            at, hint = (
                (*draft.at, "toolset"),
                did_you_mean(name, known, "Declare it in `toolsets`."),
            )
            draft.references.document.report(
                at, "unknown-toolset", f"no toolset is named {name}", hint
            )
        draft.members["toolset"] = name
