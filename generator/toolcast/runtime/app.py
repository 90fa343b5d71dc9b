"""A contract together with what backs it: the handlers or the mock, the store and the tokens."""

import os

from .auth import Jwt, Verifier, own_verifier
from .context import Transport
from .contract import Contract
from .handlers import MIGRATIONS, VERIFIER, bind, mock
from .unit_of_work import LazyStore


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
    ) -> None:
        self.contract = contract
        self.transport = transport
        self.jwt = jwt
        self.store: LazyStore | None = None
        """A mock has no store, so it keeps no keys, limits or cursors."""
        self.needs_store = False
        """Whether the spec or the handlers show that the store will be used."""
        if handlers is None:
            self.handlers = {tool.name: mock(tool) for tool in contract.tools}
        else:
            migrations = getattr(handlers, MIGRATIONS, None)
            self.store = LazyStore(db, contract.name, migrations)
            self.handlers = bind(contract, handlers)
            self.needs_store = bool(migrations) or any(t.needs_store for t in contract.tools)
        self.local_secret = None if self.needs_store or db else os.urandom(32)
        """This seals cursors where there is no store to hold a secret that outlives the process."""
        self.verifier: Verifier | None = None
        if jwt:
            self.verifier = jwt.verifier()
        elif verify := getattr(handlers, VERIFIER, None):
            self.verifier = own_verifier(verify, self.store, transport)

    def close(self) -> None:
        if self.store and self.store.opened:
            self.store.opened.close()
