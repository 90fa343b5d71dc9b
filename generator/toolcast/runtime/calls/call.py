"""What the steps of one call share."""

from __future__ import annotations

import asyncio
import inspect
import math
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ...schema.values import JsonObject, cut
from ..app.app import App
from ..contract.names import IGNORED_FIELD, KEY_FIELD, UNTRUSTED_FIELD
from ..contract.tool import Tool
from ..handlers.context import Caller, Context
from ..handlers.page import Page
from ..handlers.reply import Reply
from ..store.unit_of_work import UnitOfWork
from ..support import limits
from ..support.errors import Refusal, as_declared
from ..support.log import log_incident
from ..support.request_info import RequestInfo
from ..support.workers import in_thread

if TYPE_CHECKING:
    from ..backends.http.doubts import Doubt
    from ..backends.http.pool import Pool
    from ..store.idempotency import Key
    from ..upstream import Upstream

_MARGIN_SECONDS = 0.25

T = TypeVar("T")
NextStage: TypeAlias = Callable[["Call"], Awaitable[Reply]]


class Call:
    def __init__(
        self, app: App, tool: Tool, arguments: JsonObject, caller: Caller, request_info: RequestInfo
    ) -> None:
        handler = app.handlers[tool.method]
        self.app = app
        self.tool = tool
        self.arguments = arguments
        """The arguments as JSON, repaired if they needed it, and without defaults filled in."""
        self.loop = asyncio.get_running_loop()
        self.has_thread = not handler.is_async
        """Whether the handler is a plain one, which runs on a worker thread with its stages."""
        self.work = self._new_work()
        self.owner = app.owner(caller)
        self.request_info = request_info
        is_large = request_info.size > limits.UNCOUNTED_BYTES and app.transport == "http"
        self.counted_bytes = request_info.size if is_large else 0
        """The call's size if it is a large HTTP request, and otherwise 0."""
        self.notes: JsonObject = {}
        """What the result will say about itself. See `notes.py`."""
        self.context = Context(
            caller.id,
            caller.scopes,
            caller.authenticated,
            app.transport,
            self.work,
            request_info.progress,
            app.config and app.config.typed,
            tool.name,
            request_info,
            self.notes,
        )
        self.deadline = math.inf
        self.upstream: Upstream | None = None
        """The requests that the handler makes, once it has started, if there is an upstream."""
        self.typed_arguments: Any = None
        """What the handler is given, once the arguments have been validated."""
        self.refusal_if_new: Refusal | None = None
        """Why the arguments must not run. If their key has run already, its result is given."""
        self.key: Key | None = None
        """The call's idempotency key, once the replay stage has found no reply under it."""
        self.make_reply: Callable[[Call], Awaitable[Reply]] | None = None
        """A stage may set this to change how the handler is run and its result becomes a reply."""
        self.is_counted = False
        """Whether the rate limit counted this call already, before it asked or waited."""
        self._handler = handler.function
        self._handler_has_started = False

    def _new_work(self) -> UnitOfWork:
        longest = self.tool.timeout + limits.COMMIT_WAIT_SECONDS
        return UnitOfWork(self.app.store, not self.tool.read_only, self.has_thread, longest)

    def prepare_another_run(self) -> None:
        """Let the handler run again, with a new transaction and new requests to the upstream."""
        self.work = self.context._work = self._new_work()
        self.upstream = None
        self.is_counted = True

    async def run_handler(self) -> Any:
        if self._handler_has_started:  # what was noted of an earlier run's result is void
            for name in self.notes.keys() - {IGNORED_FIELD}:
                del self.notes[name]
        self._handler_has_started = True
        if self.app.upstream and not self.upstream:
            self.upstream = self.context._upstream = self._connect(self.app.upstream)
        try:
            result = self._handler(self.typed_arguments, self.context)
            if not self.has_thread:
                result = await result
            elif inspect.iscoroutine(result):  # an async handler behind a plain decorator
                result = asyncio.run_coroutine_threadsafe(result, self.loop).result()
        except Exception as error:
            if declared := as_declared(error, self.app.contract.errors, self.tool.errors):
                raise declared from error
            if (
                isinstance(error, LookupError | TypeError)
                and self.upstream
                and self.upstream.doubts
            ):
                # It took the answer for a success, and missed what a success would have held.
                log_incident(self.tool.label, error)
                raise self.upstream.doubts[-1].error() from error
            raise
        if self.upstream and self.upstream.doubts:
            self._tell_of(self.upstream.doubts, result)
        return result

    def _tell_of(self, doubts: list[Doubt], result: Any) -> None:
        """A result that rests on answers which spoke against success is no plain success."""
        data = result.result if isinstance(result, Page) else getattr(result, "data", result)
        untold = [
            each for each in doubts if self.tool.http or not each.is_shown_in(data, self.tool)
        ]
        for doubt in untold:
            if doubt.is_write:
                raise doubt.error()
            self.context.incomplete(f"The API {doubt.reason}, so something may be missing.")
        if words := "; ".join(dict.fromkeys(each.words for each in untold if each.words)):
            self.notes["upstream_message"] = cut(words, limits.UPSTREAM_MESSAGE_CHARS)
            self.notes[UNTRUSTED_FIELD] = ["upstream_message"]

    def _connect(self, pool: Pool) -> Upstream:
        from ..backends.http.memory import Hold
        from ..upstream import Upstream

        # Requests time out just before the call does, as only they know whether a write was sent.
        deadline = self.deadline - min(_MARGIN_SECONDS, self.tool.timeout / 10)
        sent_key = self.key.sent_key if self.key else None
        is_resumed = self.key.is_resumed if self.key else False
        return Upstream(
            pool,
            self.tool,
            self.loop,
            deadline,
            self.may_run_twice,
            Hold(pool.memory, self.owner, deadline),
            sent_key,
            is_resumed,
        )

    async def blocking(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run something that may block, such as a use of the store, away from the event loop."""
        return function(*arguments) if self.has_thread else await in_thread(function, *arguments)

    async def secret(self) -> bytes:
        """The secret that seals cursors and questions. Replicas share it through the store."""
        if known := self.app.local_secret or self.app.stored_secret:
            return known
        secret = self.app.stored_secret = await self.blocking(lambda: self.work.store.secret)
        return secret

    @property
    def budget(self) -> int:
        return self.app.contract.budget(self.tool)

    @property
    def is_keyed(self) -> bool:
        return bool(self.app.store and self.tool.idempotency and KEY_FIELD in self.arguments)

    @property
    def is_safe_to_repeat(self) -> bool:
        """Whether the caller may send this call again. A key keeps the handler from running."""
        return self.is_keyed or self.tool.repeatable

    @property
    def may_run_twice(self) -> bool:
        """Whether running the handler itself again for this call would do nothing twice."""
        return self.key.is_resumable if self.key else self.tool.repeatable

    @property
    def may_have_written_upstream(self) -> bool:
        return (
            self.upstream.may_have_written
            if self.upstream
            else bool(self.key and self.key.is_resumed)
        )

    @property
    def may_have_acted(self) -> bool:
        """Whether the handler may have done something that no rollback undoes."""
        tool = self.tool
        if tool.http or self.may_have_written_upstream:
            return self.may_have_written_upstream
        if tool.read_only or (tool.is_transactional and self.work.is_used):
            return False
        return self._handler_has_started and (self.is_keyed or tool.hint("openWorldHint"))
