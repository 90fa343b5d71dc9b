"""What all the calls of a server share: its catalogue, back ends, settings, store and verifier."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..backends import Backends
from ..backends.python.loading import MIGRATIONS, VERIFIER, find_hook
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.invocation import Caller, Transport, caller_credentials
from ..sign_in.verifiers import Jwt, Verifier, verifier_from_handlers
from ..store.unit_of_work import LazyStore
from ..support import limits
from ..support.errors import SetupError
from ..support.sealing import keyed_hash
from ..support.secrets import Secrets
from ..support.shares import Owner, Shares
from ..support.workers import in_thread
from .catalogue import Catalogue, Selection
from .config import Config

if TYPE_CHECKING:
    from ..store import Store
    from ..store.watcher import Watcher


@lru_cache(maxsize=limits.BROUGHT_TOKENS_KEPT)
def _mark(secret: bytes, token: str) -> str:
    return keyed_hash(secret, [token], 32)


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
        self.catalogue = Catalogue(contract, selection)
        """What the operator has chosen to serve."""
        self.transport = transport
        self.jwt = jwt
        self.config = None if handlers is None else config or Config(contract, {})
        """None for a mock, which needs no settings."""
        upstreams = contract.all_upstreams.values() if self.config else ()
        settings = self.config or Config(replace(contract, config=None), {})
        self.keeps_tokens = any(each.needs_store(settings.values) for each in upstreams)
        if db and any(each.is_file(db, settings.values) for each in upstreams):
            raise SetupError("the store needs a file of its own, and not an upstream's")
        self.around_call: Callable[..., Any] | None = None
        self.store: LazyStore | None = None
        """None for a mock, which therefore keeps no keys, rate limits or cursors."""
        self.watcher: Watcher | None = None
        """Wakes the calls that wait. None if none can."""
        if any(tool.wait or tool.job or tool.may_ask for tool in contract.callables):
            from ..store import watcher

            self.watcher = watcher.Watcher(self._open_store)
        self.needs_store = False
        """Whether the spec or the handlers show that the store will be used."""
        self.known_secret: bytes | None = os.urandom(32)
        """Seals cursors and questions. None if it is the store's, and has not been read yet."""
        self.verifier: Verifier | None = jwt.verifier() if jwt else None
        self.token_checks = Shares(limits.TOKEN_CHECKS)
        self._db = db
        self.backends = Backends(contract, settings, self._open_store, handlers, self._use_handlers)
        """Until their lifespan is entered, the store, the hook and the verifier may be unknown."""

    def _use_handlers(self, handlers: object) -> None:
        if self.store is None:
            self._set_store(getattr(handlers, MIGRATIONS, None))
        self.around_call = find_hook(handlers)
        self._set_verifier(handlers)

    def _set_store(self, migrations: Path | None) -> None:
        contract = self.catalogue.declared
        self.store = LazyStore(self._db, contract.name, migrations)
        self.needs_store = bool(migrations) or self.keeps_tokens
        self.needs_store |= any(tool.needs_store for tool in contract.callables)
        if self.shares_store:
            self.known_secret = None

    @property
    def shares_store(self) -> bool:
        """Whether replicas may count on the store. If not, it is opened only for `ctx.db`."""
        return bool(self.store and (self.needs_store or self._db))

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

    def check_store(self) -> None:
        """Raise a SetupError if a handler or a cursor may need a store that cannot be set up."""
        tools = self.catalogue.declared.callables
        may_use = self.needs_store or any(each.needs_method or each.paginate for each in tools)
        if self.config and may_use:
            (self.store or LazyStore(self._db, self.catalogue.declared.name, None)).check_rights()

    def read_secret(self) -> bytes:
        """This may block. Later calls find it in `known_secret`, and need no thread for it."""
        self.known_secret = secret = self._open_store().secret
        return secret

    async def secret(self) -> bytes:
        """For the event loop: `known_secret`, or else the store's, read on a thread."""
        return self.known_secret or await in_thread(self.read_secret)

    def _open_store(self) -> "Store":
        assert self.store
        return self.store.open()

    @property
    def secrets(self) -> Secrets | None:
        return self.config.secrets if self.config else None

    async def with_credentials(self, caller: Caller, headers: Mapping[str, str]) -> Caller:
        """A remote caller, with what their request has for upstreams. Names are in lower case.

        One who has not signed in is known by the tokens that they bring.
        """
        sent = caller_credentials(headers, self.catalogue.declared)
        brought = sent.keys() - {"authorization"}
        marks = {header: _mark(await self.secret(), sent[header]) for header in brought}
        name = caller.id if caller.authenticated else ":".join([caller.id, *sorted(marks.values())])
        return replace(caller, id=name, credentials=sent, marks=marks)

    def owner(self, caller: Caller) -> Owner:
        """Whose share of the limited resources a caller uses. See `shares.py`."""
        is_known = caller.authenticated or caller.marks
        return caller.id if is_known and self.transport == "http" else None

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
