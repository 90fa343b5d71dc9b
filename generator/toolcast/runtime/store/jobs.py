"""The rows of jobs. A row's texts are sealed with its job's ID, of which the store has a hash.

The process that runs a job renews a lease on its row. A lease that is over does not yet show that
the process has died, since the store may have been down or locked. So it is first put in doubt,
which shows that the store takes writes again, and the process gets a last chance to renew it.

| `lease`  | Once `leased_until` has passed, a look at the job |
|----------|---------------------------------------------------|
| held     | Puts it in doubt                                  |
| doubted  | Takes the job over, and counts a death            |
| returned | Takes the job over. Its process has let go of it  |
"""

import os
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ...schema.values import JsonObject, dumps, fingerprint, loads
from ..support import limits
from ..support.errors import Refusal
from ..support.sealing import Sealer, sealer_for
from .database import Database
from .expiry import delete_expired

if TYPE_CHECKING:
    from .transaction import Transaction, Transactions

Status: TypeAlias = Literal["working", "asking", "done", "failed", "cancelled"]

_SEALED = ("message", "checkpoint", "details", "reply")
_IS_OVER = "toolcast_jobs.status NOT IN ('working', 'asking') OR toolcast_jobs.expires_at < :now"
_IS_HELD = "runner = :was AND status IN ('working', 'asking')"
_USAGE = """
    SELECT COUNT(CASE WHEN status = 'working' AND leased_until >= :now THEN 1 END), COUNT(*),
        COALESCE(SUM(size), 0)
    FROM toolcast_jobs WHERE owner = :owner AND id != :id AND expires_at >= :now
"""
_DROP_OLDEST_SEEN = """
    DELETE FROM toolcast_jobs WHERE id IN (
        SELECT id FROM toolcast_jobs WHERE owner = :owner AND is_seen
        ORDER BY updated_at LIMIT 1{lock}
    )
"""
_RENEW = """
    UPDATE toolcast_jobs SET lease = 'held', leased_until = :until
    WHERE id = :id AND runner = :runner AND status = 'working' AND lease != 'returned'
    RETURNING must_stop
"""
_UNCHANGED = """
    SELECT id FROM toolcast_jobs WHERE id IN :ids AND status = 'working' AND leased_until >= :now
"""


def _new_runner() -> str:
    return os.urandom(16).hex()


def _lease_end() -> float:
    return time.time() + limits.JOB_LEASE_SECONDS


@dataclass(kw_only=True, repr=False, eq=False)
class StoredJob:
    """A job as its row has it. Times are Unix seconds."""

    id: str
    owner: str
    tool: str
    claims: str
    """A hash of what its tool took from the caller's token, such as their organisation."""
    expires_at: float
    status: Status = "working"
    runner: str = field(default_factory=_new_runner)
    """Names one run of it. Only that run may change the row."""
    lease: Literal["held", "doubted", "returned"] = "held"
    leased_until: float = field(default_factory=_lease_end)
    deaths: int = 0
    size: int = 0
    must_stop: bool = False
    is_seen: bool = False
    """Whether its caller has been given its end, so that it may make room for another."""
    created_at: float = field(default_factory=time.time)
    updated_at: float = field(default_factory=time.time)
    message: str | None = None
    checkpoint: Any = None
    """Where its back end can go on from."""
    details: JsonObject | None = None
    """All that it takes to run it again. None once it has ended."""
    reply: str | None = None
    """The record of the reply that it ended with."""

    @property
    def is_open(self) -> bool:
        return self.status in ("working", "asking")

    @cached_property
    def row_id(self) -> str:
        return _row_id(self.id)


def _sealer(job_id: str) -> Sealer:
    return sealer_for("job", job_id)


def _row_id(job_id: str) -> str:
    return fingerprint(["job", job_id])


def need_a_look(db: Database, row_ids: list[str]) -> Iterable[str]:
    """The watcher's check: of these jobs, those that are not being worked on."""
    unchanged = db.execute(_UNCHANGED, {"ids": row_ids, "now": time.time()}).scalars()
    return set(row_ids).difference(unchanged)


