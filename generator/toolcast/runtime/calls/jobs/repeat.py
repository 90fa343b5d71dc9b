"""What a job notes in order to run again, and whether it may once its process has died.

| The job                              | Its next run                                         |
|--------------------------------------|------------------------------------------------------|
| Has a checkpoint, as from `poll`     | Goes on from there                                   |
| Has an idempotency key               | Is a retry with that key, of a call that has crashed |
| Only reads, or is safe to repeat     | Starts afresh                                        |
| Is any other write                   | Ends with OUTCOME_UNKNOWN                            |
"""

import secrets
from dataclasses import asdict

from ....schema.values import JsonObject, fingerprint
from ...store.jobs import StoredJob
from ...support.errors import Refusal
from ...support.sealing import keyed_hash
from ..call import Call


def owner_of(call: Call) -> str:
    """Two identity providers may give one ID to two people, or give one the ID `anonymous`."""
    jwt, caller = call.app.jwt, call.caller
    sign_in = caller.authenticated and (jwt.issuer if jwt else "")
    return fingerprint([call.contract.name, caller.id, sign_in])


def id_for(call: Call) -> str:
    """A retry with the same key gets the same ID, and so finds the job. This may block."""
    if not call.is_keyed:
        return secrets.token_hex(16)
    return keyed_hash(call.work.store.secret, [owner_of(call), call.tool.name, call.values], 32)


def details_of(call: Call, sent: JsonObject) -> JsonObject:
    """No credential is among them. A later run has those of the request that it starts from."""
    info = call.request_info
    conversation = asdict(call.conversation) if call.tool.has_questions else {}
    return {
        "arguments": sent,
        "meta": info.meta,
        "can_ask": info.can_ask,
        "conversation": conversation,
        "target": _target(call),
        "settings": _settings(call),
    }


def prepare_again(call: Call, job: StoredJob, *, was_cut_off: bool) -> None:
    """Set up a later run of a job, or refuse it."""
    tool, key, config, details = call.tool, call.key, call.app.config, job.details or {}
    is_moved = config and config.changed_since(details["settings"], _settings(call))
    is_same = details["target"] == _target(call) and not is_moved
    call.checkpoint = job.checkpoint if is_same else None
    if tool.read_only:
        return
    if not was_cut_off:
        if not is_same:  # what the user has answered and approved was about another call
            message = "The server's settings have changed since the question. Nothing was done."
            raise Refusal("CONFIRMATION_UNAVAILABLE", message, hint="Make the call again.")
    elif not is_same:
        raise cut_off("The server's settings or the caller's account have changed since.")
    elif key:
        key.outlive(goes_on=call.checkpoint is not None)
    elif call.checkpoint is not None or tool.is_idempotent:
        # Now no error may say that nothing happened. But a handler asks before it acts.
        call.effects.is_resumed = not tool.ask
    else:
        raise cut_off("It is not safe to repeat.")


def can_go_on_elsewhere(call: Call, job: StoredJob) -> bool:
    """Whether stopping it now leaves nothing in doubt."""
    return job.checkpoint is not None or is_undone_by_rollback(call)


def is_undone_by_rollback(call: Call) -> bool:
    tool = call.tool
    is_one_transaction = tool.is_transactional or (tool.action and tool.action.is_one_transaction)
    return tool.read_only or bool(call.key and is_one_transaction and _has_only_stored(call))


def _has_only_stored(call: Call) -> bool:
    return call.work.is_used and not call.may_have_acted


def cut_off(why: str) -> Refusal:
    return Refusal("OUTCOME_UNKNOWN", f"The server stopped while it ran this job. {why}")


def _target(call: Call) -> str:
    system = call.backend.system(call.tool)
    return fingerprint([list(system.identity), system.address, call.marks, call.values])


def _settings(call: Call) -> dict[str, str]:
    return call.app.config.hashes(lambda: call.work.store.secret) if call.app.config else {}
