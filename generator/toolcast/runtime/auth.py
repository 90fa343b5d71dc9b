"""Turning a bearer token into a caller."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from . import limits
from .context import ANONYMOUS, Caller, Context, Transport
from .errors import SetupError
from .shares import OWNER, Shares
from .unit_of_work import LazyStore, UnitOfWork
from .workers import in_thread

if TYPE_CHECKING:
    from .sign_in.keys import Keys

Verifier: TypeAlias = Callable[[str], Awaitable[Caller | None]]

WEB_SCHEMES = ("https://", "http://")


def own_verifier(
    verify: Callable[[str, Context], Any],
    store: LazyStore | None,
    transport: Transport,
    config: Any = None,
) -> Verifier:
    """The handlers' `verify_bearer_token(token, ctx)`, whose `ctx.db` is read-only."""
    is_async = inspect.iscoroutinefunction(verify)
    threads = Shares(limits.TOKEN_CHECKS)

    def run(token: str) -> Any:
        work = UnitOfWork(store, False, not is_async, limits.TOKEN_WAIT_SECONDS)
        try:
            return verify(token, Context(ANONYMOUS.id, (), False, transport, work, _config=config))
        finally:
            work.close()

    def run_in_thread(token: str, owner: str | None) -> Any:
        OWNER.set(owner)
        try:
            return run(token)
        finally:
            threads.give_back(owner)

    async def verifier(token: str) -> Caller | None:
        owner = f"token {token}" if transport == "http" else None  # its caller is not known yet
        if is_async:
            caller = await run(token)
        elif await threads.wait_async(owner, limits.TOKEN_WAIT_SECONDS):
            caller = await in_thread(run_in_thread, token, owner)
        else:
            raise TimeoutError
        if not isinstance(caller, Caller | None):
            raise TypeError("verify_bearer_token must return a Caller or None")
        return caller

    return verifier


@dataclass(frozen=True)
class Jwt:
    """An identity provider, and what its tokens must say."""

    jwks_url: str | None = None
    """Without it, the issuer's metadata says where the keys are."""
    issuer: str = ""
    audience: str = ""
    _: KW_ONLY
    scope_claims: Sequence[str] = ()
    """Further claims that hold scopes, such as `permissions` or `realm_access.roles`."""
    scope_prefix: str = ""
    """What a client must put before a scope when it asks the provider for it."""

    def __post_init__(self) -> None:
        if not (self.issuer and self.audience):
            raise SetupError("JWTs need both an issuer and an audience")
        if not (self.jwks_url or self.issuer).startswith(WEB_SCHEMES):
            raise SetupError(
                "the URL of the keys, or else the issuer, must be an http or https URL"
            )

    @cached_property
    def keys(self) -> Keys:
        from .sign_in.keys import Keys

        return Keys(self.issuer, self.jwks_url)

    def verifier(self) -> Verifier:
        from .sign_in.tokens import Tokens

        return Tokens(self.keys, self.issuer, self.audience, self.scope_claims)