class JobTable:
    """A method that changes a row changes the StoredJob too. It returns False if it came late."""

    def __init__(self, transactions: "Transactions") -> None:
        self._transactions = transactions

    def add(self, job: StoredJob, steps: Iterable[Callable[["Transaction"], None]] = ()) -> bool:
        """False if a job with its ID is still open, unless this one is done already.

        `steps` run in the same transaction. If one raises, there is no job.
        """
        columns = _columns(job, {each.name: getattr(job, each.name) for each in fields(job)})
        job.size = columns["size"] = _size(columns)
        replaced = ", ".join(f"{name} = excluded.{name}" for name in columns)
        statement = (
            f"INSERT INTO toolcast_jobs ({', '.join(columns)}) VALUES (:{', :'.join(columns)}) "
            f"ON CONFLICT (id) DO UPDATE SET {replaced} "
            f"WHERE excluded.status = 'done' OR {_IS_OVER} RETURNING id"
        )
        with self._transactions(write=True) as transaction:
            delete_expired(transaction, "toolcast_jobs")
            _make_room(transaction, job)
            if not transaction.execute(statement, columns | {"now": time.time()}).all():
                return False
            for step in steps:
                step(transaction)
        return True

    def read(self, job_id: str, owner: str) -> StoredJob | None:
        """None if it is unknown or another's. It may have expired."""
        statement = "SELECT * FROM toolcast_jobs WHERE id = :id AND owner = :owner"
        with self._transactions(write=False) as transaction:
            found = transaction.execute(statement, {"id": _row_id(job_id), "owner": owner})
            row = found.mappings().first()
        if row is None:
            return None
        sealer = _sealer(job_id)
        opened = {name: loads(sealer.decrypt(row[name])) for name in _SEALED if row[name]}
        members: JsonObject = {each.name: row[each.name] for each in fields(StoredJob)}
        members.update(opened, id=job_id)
        return StoredJob(**members)

    def prune(self) -> None:
        with self._transactions(write=True, durable=False) as transaction:
            delete_expired(transaction, "toolcast_jobs")

    def renew(self, jobs: Collection[tuple[StoredJob, str | None]]) -> list[StoredJob]:
        """Renew leases and store messages. It returns the jobs that another run has taken."""
        lost = []
        with self._transactions(write=True, durable=False) as transaction:
            for job, message in jobs:
                values = {"id": job.row_id, "runner": job.runner, "until": _lease_end()}
                if (row := transaction.execute(_RENEW, values).first()) is None:
                    lost.append(job)
                    continue
                job.must_stop = bool(row.must_stop)
                if message != job.message:
                    _update(transaction, job, _IS_HELD, {"message": message})
        for job, message in jobs:
            job.message = message
        return lost

    def change(self, job: StoredJob, **values: Any) -> bool:
        """Change the row for the run that holds it."""
        return self._change(job, _IS_HELD, values)

    def end(self, job: StoredJob, status: Status, ttl: float, **values: Any) -> bool:
        """A result is true whichever run it comes from, even one that was taken for dead."""
        condition = "status != 'done'" if status == "done" else _IS_HELD
        ended = {"status": status, "expires_at": time.time() + ttl, "message": None}
        cleared = {"checkpoint": None, "details": None, "reply": None}
        return self._change(job, condition, ended | cleared | values)

    def doubt(self, job: StoredJob) -> bool:
        values = {"lease": "doubted", "leased_until": time.time() + limits.JOB_DOUBT_SECONDS}
        return self._change(job, "lease = 'held' AND leased_until < :now", values, wait=0.5)

    def take(self, job: StoredJob, seconds: float) -> bool:
        """Take over a job that waits for an answer or has no process, for this long at most."""
        is_free = "status = 'working' AND lease != 'held' AND leased_until < :now"
        has_died = job.status == "working" and job.lease == "doubted"
        condition = "status = 'asking'" if job.status == "asking" else is_free
        values = {"status": "working", "runner": _new_runner(), "deaths": job.deaths + has_died}
        values |= {"lease": "held", "leased_until": _lease_end()}
        values["expires_at"] = time.time() + seconds
        return self._change(job, f"runner = :was AND {condition}", values)

    def ask_to_stop(self, job: StoredJob) -> bool:
        return self._change(job, "status IN ('working', 'asking')", {"must_stop": True})

    def mark_seen(self, job: StoredJob) -> bool:
        return self._change(job, "runner = :was", {"is_seen": True}, wait=0.1)

    def delete(self, job: StoredJob) -> None:
        statement = "DELETE FROM toolcast_jobs WHERE id = :id AND runner = :runner"
        with self._transactions(write=True) as transaction:
            transaction.execute(statement, {"id": job.row_id, "runner": job.runner})

    def _change(
        self, job: StoredJob, condition: str, values: JsonObject, wait: float | None = None
    ) -> bool:
        with self._transactions(write=True) as transaction:
            transaction.wait = wait or transaction.wait
            is_changed = _update(transaction, job, condition, values)
        if is_changed:
            vars(job).update(values)
        return is_changed


def _update(transaction: "Transaction", job: StoredJob, condition: str, values: JsonObject) -> bool:
    if values.keys() & {"status", "message"}:
        values["updated_at"] = time.time()
    columns = _columns(job, values)
    if "details" in columns:
        columns["size"] = _size(columns)
    changes = ", ".join(f"{name} = :{name}" for name in columns)
    statement = f"UPDATE toolcast_jobs SET {changes} WHERE id = :id AND {condition}"
    row = {"was": job.runner, "now": time.time()}
    return bool(transaction.execute(statement, columns | row).rowcount)


def _columns(job: StoredJob, values: JsonObject) -> JsonObject:
    present = (name for name in _SEALED if values.get(name) is not None)
    sealed = {name: _sealer(job.id).encrypt(dumps(values[name])) for name in present}
    return values | sealed | {"id": job.row_id}


def _size(columns: JsonObject) -> int:
    return sum(len(columns.get(name) or "") for name in _SEALED)


def _make_room(transaction: "Transaction", job: StoredJob) -> None:
    """Keep a caller within their limits. An end that they have not been given is never dropped."""
    values = {"owner": job.owner, "id": job.row_id, "now": time.time()}
    if transaction.dialect == "postgresql":  # SQLite's write lock does this already
        transaction.execute("SELECT pg_advisory_xact_lock(hashtext(:owner))", values)
    drop_one = _DROP_OLDEST_SEEN.format(lock=transaction.row_lock)
    while True:
        working, kept, size = transaction.execute(_USAGE, values).one()
        if job.is_open and working >= limits.WORKING_JOBS:
            message = f"You have {working} jobs working, which is the limit. Nothing was done."
            raise Refusal("RATE_LIMITED", message, retry_after_ms=5_000)
        if kept < limits.KEPT_JOBS and size < limits.KEPT_JOB_BYTES:
            return
        if not transaction.execute(drop_one, values).rowcount:
            if not job.is_open:  # a key's first result is never refused
                return
            message = "Too many of your jobs' results have not been read. Nothing was done."
            hint = "Get the results of your earlier jobs, then send the same call again."
            raise Refusal("RATE_LIMITED", message, hint=hint, retry_after_ms=60_000)
