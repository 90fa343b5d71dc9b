"""Rate limits, counted in fixed windows of time. A caller's first call opens a window."""

import math
import time

from ..contract.tool import RateLimit
from ..support.errors import Refusal
from .transaction import Transaction

_COUNT = """
    INSERT INTO toolcast_windows AS w (id, calls, expires_at) VALUES (:id, 1, :expires_at)
    ON CONFLICT (id) DO UPDATE SET
        calls = CASE WHEN w.expires_at <= :now THEN 1 ELSE w.calls + 1 END,
        expires_at = CASE WHEN w.expires_at <= :now THEN :expires_at ELSE w.expires_at END
    RETURNING calls, expires_at
"""


def count_call(transaction: Transaction, window: str, limit: RateLimit) -> None:
    """Count one call or raise RATE_LIMITED, after which the transaction must be rolled back."""
    now = time.time()
    parameters = {"id": window, "now": now, "expires_at": now + limit.seconds}
    calls, expires_at = transaction.execute(_COUNT, parameters).one()
    if calls > limit.calls:
        message = f"The limit is {limit.calls} calls in {limit.seconds:g} seconds."
        wait = math.ceil((expires_at - now) * 1000) + 1
        raise Refusal("RATE_LIMITED", message, retry_after_ms=wait)
