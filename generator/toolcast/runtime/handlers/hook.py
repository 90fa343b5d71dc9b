"""The two arguments of `async def around_call(self, call, proceed)`, a method of the handlers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from ...schema.values import JsonObject
from ..contract.tool import Kind
from .context import Context
from .reply import Reply

Proceed: TypeAlias = Callable[[], Awaitable[Reply]]
"""Runs the rest of the call. Await it once, and return its reply.

If the tool fails, the error is in the reply and is not raised.
"""


@dataclass(frozen=True)
class ToolCall:
    """The call that `around_call` wraps. Its arguments have been validated already."""

    tool: str
    """The published name of the tool or prompt, or the key of the resource."""
    kind: Kind
    """One of "tool", "resource" and "prompt"."""
    read_only: bool
    arguments: JsonObject
    """A copy, with defaults filled in. Changing it does not affect the call."""
    context: Context
    """The `ctx` that the handler gets. `around_call` itself cannot use its `db`."""
