"""The end of every chain: claim the key, run the handler, check its result and commit.

These stay together because they make a call happen exactly once: the reply is recorded under the
key in the same transaction as the handler's writes. When the handler fails, this becomes of a key:

| The call ends with                                     | The key is                  |
|--------------------------------------------------------|-----------------------------|
| A declared error that is not retryable                 | Recorded with that error    |
| A declared error that is retryable                     | Released                    |
| Anything else, and a rollback undoes all that happened | Released                    |
| Anything else, and the handler may have acted outside  | Marked as of unknown outcome |
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import Refusal, StoreUnavailableError, ToolError
from ..reply import Reply, failure, refusal_for
from ..workers import is_cancellation
from . import results
from .call import Call

if TYPE_CHECKING:
    from ..store.idempotency import Key


async def run(call: Call) -> Reply:
    key, work = call.key, call.work
    try:
        if key and (recorded := await call.blocking(key.acquire, work.begin)):
            return Reply.from_record(recorded)
        try:
            if work.abandoned:
                raise Refusal("TIMEOUT")
            reply = await (call.make_reply or results.make_reply)(call)
            if key or work.transaction:
                await call.blocking(_commit, call, reply)
        except BaseException as error:
            if is_cancellation(error):
                raise
            reply = _failure(call, error)
            if key:
                await call.blocking(_settle, call, key, error, reply)
        return reply
    finally:
        work.close()


def _commit(call: Call, reply: Reply) -> None:
    in_time = call.work.claim_commit()
    transaction = call.work.transaction
    if transaction is None:
        if call.key:  # recorded even after the deadline, since nothing can be rolled back
            call.key.record_alone(reply.to_record())
        return
    if not in_time:
        raise Refusal("TIMEOUT")
    if call.key:
        call.key.record(transaction, reply.to_record())
    try:
        transaction.commit()
    except StoreUnavailableError as error:
        # The connection may have broken after the commit took hold.
        if transaction.dialect == "postgresql" and not call.is_safe_to_repeat:
            raise Refusal("OUTCOME_UNKNOWN") from error
        raise


def _failure(call: Call, error: BaseException) -> Reply:
    refusal = refusal_for(call.tool, error)
    repeat_is_harmless = call.tool.repeatable and not call.is_keyed
    if refusal.code == "SERVER_UNAVAILABLE" and call.may_have_acted and not repeat_is_harmless:
        refusal = Refusal("OUTCOME_UNKNOWN")
    return failure(call.app.contract, call.tool.name, refusal)


def _settle(call: Call, key: Key, error: BaseException, reply: Reply) -> None:
    """Roll back a failed call, and leave its key as the table above says."""
    code, work = str(reply.error), call.work
    is_declared = isinstance(error, ToolError) and code != "INTERNAL_ERROR"
    if is_declared and not call.app.contract.error(code).retryable:
        holds_lock = key.transactional and work.claim_commit()
        is_recorded = holds_lock and key.record_instead(work.begin(), reply.to_record())
        work.close()
        if not is_recorded:
            key.record_alone(reply.to_record())
        return
    work.close()
    if is_declared or not call.may_have_acted:
        key.release()
    else:
        key.mark_unknown()
