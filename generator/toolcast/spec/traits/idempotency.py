"""`idempotency`: whether a call is safe to send again, by its nature or through a key."""

from collections.abc import Iterator

from ...runtime.contract.names import KEY_FIELD
from ...runtime.contract.tool import Idempotency
from ..model import ToolSpec
from ..source.durations import in_words, seconds
from .keys import choice, closed, duration, ref, text, typed
from .trait import Draft, Trait, Verdict

_TRANSACTIONAL = "True if all a handler's effects are in `ctx.db`, or in one upstream database."
_KEYS = {
    "key": choice("Whether a call must give one.", ["required", "optional"]),
    "transactional": typed("boolean", _TRANSACTIONAL) | {"default": False},
    "ttl": duration("How long a key is remembered.", default="24h"),
}


class Idempotent(Trait):
    must_be_read = True
    keys = {
        "idempotency": {
            "description": "`natural` if repeating a call changes nothing more, or a "
            "mapping with `key`.",
            "anyOf": [typed("string", enum=["natural"]), ref("idempotency")],
        },
    }
    definitions = {
        "idempotency": closed("Adds the `idempotency_key` argument.", _KEYS, required=["key"])
    }
    codes = ("IDEMPOTENCY_CONFLICT", "IN_PROGRESS")

    def read(self, draft: Draft) -> None:
        declared, effect = draft.declared.get("idempotency"), draft.declared.get("effect")
        if not declared:
            return
        if not effect:
            draft.conflict("idempotency", "idempotency needs an effect", "Add `effect: write`.")
        # With an optional key, the same arguments sent twice may act twice.
        elif declared == "natural" or declared["key"] == "required":
            draft.members["annotations"]["idempotentHint"] = True
        if declared == "natural":
            return
        if effect == "read":
            draft.conflict("idempotency", "a read tool needs no key", "Remove idempotency.")
        if declared.get("transactional") and not draft.backend.has_handler:
            message = f"the store's transaction does not cover what `{draft.backend.key}` does"
            draft.conflict("idempotency", message, "Remove `transactional`.")
        required = declared["key"] == "required"
        description = "A new UUID for each action, and the same one when you retry it."
        if not required:
            description += " If omitted, a retry may act twice."
        key = text(description, maxLength=255)
        draft.add_field("idempotency", "input", KEY_FIELD, key, required=required)
        draft.members["idempotency"] = Idempotency(
            transactional=declared.get("transactional", False),
            ttl=seconds(declared.get("ttl", "24h")),
        )

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.read_only or "readOnlyHint" not in (tool.annotations or {}):
            return
        if tool.idempotency:
            needed = KEY_FIELD in tool.input.shape.required
            yield (
                f"To retry{'' if needed else ' safely'}, send the same {KEY_FIELD} and arguments "
                f"within {in_words(tool.idempotency.ttl)}: you get the first result, "
                "and nothing is done twice."
            )
        elif tool.hint("idempotentHint"):
            yield "Safe to retry."
        else:
            yield "Do not retry blindly: a second call acts again."

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        was, now = old.idempotency, new.idempotency
        if was and not now:
            yield Verdict("breaking", "key-withdrawn", "idempotency keys are no longer honoured")
        elif was and now and (now.ttl < was.ttl or (was.transactional and not now.transactional)):
            message = "keys are kept for less time, or are no longer transactional"
            yield Verdict("breaking", "key-weakened", message)
