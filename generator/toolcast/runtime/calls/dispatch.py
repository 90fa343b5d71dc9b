"""Finds a call's tool and caller, runs its checks, and starts it. Every transport uses this."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from ...schema.values import JsonObject
from ..app.app import App
from ..app.catalogue import Catalogue, Selection
from ..app.config import Config
from ..contract.names import CANCEL_JOB, GET_JOB
from ..contract.server import Contract
from ..contract.tool import Kind, Tool
from ..handlers.invocation import Caller, Transport
from ..handlers.reply import Reply
from ..sign_in.verifiers import TOKEN, Jwt
from ..support import limits
from ..support.errors import Refusal
from ..support.log import log
from ..support.request_info import Ask, RequestInfo
from ..support.scrubbing import PRIVATE
from ..support.workers import on_this_loop
from .call import Call, NextStage
from .chain import Check, compose
from .supervisor import Attempt, Supervisor

if TYPE_CHECKING:
    from ..support.tracing import CallSpan
    from .jobs import Jobs

T = TypeVar("T")


class Started(Protocol):
    def cancel(self) -> object:
        """Stop the call, unless it has been answered."""


class Dispatcher:
    """Serves a contract with the given handlers, or as a mock if there are none."""

    def __init__(
        self,
        contract: Contract,
        handlers: object | None,
        *,
        db: str | None = None,
        jwt: Jwt | None = None,
        transport: Transport = "in-process",
        config: Config | None = None,
        selection: Selection | None = None,
    ) -> None:
        self.app = App(
            contract,
            handlers,
            db=db,
            jwt=jwt,
            transport=transport,
            config=config,
            selection=selection,
        )
        self.catalogue = self.app.catalogue
        self.contract = self.catalogue.contract
        self.is_open = self.app.backends.lifespan is None
        """Until this is true, a transport must await `open` before it starts any call."""
        self.local = Caller("local", contract.scopes, authenticated=False)
        self._supervisor = Supervisor()
        self._jobs: Jobs | None = None
        if any(tool.job for tool in contract.tools):
            from . import jobs

            self._jobs = jobs.Jobs(self.app, self._attempt, self.call)

    @property
    def has_room(self) -> bool:
        """Whether a caller with no call in flight could start one."""
        return self._supervisor.room.free > 0

    async def open(self) -> None:
        """Start the back ends that need it, on the loop that will run the calls."""
        if (lifespan := self.app.backends.lifespan) and not self.is_open:
            await lifespan.enter()
            self.is_open = True

    async def shut_down(self) -> None:
        """Stop the calls that still run, then stop the back ends and close the store."""
        try:
            if self._jobs:
                await self._jobs.keeper.hand_over()
            if self.app.backends.lifespan:
                self.is_open = False
                await self._supervisor.stop_tasks()
            await self.app.backends.stop()
        finally:
            self.close()

    async def close_early(self) -> None:
        """Hand over the jobs and close the store, as `shut_down` may never come.

        Calls in flight can still use the store.
        """
        if self._jobs:
            self.app.stop_waiting()
            await self._jobs.keeper.hand_over()
        if self.app.store and self.app.needs_store:
            self.app.store.open()  # a call in flight may be the first to use it
        self.close()

    def start(
        self,
        target: str | Tool,
        arguments: JsonObject | None,
        credential: Caller | str,
        request_info: RequestInfo,
        respond: Callable[[Reply], object],
        catalogue: Catalogue | None = None,
    ) -> Started:
        """Begin a call of a tool, which may be given by name, or of a resource or prompt.

        `credential` is a caller that is already known, or a token to check.
        `respond` is called once, unless the attempt is cancelled first. That may be before this
        method returns, and it may be on a worker thread. `catalogue` is this request's view of the
        tools, if that is not the operator's.
        """
        view = catalogue or self.catalogue
        tool = view.contract.by_name.get(target) if isinstance(target, str) else target
        if tool and tool.job and self._jobs and request_info.takes_jobs:
            return self._jobs.start(view, tool, arguments or {}, credential, request_info, respond)
        return self._attempt(view, tool or target, arguments, credential, request_info, respond)

    def _attempt(
        self,
        view: Catalogue,
        target: str | Tool,
        arguments: JsonObject | None,
        credential: Caller | str,
        request_info: RequestInfo,
        respond: Callable[[Reply], object],
        on_call: Callable[[Call], None] | None = None,
    ) -> Attempt:
        """`target` is a name only if no tool has it."""
        tool = None if isinstance(target, str) else target
        attempt = Attempt(view.contract, target, respond, self.app.transport != "in-process")
        attempt.on_call = on_call
        name = tool.name if tool else None
        attempt.span = self.span(tool.kind if tool else "tool", name, request_info)
        if tool is None:
            attempt.caller = credential.id if isinstance(credential, Caller) else None
            attempt.refuse(view.unknown_tool(attempt.name))
        elif attempt.span:
            with attempt.span.as_current():
                self._admit(view, attempt, tool, arguments or {}, request_info, credential)
        else:
            self._admit(view, attempt, tool, arguments or {}, request_info, credential)
        return attempt

    def span(self, kind: Kind, name: str | None, request_info: RequestInfo) -> "CallSpan | None":
        """Start a call's span, if the program has set up OpenTelemetry."""
        if "opentelemetry.trace" not in sys.modules:
            return None
        from ..support import tracing

        is_traced = tracing.is_set_up()
        return tracing.CallSpan(kind, name, request_info, self.app.transport) if is_traced else None

    async def call(
        self,
        target: str | Tool,
        arguments: JsonObject | None,
        credential: Caller | str,
        request_info: RequestInfo | None = None,
        ask: Ask | None = None,
        catalogue: Catalogue | None = None,
    ) -> Reply:
        """Make a call and wait for its reply. Cancelling the wait cancels the call.

        With `ask`, a call that ends with a question is made again once there is an answer.
        """
        if not self.is_open:
            await self.open()
        request_info = replace(request_info or RequestInfo(), can_ask=ask is not None, ask=ask)
        replies: asyncio.Queue[Reply] = asyncio.Queue()
        respond = on_this_loop(replies.put_nowait)
        while True:
            attempt = self.start(target, arguments, credential, request_info, respond, catalogue)
            try:
                reply = await replies.get()
            finally:
                attempt.cancel()
            asked = reply.asked
            if not (ask and asked and (response := await ask(asked.key, asked.params))):
                return reply
            request_info = replace(request_info, responses={asked.key: response}, state=asked.state)

    async def identify(self, token: str) -> Caller:
        """The token's owner. Raises a Refusal if it has none, or if that cannot be told now."""
        verifier = self.app.verifier
        PRIVATE.set(token)
        TOKEN.set(token)
        try:
            async with asyncio.timeout(limits.TOKEN_WAIT_SECONDS):
                caller = await verifier(token) if verifier and token else None
        except TimeoutError:
            log(problem=f"a token was not checked within {limits.TOKEN_WAIT_SECONDS:g} s")
            raise Refusal("SERVER_UNAVAILABLE", "Tokens cannot be checked now.") from None
        if caller is None:
            variable = self.contract.token_env if self.app.transport == "stdio" else None
            where = f" in {variable}" if variable else ""
            raise Refusal("FORBIDDEN", f"The token{where} is missing, wrong, expired or revoked.")
        return caller

    def close(self) -> None:
        self.app.close()

    def _admit(
        self,
        view: Catalogue,
        attempt: Attempt,
        tool: Tool,
        sent: JsonObject,
        info: RequestInfo,
        who: Caller | str,
    ) -> None:
        if isinstance(who, str):
            go_on = partial(self._admit, view, attempt, tool, sent, info)
            attempt.task = asyncio.create_task(_after(self.identify(who), attempt, go_on))
            return
        attempt.caller = who.id
        try:
            if (chain := view.chains.get(id(tool))) is None:
                chain = view.chains[id(tool)] = compose(tool, self.app, self._ending(view, tool))
            if (config := self.app.config) and config.files:
                config.reload()
            call = Call(self.app, attempt.contract, tool, chain.backend, sent, who, info)
            if attempt.on_call:
                attempt.on_call(call)
            self._check(attempt, call, iter(chain.checks), chain.run)
        except Exception as error:
            attempt.fail(error)

    def _ending(self, view: Catalogue, tool: Tool) -> NextStage | None:
        """What runs a tool of toolcast's own."""
        if not any(tool is each for each in view.contract.own_tools):
            return None
        if self._jobs and tool.method in (GET_JOB, CANCEL_JOB):
            return partial(self._jobs.look, view)
        from . import searching

        return partial(searching.run, view)

    def _check(self, attempt: Attempt, call: Call, checks: Iterator[Check], run: NextStage) -> None:
        """Run the checks that are left, and then start the call."""
        for check in checks:
            if checking := check(call):
                later = _after(checking, attempt, lambda _: self._check(attempt, call, checks, run))
                attempt.task = asyncio.create_task(later)
                return
        self._supervisor.run(attempt, call, run)


def unwrapped(
    contract: Contract, name: str, arguments: JsonObject | None
) -> tuple[str, JsonObject | None]:
    """The call that is meant. Under `--search`, one call may only carry another."""
    if not contract.search:
        return name, arguments
    from . import searching

    return searching.unwrapped(contract, name, arguments)


async def _after(checking: Awaitable[T], attempt: Attempt, go_on: Callable[[T], None]) -> None:
    try:
        found = await checking
        if not attempt.is_over:  # a verifier may have swallowed a cancellation
            attempt.task = None
            go_on(found)
    except BaseException as error:
        attempt.fail(error)
