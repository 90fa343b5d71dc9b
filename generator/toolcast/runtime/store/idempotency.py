"""Idempotency keys, which keep a repeated call from running twice.

A key is first claimed in a short transaction of its own. A transactional call then locks the
claim's row while its handler runs, and commits the reply with the handler's writes. Whoever gets
that lock and finds no reply therefore knows that nothing has happened.

Any other call holds no lock, so only its deadline shows whether it may still be running. It is
never run twice, unless it is *resumable*, which means that its upstream has idempotency keys too.
Then a retry takes over the key and runs, where the table's last row says OUTCOME_UNKNOWN.

`attempts.py` is about a call whose one effect is a transaction in another database.

A row is found by `key_hash`, which no setting affects, or by `id`. That also covers the upstream,
and is all that rows and replicas of earlier releases have. A reply may hold a credential, so it is
sealed with the key itself, of which the store has only hashes.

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
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from ..contract.tool import Idempotency
from ..support import limits
from ..support.errors import Refusal, SetupError, StoreUnavailableError
from ..support.log import log_outage
from ..support.sealing import Sealer
from .attempts import UNFINISHED, Outcome, new_attempt, sealed_pending, settle
from .transaction import Transaction, Transactions

_FIND = """
    SELECT id, api, fingerprint, origin, sent_key, reply, deadline, expires_at, attempt, pending
    FROM toolcast_keys WHERE id IN (:id, :key_hash) OR key_hash = :key_hash
"""
_CLAIM = """
    INSERT INTO toolcast_keys
        (id, key_hash, api, fingerprint, origin, sent_key, deadline, expires_at, attempt)
    VALUES (:id, :key_hash, :api, :fingerprint, :origin, :sent_key, :deadline, :expires_at,
        NULLIF(:attempt, ''))
    ON CONFLICT DO NOTHING RETURNING id
"""
# A transactional call may take over a row that was claimed for other arguments.
_END = """
    UPDATE toolcast_keys
    SET {change}, fingerprint = :fingerprint, origin = :origin, expires_at = :expires_at
    WHERE id IN ({unfinished})
"""
_TAKE_OVER = """
    UPDATE toolcast_keys SET deadline = :deadline
    WHERE id = :id AND reply IS NULL AND deadline < :now RETURNING id
"""
_END_DEADLINE = """
    UPDATE toolcast_keys SET deadline = 0 WHERE id = :id AND reply IS NULL AND deadline IS NOT NULL
"""
_POLL_SECONDS = 0.02


class Origin(Protocol):
    """What a key's row notes about the call that made it."""

    fingerprint: str
    """The hash of its arguments."""

    @property
    def notes(self) -> str: ...

    def key_to_send(self, row_id: str) -> str:
        """The key for an upstream that has idempotency keys too."""

    def check(self, hashed: str, notes: str | None, *, acted_on_store_alone: bool) -> None:
        """Raise IDEMPOTENCY_CONFLICT unless a row with these was made by the same call."""


