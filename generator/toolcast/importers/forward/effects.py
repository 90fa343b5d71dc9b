"""Decides what a forwarded tool does, from its name and its server's annotations."""

from ...schema.values import JsonObject, without_nulls
from ...spec import ToolSpec
from ...spec.backends.http.verbs import changing_verbs, words_of
from ...spec.words import DESTROYING

# Tools that only look or compute are often named so, as `open_nodes` and `format_date` are.
_MAY_ONLY_READ = {"open", "resolve", "format", "generate", "verify"}
_REPLACING = DESTROYING | {"write", "overwrite", "edit", "update", "modify", "patch", "replace"}
_REPLACING |= {"set", "move", "rename", "reset", "revert", "clear", "discard", "prune", "kill"}
_REPLACING |= {"terminate", "revoke", "execute", "exec", "run"}
_ACTING_EACH_TIME = {"append", "insert", "send", "enqueue", "toggle", "increment", "decrement"}
_ACTING_EACH_TIME |= {"pay", "charge", "transfer"}


def effect_keys(tool: ToolSpec) -> tuple[JsonObject, str | None]:
    """`effect`, `idempotency` and `open_world`, and a note if the effect is in doubt."""
    hints, verbs = tool.annotations or {}, set(changing_verbs(words_of(tool.name)))
    effect, doubt = "destructive", None
    if tool.read_only and hints.get("destructiveHint"):
        doubt = "The server calls it both read-only and destructive."
    elif tool.read_only and (changing := verbs - _MAY_ONLY_READ):
        doubt = f"The server calls it read-only, but its name says {min(changing)}."
    elif tool.read_only:
        effect = "read"
    elif hints.get("destructiveHint") is False and (replacing := verbs & _REPLACING):
        doubt = f"The server says that it destroys nothing, but its name says {min(replacing)}."
    elif hints.get("destructiveHint") is False:
        effect = "write"
    elif not hints.keys() & {"readOnlyHint", "destructiveHint"}:
        doubt = "The server does not say what it does."
    is_natural = hints.get("idempotentHint") and not (doubt or verbs & _ACTING_EACH_TIME)
    idempotency = "natural" if is_natural else {"key": "optional"}
    keys = {
        "effect": effect,
        "idempotency": None if effect == "read" else idempotency,
        "open_world": False if hints.get("openWorldHint") is False else None,
    }
    advice = " If it changes nothing, set `effect: read` and delete `idempotency`."
    if hints.get("destructiveHint") is False and not tool.read_only:
        advice = " If it only adds, set `effect: write`."
    return without_nulls(keys), doubt and doubt + advice
