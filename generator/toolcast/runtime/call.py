"""One valid call, from replay to commit."""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from ..schema.values import JsonObject, fingerprint
from .context import Caller, Context, Progress, Transport
from .contract import KEY_FIELD, UNTRUSTED_FIELD, Contract, Tool
from .errors import BUILT_IN, Refusal, StoreUnavailableError, ToolError
from .handlers import Handler
from .log import incident, outage
from .paging import Cursors, Page
from .reply import Reply, failure
from .work import LazyStore, UnitOfWork
from .workers import in_thread

if TYPE_CHECKING:
    from .store.idempotency import Key

T = TypeVar("T")
_ESCAPE = re.compile(r"\\u....|\\.")
_IT_RAN = "Do not repeat the call: it may have taken effect."


@dataclass(frozen=True)
class Deployment:
    """What all the calls of one server share."""

    contract: Contract
    transport: Transport
    store: LazyStore | None
    """None for a mock, which keeps no keys, limits or cursors."""
    local_secret: bytes | None
    """Seals cursors where there is no store to hold a lasting secret."""


def refusal_for(tool: Tool | None, error: BaseException) -> Refusal:
    """What the caller is told of an exception. Only declared errors speak for themselves."""
    if isinstance(error, StoreUnavailableError):
        outage(error)
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ToolError):
        code = getattr(error, "code", None)
        if code in BUILT_IN or (tool and code in tool.errors):
            return Refusal(error.code, error.message, retry_after_ms=error.retry_after_ms)
        error.add_note(f"{code} is not among this tool's errors in the spec")
    identifier = incident(tool.name if tool else "", error)
    message = f"The server failed unexpectedly (incident {identifier})."
    return Refusal("INTERNAL_ERROR", message, incident=identifier)


