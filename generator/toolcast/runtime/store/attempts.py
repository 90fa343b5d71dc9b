"""How a retry learns what became of a call whose one effect is a transaction in another database.

Such a call names its `attempt` in its key's row. Before it commits, it adds its reply and the
transaction's receipt, as `pending`. It cannot commit without that, so a retry can always tell what
happened, if the database can.

| With `attempt`, and no reply          | A call with that key                             |
|---------------------------------------|--------------------------------------------------|
| Nothing is pending                    | Waits. After the deadline, deletes the row; runs |
| The transaction has committed         | Records the pending reply, and gets it           |
| It was rolled back                    | Deletes the row and runs                         |
| It is still open                      | Waits, then IN_PROGRESS                          |
| The database cannot say, as in SQLite | Goes by the table in `idempotency.py`            |
"""

import os
import time
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ...schema.values import dumps, loads
from ..support.sealing import Sealer
from .transaction import Transactions

# A call that is late must not change the row of an attempt that has taken its place.
UNFINISHED = "id = :id AND reply IS NULL AND COALESCE(attempt, '') = :attempt"

Outcome: TypeAlias = Literal["committed", "aborted", "in progress"] | None
"""How a transaction in another database has ended. None if that cannot be known."""


def new_attempt() -> str:
    return os.urandom(16).hex()


def sealed_pending(sealer: Sealer, receipt: str, reply: str) -> str:
    return sealer.encrypt(dumps([receipt, reply]))


def settle(
    found: Any, sealer: Sealer, outcome_of: Callable[[str], Outcome], transactions: Transactions
) -> Outcome:
    """Record the reply of an attempt that has committed. If it never will, delete its row."""
    outcome: Outcome = "aborted" if found.deadline < time.time() else "in progress"
    if found.pending:
        receipt, reply = loads(sealer.decrypt(found.pending))
        outcome = outcome_of(receipt)
    row = {"id": found.id, "attempt": found.attempt}
    if outcome == "committed":
        row["reply"] = sealer.encrypt(reply.encode())
        change = f"UPDATE toolcast_keys SET reply = :reply, pending = NULL WHERE {UNFINISHED}"
    elif outcome == "aborted":
        unchanged = "" if found.pending else " AND pending IS NULL"
        change = f"DELETE FROM toolcast_keys WHERE {UNFINISHED}{unchanged}"
    else:
        return outcome
    with transactions(write=True) as transaction:
        transaction.execute(change, row)
    return outcome
