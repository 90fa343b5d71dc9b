"""What a back end knows of the call that it runs. A handler sees it through its `ctx`."""

import asyncio
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ...schema.values import JsonObject
from ..contract.tool import Tool
from ..store.unit_of_work import UnitOfWork
from ..support.errors import ToolError
from ..support.request_info import RequestInfo
from ..support.shares import Owner
from .effects import Effects

Transport: TypeAlias = Literal["stdio", "http", "in-process"]


@dataclass(frozen=True)
class Caller:
    """Who makes a call. Keys, rate limits and cursors belong to its `id`."""

    id: str
    scopes: Collection[str] = ()
    authenticated: bool = True


ANONYMOUS = Caller("anonymous", authenticated=False)


class Invocation:
    """A back end reads this, and writes only to `effects`, `notes`, `upstream` and `misfit`."""

    loop: asyncio.AbstractEventLoop
    budget: int
    """How many characters the result may have."""
    owner: Owner = None
    """Whose share of the limited resources the call uses."""
    deadline = math.inf
    """When the call times out, by `time.monotonic`."""
    typed_arguments: Any = None
    """What the tool's `parse` made of the arguments. For a handler, it is a generated class."""
    position: Any = None
    """For a paged tool, the `next_position` of the page before; None on the first page."""
    limit = 0
    """For a paged tool, the most rows to give. It is lowered if a page turns out too large."""
    sent_key: str | None = None
    """What the call's idempotency key becomes, for an Action that `takes_keys`."""
    may_run_again = False
    """Whether running the back end once more for this call would do nothing twice."""
    ask: Callable[[str], Any] | None = None
    wake_when: Callable[[Any, Any], None] | None = None
    context: Any = None
    """The `ctx` of a hook that is running, which the handler gets too."""
    upstream: Any = None
    """The back end's own client for this call, if it makes one. It is `ctx.upstream` too."""
    misfit: Callable[[str], ToolError] | None = None
    """If a handler's result rests on an API's answer, this makes the error for a bad one."""
    _values: JsonObject | None = None

    def __init__(
        self,
        tool: Tool,
        arguments: JsonObject,
        caller: Caller,
        transport: Transport,
        request_info: RequestInfo,
        config: Any,
        work: UnitOfWork,
    ) -> None:
        self.tool = tool
        self.arguments = arguments
        """The arguments as JSON, repaired if they needed it, and without defaults filled in."""
        self.caller = caller
        self.transport = transport
        self.request_info = request_info
        self.config = config
        self.work = work
        self.effects = Effects()
        self.notes: JsonObject = {}
        """What the result will say about itself, such as that it is incomplete. See `notes.py`."""

    @property
    def values(self) -> JsonObject:
        """The valid arguments as JSON, with their defaults and any key or cursor. Read only."""
        if self._values is None:
            typed = self.typed_arguments
            self._values = (
                typed if type(typed) is dict else self.tool.input.complete(self.arguments)
            )
        return self._values
