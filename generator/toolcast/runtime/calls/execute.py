"""The stage that claims the key, gets the back end's result as a reply, and commits.

These stay together because they make a call happen exactly once: the reply is recorded under the
key in the same transaction as the handler's writes. When the call fails, the key ends up so:

| The call ends with                                     | The key is                  |
|--------------------------------------------------------|-----------------------------|
| A declared error that is final                         | Recorded with that error    |
| One that is retryable, or says that nothing happened   | Released                    |
| Anything else, and a rollback undoes all that happened | Released                    |
| Anything else, and the handler may have acted outside  | Marked as of unknown outcome |

A transactional handler that has not used `ctx.db` gives no sign that a rollback undoes its work. So
it counts as one that may have acted outside, and its key is marked before the lock is given up.

Once the call's effects show that a write may have happened, no error can deny that, and none can
invite a retry that would write again. It becomes OUTCOME_UNKNOWN, and the key is never released.
"""

from __future__ import annotations

import contextlib
from functools import partial
from typing import TYPE_CHECKING

from ..handlers.reply import Reply
from ..support.errors import Refusal, StoreUnavailableError, ToolError, UpstreamError
from ..support.workers import is_cancellation
from .call import Call, NextStage
from .render.errors import error_reply, refusal_for, upstream_members
from .render.results import replayed_reply
from .upstream_commit import commit_upstreams

if TYPE_CHECKING:
    from ..store.idempotency import Key
    from ..store.transaction import Transaction


async def run(call: Call, proceed: NextStage) -> Reply:
    key, work = call.key, call.work
    try:
        if key and (recorded := await call.blocking(key.acquire, work.begin)):
            return replayed_reply(call.outcome(recorded, {}))
        call.may_run_again = key.is_resumable if key else call.tool.is_idempotent
        if key:
            call.sent_key = key.sent_key
            call.effects.is_resumed = key.is_resumed or call.checkpoint is not None
            if key.transactional:
                work.on_abandoned_unused = partial(_leave_unknown, key)
        try:
            if work.abandoned:
                raise Refusal("TIMEOUT")
            try:
                reply = await proceed(call)
            finally:
                call.backend.finish(call)
            reply.has_used_database = work.is_used
            if key or work.transaction or (work.upstreams and not call.tool.read_only):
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


def _leave_unknown(key: Key, transaction: Transaction) -> None:
    with contextlib.closing(transaction):
        key.record_instead(transaction, None)


def _commit(call: Call, reply: Reply) -> None:
    in_time = call.work.claim_commit()
    if call.work.upstreams and not call.tool.read_only:
        if not in_time:
            raise Refusal("TIMEOUT")
        try:
            commit_upstreams(call, reply)
        except UpstreamError as error:
            # The handler has run to its end, so this error cannot say that nothing happened.
            if call.may_have_acted and not call.may_run_again:
                raise Refusal("OUTCOME_UNKNOWN") from error
            raise
    transaction = call.work.transaction
    if transaction is None:
        if call.key:  # recorded even after the deadline, since nothing can be rolled back
            call.key.record_and_commit(reply.to_record())
        return
    if not in_time:
        raise Refusal("TIMEOUT")
    if call.key:
        call.key.record(transaction, reply.to_record(), acted_outside=call.may_have_acted)
    try:
        transaction.commit()
    except StoreUnavailableError as error:
        # The connection may have broken after the commit took hold.
        if transaction.dialect == "postgresql" and not call.caller_may_retry:
            raise Refusal("OUTCOME_UNKNOWN") from error
        raise


def _failure(call: Call, error: BaseException) -> Reply:
    refusal = refusal_for(call.tool, error)
    if _would_mislead(call, error, refusal.code):
        again = "Once the cause is mended, the same call is safe to send again."
        hint = again if call.may_run_again else None
        refusal = Refusal("OUTCOME_UNKNOWN", **upstream_members(error) | {"hint": hint})
    return error_reply(call.contract, call.tool.label, refusal)


def _would_mislead(call: Call, error: BaseException, code: str) -> bool:
    """Whether this error would deny an effect that may have happened, or invite a second one."""
    if not call.effects.may_have_happened:
        is_outage = code == "SERVER_UNAVAILABLE" and not isinstance(error, UpstreamError)
        return is_outage and call.may_have_acted and not call.may_run_again
    if call.contract.error(code).retryable:
        return not call.may_run_again
    return _says_nothing_happened(call, error, code)


def _says_nothing_happened(call: Call, error: BaseException, code: str) -> bool:
    if isinstance(error, UpstreamError):
        return error.no_effect
    # A handler's error may follow what it did. Any other back end's is a refusal to do it.
    is_refusal = isinstance(error, ToolError | Refusal) and code != "RESULT_TOO_LARGE"
    return (is_refusal and not call.effects.is_unwatched) or call.contract.error(code).no_effect


def _settle(call: Call, key: Key, error: BaseException, reply: Reply) -> None:
    """Roll back a failed call, and leave its key as the table above says."""
    code, work = str(reply.error), call.work
    is_declared = isinstance(error, ToolError) and code != "INTERNAL_ERROR"
    is_final = is_declared and not call.contract.error(code).retryable
    record = (
        reply.to_record() if is_final and not _says_nothing_happened(call, error, code) else None
    )
    is_unknown = call.effects.may_have_happened or (call.may_have_acted and not is_declared)
    holds_lock = (record or is_unknown) and key.transactional and work.claim_commit()
    if holds_lock and key.record_instead(work.begin(), record):
        return
    work.close()
    if record:
        key.record_and_commit(record)
    elif is_unknown:
        key.mark_unknown()
    else:
        key.release()
