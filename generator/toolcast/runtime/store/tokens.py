"""The row in which replicas keep a refresh token that rotates, and take turns to use it."""

import time

from ...schema.values import JsonObject, dumps, fingerprint, loads
from ..support import limits
from ..support.sealing import sealer_for
from .transaction import Transactions

_READ = "SELECT sealed, leased_until FROM toolcast_tokens WHERE id = :id"
_LEASE = """
    INSERT INTO toolcast_tokens AS t (id, sealed, leased_until) VALUES (:id, '', :until)
    ON CONFLICT (id) DO UPDATE SET leased_until = :until
    WHERE t.sealed = :version AND t.leased_until < :now
    RETURNING id
"""
_REPLACE = """
    UPDATE toolcast_tokens SET sealed = :sealed, leased_until = 0
    WHERE id = :id AND sealed = :version
"""


class TokenRow:
    """It is found by the first token, the operator's setting, and opens only with that.

    Each change names the version that it is based on, and does nothing to any other.
    """

    def __init__(self, transactions: Transactions, first_token: str) -> None:
        self._transactions = transactions
        self._id, self._sealer = fingerprint(["token", first_token]), sealer_for(first_token)

    def read(self) -> tuple[str, JsonObject, bool]:
        """Its version, what it holds, and whether a lease was taken and never given back."""
        with self._transactions(write=False) as transaction:
            sealed, until = transaction.execute(_READ, {"id": self._id}).first() or ("", 0)
        return sealed, loads(self._sealer.decrypt(sealed)) if sealed else {}, until > 0

    def lease(self, version: str) -> bool:
        """False if another has the lease, or has replaced this version."""
        with self._transactions(write=True) as transaction:
            now = time.time()  # only now, as a migration may have come first
            values = {"version": version, "now": now, "until": now + limits.TOKEN_LEASE_SECONDS}
            return bool(transaction.execute(_LEASE, values | {"id": self._id}).all())

    def replace(self, version: str, value: JsonObject) -> None:
        self._end_lease(version, self._sealer.encrypt(dumps(value)))

    def release(self, version: str) -> None:
        self._end_lease(version, version)

    def _end_lease(self, version: str, sealed: str) -> None:
        with self._transactions(write=True) as transaction:
            transaction.execute(_REPLACE, {"id": self._id, "version": version, "sealed": sealed})
