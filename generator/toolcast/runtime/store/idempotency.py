"""Idempotency keys.

A key is first claimed in a short transaction of its own. A transactional call then locks the
claim's row while its handler runs, and commits the reply with the handler's writes. Whoever gets
that lock and finds no reply therefore knows that nothing has happened. Any other call has only its
deadline to go by, and is never run twice, unless its upstream has keys of its own: such a call is
resumable, and a retry takes it over in place of the table's last row.

| The key's row                      | Means                         | A call with that key      |
|------------------------------------|-------------------------------|---------------------------|
| Is absent or has expired           | The key is new                | Claims it and runs        |
| Has a reply                        | The first call has ended      | Gets that reply           |
| Has no deadline, and is locked     | A transactional call runs     | Waits, then IN_PROGRESS   |
| Has no deadline, and is not locked | That call was rolled back     | Takes the lock and runs   |
| Has a deadline that lies ahead     | Another kind of call runs     | Waits, then IN_PROGRESS   |
| Has a deadline that just passed    | That call may still be ending | Waits, then as below      |
| Has a deadline that has passed     | That call crashed, or is late | Gets OUTCOME_UNKNOWN      |
"""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from .. import limits
from ..contract import Idempotency
from ..errors import Refusal, SetupError, StoreUnavailableError
from ..log import outage
from .transaction import Transaction

_FIND = "SELECT fingerprint, reply, deadline, expires_at FROM toolcast_keys WHERE id = :id"
_CLAIM = """
    INSERT INTO toolcast_keys (id, fingerprint, deadline, expires_at)
    VALUES (:id, :fingerprint, :deadline, :expires_at) ON CONFLICT (id) DO NOTHING RETURNING id
"""
_PENDING = "SELECT id FROM toolcast_keys WHERE id = :id AND reply IS NULL"
_RECORD = """
    UPDATE toolcast_keys SET reply = :reply, fingerprint = :fingerprint, expires_at = :expires_at
    WHERE id IN ({pending})
"""
_TAKE_OVER = """
    UPDATE toolcast_keys SET deadline = :deadline
    WHERE id = :id AND reply IS NULL AND deadline < :now RETURNING id
"""
# This ends a resumable claim's fingerprint, as the spec may have been different at the time.
_RESUMABLE = "+"
_POLL_SECONDS = 0.02


class Transactions(Protocol):
    def __call__(
        self, *, write: bool, durable: bool = True
    ) -> contextlib.AbstractContextManager[Transaction]: ...


