"""`max_result_chars`: a limit on the size of one tool's results, in place of the server's."""

from collections.abc import Iterator
from typing import ClassVar

from ...schema.values import JsonObject
from ..model import ToolSpec
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Budget(Trait):
    kinds = EVERY_KIND
    keys: ClassVar[JsonObject] = {
        "max_result_chars": {
            "type": "integer",
            "minimum": 1,
            "description": "The size budget of its results, in place of the server's.",
        },
    }

    def read(self, draft: Draft) -> None:
        if "max_result_chars" in draft.declared:
            draft.members["max_result_chars"] = int(draft.declared["max_result_chars"])

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.max_result_chars != new.max_result_chars:
            yield Verdict("notice", "limits-changed", "its size budget changed")
