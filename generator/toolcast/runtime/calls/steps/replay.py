"""`idempotency`: if a call's key has a recorded reply, return it without running the handler.

Otherwise the key is left in `call.key`, and `execute.py` claims it. A record answers only a call
that is the same as its own: by the same caller, with the same arguments, under the same settings.
"""

from functools import cached_property

from ....schema.values import dumps, fingerprint, loads, without_nulls
from ...contract.names import KEY_FIELD, KEY_PLACEHOLDER
from ...handlers.reply import Reply
from ...support.errors import Refusal
from ..call import Call, NextStage
from ..fingerprints import Fingerprints
from ..render.results import replayed_reply

_CHECK_FIRST = (
    "Nothing was done now. If this is a retry, check whether the first call took effect before "
    "you use a new key. For a new action, make a new key."
)


async def run(call: Call, proceed: NextStage) -> Reply:
    if call.is_keyed:
        _refuse_published_key(call)
        if recorded := await call.blocking(_look_up, call):
            return replayed_reply(call.outcome(recorded, {}))
        if call.refusal_if_new:
            raise call.refusal_if_new
    return await proceed(call)


def _refuse_published_key(call: Call) -> None:
    """Every client reads the same examples, so with their keys two would pass for one."""
    examples = call.tool.input.schema.get("examples", ())
    if call.arguments[KEY_FIELD] in (KEY_PLACEHOLDER, *(each.get(KEY_FIELD) for each in examples)):
        message = f"{KEY_FIELD} is copied from an example. Make a new UUID for this action."
        violation = {"path": f"/{KEY_FIELD}", "rule": "examples", "message": message}
        raise Refusal("INVALID_ARGUMENT", message, violations=[violation])


def _look_up(call: Call) -> str | None:
    key, system = call.arguments[KEY_FIELD], call.backend.system(call.tool)
    origin, whose = _Origin(call), call.whose
    call.key = call.work.store.key(call.tool, whose, key, origin, system.identity, system.address)
    call.key.outcome_of = call.backend.outcome_of
    return call.key.recorded()


class _Origin:
    """What a key's record notes about this call, and how it is compared with an earlier one."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._arguments = Fingerprints(call, KEY_FIELD)
        self.fingerprint = self._arguments.current
        self._sign_in, self._settings = call.sign_in, call.settings_hashes()
        self._brought = call.marks or None

    @cached_property
    def notes(self) -> str:
        notes = {
            "sent": self._arguments.as_sent,
            "defaults": self._arguments.defaults(every_field=True),
            "sign_in": self._sign_in,
            "settings": self._settings,
            "brought": self._brought,
        }
        return dumps(without_nulls(notes)).decode()

    def key_to_send(self, row_id: str) -> str:
        """It covers the arguments, since servers with other stores may be given the same key."""
        return fingerprint([row_id, self._arguments.completed])

    def check(self, hashed: str, notes: str | None, *, acted_on_store_alone: bool) -> None:
        arguments = self._arguments
        if notes is None:  # release 0.2 hashed as `current` does, and 0.1 as `completed`
            if hashed not in (arguments.current, arguments.completed):
                raise Refusal("IDEMPOTENCY_CONFLICT")
            return
        noted = loads(notes)
        if noted["sign_in"] != self._sign_in:
            message = f"This {KEY_FIELD} was used by a caller who signed in another way."
            raise Refusal("IDEMPOTENCY_CONFLICT", message, hint=_CHECK_FIRST)
        if noted.get("brought") != self._brought:
            message = f"This {KEY_FIELD} was used with another token for the API."
            raise Refusal("IDEMPOTENCY_CONFLICT", message, hint=_CHECK_FIRST)
        config = None if acted_on_store_alone else self._call.app.config
        if config and (changed := config.changed_since(noted["settings"], self._settings)):
            names = ", ".join(changed)
            message = f"This {KEY_FIELD} was used under other settings of the server: {names}."
            raise Refusal("IDEMPOTENCY_CONFLICT", message, hint=_CHECK_FIRST)
        if hashed != arguments.under(noted["defaults"]) and noted["sent"] != arguments.as_sent:
            raise Refusal("IDEMPOTENCY_CONFLICT")
