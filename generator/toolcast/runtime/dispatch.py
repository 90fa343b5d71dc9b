"""A tool's name and arguments in, a reply out. All transports and probes come through here."""

import asyncio
import os
import time
from typing import Any

from ..schema.validation import SchemaError
from ..schema.values import JsonObject, cut
from ..schema.violations import nearest
from . import limits
from .auth import Jwt, Verifier, own_verifier
from .call import Call, Deployment, refusal_for
from .context import Caller, Progress, Transport
from .contract import Contract, Tool
from .errors import Refusal
from .handlers import MIGRATIONS, VERIFIER, bind, mock
from .log import log
from .reply import Reply, failure, invalid_arguments
from .work import LazyStore
from .workers import in_thread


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
    ) -> None:
        self.contract = contract
        self.jwt = jwt
        self.local = Caller("local", contract.scopes, authenticated=False)
        self._logs = transport != "in-process"
        self._in_flight: set[asyncio.Future[Reply]] = set()  # until they really end
        migrations = getattr(handlers, MIGRATIONS, None)
        if handlers is None:
            self.store = None
            self._handlers = {tool.name: mock(tool) for tool in contract.tools}
        else:
            self.store = LazyStore(db, contract.name, migrations)
            self._handlers = bind(contract, handlers)
        self.needs_store = self.store is not None and bool(
            migrations or any(tool.idempotency or tool.rate_limit for tool in contract.tools)
        )
        secret = None if self.needs_store or db else os.urandom(32)
        self._deployment = Deployment(contract, transport, self.store, secret)
        self.verifier: Verifier | None = None
        if jwt:
            self.verifier = jwt.verifier()
        elif verify := getattr(handlers, VERIFIER, None):
            self.verifier = own_verifier(verify, self.store, transport)

    async def call(
        self,
        name: str,
        arguments: JsonObject | None,
        credential: Caller | str,
        progress: Progress | None = None,
    ) -> Reply:
        """`credential` is a caller that is already known, or a bearer token to check."""
        began = time.perf_counter()
        tool = self.contract.by_name.get(name)
        outcome = "CANCELLED"
        try:
            try:
                if tool is None:
                    raise self._unknown(name)
                if isinstance(credential, str):
                    credential = await self.identify(credential)
                reply = await self._run(tool, arguments or {}, credential, progress)
            except (Exception, SystemExit) as error:
                reply = failure(self.contract, name, refusal_for(tool, error))
            outcome = reply.error or ("REPLAYED" if reply.replayed else "OK")
            return reply
        finally:
            if self._logs:
                log(
                    tool=name if tool else cut(name),
                    caller=credential.id if isinstance(credential, Caller) else None,
                    outcome=outcome,
                    ms=round((time.perf_counter() - began) * 1000, 2),
                )

    async def identify(self, token: str) -> Caller:
        """The token's owner. Raises a Refusal if it has none, or if that cannot be told now."""
        try:
            async with asyncio.timeout(2 * limits.LOCK_WAIT_SECONDS):
                caller = await self.verifier(token) if self.verifier and token else None
        except TimeoutError:
            raise Refusal("SERVER_UNAVAILABLE", "Tokens cannot be checked now.") from None
        if caller is None:
            variable = self._deployment.transport == "stdio" and self.contract.token_env
            where = f" in {variable}" if variable else ""
            raise Refusal("FORBIDDEN", f"The token{where} is missing, wrong, expired or revoked.")
        return caller

    def close(self) -> None:
        if self.store and self.store.opened:
            self.store.opened.close()

    def _unknown(self, name: str) -> Refusal:
        if name in self.contract.removed:
            message, other = f"{name} has been removed.", self.contract.removed[name]
        else:
            message = f"No tool is named {cut(name)}."
            suffixed = (known for known in self.contract.by_name if known.endswith(f"_{name}"))
            other = next(suffixed, None) or nearest(name, self.contract.by_name)
        hint = other and f"Use {other}."
        return Refusal("UNKNOWN_TOOL", message, hint=hint, did_you_mean=other)

    def _validate(self, tool: Tool, arguments: JsonObject) -> tuple[JsonObject, Any]:
        if ignored := self.contract.ignore_arguments:
            declared = tool.input.shape.properties
            arguments = {k: v for k, v in arguments.items() if k not in ignored or k in declared}
        try:
            try:
                return arguments, tool.parse(arguments)
            except SchemaError:
                if not self.contract.repair:
                    raise
                arguments = tool.input.repair(arguments, drop_empty=tool.read_only)
                return arguments, tool.parse(arguments)
        except SchemaError as error:
            raise invalid_arguments(tool, error.violations) from None

    async def _run(
        self, tool: Tool, arguments: JsonObject, caller: Caller, progress: Progress | None
    ) -> Reply:
        if tool.scopes and (missing := [s for s in tool.scopes if s not in caller.scopes]):
            raise Refusal("FORBIDDEN", f"This tool needs the scope {', '.join(missing)}.")
        arguments, args = self._validate(tool, arguments)
        if len(self._in_flight) >= limits.CALLS_IN_FLIGHT:
            raise Refusal("SERVER_UNAVAILABLE", "Too many calls are in flight.")
        handler = self._handlers[tool.name]
        call = Call(self._deployment, tool, handler, arguments, args, caller, progress)
        # Apart from this task, so that the caller is answered even if the handler never stops.
        running = asyncio.create_task(call.run_async()) if handler.is_async else in_thread(call.run)
        self._in_flight.add(running)
        try:
            if handler.is_async:
                await asyncio.sleep(0)  # a handler that waits for nothing needs no timer
            return running.result() if running.done() else await _outcome(tool, call, running)
        finally:
            if running.done():
                call.work.abandoned = True  # a task that the handler left behind reports no more
                self._in_flight.discard(running)
            else:
                call.work.abandon()
                running.add_done_callback(self._in_flight.discard)
                if handler.is_async:
                    # A keyed call is left to finish, so that a retry gets its result.
                    _cancel(running, after=limits.LATE_RESULT_SECONDS if call.is_keyed else 0)


async def _outcome(tool: Tool, call: Call, running: asyncio.Future[Reply]) -> Reply:
    await asyncio.wait([running], timeout=tool.timeout)
    if not running.done():
        if call.work.abandon():
            raise _timed_out(tool, call)
        await asyncio.wait([running], timeout=limits.COMMIT_WAIT_SECONDS)
    if running.done():
        return running.result()
    raise _timed_out(tool, call) if call.is_safe_to_repeat else Refusal("OUTCOME_UNKNOWN")


def _cancel(task: asyncio.Future[Reply], *, after: float) -> None:
    timer = task.get_loop().call_later(after, task.cancel)
    task.add_done_callback(lambda _: timer.cancel())


def _timed_out(tool: Tool, call: Call) -> Refusal:
    message = f"The call did not finish within {tool.timeout:g} seconds."
    return Refusal("TIMEOUT", message, retryable=call.is_safe_to_repeat)
