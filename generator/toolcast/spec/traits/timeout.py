"""`timeout`: how long a call may run."""

from ..source.durations import seconds
from .keys import duration
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Timeout(Trait):
    kinds = EVERY_KIND
    keys = {"timeout": duration("How long a call may run.", default="120s")}
    on_change = Verdict("notice", "limits-changed", "its timeout changed")

    def read(self, draft: Draft) -> None:
        if "timeout" in draft.declared:
            draft.members["timeout"] = seconds(draft.declared["timeout"])
            if not draft.members["timeout"]:
                draft.report(("timeout",), "bad-value", "timeout must be more than zero")
