"""The interface of a back end: whatever gives a tool's result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ...schema.values import JsonObject
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.invocation import Invocation

if TYPE_CHECKING:
    from ..store import Store
    from ..store.attempts import Outcome


class Settings(Protocol):
    values: JsonObject
    """The values of the spec's `config`. It is a new object once a secret has been replaced."""

    def reload(self) -> None:
        """Read the secrets whose files have changed. That is also done before each call."""


class System(NamedTuple):
    """The other system that a tool acts on."""

    identity: Sequence[str] = ()
    """What tells it from another. Cursors and the IDs of keys are bound to this."""
    address: str | None = None
    """Where it is. Each address has idempotency keys of its own."""
    caller_headers: Sequence[str] = ()
    """The headers that say whose account a caller uses there. With none, all share the server's."""


class Setup(NamedTuple):
    """What a back end is made from."""

    contract: Contract
    settings: Settings
    store: Callable[[], "Store"]
    """Opens the server's store. This may block."""
    handlers: object = None
    """The handlers object, or what gives it once it is entered. None for a mock."""
    on_handlers: Callable[[object], None] = lambda _: None
    """To be called with the handlers object, once that is known."""
    other: Callable[[type["Backend"]], Any] = lambda _: None
    """Gives this server's back end of another class."""


class Backend:
    """A server has one instance of each back end that its spec uses. Only `run` must be written:

        async def run(self, call):
            if call.tool.paginate:
                rows, after = await read_rows(call.position, call.limit)
                return Page({call.tool.paginate.items: rows}, after)
            call.effects.sending()
            await write(call.values["text"])
            call.effects.happened()
            return {"saved": True}

    Scopes, validation, keys, questions, rate limits and timeouts come before it. The check of its
    result, masking, cursors and the budget come after it.
    """

    takes_any_cursor = False
    """Whether a cursor that this server did not issue is let through, with no position."""

    def __init__(self, setup: Setup) -> None:
        """This runs as the server starts, so keep it quick. Raise SetupError to stop the start."""
        self.setup = setup

    @property
    def needs_start(self) -> bool:
        return type(self).start is not Backend.start

    async def start(self) -> None:
        """Runs before the first call, on the server's event loop, in the same task as `stop`."""

    async def stop(self) -> None:
        """Runs as the server ends, or if `start` has failed."""

    def system(self, tool: Tool) -> System:
        return System()

    async def prepare(self, call: Invocation) -> None:
        """If an upstream uses the store, this runs before a write takes the store's lock."""

    def blocks(self, tool: Tool) -> bool:
        """True if `run` blocks, and awaits nothing. It is still `async`, but gets a worker thread.

        Nothing can stop a thread, so before a write, look at `call.work.abandoned`.
        """
        return False

    async def run(self, call: Invocation) -> object:
        """Return what a handler would, such as a dict, or a Page from `handlers/page.py`.

        To fail, raise one of `support/errors.py`: a ToolError, or a Refusal with any built-in code.
        A result that breaks the tool's output is INTERNAL_ERROR, so check data from elsewhere.
        Report each write to `call.effects`. For a paged or waiting tool, this may run again.
        """
        raise NotImplementedError

    def outcome_of(self, receipt: str) -> "Outcome":
        """How a transaction ended that an earlier call gave to `call.work.join`. This may block."""
        return None

    def finish(self, call: Invocation) -> None:
        """Runs once the reply is made or the call has failed, to give back what the call holds."""
