"""What a job notes in order to run again, and whether it may once its process has died.

| The job                              | Its next run                                         |
|--------------------------------------|------------------------------------------------------|
| Has a checkpoint, as from `poll`     | Goes on from there                                   |
| Has an idempotency key               | Is a retry with that key, of a call that has crashed |
| Only reads, or is safe to repeat     | Starts afresh                                        |
| Was rolled back as its server ended  | Starts afresh                                        |
| Is any other write                   | Ends with OUTCOME_UNKNOWN                            |
"""

import secrets
import time
from dataclasses import asdict

from ....schema.values import JsonObject, fingerprint, without
from ...contract.claims import claim_at
from ...contract.tool import Tool
from ...store.jobs import StoredJob
from ...support.errors import Refusal
from ...support.sealing import keyed_hash
from ..call import Call


def owner_of(call: Call) -> str:
    return fingerprint([call.contract.name, call.caller.id, call.sign_in])


def claims_of(call: Call, tool: Tool, job_id: str) -> str:
    """A hash of the claims that the tool takes, which may differ between one person's tokens.

    The job's ID is in it, so that the claims cannot be guessed from the store.
    """
    taken = {name: claim_at(call.caller.claims, each.path) for name, each in tool.claims.items()}
    return fingerprint([job_id, taken])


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
        "values": fingerprint(call.values),
        "settings": call.settings_hashes(),
    }


def prepare_again(call: Call, job: StoredJob, *, was_cut_off: bool) -> None:
    """Set up a later run of a job, or refuse it."""
    tool, key, details = call.tool, call.key, job.details or {}
    is_same = _is_same_work(call, details, has_checkpoint=job.checkpoint is not None)
    call.checkpoint = job.checkpoint if is_same else None
    if tool.read_only:
        return
    if not was_cut_off:
        if not is_same:  # what the user has answered and approved was about another call
            message = "The server's settings have changed since the question. Nothing was done."
            raise Refusal("CONFIRMATION_UNAVAILABLE", message, hint="Make the call again.")
    elif not is_same:
        raise cut_off("The server's settings or the caller's account have changed since.")
    elif key and call.checkpoint is None and time.time() > job.created_at + key.trait.ttl:
        raise cut_off("Its idempotency key has expired, and no longer shows what was done.")
    elif key:
        key.mark_first_call_dead(goes_on=call.checkpoint is not None)
    elif call.checkpoint is not None or tool.is_idempotent:
        call.effects.is_resumed = True  # so that no error says that nothing happened
    elif not details.get("was_undone"):
        raise cut_off("It is not safe to repeat.")


def _is_same_work(call: Call, details: JsonObject, *, has_checkpoint: bool) -> bool:
    """After a checkpoint nothing is sent again, so only the upstream and its account count."""
    settings, config, action = call.settings_hashes(), call.app.config, call.tool.action
    if has_checkpoint and action:
        declared = call.contract.config.variables if call.contract.config else {}
        used = call.contract.all_upstreams[action.upstream].settings
        settings = without(settings, *(declared.keys() - used))
    elif details["values"] != fingerprint(call.values):
        return False
    is_moved = config and config.changed_since(details["settings"], settings)
    return details["target"] == _target(call) and not is_moved


def is_undone_by_rollback(call: Call) -> bool:
    tool = call.tool
    is_one_transaction = tool.is_transactional or (tool.action and tool.action.is_one_transaction)
    has_only_stored = call.work.is_used and not call.may_have_acted
    return tool.read_only or bool(is_one_transaction and has_only_stored)


def cut_off(why: str) -> Refusal:
    return Refusal("OUTCOME_UNKNOWN", f"The server stopped while it ran this job. {why}")


def _target(call: Call) -> str:
    system = call.backend.system(call.tool)
    return fingerprint([list(system.identity), system.address, call.marks])
