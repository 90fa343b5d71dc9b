"""A contract together with what backs it: the handlers or the mock, the store and the tokens."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from . import limits
from .auth import Jwt, Verifier, own_verifier
from .config import Config
from .context import Caller, Transport
from .contract import Contract
from .handlers import MIGRATIONS, VERIFIER, Handler, bind, find_hook, mock
from .lifespan import Lifespan, has_members, needs_entering
from .shares import Owner, Shares
from .unit_of_work import LazyStore

if TYPE_CHECKING:
    from .upstream.pool import Pool


class Selection(NamedTuple):
    """What the operator has chosen to serve."""

    toolsets: Collection[str] | None = None
    """None is the spec's default ones."""
    read_only: bool = False
    skip_confirmation: bool = False


class App:
    """All that the calls of one server share. Without handlers, it is a mock."""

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
        self.contract = contract
        """The part of what is declared that is served."""
        if selection and (contract.toolsets or any(selection)):
            from .toolsets import served

            self.contract = served(contract, *selection)
        self.transport = transport
        self.jwt = jwt
        self.is_mock = handlers is None
        self.config = None if self.is_mock else config or Config(contract, {})
        """A mock needs no settings."""
        self.upstream: Pool | None = None
        self.handlers: dict[str, Handler] = {}
        """By the name of the method."""
        self.around_call: Callable[..., Any] | None = None
        self.store: LazyStore | None = None
        """A mock has no store, so it keeps no keys, limits or cursors."""
        self.needs_store = False
        """Whether the spec or the handlers show that the store will be used."""
        self.local_secret: bytes | None = None
        """This seals cursors and questions where no store holds a lasting secret."""
        self.verifier: Verifier | None = jwt.verifier() if jwt else None
        self.token_checks = Shares(limits.TOKEN_CHECKS)
        self.lifespan = None
        """With one, the handlers, store and verifier may be known only once it is entered."""
        self._db = db
        if self.config and contract.upstream:
            from .upstream.pool import Pool

            self.upstream = Pool(contract, contract.upstream, self.config.values)
        if self.is_mock:
            self.handlers = {tool.method: mock(tool) for tool in contract.offers}
            self.local_secret = os.urandom(32)
        elif not needs_entering(handlers):
            self._adopt(handlers)
        elif has_members(contract, handlers):
            self._adopt(handlers)
            self.lifespan = Lifespan(contract, handlers, lambda _: None)
        else:
            self.lifespan = Lifespan(contract, handlers, self._adopt)

    def _adopt(self, handlers: object) -> None:
        contract, migrations = self.declared, getattr(handlers, MIGRATIONS, None)
        self.handlers = bind(contract, handlers)
        self.around_call = find_hook(contract, handlers)
        self.store = LazyStore(self._db, contract.name, migrations)
        self.needs_store = bool(migrations) or any(t.needs_store for t in contract.offers)
        self.local_secret = None if self.needs_store or self._db else os.urandom(32)
        if not self.jwt and (verify := getattr(handlers, VERIFIER, None)):
            settings = self.config and self.config.typed
            self.verifier = own_verifier(
                verify, self.store, self.token_checks, self.transport, settings
            )

    @property
    def scope(self) -> list[str]:
        """What else a key or cursor is bound to. Staging and production may share one store."""
        return self.upstream.scope if self.upstream else []

    def owner(self, caller: Caller) -> Owner:
        """Whose share a caller draws on."""
        return caller.id if caller.authenticated and self.transport == "http" else None

    def close(self) -> None:
        if self.store and self.store.opened:
            self.store.opened.close()
