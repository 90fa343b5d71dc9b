"""The questions that a call may put to the user."""

from dataclasses import dataclass
from typing import Literal

from ...schema.values import JsonObject

CONFIRM_KEY = "confirm"
CONFIRM_SENTENCE = "Asks the user to confirm first."
CONFIRM_IF_POSSIBLE_SENTENCE = "Asks the user to confirm first, if the client can."
NEEDS_USER_KEY = "anthropic/requiresUserInteraction"
"""In a tool's `_meta`, this keeps Claude Code from approving a call without the user."""


@dataclass(frozen=True, kw_only=True)
class Confirm:
    """A tool's `confirm`: the user must approve each call before the handler runs."""

    message: str
    """What the user is asked. `{name}` stands for an argument of the call."""
    otherwise: Literal["refuse", "proceed"] = "refuse"
    """What happens to the call if the client cannot ask the user."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """One entry of a tool's `ask`: a form that the handler can show with `ctx.ask`."""

    message: str
    """What the user is asked. `{name}` stands for an argument of the call."""
    schema: JsonObject
    """The JSON Schema of the answer."""