@dataclass
class Key:
    """One call's idempotency key. Call `recorded`, then `acquire`, then record or release it."""

    transactions: Transactions
    id: str
    key_hash: str
    api: str
    """For a tool with `http`, a hash of its API's URL. Each such API has keys of its own."""
    origin: Origin
    sealer: Sealer
    trait: Idempotency
    timeout: float
    on_claim: list[Callable[[Transaction], None]]
    """These run in the transaction that claims the key. If one raises, the key stays free."""
    sent_key: str | None = None
    """What the upstream is sent as its own idempotency key, if it takes one."""
    is_resumed: bool = False
    """Whether this call took the key over from one whose outcome is unknown."""
    attempt: str = ""
    """Names this call in the key's row, if it commits only after `note_commit`."""
    outcome_of: Callable[[str], Outcome] = lambda _: None
    """Asks another database about the receipt of a transaction."""
    _may_yet_commit: bool = False
    """Whether the attempt that was last found may still end in either way."""
    _goes_on: bool = False
    """Whether this call only goes on with the work that the key's first call has begun."""
    _was_absent: bool = False
    _unfinished_row: Any = None

    @property
    def transactional(self) -> bool:
        """Whether the call holds its row's lock. `note_commit` ends that."""
        return self.trait.transactional and not self.attempt

    @property
    def is_resumable(self) -> bool:
        return self.sent_key is not None

    @property
    def _wait_seconds(self) -> float:
        """How long a duplicate waits for the first call to end."""
        return min(limits.DUPLICATE_WAIT_SECONDS, self.timeout / 2)

    def recorded(self) -> str | None:
        """The reply of an earlier call with this key, if there is one yet."""
        found = self._find()
        self._was_absent = found is None
        if found is None or found.reply is None:
            self._unfinished_row = found
            return None
        return self._reply_in(found)

    def refuse_if_taken(self) -> None:
        """After `recorded`, raise the error that `acquire` would, if the key's row shows it."""
        if (found := self._unfinished_row) and found.deadline is not None:
            self._check_origin(found)
            if found.deadline >= time.time() or self._may_yet_commit:
                raise Refusal("IN_PROGRESS")
            self._check_resumable(found)

    def mark_first_call_dead(self, *, goes_on: bool) -> None:
        """After `recorded`, end the first call's deadline, so that this one does not wait for it.

        With `goes_on`, this call continues that one's work from a checkpoint, and repeats nothing.
        """
        self._goes_on = goes_on
        if self._unfinished_row:
            with self.transactions(write=True) as transaction:
                transaction.execute(_END_DEADLINE, {"id": self.id})

    def acquire(self, begin: Callable[[], Transaction]) -> str | None:
        """Claim the key, and return None. If another call got there first, return its reply.

        It raises a Refusal if there is no reply and this call may not run. `begin` gives the call's
        own transaction, in which a transactional call locks the key's row.
        """
        give_up = time.monotonic() + self._wait_seconds
        for turn in itertools.count():
            is_last = turn > 0 and time.monotonic() > give_up
            found = None if turn == 0 and self._was_absent else self._find()
            if found and found.reply is not None:
                return self._reply_in(found)
            if found and (found.deadline is not None or not self.transactional):
                self._check_origin(found)
                # A call that has only just run out of time may be about to give the key back.
                grace = 0 if is_last or self.is_resumable else limits.COMMIT_WAIT_SECONDS
                is_over = found.deadline is None or found.deadline + grace < time.time()
                if is_over and not self._may_yet_commit and self._take_over(found):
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
            self._check_origin(found)
        raise Refusal("IN_PROGRESS")

    def record(self, transaction: Transaction, reply: str, *, acted_outside: bool = False) -> None:
        """Store the reply as a part of the given transaction.

        With `acted_outside`, the row gets a deadline, as that of a call that is not transactional.
        """
        sealed = self.sealer.encrypt(reply.encode())
        change = "reply = :reply, pending = NULL" + ", deadline = 0" * acted_outside
        self._end(transaction, change, reply=sealed)

    def note_commit(self, receipt: str, reply: str, holding_lock: Transaction | None) -> None:
        """Durably note a transaction that is about to commit elsewhere, and the reply if it does.

        A transactional call gives its own transaction, and is an ordinary call afterwards.
        """
        change = "attempt = :new, pending = :pending, deadline = COALESCE(deadline, :deadline)"
        pending, new = sealed_pending(self.sealer, receipt, reply), self.attempt or new_attempt()
        with contextlib.ExitStack() as own:
            transaction = holding_lock or own.enter_context(self.transactions(write=True))
            deadline = time.time() + self.timeout
            if not self._end(transaction, change, new=new, pending=pending, deadline=deadline):
                raise Refusal("IN_PROGRESS")  # it was too slow, and a retry has the key now
            if holding_lock:
                transaction.commit()
        self.attempt = new

    def _finish_attempt(self, found: Any) -> bool:
        """False if it is not known how that earlier attempt has ended."""
        self._check_origin(found)
        outcome = settle(found, self.sealer, self.outcome_of, self.transactions)
        self._may_yet_commit = outcome == "in progress"
        return outcome in ("committed", "aborted")

    def _reply_in(self, found: Any) -> str:
        self._check_origin(found)
        is_sealed = not found.reply.startswith("{")  # earlier releases stored plain JSON
        return self.sealer.decrypt(found.reply).decode() if is_sealed else str(found.reply)

    def _end(self, transaction: Transaction, change: str, **values: object) -> bool:
        statement = _END.format(change=change, unfinished=self._select_unfinished(transaction))
        row = self._own_row | {
            "fingerprint": self.origin.fingerprint,
            "origin": self.origin.notes,
            "expires_at": time.time() + self.trait.ttl,
        }
        return bool(transaction.execute(statement, row | values).rowcount)

    def record_and_commit(self, reply: str) -> None:
        """Store the reply in a transaction of its own."""
        self._try_to_write(lambda transaction: self.record(transaction, reply))

    def record_instead(self, transaction: Transaction, reply: str | None) -> bool:
        """Undo the call's writes and commit an error reply, all without giving up the lock.

        None in place of a reply says that the call's outcome is unknown.
        """
        try:
            transaction.undo()
            if reply is None:
                self._end(transaction, "deadline = 0")
            else:
                self.record(transaction, reply)
            transaction.commit()
        except (Refusal, SetupError):  # the transaction is gone
            return False
        return True

    def release(self) -> None:
        """Give the key back, as nothing has happened."""
        self._change_if_unfinished("DELETE FROM toolcast_keys", self._unless_unknown)

    def mark_unknown(self) -> None:
        """Put the claim's deadline in the past, so that a retry does not wait for it."""
        self._change_if_unfinished("UPDATE toolcast_keys SET deadline = 0")

    @property
    def _unless_unknown(self) -> str:
        """A transactional call's row gets a deadline only if it may have acted outside."""
        return " AND deadline IS NULL" if self.transactional else ""

    @property
    def _own_row(self) -> dict[str, object]:
        return {"id": self.id, "attempt": self.attempt}

    def _select_unfinished(self, transaction: Transaction, condition: str = "") -> str:
        """The SQL that selects the key's row, if it has no reply yet."""
        # A row that is locked belongs to a retry that has taken the key over.
        lock = transaction.row_lock if self.transactional else ""
        return f"SELECT id FROM toolcast_keys WHERE {UNFINISHED}{condition}{lock}"

    def _change_if_unfinished(self, statement: str, condition: str = "") -> None:
        def change(transaction: Transaction) -> None:
            unfinished = self._select_unfinished(transaction, condition)
            transaction.execute(f"{statement} WHERE id IN ({unfinished})", self._own_row)

        self._try_to_write(change)

    def _try_to_write(self, change: Callable[[Transaction], object]) -> None:
        """If the store is down, the claim stays as it is, which is always safe."""
        try:
            with self.transactions(write=True) as transaction:
                change(transaction)
        except StoreUnavailableError as error:
            log_outage(error)

    def _find(self) -> Any:
        """The key's row, or None. One that has expired is deleted, and an attempt is settled."""
        values = {"id": self.id, "key_hash": self.key_hash}
        while True:
            with self.transactions(write=False) as transaction:
                rows = transaction.execute(_FIND, values).all()
            rows = [row for row in rows if not self.api or row.api in ("", self.api)]
            if not rows:
                return None
            # A store from release 0.2 may have a row for each upstream.
            found = next((row for row in rows if row.id == self.id), rows[0])
            if found.expires_at >= time.time():
                self.id, self._may_yet_commit = found.id, False
                if found.attempt and found.reply is None and self._finish_attempt(found):
                    continue
                return found
            with self.transactions(write=True, durable=False) as transaction:
                transaction.execute(
                    "DELETE FROM toolcast_keys WHERE id = :id AND expires_at < :now",
                    {"id": found.id, "now": time.time()},
                )

    def _check_origin(self, found: Any) -> None:
        if self._goes_on:  # its job has shown that it is the same work
            return
        self.origin.check(
            found.fingerprint, found.origin, acted_on_store_alone=found.deadline is None
        )

    def _check_resumable(self, found: Any) -> None:
        # An API that has forgotten its key would do the write again.
        claimed_at = found.expires_at - self.trait.ttl - self.timeout
        is_recent = time.time() < claimed_at + limits.RESEND_SECONDS
        # The key covers the arguments, so with another it would not be the same request.
        is_same = self.is_resumable and found.sent_key in (self.sent_key, found.id)
        if not (self._goes_on or (is_same and is_recent)):
            raise Refusal("OUTCOME_UNKNOWN")

    def _take_over(self, found: Any) -> bool:
        """Take the key from a call that is past its deadline. False if another retry was first."""
        self._check_resumable(found)
        self.sent_key = found.sent_key
        values = {"id": self.id, "now": time.time(), "deadline": time.time() + self.timeout}
        with self.transactions(write=True) as transaction:
            self.is_resumed = bool(transaction.execute(_TAKE_OVER, values).all())
        return self.is_resumed

    def _claim(self) -> bool:
        """Insert the key's row. False if another call was first."""
        deadline = time.time() + self.timeout
        values = self._own_row | {
            "key_hash": self.key_hash,
            "api": self.api,
            "fingerprint": self.origin.fingerprint,
            "origin": self.origin.notes,
            "sent_key": self.sent_key,
            "deadline": None if self.transactional else deadline,
            "expires_at": deadline + self.trait.ttl,
        }
        # Losing a transactional claim loses nothing, so that one need not wait for the disk.
        with self.transactions(write=True, durable=not self.transactional) as transaction:
            transaction.wait = self._wait_seconds
            try:
                claimed = bool(transaction.execute(_CLAIM, values).all())
            except StoreUnavailableError:
                if self._find():  # SQLite's one write lock is held by this key's first call
                    return False
                raise
            if claimed:
                for step in self.on_claim:
                    step(transaction)
            return claimed

    def _lock(self, transaction: Transaction, *, is_first: bool) -> bool:
        """Lock the key's row. False if another call holds it, or has recorded a reply."""
        transaction.wait = limits.LOCK_WAIT_SECONDS if is_first else 10 * _POLL_SECONDS
        try:
            unfinished = self._select_unfinished(transaction, self._unless_unknown)
            if transaction.execute(unfinished, self._own_row).all():
                transaction.checkpoint()
                return True
        except StoreUnavailableError:
            if is_first:
                raise
        transaction.restart()
        return False
