"""What a back end gave, with all that it takes to make a reply of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ....schema.values import JsonObject
from ...contract.server import Contract
from ...contract.tool import Tool
from ...handlers.reply import Reply
from ...support.errors import Refusal, ToolError
from ...support.request_info import RequestInfo
from ...support.secrets import Secrets


@dataclass(slots=True, repr=False, eq=False)
class Outcome:
    value: Any
    notes: JsonObject
    """What the result will say about itself. Rendering adds to these."""
    tool: Tool
    contract: Contract
    budget: int
    secrets: Secrets | None
    request_info: RequestInfo
    may_have_acted: bool
    misfit: Callable[[str], ToolError] | None
    """If a handler's value rests on an API's answer, this makes the error for a bad one."""

    def too_large(self, message: str) -> Refusal:
        hint = "Do not repeat the call: it may have taken effect." if self.may_have_acted else None
        return Refusal("RESULT_TOO_LARGE", message, hint=hint)

    def over_budget(self, reply: Reply) -> Refusal:
        size = f"The result has {reply.size} characters; the budget is {self.budget}."
        return self.too_large(size)