class Call:
    def __init__(
        self,
        deployment: Deployment,
        tool: Tool,
        handler: Handler,
        arguments: JsonObject,
        args: Any,
        caller: Caller,
        progress: Progress | None,
    ) -> None:
        self._deployment = deployment
        self._tool = tool
        self._handler = handler.function
        self._arguments = arguments
        self._args = args
        self._loop = asyncio.get_running_loop()
        self._key: Key | None = None
        self._cursors: Cursors | None = None
        self._started = False
        store = deployment.store
        self.work = UnitOfWork(store, write=not tool.read_only, has_thread=not handler.is_async)
        self._ctx = Context(
            caller.id,
            caller.scopes,
            caller.authenticated,
            deployment.transport,
            self.work,
            progress,
        )
        self.is_keyed = bool(store and tool.idempotency and KEY_FIELD in arguments)
        self.is_safe_to_repeat = self.is_keyed or tool.repeatable
        self._stores_cursor_secret = bool(tool.paginate and not deployment.local_secret)
        self._blocks = bool(store) and bool(
            self.is_keyed or tool.rate_limit or self._stores_cursor_secret
        )

    @property
    def _has_acted(self) -> bool:
        """Whether the handler may have done something that no rollback undoes."""
        tool = self._tool
        is_contained = tool.read_only or (tool.idempotency and tool.idempotency.transactional)
        return self._started and not is_contained and (self.is_keyed or tool.hint("openWorldHint"))

    def run(self) -> Reply:
        """For a plain handler: everything happens on this one worker thread."""
        try:
            reply = self._admit()
            while reply is None:
                result = self._handler(self._args, self._ctx)
                if inspect.iscoroutine(result):  # an async handler behind a plain decorator
                    result = asyncio.run_coroutine_threadsafe(result, self._loop).result()
                reply = self._conclude(result)
            return reply
        except BaseException as error:
            return self._fail(error)
        finally:
            self.work.close()

    async def run_async(self) -> Reply:
        try:
            reply = await self._step(self._admit)
            while reply is None:
                result = await self._handler(self._args, self._ctx)
                reply = await self._step(self._conclude, result)
            return reply
        except BaseException as error:
            task = asyncio.current_task(self._loop)
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            return await self._step(self._fail, error)

    async def _step(self, step: Callable[..., T], *arguments: Any) -> T:
        return await in_thread(step, *arguments) if self._blocks else step(*arguments)

    def _admit(self) -> Reply | None:
        """Replay, rate limit, reserve the key. A reply means that the handler need not run."""
        tool, caller = self._tool, self._ctx.caller
        if self._deployment.store and tool.paginate:
            secret = self._deployment.local_secret or self.work.store.cursor_secret
            binding = [caller, tool.name, self._fingerprint("cursor", "limit")]
            self._cursors = Cursors(secret, fingerprint(binding))
            if "cursor" in self._arguments:
                self._ctx.position = self._cursors.position(self._arguments["cursor"])
        if self.is_keyed:
            key = self.work.store.key(
                tool, caller, self._arguments[KEY_FIELD], self._fingerprint(KEY_FIELD)
            )
            if record := key.acquire(self.work.begin):
                return Reply.from_record(record)
            self._key = key
        elif self._deployment.store and tool.rate_limit:
            self.work.store.count_call(tool, caller)
        if self.work.abandoned:
            raise Refusal("TIMEOUT")
        self._started = True
        return None

    def _fingerprint(self, *without: str) -> str:
        values = self._tool.input.accept(self._arguments)
        return fingerprint({name: item for name, item in values.items() if name not in without})

    def _conclude(self, result: Any) -> Reply | None:
        """Check the result and commit. None asks for the same page again, half as long."""
        reply = self._checked(result)
        budget = self._deployment.contract.max_result_chars
        # Escapes can make the text block longer than the result. They shorten a page, but they
        # never refuse one: a single row of invisible characters would block all the rows after it.
        if self._cursors and self._args.limit > 1 and len(reply.content[0]["text"]) > budget:
            self._args = dataclasses.replace(self._args, limit=self._args.limit // 2)
            return None
        if reply.size > budget and not (
            self._cursors and len(_ESCAPE.sub("?", reply.content[0]["text"])) <= budget
        ):
            message = f"The result has {reply.size} characters; the budget is {budget}."
            raise Refusal("RESULT_TOO_LARGE", message, hint=_IT_RAN if self._has_acted else None)
        if self._key or self.work.transaction:
            self._commit(reply)
        return reply

    def _checked(self, result: Any) -> Reply:
        tool = self._tool
        if tool.paginate:
            if not isinstance(result, Page):
                raise TypeError(f"{tool.method} must return a Page")
            position, result = result.next_position, result.result
            if self._cursors and position is not None:
                result = {**result, "next_cursor": self._cursors.issue(position, tool.paginate.ttl)}
        if not isinstance(result, dict | Mapping):
            if tool.output:
                raise TypeError(f"{tool.method} must return a dict, not {type(result).__name__}")
            return Reply.of_content(result)
        reply = Reply.of({**result, UNTRUSTED_FIELD: tool.untrusted} if tool.untrusted else result)
        if tool.output:
            tool.output.check(reply.body)
        return reply

    def _commit(self, reply: Reply) -> None:
        in_time = self.work.seal()
        transaction = self.work.transaction
        if transaction is None:
            if self._key:  # late or not, the effect has happened
                self._key.record_alone(reply.to_record())
            return
        if not in_time:
            raise Refusal("TIMEOUT")
        if self._key:
            self._key.record(transaction, reply.to_record())
        try:
            transaction.commit()
        except StoreUnavailableError as error:
            # The connection may have broken after the commit took hold.
            if transaction.dialect == "postgresql" and not self.is_safe_to_repeat:
                raise Refusal("OUTCOME_UNKNOWN") from error
            raise

    def _fail(self, error: BaseException) -> Reply:
        contract = self._deployment.contract
        refusal = refusal_for(self._tool, error)
        may_retry = not self._has_acted or (self.is_safe_to_repeat and not self.is_keyed)
        if refusal.code == "SERVER_UNAVAILABLE" and not may_retry:
            refusal = Refusal("OUTCOME_UNKNOWN")
        reply, key = failure(contract, self._tool.name, refusal), self._key
        declared = isinstance(error, ToolError) and refusal.code != "INTERNAL_ERROR"
        is_final = declared and not contract.error(refusal.code).retryable
        if key and is_final:
            self._record_error(key, reply.to_record())
            return reply
        self.work.close()
        if key and (declared or not self._has_acted):
            key.release()
        elif key:
            key.mark_unknown()
        return reply

    def _record_error(self, key: Key, record: str) -> None:
        holds_lock = key.transactional and self.work.seal()
        is_recorded = holds_lock and key.record_instead(self.work.begin(), record)
        self.work.close()
        if not is_recorded:
            key.record_alone(record)
