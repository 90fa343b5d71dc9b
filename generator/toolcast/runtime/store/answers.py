"""Carries a user's answer from the replica that it reaches to the replica that waits for it.

A row is found by the question's `address`, and sealed with it. Only the one who asks adds a row,
so answers that nobody waits for cannot fill the store.
"""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...schema.values import JsonObject, dumps, fingerprint, loads
from ..support import limits
from ..support.sealing import sealer_for
from .database import Database
from .expiry import delete_expired

if TYPE_CHECKING:
    from .transaction import Transactions

_OPEN = "INSERT INTO toolcast_answers (id, expires_at) VALUES (:id, :expires_at)"
_FILL = "UPDATE toolcast_answers SET answer = :answer WHERE id = :id AND answer IS NULL"
_CLOSE = "DELETE FROM toolcast_answers WHERE id = :id RETURNING answer"
_ANSWERED = "SELECT id FROM toolcast_answers WHERE id IN :ids AND answer IS NOT NULL"


def are_answered(db: Database, row_ids: list[str]) -> Iterable[str]:
    """The watcher's check."""
    return db.execute(_ANSWERED, {"ids": row_ids}).scalars()


class AnswerRow:
    def __init__(self, transactions: "Transactions", address: str) -> None:
        self._transactions = transactions
        self.id, self._sealer = fingerprint(["answer", address]), sealer_for("answer", address)

    def open(self) -> None:
        with self._transactions(write=True, durable=False) as transaction:
            delete_expired(transaction, "toolcast_answers")
            expires_at = time.time() + 2 * limits.QUESTION_SECONDS
            transaction.execute(_OPEN, {"id": self.id, "expires_at": expires_at})

    def fill(self, answer: JsonObject | None) -> bool:
        """False if nobody waits for it. None stands for a client's error."""
        values = {"id": self.id, "answer": self._sealer.encrypt(dumps(answer))}
        with self._transactions(write=True, durable=False) as transaction:
            return bool(transaction.execute(_FILL, values).rowcount)

    def close(self) -> JsonObject | None:
        """Delete the row, and return the answer if one has come."""
        with self._transactions(write=True, durable=False) as transaction:
            sealed = transaction.execute(_CLOSE, {"id": self.id}).scalar()
        answer: JsonObject | None = sealed and loads(self._sealer.decrypt(sealed))
        return answer
