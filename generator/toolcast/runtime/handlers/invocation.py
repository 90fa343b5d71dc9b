"""What a back end knows of the call that it runs. A handler sees it through its `ctx`."""

import asyncio
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ...schema.values import JsonObject
from ..contract.server import ServerInfo
from ..contract.tool import Tool
from ..store.unit_of_work import UnitOfWork
from ..support import limits
from ..support.errors import ToolError
from ..support.finders import TokenFinder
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
    claims: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What the token says of its owner. `ctx.claims` and `from_claim` read this."""
    credentials: Mapping[str, str] | None = field(default=None, compare=False, repr=False)
    """What a remote caller has sent for upstreams, by header. The runtime sets this."""
    marks: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """By header, a keyed hash of each token that they have brought. The runtime sets this too."""


ANONYMOUS = Caller("anonymous", authenticated=False)


def caller_credentials(headers: Mapping[str, str], contract: ServerInfo) -> dict[str, str]:
    """A caller's `credentials`: the token that signs them in, and those that they bring."""
    found = {
        name: upstream.token_in(headers.get(name, "").strip())
        for name, upstream in contract.caller_headers.items()
    }
    found["authorization"] = headers.get("authorization", "").strip().rpartition(" ")[2]
    return {name: text for name, text in found.items() if text}


class Invocation:
    """A back end writes only to `effects`, `notes`, `tokens`, `upstream` and `misfit`."""

    loop: asyncio.AbstractEventLoop
    budget: int
    """How many characters the result may have."""
    owner: Owner = None
    """Whose share of the limited resources the call uses."""
    deadline = math.inf
    """When the call times out, by `time.monotonic`. A back end puts it off while it asks."""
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
    checkpoint: Any = None
    """For a job that has been taken over, what its back end last gave to `save_checkpoint`."""
    save_checkpoint: Callable[[Any], None] | None = None
    """For a job, stores a JSON value from which the back end could go on. This blocks."""
    ask: Callable[[str], Any] | None = None
    wake_when: Callable[[Any, Any], None] | None = None
    context: Any = None
    """The `ctx` of a hook that is running, which the handler gets too."""
    upstream: Any = None
    """The back end's own client for this call, if it makes one. `ctx.upstream` uses it."""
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
        self.tokens: list[TokenFinder] = []
        """The tokens that it has sent, which are masked in all that it gives or logs."""
        self.notes: JsonObject = {}
        """What the result will say about itself, such as that it is incomplete. See `notes.py`."""

    @property
    def upstream_deadline(self) -> float:
        """A request times out just before the call, as only it knows whether a write was sent."""
        return self.deadline - min(limits.UPSTREAM_MARGIN_SECONDS, self.tool.timeout / 10)

    def set_valid_arguments(self, arguments: JsonObject, typed: object) -> None:
        """A check changes the valid arguments only through this, so that `values` follows them."""
        self.arguments, self.typed_arguments, self._values = arguments, typed, None

    @property
    def values(self) -> JsonObject:
        """The valid arguments as JSON, with their defaults and any key or cursor. Read only."""
        if self._values is None:
            typed = self.typed_arguments
            self._values = (
                typed if type(typed) is dict else self.tool.input.complete(self.arguments)
            )
        return self._values
