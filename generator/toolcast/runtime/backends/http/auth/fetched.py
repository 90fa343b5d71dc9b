"""Tokens that are fetched: kept for their owner, and renewed before they end or after a 401."""

import asyncio
import copy
import time
from dataclasses import dataclass
from urllib.parse import quote

from ....handlers.invocation import Invocation
from ....support import limits
from ....support.errors import BUILT_IN, StoreUnavailableError, UpstreamError, upstream_error
from ....support.finders import TokenFinder
from ....support.log import log_incident, log_outage
from ....support.secrets import OF_CALL
from ....support.shares import Owner
from ....support.workers import cancel_and_wait
from ...backend import Setup
from ..account import Account
from ..api import Api
from ..credential import Credential
from ..pool import Pool
from ..token import Token
from .endpoint import Endpoint
from .rotation import Rotation

_SERVER = ""
"""In place of a caller's token, for the server's own."""
_Fetch = asyncio.Task[Token | UpstreamError]


@dataclass
class _Kept:
    """All that is known of one owner's token."""

    token: Token | None = None
    fetch: _Fetch | None = None
    """The latest. If it has failed, its error is given again until `pause_until`."""
    pause_until: float = 0
    refused: str | None = None
    """The last token that got a 401."""


class Fetched(Account):
    def __init__(self, api: Api, setup: Setup) -> None:
        # A slow endpoint must not use up the API's connections.
        self._to_endpoint = Pool(setup.contract, api, setup.settings.values)
        self._running: set[_Fetch] = set()
        super().__init__(api, setup)

    def _read_settings(self) -> None:
        super()._read_settings()
        auth = self.api.auth
        assert auth
        self._kept: dict[str, _Kept] = {}
        """By the token that was exchanged, since a caller's next one may allow less."""
        self._source: Endpoint | Rotation | None = None
        if auth.is_set(self._settings):
            filled = auth.filled(self._settings, self.pool.url)
            endpoint = Endpoint(filled, self._to_endpoint, self._own)
            rotates = self.api.needs_store(self._settings)
            self._source = Rotation(endpoint, self._setup.store) if rotates else endpoint

    async def credential(self, call: Invocation, deadline: float) -> Credential:
        own, as_caller = await super().credential(call, deadline), self._acts_as_caller(call)
        if not as_caller and (self._is_per_caller or self._source is None):
            return own
        if self.pool.is_stood_in:
            whose = quote(call.caller.id) if as_caller else "the-server"
            return self._with_token(Token(f"token-of-{whose}"), call)
        presented = self._presented(call)
        kept = self._kept_for(presented)
        if (token := kept.token) is None or time.time() >= token.renew_at:
            if isinstance(self._source, Rotation) and _holds_the_lock(call):
                deadline = min(deadline, time.monotonic() + limits.RENEW_WAIT_SECONDS)
            token = await self._renew(kept, presented, call.owner if as_caller else None, deadline)
        return self._with_token(token, call)

    async def renewed(
        self, refused: Credential, call: Invocation, deadline: float
    ) -> Credential | None:
        token = refused.token
        if token and time.time() >= token.kept_until and not self.pool.is_stood_in:
            kept = self._kept_for(self._presented(call))
            if kept.token is token:  # or else another call has seen to it
                kept.token, kept.refused = None, token.text
        return await super().renewed(refused, call, deadline)

    async def settle(self) -> None:
        """The answer to a refresh token has the only copy of the next one."""
        if isinstance(self._source, Rotation) and (running := self._running_here()):
            await asyncio.wait(running, timeout=limits.ROTATION_SECONDS)

    async def close(self) -> None:
        await self.settle()
        await cancel_and_wait(self._running_here())
        await self._to_endpoint.close()
        await super().close()

    def _running_here(self) -> list[_Fetch]:
        return [each for each in self._running if each.get_loop() is asyncio.get_running_loop()]

    def _presented(self, call: Invocation) -> str:
        if not self._is_per_caller:
            return _SERVER
        token = (call.caller.credentials or {}).get("authorization")
        if not (token and call.caller.authenticated and self._source):
            raise upstream_error("FORBIDDEN", "The caller has no token that can be exchanged.")
        return token

    def _kept_for(self, presented: str) -> _Kept:
        """The one that has gone unused for longest makes room."""
        known = self._kept.pop(presented, None)
        kept = self._kept[presented] = known or _Kept()
        if len(self._kept) > limits.TOKENS_KEPT:
            del self._kept[next(iter(self._kept))]
        return kept

    async def _renew(self, kept: _Kept, presented: str, owner: Owner, deadline: float) -> Token:
        """All calls wait for one fetch. It has its own task, so that no call's end can stop it."""
        fetch, loop = kept.fetch, asyncio.get_running_loop()
        is_over = fetch is None or fetch.done() or fetch.get_loop() is not loop
        if fetch is None or (is_over and time.time() >= kept.pause_until):
            fetch = kept.fetch = loop.create_task(self._fetch(kept, presented, owner))
            self._running.add(fetch)
            fetch.add_done_callback(self._running.discard)
        if not fetch.done():
            patience = min(deadline - time.monotonic(), limits.TOKEN_FETCH_SECONDS + 1)
            left = kept.token.ends_at - time.time() if kept.token else 0
            if left > limits.RENEW_WAIT_SECONDS:  # the old token will do if this takes long
                patience = min(patience, left / 2, limits.RENEW_WAIT_SECONDS)
            await asyncio.wait([fetch], timeout=patience)
        outcome = fetch.result() if fetch.done() and not fetch.cancelled() else None
        if isinstance(outcome, Token):
            return outcome
        if kept.token and time.time() < kept.token.ends_at:
            return kept.token
        late = "No token for the API came in time, so nothing was done."
        raise copy.copy(outcome) if outcome else upstream_error("SERVER_UNAVAILABLE", late)

    async def _fetch(self, kept: _Kept, presented: str, owner: Owner) -> Token | UpstreamError:
        assert self._source
        OF_CALL.set([TokenFinder(presented)] if presented else [])
        try:
            kept.token = await self._source.fetch(presented, owner, kept.refused)
            return kept.token
        except Exception as raised:
            error = _as_upstream_error(raised)
        # Asking again at once would only load the endpoint, or lock the account.
        wait_ms = error.retry_after_ms or BUILT_IN[error.code].retry_after_ms
        pause = wait_ms / 1000 if wait_ms else limits.REFUSAL_PAUSE_SECONDS
        kept.pause_until = time.time() + min(pause, limits.TOKEN_PAUSE_SECONDS)
        return error


def _holds_the_lock(call: Invocation) -> bool:
    """SQLite has one, so a fetch that writes to the store must wait for such a call to end."""
    transaction = call.work.transaction
    return bool(transaction and transaction.dialect == "sqlite" and not call.tool.read_only)


def _as_upstream_error(error: Exception) -> UpstreamError:
    if isinstance(error, UpstreamError):
        return error
    if isinstance(error, StoreUnavailableError):
        log_outage(error)
        return upstream_error("SERVER_UNAVAILABLE", "The API's token cannot be renewed now.")
    message = f"The server failed to get a token (incident {log_incident('', error)})."
    return upstream_error("INTERNAL_ERROR", message)
