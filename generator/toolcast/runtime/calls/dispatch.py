"""Finds a call's tool and caller, runs its checks, and starts it. Every transport uses this."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from ...schema.values import JsonObject
from ..app.app import App
from ..app.catalogue import Catalogue, Selection
from ..app.config import Config
from ..contract.server import Contract
from ..contract.tool import Kind, Tool
from ..handlers.invocation import Caller, Transport
from ..handlers.reply import Reply
from ..sign_in.verifiers import TOKEN, Jwt
from ..support import limits
from ..support.errors import Refusal
from ..support.log import log
from ..support.request_info import RequestInfo
from ..support.scrubbing import PRIVATE
from ..support.workers import on_this_loop
from .call import Call, NextStage
from .chain import Chain, Check, compose
from .render.errors import refusal_for
from .supervisor import Attempt, Supervisor

if TYPE_CHECKING:
    from ..support.tracing import CallSpan

Ask: TypeAlias = Callable[[str, JsonObject], Awaitable[JsonObject | None]]
"""Puts a question, by its key and params, to the user. None means that no answer will come."""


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
        self._chains: dict[int, Chain] = {}
        """By the `id` of a tool, which its chain keeps alive. Views may differ in its traits."""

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
            if self.app.backends.lifespan:
                self.is_open = False
                await self._supervisor.stop_tasks()
            await self.app.backends.stop()
        finally:
            self.close()

    def close_early(self) -> None:
        """Close the store, which calls in flight can still use, as `shut_down` may never come."""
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
    ) -> Attempt:
        """Begin a call of a tool, which may be given by name, or of a resource or prompt.

        `credential` is a caller that is already known, or a token to check.
        `respond` is called once, unless the attempt is cancelled first. That may be before this
        method returns, and it may be on a worker thread. `catalogue` is this request's view of the
        tools, if that is not the operator's.
        """
        view = catalogue or self.catalogue
        tool = view.contract.by_name.get(target) if isinstance(target, str) else target
        is_logged = self.app.transport != "in-process"
        attempt = Attempt(view.contract, tool or str(target), respond, is_logged)
        attempt.span = self.span(
            tool.kind if tool else "tool", tool.name if tool else None, request_info
        )
        if attempt.span:
            with attempt.span.as_current():
                return self._begin(attempt, view, arguments or {}, credential, request_info)
        return self._begin(attempt, view, arguments or {}, credential, request_info)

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
        if request_info:
            request_info = replace(request_info, can_ask=ask is not None)
        else:
            request_info = RequestInfo(can_ask=ask is not None)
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

    def _begin(
        self,
        attempt: Attempt,
        catalogue: Catalogue,
        arguments: JsonObject,
        credential: Caller | str,
        request_info: RequestInfo,
    ) -> Attempt:
        tool = attempt.tool
        attempt.caller = credential.id if isinstance(credential, Caller) else None
        if tool is None:
            attempt.refuse(catalogue.unknown_tool(attempt.name))
        elif isinstance(credential, Caller):
            self._admit(attempt, tool, arguments, credential, request_info)
        else:
            checking = self._admit_by_token(attempt, tool, arguments, credential, request_info)
            attempt.task = asyncio.create_task(checking)
        return attempt

    async def _admit_by_token(
        self,
        attempt: Attempt,
        tool: Tool,
        arguments: JsonObject,
        token: str,
        request_info: RequestInfo,
    ) -> None:
        try:
            caller = await self.identify(token)
        except BaseException as error:
            return attempt.fail(tool, error)
        if not attempt.is_over:  # the verifier may have swallowed a cancellation
            attempt.caller, attempt.task = caller.id, None
            self._admit(attempt, tool, arguments, caller, request_info)

    def _admit(
        self, attempt: Attempt, tool: Tool, arguments: JsonObject, caller: Caller, info: RequestInfo
    ) -> None:
        try:
            if (chain := self._chains.get(id(tool))) is None:
                chain = self._chains[id(tool)] = compose(tool, self.app)
            call = Call(self.app, attempt.contract, tool, chain.backend, arguments, caller, info)
            self._check(attempt, call, iter(chain.checks), chain.run)
        except Exception as error:
            attempt.refuse(refusal_for(tool, error))

    def _check(self, attempt: Attempt, call: Call, checks: Iterator[Check], run: NextStage) -> None:
        """Run the checks that are left, and then start the call."""
        for check in checks:
            if checking := check(call):
                go_on = partial(self._check, attempt, call, checks, run)
                attempt.task = asyncio.create_task(_after(checking, attempt, call.tool, go_on))
                return
        self._supervisor.run(attempt, call, run)


async def _after(
    checking: Awaitable[None], attempt: Attempt, tool: Tool, go_on: Callable[[], None]
) -> None:
    try:
        await checking
        if not attempt.is_over:
            attempt.task = None
            go_on()
    except BaseException as error:
        attempt.fail(tool, error)
