"""`confirm`: a question that the user must say yes to before the call runs."""

from collections.abc import Iterator

from ...runtime.contract.questions import CONFIRM_IF_POSSIBLE_SENTENCE, CONFIRM_SENTENCE, Confirm
from ..model import ToolSpec
from .keys import choice, closed, ref, text
from .trait import Draft, Trait, Verdict

_MESSAGE = text("The question. `{name}` is an input, and `\\{` a plain brace.")
_OTHERWISE = choice(
    "What happens where the client cannot ask.", ["refuse", "proceed"], default="refuse"
)


class Confirmed(Trait):
    must_be_read = True
    keys = {
        "confirm": {
            "description": "The question that the user must say yes to first, or a mapping with "
            "`message`.",
            "anyOf": [_MESSAGE, ref("confirm")],
        },
    }
    definitions = {
        "confirm": closed(
            None, {"message": _MESSAGE, "otherwise": _OTHERWISE}, required=["message"]
        )
    }
    codes = ("DECLINED", "CONFIRMATION_UNAVAILABLE")

    def read(self, draft: Draft) -> None:
        if not (declared := draft.declared.get("confirm")):
            return
        declared = {"message": declared} if isinstance(declared, str) else declared
        message = draft.template(declared["message"], "confirm", "message")
        otherwise = declared.get("otherwise", "refuse")
        draft.members["confirm"] = Confirm(message=message, otherwise=otherwise)

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.confirm:
            yield CONFIRM_SENTENCE if _must_confirm(tool) else CONFIRM_IF_POSSIBLE_SENTENCE

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if _must_confirm(new) and not _must_confirm(old):
            message = "it now fails for a client that cannot ask the user"
            yield Verdict("breaking", "confirm-added", message)
        elif (_must_confirm(old) and not _must_confirm(new)) or (old.confirm and not new.confirm):
            yield Verdict("breaking", "confirm-withdrawn", "it may now run without the user's yes")
        elif old.confirm != new.confirm:
            yield Verdict("notice", "confirm-changed", "it asks the user in another way")


def _must_confirm(tool: ToolSpec) -> bool:
    """Whether the call is refused when the client cannot ask the user."""
    return bool(tool.confirm and tool.confirm.otherwise == "refuse")
