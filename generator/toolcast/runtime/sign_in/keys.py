"""Caches an identity provider's signing keys, to outlast its outages and limit requests to it.

| A token's `kid` is                                      | The answer                  |
|---------------------------------------------------------|-----------------------------|
| Among the known keys                                    | Its signature is checked    |
| Missing from keys that were just fetched to look for it | 401                         |
| Unknown, while fetches fail or pause                    | 503, as it may be a new key |
"""

import asyncio
import contextlib
import math
import time
from concurrent.futures import Future
from typing import Any, NamedTuple

import jwt

from ..support import limits
from ..support.errors import Refusal
from ..support.log import log
from ..support.workers import start_in_thread
from .provider import ProviderError, fetch_keys

_REFRESH_WAIT_SECONDS = 1


class SigningKey(NamedTuple):
    id: object
    public: Any
    algorithms: list[str]


class SigningKeys:
    """The keys of one provider.

    They are fetched again when they grow old, or when a token names one that is not known. After a
    failure or a fetch for an unknown key, fetching pauses for a few seconds.
    """

    def __init__(self, issuer: str, jwks_url: str | None) -> None:
        self._source = issuer, jwks_url
        self._keys: list[SigningKey] = []
        self._fetched_at = -math.inf
        self._has_failed = False
        self._fetch: Future[None] | None = None
        self._paused_until = -math.inf
        self._fetched_for: set[object] = set()
        """The unknown key IDs that the latest fetch was made to look for."""

    async def current(self) -> list[SigningKey]:
        """The keys that may be trusted now. Raises a Refusal if there are none."""
        if self._age > limits.KEYS_FRESH_SECONDS:
            self._ensure_fetch()
            if self._age > limits.KEYS_KEPT_SECONDS:
                await self._wait_for_fetch()
            elif not self._has_failed:  # a key may have been withdrawn since the last call
                await self._wait_for_fetch(_REFRESH_WAIT_SECONDS)
        if self._age > limits.KEYS_KEPT_SECONDS:
            raise self._unavailable()
        return self._keys

    async def matching(self, key_id: object) -> list[SigningKey]:
        """The keys that a token with this `kid` may be signed with, if the provider has any."""
        asked_at = time.monotonic()
        found = _with_id(await self.current(), key_id)
        if found or self._fetched_at >= asked_at:
            return found
        if self._ensure_fetch():
            self._paused_until = time.monotonic() + limits.KEY_FETCH_PAUSE_SECONDS
            self._fetched_for.add(key_id)
        await self._wait_for_fetch()
        # While fetching pauses, a forged ID cannot be told from that of a brand-new key.
        found = _with_id(self._keys, key_id)
        if not found and (self._has_failed or key_id not in self._fetched_for):
            raise self._unavailable()
        return found

    @property
    def _age(self) -> float:
        return time.monotonic() - self._fetched_at

    def _unavailable(self) -> Refusal:
        wait = math.ceil(max(1, self._paused_until - time.monotonic()) * 1000)
        return Refusal("SERVER_UNAVAILABLE", "Tokens cannot be checked now.", retry_after_ms=wait)

    def _ensure_fetch(self) -> bool:
        """Start a fetch, unless one is running already. False if fetching is paused."""
        if self._fetch and not self._fetch.done():
            return True
        if time.monotonic() < self._paused_until:
            return False
        fetch: Future[None] = Future()
        fetch.set_running_or_notify_cancel()  # so that no waiter can cancel it
        # It has a thread and a loop of its own, because setting up TLS takes a while.
        start_in_thread(lambda: asyncio.run(self._run(fetch)))
        self._fetch, self._fetched_for = fetch, set()
        return True

    async def _wait_for_fetch(self, seconds: float | None = None) -> None:
        if self._fetch and not self._fetch.done():
            await asyncio.wait([asyncio.wrap_future(self._fetch)], timeout=seconds)

    async def _run(self, fetch: Future[None]) -> None:
        try:
            async with asyncio.timeout(limits.KEY_FETCH_SECONDS):
                self._keys = _usable(await fetch_keys(*self._source))
            if not self._keys:  # the provider has withdrawn those that were known
                self._fetched_at = -math.inf
                raise ProviderError("it holds no public key for signatures")
            self._fetched_at, self._has_failed = time.monotonic(), False
        except Exception as error:  # whatever it is, it is not the fault of a caller's token
            self._has_failed = True
            self._paused_until = time.monotonic() + limits.KEY_FETCH_PAUSE_SECONDS
            reason = error if isinstance(error, ProviderError) else repr(error)
            log(problem=f"cannot read the JWKS: {reason}")
        finally:
            fetch.set_result(None)


def _with_id(keys: list[SigningKey], key_id: object) -> list[SigningKey]:
    return [key for key in keys if key_id in (None, key.id)]


def _usable(listed: list[Any]) -> list[SigningKey]:
    """The public keys for signatures in a key set. Any other entry is skipped."""
    keys = []
    for entry in listed:
        with contextlib.suppress(
            jwt.PyJWTError, AttributeError, LookupError, TypeError, ValueError
        ):
            if entry.get("use", "sig") == "sig" and (algorithms := _algorithms(entry)):
                public = jwt.PyJWK(entry, algorithms[0]).key
                keys.append(SigningKey(entry.get("kid"), public, algorithms))
    return keys


def _algorithms(entry: dict[str, Any]) -> list[str]:
    """Asymmetric only: a published key must never serve as an HMAC secret."""
    of_kind = {
        "RSA": [f"{family}{bits}" for family in ("RS", "PS") for bits in (256, 384, 512)],
        "P-256": ["ES256"],
        "P-384": ["ES384"],
        "P-521": ["ES512"],
        "Ed25519": ["EdDSA"],
        "Ed448": ["EdDSA"],
    }[entry.get("crv", entry["kty"])]
    return [each for each in of_kind if entry.get("alg", each) == each]
