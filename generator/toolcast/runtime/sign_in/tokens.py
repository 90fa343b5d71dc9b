"""From a JWT to a caller. Why one is refused goes to the log, and not to its sender."""

import time
from collections.abc import Sequence
from typing import Any

import jwt

from ...schema.values import JsonObject, cut
from .. import limits
from ..context import Caller
from ..log import log
from .keys import Keys


class _BadTokenError(Exception):
    pass


class Tokens:
    """A verifier of one provider's tokens."""

    def __init__(self, keys: Keys, issuer: str, audience: str, scope_claims: Sequence[str]) -> None:
        self._keys = keys
        self._issuer = issuer
        self._audience = audience
        self._scope_claims = scope_claims

    async def __call__(self, token: str) -> Caller | None:
        try:
            header, claims = _unverified(token)
            self._check_claims(claims)  # first, so that a stranger's token fetches no keys
            await self._check_signature(token, header)
        except _BadTokenError as reason:
            log(problem=f"refused a token: {reason}")
            return None
        paths = [*_usual_scope_claims(claims), *self._scope_claims]
        scopes = [scope for path in paths for scope in _words(_at(claims, path))]
        return Caller(claims["sub"], list(dict.fromkeys(scopes)))

    def _check_claims(self, claims: JsonObject) -> None:
        issuer, audience, subject = (claims.get(name) for name in ("iss", "aud", "sub"))
        if issuer != self._issuer:
            raise _BadTokenError(f"{_has('iss', issuer)}, and the issuer is {self._issuer!r}")
        if self._audience not in (audience if isinstance(audience, list) else [audience]):
            raise _BadTokenError(f"{_has('aud', audience)}, and the audience is {self._audience!r}")
        if not (isinstance(subject, str) and subject.strip()):
            raise _BadTokenError(f"{_has('sub', subject)}, so it names no caller")
        now = time.time()
        if (late := now - _moment(claims, "exp")) >= 0:
            raise _BadTokenError(f"it expired {late:.0f} s ago")
        # An issuer whose clock runs a little ahead must not fail every new token.
        if "nbf" in claims and (early := _moment(claims, "nbf") - now) > limits.CLOCK_SKEW_SECONDS:
            raise _BadTokenError(f"its nbf is {early:.0f} s ahead")

    async def _check_signature(self, token: str, header: JsonObject) -> None:
        key_id, algorithm = header.get("kid"), header.get("alg")
        if not (keys := await self._keys.named(key_id)):
            raise _BadTokenError(f"{_has('kid', key_id)}, and the issuer has no such key")
        if not (fitting := [key for key in keys if algorithm in key.algorithms]):
            raise _BadTokenError(f"{_has('alg', algorithm)}, which its key is not for")
        for key in fitting:
            try:
                jwt.PyJWS().decode(token, key.public, key.algorithms)
            except jwt.PyJWTError:
                continue
            return
        raise _BadTokenError("its signature is wrong")


def _unverified(token: str) -> tuple[JsonObject, JsonObject]:
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.PyJWTError, ValueError, RecursionError):
        raise _BadTokenError("it is not a signed JWT") from None
    return parts["header"], parts["payload"]


def _has(claim: str, value: object) -> str:
    return f"it has no {claim}" if value is None else f"its {claim} is {cut(repr(value), 200)}"


def _moment(claims: JsonObject, claim: str) -> float:
    try:
        return float(int(claims[claim]))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise _BadTokenError(f"{_has(claim, claims.get(claim))}, where a time is needed") from None


def _usual_scope_claims(claims: JsonObject) -> list[str]:
    """What the client was granted, which may be less than all that its user may do."""
    if "scope" in claims or "scp" in claims:
        return ["scope" if "scope" in claims else "scp"]
    # Entra lists an application's own permissions as roles. Only then is its ID the subject.
    return ["roles"] if claims.get("oid") == claims["sub"] else []


def _at(claims: Any, path: str) -> Any:
    """A claim by its name, which may be a URL, or by a path such as `realm_access.roles`."""
    if not isinstance(claims, dict):
        return None
    first, _, rest = path.partition(".")
    return claims[path] if path in claims else _at(claims.get(first), rest)


def _words(value: object) -> list[str]:
    listed = value.split() if isinstance(value, str) else value
    return [word for word in listed if isinstance(word, str)] if isinstance(listed, list) else []
