"""What the handlers' `around_call` is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from ..schema.values import JsonObject
from .context import Context
from .contract import Kind
from .reply import Reply

Proceed: TypeAlias = Callable[[], Awaitable[Reply]]
"""Runs the rest of the call. A tool's error comes back as a reply, and is not raised."""


@dataclass(frozen=True)
class ToolCall:
    tool: str
    """The published name of the tool or prompt, or the key of the resource."""
    kind: Kind
    read_only: bool
    arguments: JsonObject
    """Valid, and with their defaults. Changing them changes nothing."""
    context: Context
