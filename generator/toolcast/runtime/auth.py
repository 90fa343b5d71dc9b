"""Turning a bearer token into a caller."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from .context import ANONYMOUS, Caller, Context, Transport
from .errors import Refusal
from .log import log
from .unit_of_work import LazyStore, UnitOfWork
from .workers import in_thread

Verifier: TypeAlias = Callable[[str], Awaitable[Caller | None]]

# Asymmetric only: a published key must never serve as an HMAC secret.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]


def own_verifier(
    verify: Callable[[str, Context], Any],
    store: LazyStore | None,
    transport: Transport,
    config: Any = None,
) -> Verifier:
    """The handlers' `verify_bearer_token(token, ctx)`, whose `ctx.db` is read-only."""
    is_async = inspect.iscoroutinefunction(verify)

    def run(token: str) -> Any:
        work = UnitOfWork(store, write=False, has_thread=not is_async)
        try:
            return verify(token, Context(ANONYMOUS.id, (), False, transport, work, _config=config))
        finally:
            work.close()

    async def verifier(token: str) -> Caller | None:
        caller = await (run(token) if is_async else in_thread(run, token))
        if not isinstance(caller, Caller | None):
            raise TypeError("verify_bearer_token must return a Caller or None")
        return caller

    return verifier


@dataclass(frozen=True)
class Jwt:
    """Where an identity provider publishes its keys, and what its tokens must say."""

    jwks_url: str
    issuer: str
    audience: str

    def verifier(self) -> Verifier:
        import jwt

        keys = jwt.PyJWKClient(self.jwks_url, timeout=5)

        def verify(token: str) -> Caller | None:
            try:
                keys.get_signing_keys()  # cached. A fault here is the issuer's, not the token's
            except (jwt.PyJWTError, ValueError) as error:
                raise _no_keys(error) from error
            try:
                claims = jwt.decode(
                    token,
                    keys.get_signing_key_from_jwt(token),
                    algorithms=[*_ALGORITHMS, "EdDSA"],
                    issuer=self.issuer,
                    audience=self.audience,
                    # An issuer whose clock runs a little ahead must not fail every new token.
                    options={"require": ["exp", "iss", "aud", "sub"], "verify_iat": False},
                )
            except (jwt.PyJWKClientConnectionError, json.JSONDecodeError) as error:
                raise _no_keys(error) from error
            except jwt.PyJWTError:
                return None
            scopes = claims.get("scope", claims.get("scp", []))
            listed = scopes.split() if isinstance(scopes, str) else scopes
            return Caller(claims["sub"], listed if isinstance(listed, list) else ())

        return lambda token: in_thread(verify, token)


def _no_keys(error: Exception) -> Refusal:
    log(problem=f"cannot read the JWKS: {error}")
    return Refusal("SERVER_UNAVAILABLE", "Tokens cannot be checked now.")
