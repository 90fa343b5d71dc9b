"""Questions for a client from before 2026, over HTTP, where no replica remembers the client.

Such a client says only in its handshake that it can show forms. So it is given a session ID with
that sealed inside, which it repeats in each request. A question then goes out on the call's event
stream. The answer is a POST of its own and may reach any replica, so it passes through the store.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from functools import partial

from ...schema.values import JsonObject, dumps, fingerprint
from ..app.app import App
from ..handlers.invocation import Caller
from ..protocol.exchange import shows_forms
from ..protocol.hosts import OTHER, Host, new_session_id
from ..protocol.questions import Questions
from ..store.answers import AnswerRow, are_answered
from ..support import limits
from ..support.errors import StoreUnavailableError
from ..support.log import log_outage
from ..support.sealing import Sealer, servers_sealer
from ..support.workers import in_thread, start_in_thread
from ..wire.jsonrpc import RequestId, Response

_FORMS: JsonObject = {"elicitation": {"form": {}}}
"""All that is kept of a client's capabilities, since nothing else depends on them."""
_BINDING = "session"


class Sessions:
    def __init__(self, app: App) -> None:
        self._app = app
        self.asks = any(tool.may_ask for tool in app.catalogue.contract.callables)
        self._waiting: dict[str, Questions] = {}
        """By its address, who waits in this process for the answer to a question."""

    async def new_id(self, host: Host, capabilities: JsonObject) -> str | None:
        """The ID for a client that has just shaken hands. None if there is nothing to remember."""
        if self.asks and shows_forms(capabilities):
            try:
                sealed = (await self._sealer()).encrypt(dumps(_FORMS), _BINDING)
                return f"{new_session_id(host)}.{sealed}"
            except StoreUnavailableError as error:  # it may connect, and only cannot be asked
                log_outage(error)
        return None if host is OTHER else new_session_id(host)

    async def capabilities(self, session_id: str) -> JsonObject:
        """A session's capabilities. They are empty unless this server has sealed its ID."""
        if self.asks and (sealed := session_id.partition(".")[2]):
            with contextlib.suppress(ValueError):
                (await self._sealer()).decrypt(sealed, [_BINDING])
                return _FORMS
        return {}

    def questions(
        self, session_id: str, caller: Caller, send: Callable[[bytes], None]
    ) -> Questions:
        """The questions of one request. `send` writes to its event stream."""
        return _Relayed(self._app, self._waiting, partial(_address, session_id, caller), send)

    async def deliver(self, session_id: str, caller: Caller, response: Response) -> None:
        """Pass on an answer. It counts only from the caller and the session that were asked."""
        address = _address(session_id, caller, response.id)
        if questions := self._waiting.get(address):
            questions.receive(response)
        elif await self.capabilities(session_id) and self._app.shares_store:
            await in_thread(lambda: _row(self._app, address).fill(response.result))

    async def _sealer(self) -> Sealer:
        return servers_sealer(await self._app.secret())


def _address(session_id: str, caller: Caller, question_id: RequestId | None) -> str:
    return fingerprint([session_id, caller.id, caller.authenticated, question_id])


def _row(app: App, address: str) -> AnswerRow:
    """This may block."""
    assert app.store
    return app.store.open().answer_row(address)


class _Relayed(Questions):
    """Questions whose answers come in other requests, to this replica or another."""

    def __init__(
        self,
        app: App,
        waiting: dict[str, Questions],
        address_of: Callable[[RequestId], str],
        send: Callable[[bytes], None],
    ) -> None:
        super().__init__(send)
        self._app, self._waiting, self._address_of = app, waiting, address_of

    async def ask(self, method: str, params: JsonObject) -> JsonObject | None:
        id = f"question-{secrets.token_hex(16)}"
        address = self._address_of(id)
        with contextlib.ExitStack() as stack:
            row = None
            if self._app.shares_store:
                row = await in_thread(_row, self._app, address)
                try:
                    await in_thread(row.open)
                except StoreUnavailableError as error:
                    log_outage(error)
                    return None
                stack.callback(start_in_thread, _close, row)
            stack.callback(asyncio.create_task(self._watch(id, row)).cancel)
            self._waiting[address] = self
            stack.callback(self._waiting.pop, address)
            return await self._request(id, method, params)

    async def _watch(self, id: RequestId, row: AnswerRow | None) -> None:
        """Take an answer from the store. If the server is ending, there will be none."""
        watcher, until = self._app.watcher, time.monotonic() + limits.QUESTION_SECONDS
        assert watcher
        is_answered = await watcher.wait([(are_answered, row.id)] if row else [], until)
        answer = await in_thread(_close, row) if row and is_answered else None
        self.receive(Response(id, answer))


def _close(row: AnswerRow) -> JsonObject | None:
    try:
        return row.close()
    except StoreUnavailableError as error:
        log_outage(error)
        return None
