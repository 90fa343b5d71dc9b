"""What the steps of one call share."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ...schema.values import JsonObject
from ..app.app import App
from ..backends.backend import Backend
from ..contract.names import KEY_FIELD
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.invocation import ANONYMOUS, Caller, Invocation
from ..handlers.reply import Reply
from ..store.unit_of_work import UnitOfWork
from ..support import limits
from ..support.errors import Refusal
from ..support.request_info import RequestInfo
from ..support.workers import in_thread
from .render.outcome import Outcome

if TYPE_CHECKING:
    from ..store.idempotency import Key
    from .conversation import Conversation

T = TypeVar("T")
NextStage: TypeAlias = Callable[["Call"], Coroutine[Any, Any, Reply]]


class Call(Invocation):
    """Each member below is set by a step, for the steps after it."""

    refusal_if_new: Refusal | None = None
    """Why the arguments must not run. If their key has run already, its result is given."""
    start: Any = None
    """For a paged tool, where the call's cursor points. None if it has none."""
    make_cursor: Callable[[Any], str]
    """For a paged tool, this makes the cursor for a later position."""
    key: Key | None = None
    """The call's idempotency key, once the replay stage has found no reply under it."""
    conversation: Conversation
    """For a tool with questions, the answers so far."""
    earlier: Conversation | None = None
    """For a job that runs again, the answers that it had. The dispatcher's `on_call` sets it."""
    begin_job: Callable[[Call], None] | None = None
    """For a job, what stores it. `on_call` sets this too."""
    is_counted = False
    """Whether the rate limit counted this call already, before it asked or waited."""

    def __init__(
        self,
        app: App,
        contract: Contract,
        tool: Tool,
        backend: Backend,
        arguments: JsonObject,
        caller: Caller,
        request_info: RequestInfo,
    ) -> None:
        self.app = app
        self.contract = contract
        """The contract as this request's catalogue serves it."""
        self.backend = backend
        self.has_thread = backend.blocks(tool)
        """Whether the back end runs on a worker thread with its stages, as a plain handler does."""
        self.loop = asyncio.get_running_loop()
        self.owner = app.owner(caller)
        self.budget = contract.budget(tool)
        is_large = request_info.size > limits.UNCOUNTED_BYTES and app.transport == "http"
        self.counted_bytes = request_info.size if is_large else 0
        """The call's size if it is a large HTTP request, and otherwise 0."""
        config, work = app.config and app.config.typed, self._new_work(tool)
        super().__init__(tool, arguments, caller, app.transport, request_info, config, work)

    def _new_work(self, tool: Tool) -> UnitOfWork:
        longest = tool.timeout + limits.COMMIT_WAIT_SECONDS
        work = UnitOfWork(self.app.store, not tool.read_only, self.has_thread, longest)
        work.is_job = tool.job is not None
        return work

    def prepare_another_run(self) -> None:
        """Let the rest of the chain run again, with a new transaction."""
        self.work = self._new_work(self.tool)
        self.is_counted = True

    async def run_backend(self) -> Outcome:
        """Each run has notes of its own, which start with those that the steps have made."""
        of_steps = self.notes
        self.notes = notes = of_steps.copy()
        try:
            return self.outcome(await self.backend.run(self), notes)
        finally:
            self.notes = of_steps

    def outcome(self, value: object, notes: JsonObject) -> Outcome:
        secrets = self.app.secrets
        return Outcome(
            value,
            notes,
            self.tool,
            self.contract,
            self.budget,
            secrets.with_tokens(self.tokens) if secrets and self.tokens else secrets,
            self.request_info,
            self.may_have_acted,
            self.misfit,
        )

    async def blocking(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run something that may block, such as a use of the store, away from the event loop."""
        return function(*arguments) if self.has_thread else await in_thread(function, *arguments)

    async def secret(self) -> bytes:
        """The secret that seals cursors and questions. Replicas share it through the store."""
        return self.app.known_secret or await self.blocking(self.app.read_secret)

    @property
    def marks(self) -> list[str]:
        """The keyed hashes of the tokens that the caller has brought, and this tool may use."""
        marks = self.caller.marks
        names = self.backend.system(self.tool).caller_headers if marks else ()
        return [marks[name] for name in names if name in marks]

    @property
    def whose(self) -> str:
        """Who its key, cursor and rate limit belong to.

        A caller who has not signed in is known by their tokens, but only by those in `marks`.
        """
        caller = self.caller
        is_named = caller.authenticated or not caller.marks
        return caller.id if is_named else ":".join([ANONYMOUS.id, *self.marks])

    @property
    def sign_in(self) -> bool | str:
        """How the caller signed in: the JWT's issuer, "" for another token, or False for not.

        Two identity providers may give one ID to two people, or give one the ID `anonymous`.
        """
        return self.caller.authenticated and (self.app.jwt.issuer if self.app.jwt else "")

    def settings_hashes(self) -> dict[str, str]:
        """What a key or a job notes of the server's settings. This may block."""
        return self.app.config.hashes(lambda: self.work.store.secret) if self.app.config else {}

    @property
    def is_keyed(self) -> bool:
        return bool(self.tool.idempotency and self.app.store and KEY_FIELD in self.arguments)

    @property
    def caller_may_retry(self) -> bool:
        """Whether the same call may be sent again. A key then keeps the back end from running."""
        return self.is_keyed or self.tool.is_idempotent

    @property
    def may_have_acted(self) -> bool:
        """Whether the call may have done something that no rollback undoes."""
        tool = self.tool
        if self.effects.may_have_happened:
            return True
        if tool.read_only or (tool.is_transactional and self.work.is_used):
            return False
        return self.effects.is_unwatched and (self.is_keyed or tool.hint("openWorldHint"))
