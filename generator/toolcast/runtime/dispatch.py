"""A tool's name and arguments in, a reply out. All transports and probes come through here."""

import asyncio
from collections.abc import Callable

from ..schema.values import JsonObject, cut
from ..schema.violations import nearest
from . import limits
from .app import App
from .auth import Jwt
from .calls import Chain, compose
from .calls.call import Call
from .calls.supervisor import Attempt, Supervisor
from .config import Config
from .context import Caller, Progress, Transport
from .contract import Contract, Tool
from .errors import Refusal
from .reply import Reply, refusal_for
from .workers import on_this_loop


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
    ) -> None:
        self.contract = contract
        self.app = App(contract, handlers, db=db, jwt=jwt, transport=transport, config=config)
        self.is_open = self.app.lifespan is None
        """Until this is true, a transport must await `open` before it starts any call."""
        self.local = Caller("local", contract.scopes, authenticated=False)
        self._supervisor = Supervisor()
        self._chains: dict[str, Chain] = {}

    async def open(self) -> None:
        """Enter the handlers' lifespan, if they have one, on the loop that will run the calls."""
        if self.app.lifespan and not self.is_open:
            await self.app.lifespan.enter()
            self.is_open = True

    async def shut_down(self) -> None:
        """Stop the calls that still run, then leave the lifespan and close the connections."""
        try:
            if self.app.lifespan:
                self.is_open = False
                await self._supervisor.stop_tasks()
                await self.app.lifespan.leave()
        finally:
            if self.app.upstream:
                await self.app.upstream.close()

    def start(
        self,
        name: str,
        arguments: JsonObject | None,
        credential: Caller | str,
        progress: Progress | None,
        respond: Callable[[Reply], object],
    ) -> Attempt:
        """Begin a call. `credential` is a caller that is already known, or a token to check.

        `respond` is called once, unless the attempt is cancelled first. That may be before this
        method returns, and it may be on a worker thread.
        """
        attempt = Attempt(self.app, name, respond)
        tool = self.contract.by_name.get(name)
        attempt.caller = credential.id if isinstance(credential, Caller) else None
        if tool is None:
            attempt.refuse(self._unknown(name))
        elif isinstance(credential, Caller):
            self._admit(attempt, Call(self.app, tool, arguments or {}, credential, progress))
        else:
            checking = self._admit_by_token(attempt, tool, arguments or {}, credential, progress)
            attempt.task = asyncio.create_task(checking)
        return attempt

    async def call(
        self,
        name: str,
        arguments: JsonObject | None,
        credential: Caller | str,
        progress: Progress | None = None,
    ) -> Reply:
        """Make a call and wait for its reply. Cancelling the wait cancels the call."""
        if not self.is_open:
            await self.open()
        replies: asyncio.Queue[Reply] = asyncio.Queue()
        respond = on_this_loop(replies.put_nowait)
        attempt = self.start(name, arguments, credential, progress, respond)
        try:
            return await replies.get()
        finally:
            attempt.cancel()

    async def identify(self, token: str) -> Caller:
        """The token's owner. Raises a Refusal if it has none, or if that cannot be told now."""
        verifier = self.app.verifier
        try:
            async with asyncio.timeout(limits.TOKEN_WAIT_SECONDS):
                caller = await verifier(token) if verifier and token else None
        except TimeoutError:
            raise Refusal("SERVER_UNAVAILABLE", "Tokens cannot be checked now.") from None
        if caller is None:
            variable = self.contract.token_env if self.app.transport == "stdio" else None
            where = f" in {variable}" if variable else ""
            raise Refusal("FORBIDDEN", f"The token{where} is missing, wrong, expired or revoked.")
        return caller

    def close(self) -> None:
        self.app.close()

    def _unknown(self, name: str) -> Refusal:
        if name in self.contract.removed:
            message, other = f"{name} has been removed.", self.contract.removed[name]
        else:
            message = f"No tool is named {cut(name)}."
            suffixed = (known for known in self.contract.by_name if known.endswith(f"_{name}"))
            other = next(suffixed, None) or nearest(name, self.contract.by_name)
        hint = f"Use {other}." if other else None
        return Refusal("UNKNOWN_TOOL", message, hint=hint, did_you_mean=other)

    async def _admit_by_token(
        self,
        attempt: Attempt,
        tool: Tool,
        arguments: JsonObject,
        token: str,
        progress: Progress | None,
    ) -> None:
        try:
            caller = await self.identify(token)
        except BaseException as error:
            return attempt.fail(tool, error)
        if not attempt.is_over:  # the verifier may have swallowed a cancellation
            attempt.caller, attempt.task = caller.id, None
            self._admit(attempt, Call(self.app, tool, arguments, caller, progress))

    def _admit(self, attempt: Attempt, call: Call) -> None:
        tool = call.tool
        try:
            if (chain := self._chains.get(tool.name)) is None:
                chain = self._chains[tool.name] = compose(tool, self.app)
            for check in chain.checks:
                check(call)
            self._supervisor.run(attempt, call, chain.run)
        except Exception as error:
            attempt.refuse(refusal_for(tool, error))
