"""The two ways to turn a bearer token into a caller: a method of the handlers, or a JWT."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from ...schema.validation import Input
from ..contract.tool import Tool
from ..handlers.context import Context
from ..handlers.invocation import ANONYMOUS, Caller, Invocation, Transport
from ..store.unit_of_work import LazyStore, UnitOfWork
from ..support import limits
from ..support.addresses import WEB_SCHEMES
from ..support.errors import SetupError
from ..support.request_info import RequestInfo
from ..support.shares import OWNER, Owner, Shares

if TYPE_CHECKING:
    from .keys import SigningKeys

Verifier: TypeAlias = Callable[[str], Awaitable[Caller | None]]
"""Returns the caller that a token belongs to, or None if the token is not valid."""

_NO_TOOL = Tool(name="", method="", input=Input({}), parse=dict)

TOKEN: ContextVar[str] = ContextVar("token", default="")
"""The token that the running request came with, if one was checked."""


def verifier_from_handlers(
    verify: Callable[[str, Context], Any],
    store: LazyStore | None,
    threads: Shares,
    transport: Transport,
    config: Any,
) -> Verifier:
    """Wrap the handlers' `verify_bearer_token(token, ctx)`, whose `ctx.db` is read-only."""
    is_async = inspect.iscoroutinefunction(verify)

    def run(token: str) -> Any:
        work = UnitOfWork(
            store, write=False, has_thread=not is_async, seconds=limits.TOKEN_WAIT_SECONDS
        )
        call = Invocation(_NO_TOOL, {}, ANONYMOUS, transport, RequestInfo(), config, work)
        try:
            return verify(token, Context(call))
        finally:
            work.close()

    def run_as(owner: Owner, token: str) -> Any:
        OWNER.set(owner)
        return run(token)

    async def verifier(token: str) -> Caller | None:
        if is_async:
            caller = await run(token)
        else:
            # The caller is not known yet, so each token gets its own share of the threads.
            owner = f"token {token}" if transport == "http" else None
            check = partial(run_as, owner, token)
            caller = await threads.in_thread(owner, limits.TOKEN_WAIT_SECONDS, check)
        if not isinstance(caller, Caller | None):
            raise TypeError("verify_bearer_token must return a Caller or None")
        # A scope would otherwise be looked for within the text, and "not_admin" holds "admin".
        if caller and isinstance(caller.scopes, str):
            return replace(caller, scopes=caller.scopes.split())
        return caller

    return verifier


@dataclass(frozen=True)
class Jwt:
    """Which JWTs a server accepts. Pass it to `asgi_app` as `jwt`.

    A token's `sub` becomes `ctx.caller`, and its `scope` or `scp` becomes `ctx.scopes`.
    """

    jwks_url: str | None
    """The URL of the provider's signing keys. If it is None, the issuer's metadata gives it."""
    issuer: str
    """The `iss` that a token must have."""
    audience: str
    """What a token's `aud` must be, or include."""
    _: KW_ONLY
    scope_claims: Sequence[str] = ()
    """Further claims that hold scopes, such as `permissions` or `realm_access.roles`."""
    scope_prefix: str = ""
    """What a client must put before a scope when it asks the provider for it."""

    def __post_init__(self) -> None:
        if not (self.jwks_url or self.issuer).startswith(WEB_SCHEMES):
            raise SetupError(
                "the URL of the keys, or else the issuer, must be an http or https URL"
            )

    @cached_property
    def keys(self) -> "SigningKeys":
        from .keys import SigningKeys

        return SigningKeys(self.issuer, self.jwks_url)

    def verifier(self) -> Verifier:
        from .tokens import JwtVerifier

        return JwtVerifier(self.keys, self.issuer, self.audience, self.scope_claims)