@dataclass
class Key:
    transactions: Transactions
    id: str
    fingerprint: str
    """The hash of this call's arguments."""
    equivalents: Iterable[str]
    """Other hashes that an earlier call with the same arguments may have stored."""
    trait: Idempotency
    timeout: float
    on_claim: list[Callable[[Transaction], None]]
    """These run in the transaction that claims the key. If one raises, the key stays free."""
    is_resumable: bool = False
    is_resumed: bool = False
    """Whether this call took the key over from one whose outcome is unknown."""
    _seems_new: bool = False
    _claim_found: Any = None

    @property
    def transactional(self) -> bool:
        return self.trait.transactional

    @property
    def _patience(self) -> float:
        return min(limits.DUPLICATE_WAIT_SECONDS, self.timeout / 2)

    def recorded(self) -> str | None:
        """The reply of an earlier call with this key, if there is one yet."""
        found = self._find()
        self._seems_new = found is None
        if found is None or found.reply is None:
            self._claim_found = found
            return None
        self._check_arguments(found)
        return str(found.reply)

    def refuse_if_taken(self) -> None:
        """After `recorded`, raise what `acquire` would, where no lock is needed to tell."""
        if (found := self._claim_found) and found.deadline is not None:
            self._check_arguments(found)
            if found.deadline >= time.time():
                raise Refusal("IN_PROGRESS")
            self._check_resumable(found)

    def acquire(self, begin: Callable[[], Transaction]) -> str | None:
        """The recorded reply, or None once this call has the sole right to run."""
        give_up = time.monotonic() + self._patience
        for attempt in itertools.count():
            is_last = attempt and time.monotonic() > give_up
            found = None if self._seems_new and not attempt else self._find()
            if found and found.reply is not None:
                self._check_arguments(found)
                return str(found.reply)
            if found and (found.deadline is not None or not self.transactional):
                self._check_arguments(found)
                # A call that has only just run out of time may be about to give the key back.
                grace = 0 if is_last or self.is_resumable else limits.COMMIT_WAIT_SECONDS
                is_over = found.deadline is None or found.deadline + grace < time.time()
                if is_over and self._take_over(found):
                    return None
            else:
                claimed = not found and self._claim()
                if claimed and not self.transactional:
                    return None
                if (claimed or found) and self._lock(begin(), is_first=claimed):
                    return None
            if is_last:
                break
            time.sleep(_POLL_SECONDS if found else 0)
        if found:
            self._check_arguments(found)
        raise Refusal("IN_PROGRESS")

    def record(self, transaction: Transaction, reply: str) -> None:
        values = {
            "id": self.id,
            "reply": reply,
            "fingerprint": self.fingerprint,
            "expires_at": time.time() + self.trait.ttl,
        }
        transaction.execute(_RECORD.format(pending=self._pending(transaction)), values)

    def record_alone(self, reply: str) -> None:
        self._try(lambda transaction: self.record(transaction, reply))

    def record_instead(self, transaction: Transaction, reply: str) -> bool:
        """Commit an error in place of the call's writes, before any duplicate can get the lock."""
        try:
            transaction.undo()
            self.record(transaction, reply)
            transaction.commit()
        except (Refusal, SetupError):  # the transaction is gone
            return False
        return True

    def release(self) -> None:
        """Give the key back, as nothing has happened."""
        self._change("DELETE FROM toolcast_keys")

    def mark_unknown(self) -> None:
        self._change("UPDATE toolcast_keys SET deadline = 0")

    def _pending(self, transaction: Transaction) -> str:
        # A row that is locked belongs to a retry that has taken the key over.
        return _PENDING + (transaction.row_lock if self.transactional else "")

    def _change(self, statement: str) -> None:
        self._try(
            lambda transaction: transaction.execute(
                f"{statement} WHERE id IN ({self._pending(transaction)})", {"id": self.id}
            )
        )

    def _try(self, change: Callable[[Transaction], object]) -> None:
        """If this fails the claim stays as it is, which is always safe."""
        try:
            with self.transactions(write=True) as transaction:
                change(transaction)
        except StoreUnavailableError as error:
            outage(error)

    def _find(self) -> Any:
        with self.transactions(write=False) as transaction:
            found = transaction.execute(_FIND, {"id": self.id}).one_or_none()
        if found and found.expires_at < time.time():
            with self.transactions(write=True, durable=False) as transaction:
                transaction.execute(
                    "DELETE FROM toolcast_keys WHERE id = :id AND expires_at < :now",
                    {"id": self.id, "now": time.time()},
                )
            return None
        return found

    def _check_arguments(self, found: Any) -> None:
        stored = found.fingerprint.removesuffix(_RESUMABLE)
        if stored != self.fingerprint and stored not in self.equivalents:
            raise Refusal("IDEMPOTENCY_CONFLICT")

    def _check_resumable(self, found: Any) -> None:
        if not (self.is_resumable and found.fingerprint.endswith(_RESUMABLE)):
            raise Refusal("OUTCOME_UNKNOWN")

    def _take_over(self, found: Any) -> bool:
        """False if another retry got there first."""
        self._check_resumable(found)
        values = {"id": self.id, "now": time.time(), "deadline": time.time() + self.timeout}
        with self.transactions(write=True) as transaction:
            self.is_resumed = bool(transaction.execute(_TAKE_OVER, values).all())
        return self.is_resumed

    def _claim(self) -> bool:
        deadline = time.time() + self.timeout
        values = {
            "id": self.id,
            "fingerprint": self.fingerprint + (_RESUMABLE if self.is_resumable else ""),
            "deadline": None if self.transactional else deadline,
            "expires_at": deadline + self.trait.ttl,
        }
        # Losing a transactional claim loses nothing, so that one need not wait for the disk.
        with self.transactions(write=True, durable=not self.transactional) as transaction:
            transaction.wait = self._patience
            try:
                claimed = bool(transaction.execute(_CLAIM, values).all())
            except StoreUnavailableError:
                if self._find():  # SQLite's one write lock is held by this key's first call
                    return False
                raise
            for step in self.on_claim if claimed else ():
                step(transaction)
            return claimed

    def _lock(self, transaction: Transaction, *, is_first: bool) -> bool:
        transaction.wait = limits.LOCK_WAIT_SECONDS if is_first else 10 * _POLL_SECONDS
        try:
            if transaction.execute(self._pending(transaction), {"id": self.id}).all():
                transaction.checkpoint(self.timeout + limits.COMMIT_WAIT_SECONDS)
                return True
        except StoreUnavailableError:
            if is_first:
                raise
        transaction.restart()
        return False
