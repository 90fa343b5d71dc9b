"""`timeout`: how long a call may run."""

from collections.abc import Iterator
from typing import ClassVar

from ...schema.values import JsonObject
from ..model import ToolSpec
from ..source.durations import seconds
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Timeout(Trait):
    kinds = EVERY_KIND
    keys: ClassVar[JsonObject] = {
        "timeout": {
            "$ref": "#/$defs/duration",
            "description": "How long a call may run. A duration, such as 500ms, 30s, 5m, "
            "24h or 7d.",
            "default": "120s",
        },
    }

    def read(self, draft: Draft) -> None:
        if "timeout" in draft.declared:
            draft.members["timeout"] = seconds(draft.declared["timeout"])
            if not draft.members["timeout"]:
                draft.report(("timeout",), "bad-value", "timeout must be more than zero")

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.timeout != new.timeout:
            yield Verdict("notice", "limits-changed", "its timeout changed")
