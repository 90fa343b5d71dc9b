"""Decides whether an operation reads, adds or may destroy."""

from ...runtime.backends.http.request import READS
from ...spec.backends.http.reads import sign_of_change
from ...spec.backends.http.verbs import (
    ADDING,
    LOOKING,
    Wording,
    changing_verbs,
    is_command,
    is_plural,
    may_change,
)
from .operation import Operation

_IF_HARMLESS = "If it changes nothing, set `effect: read` and delete `idempotency`"
# These are plural, but a POST to one replaces it or gives an order.
_NO_COLLECTIONS = {"settings", "preferences", "options", "properties", "permissions", "details"}
_NO_COLLECTIONS |= {"credentials", "contents", "actions", "commands", "operations"}
# These add where they are named for the collection, as in `POST /orders` and `submitOrder`.
_FILING = {"submit", "publish", "log", "record"}


def effect_of(operation: Operation) -> tuple[str, str | None]:
    """The tool's `effect`, and a note for the user if it is in doubt.

    In doubt it is destructive, as MCP's own default is, since a host then asks first.
    """
    method, wording = operation.method, Wording.of(operation.request, operation.written)
    if method in READS:
        if not (sign := sign_of_change(operation.request, operation.written)):
            return "read", None
        effect = "write" if _verbs(wording) and _only_adds(operation, wording) else "destructive"
        return effect, f"this {method} is taken for a write, because {sign}. {_IF_HARMLESS}"
    if method != "POST":  # even a PUT that is named `add` replaces what was there
        return "destructive", None
    if _looks_like_a_read(wording):
        return "destructive", f"this POST looks like a read. {_IF_HARMLESS}"
    return "write" if _only_adds(operation, wording) else "destructive", None


def _verbs(wording: Wording) -> set[str]:
    """All the verbs by which the operation says what it changes."""
    named, last = changing_verbs(wording.name), wording.last_segment
    # Beside a name's own verb, a word such as `release` in the path or the summary is a noun.
    is_verb = is_command if named else may_change
    in_path = changing_verbs(last) if len(last) == 1 or not is_plural(last[-1]) else []
    first, *joined = wording.summary
    return {*named, *filter(is_verb, [*in_path, first]), *filter(may_change, joined)}


def _looks_like_a_read(wording: Wording) -> bool:
    words = {*wording.name, wording.last_segment[0], wording.summary[0]}
    return bool(words & (LOOKING - {"status"})) and not _verbs(wording)


def _only_adds(operation: Operation, wording: Wording) -> bool:
    verbs, last = _verbs(wording), wording.last_segment
    is_collection = is_plural(last[-1]) and last[-1] not in _NO_COLLECTIONS
    # Some frameworks end the name of every POST in `create`, as in `users_anonymize_create`.
    is_on_a_record = operation.path.rstrip("/").rpartition("/")[0].endswith("}")
    is_action = is_on_a_record and wording.name[-len(last) - 1 :] == [*last, "create"]
    if is_action and verbs == {"create"} and not is_collection:
        return "201" in operation.statuses
    if verbs - _FILING:
        may_overwrite = wording.ends_in_id and verbs & {"upload", "copy"}
        return verbs <= ADDING and not may_overwrite
    if wording.ends_in_id:
        return False
    if "201" in operation.statuses and not verbs:
        return True
    # A plain POST to a collection adds to it. A name with a verb that we do not know says more.
    in_path = {word.removesuffix("s") for words in wording.segments for word in words}
    is_plain = "post" in wording.name or wording.name[0].removesuffix("s") in {"", "new", *in_path}
    is_filed = wording.name[0] in _FILING and f"{wording.name[-1]}s" == last[-1]
    return is_collection and (is_filed or (is_plain and not verbs))
