"""Deletes rows whose `expires_at` has passed."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .transaction import Transaction

_ROWS = 1000


def delete_expired(transaction: "Transaction", table: str) -> None:
    """It takes only so many at once, and waits for no row that another transaction holds."""
    transaction.execute(
        f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} "
        f"WHERE expires_at < :now LIMIT {_ROWS}{transaction.row_lock})",
        {"now": time.time()},
    )
