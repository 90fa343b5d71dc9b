"""`toolset`: the group that a tool belongs to. An operator switches whole groups on or off."""

from ..source.diagnostics import did_you_mean
from .keys import typed
from .trait import EVERY_KIND, Draft, Trait


class InToolset(Trait):
    kinds = EVERY_KIND
    keys = {"toolset": typed("string", "One of `toolsets`. Without it, this is always served.")}

    def read(self, draft: Draft) -> None:
        name, known = draft.declared.get("toolset"), draft.context.toolsets
        if name is not None and name not in known:
            hint = did_you_mean(name, known, "Declare it in `toolsets`.")
            draft.report(("toolset",), "unknown-toolset", f"no toolset is named {name}", hint)
        draft.members["toolset"] = name
