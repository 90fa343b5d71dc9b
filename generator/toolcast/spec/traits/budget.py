"""`max_result_chars`: a limit on the size of one tool's results, in place of the server's."""

from .keys import integer
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Budget(Trait):
    kinds = EVERY_KIND
    keys = {
        "max_result_chars": integer("The size budget of its results, in place of the server's.")
    }
    on_change = Verdict("notice", "limits-changed", "its size budget changed")

    def read(self, draft: Draft) -> None:
        if "max_result_chars" in draft.declared:
            draft.members["max_result_chars"] = int(draft.declared["max_result_chars"])
