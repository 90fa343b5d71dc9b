"""What all the calls of a server share: its contract, handlers, settings, store and verifier."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from ..backends.python.lifespan import Lifespan, is_handlers_object, needs_entering
from ..backends.python.loading import MIGRATIONS, VERIFIER, Handler, bind, find_hook, mock
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.context import Caller, Transport
from ..sign_in.verifiers import Jwt, Verifier, verifier_from_handlers
from ..store.unit_of_work import LazyStore
from ..support import limits
from ..support.errors import SetupError
from ..support.shares import Owner, Shares
from .config import Config

if TYPE_CHECKING:
    from ..backends.http.pool import Pool
    from ..store.watcher import Watcher


class Selection(NamedTuple):
    """What the operator has chosen to serve."""

    toolsets: Collection[str] | None = None
    """None selects the toolsets that are on by default."""
    read_only: bool = False
    skip_confirmation: bool = False
    schema_profile: str | None = None


def _selected(
    contract: Contract,
    toolsets: Collection[str] | None,
    read_only: bool,
    skip_confirmation: bool,
    schema_profile: str | None,
) -> Contract:
    if contract.toolsets or toolsets or read_only or skip_confirmation:
        from .toolsets import served

        contract = served(contract, toolsets, read_only, skip_confirmation)
    if schema_profile:
        from .profiles import with_profile

        contract = with_profile(contract, schema_profile)
    return contract


class App:
    """The state of one running server. If `handlers` is None, the server is a mock."""

    def __init__(
        self,
        contract: Contract,
        handlers: object | None,
        *,
        db: str | None,
        jwt: Jwt | None,
        transport: Transport,
        config: Config | None = None,
        selection: Selection | None = None,
    ) -> None:
        """Without a selection, everything is served."""
        self.declared = contract
        """The whole contract, including the tools that are switched off."""
        self.contract = contract
        """The contract as it is served, without what is switched off."""
        if selection:
            self.contract = _selected(contract, *selection)
        self.transport = transport
        self.jwt = jwt
        self.is_mock = handlers is None
        self.config = None if self.is_mock else config or Config(contract, {})
        """None for a mock, which needs no settings."""
        self.secrets = self.config.secrets if self.config else None
        self.upstream: Pool | None = None
        self.handlers: dict[str, Handler] = {}
        """The handler of each tool, resource and prompt, by the name of its method."""
        self.around_call: Callable[..., Any] | None = None
        self.store: LazyStore | None = None
        """None for a mock, which therefore keeps no keys, rate limits or cursors."""
        self.watcher: Watcher | None = None
        """Wakes the calls that wait. None if no tool has `wait`."""
        self.needs_store = False
        """Whether the spec or the handlers show that the store will be used."""
        self.stored_secret: bytes | None = None
        """The store's secret once it has been read, so that later calls need no thread for it."""
        self.local_secret: bytes | None = None
        """Seals cursors and questions on a server that does not keep a secret in its store."""
        self.verifier: Verifier | None = jwt.verifier() if jwt else None
        self.token_checks = Shares(limits.TOKEN_CHECKS)
        self.lifespan = None
        """If this is set, the handlers, store and verifier may be unknown until it is entered."""
        self._db = db
        if self.config and contract.upstream:
            from ..backends.http.pool import Pool

            self.upstream = Pool(contract, contract.upstream, self.config.values)
        if self.is_mock:
            self.handlers = {tool.method: mock(tool) for tool in contract.offers}
            self.local_secret = os.urandom(32)
        elif not needs_entering(handlers):
            self._set_handlers(handlers)
        elif is_handlers_object(contract, handlers):
            self._set_handlers(handlers)
            self.lifespan = Lifespan(contract, handlers, self._set_verifier)
        else:
            self.lifespan = Lifespan(contract, handlers, self._set_handlers)

    def _set_handlers(self, handlers: object) -> None:
        contract, migrations = self.declared, getattr(handlers, MIGRATIONS, None)
        self.handlers = bind(contract, handlers)
        self.around_call = find_hook(contract, handlers)
        self.store = LazyStore(self._db, contract.name, migrations)
        self.needs_store = bool(migrations) or any(t.needs_store for t in contract.offers)
        if any(tool.wait for tool in contract.tools):
            from ..store.watcher import Watcher

            self.watcher = Watcher(self.store)
        self.local_secret = None if self.needs_store or self._db else os.urandom(32)
        self._set_verifier(handlers)

    def _set_verifier(self, handlers: object) -> None:
        if verify := getattr(handlers, VERIFIER, None):
            if self.jwt:
                raise SetupError(
                    f"the handlers check tokens with {VERIFIER}, so JWTs cannot be switched on "
                    "too. Remove that method, or the options and TOOLCAST_ variables for JWTs."
                )
            settings = self.config.typed if self.config else None
            self.verifier = verifier_from_handlers(
                verify, self.store, self.token_checks, self.transport, settings
            )

    @property
    def upstream_identity(self) -> list[str]:
        """What identifies the upstream. Cursors are bound to it, and it is in the IDs of keys."""
        return self.upstream.upstream_identity if self.upstream else []

    def owner(self, caller: Caller) -> Owner:
        """Whose share of the limited resources a caller uses. See `shares.py`."""
        return caller.id if caller.authenticated and self.transport == "http" else None

    def starts_on_loop(self, tool: Tool) -> bool:
        """Whether a tool's first stages need the event loop, even if its handler is a plain one."""
        return bool(self.around_call or tool.wait)

    def stop_waiting(self) -> None:
        """Make the calls that wait return now, so that they do not hold up the server's exit."""
        if self.watcher:
            self.watcher.stop()

    def close(self) -> None:
        if self.store and self.store.opened:
            self.store.opened.close()
