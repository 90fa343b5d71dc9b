"""Commits what a call has written to a database that is not the store.

No transaction spans both. So a call with a key first notes in the store which transaction it is
about to commit, and a retry asks the database how that ended. `store/attempts.py` has that part.
"""

from ..handlers.reply import Reply
from ..support.errors import SetupError, UpstreamError
from .call import Call


def commit_upstreams(call: Call, reply: Reply) -> None:
    work, key = call.work, call.key
    every = writers = list(work.upstreams.values())
    if len(every) > 1 or work.uses_store:
        writers = [each for each in every if each.has_written()]
    if len(writers) > 1 or (writers and work.uses_store and call.tool.is_transactional):
        raise SetupError(
            f"{call.tool.name} would need one commit in two databases, so nothing was written. A "
            "handler may write to one upstream, and a transactional one cannot then use ctx.db"
        )
    for each in every:
        if each not in writers:
            each.commit()
    for writer in writers:
        receipt = writer.receipt()
        # Any other handler may have done more than this, so its key must not run again.
        if key and (key.attempt or key.transactional):
            key.note_commit(receipt, reply.to_record(), work.transaction)
            call.may_run_again = writer.can_be_traced
            if work.transaction:
                work.transaction.close()
                work.transaction = None
        call.effects.sending()
        try:
            writer.commit()
        except UpstreamError as error:
            if error.no_effect:
                call.effects.did_not_happen()
            raise
        call.effects.happened()
