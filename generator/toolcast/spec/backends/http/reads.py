"""Decides whether an operation only reads.

A host runs a read without asking, so its method, name, path, summary and answer must all agree.
"""

from ....runtime.backends.http.request import READS
from ....schema.values import JsonObject, mapping
from ...words import DESTROYING
from .verbs import ASKING, LOOKING, Wording, changing_verbs, is_command, is_plural, names_a_report


def is_read(request: str, operation: JsonObject) -> bool:
    """`request` is the method and path, and `operation` is as the document wrote it."""
    return request.partition(" ")[0] in READS and not sign_of_change(request, operation)


def sign_of_change(request: str, operation: JsonObject) -> str | None:
    """What suggests that a GET or HEAD changes something, in words for the user."""
    wording = Wording.of(request, operation)
    # A summary such as `Get an archive` shows that a word of both kinds is a noun here.
    is_described_a_read = wording.summary[0] in LOOKING
    for named in changing_verbs(wording.name):
        if is_command(named) or not is_described_a_read:
            return f"its name says {named}"
    is_named_a_read = bool(LOOKING.intersection(wording.name))
    verb = _in_last_segment(wording) if is_named_a_read else _in_path(wording)
    if verb and (is_command(verb) or not is_described_a_read):
        return f"its path says {verb}"
    if is_command(verb := wording.summary[0]):
        return f"its summary says {verb}"
    statuses = set(mapping(operation.get("responses")))
    successes = {status for status in statuses if status.startswith("2")}
    is_yes_or_no = successes == {"204"} and "404" in statuses and ASKING.intersection(wording.name)
    if request.startswith("HEAD ") or is_yes_or_no:
        return None
    of_writes = {"201", "204", "205"} if is_named_a_read else {"201", "202", "204", "205"}
    if successes and successes <= of_writes:
        return f"it answers only {' or '.join(sorted(successes))}"
    return None


def _in_last_segment(wording: Wording) -> str | None:
    """A verb that outweighs a `get` in the name, which is often there only for the method."""
    words = wording.last_segment
    verb = words[0]
    is_thing = names_a_report(words) or (is_plural(words[-1]) and verb not in DESTROYING)
    return verb if is_command(verb) and not is_thing and "preview" not in wording.name else None


def _in_path(wording: Wording) -> str | None:
    """A verb in the path of an operation whose name does not say that it reads."""
    last = wording.last_segment
    if LOOKING.intersection(last) and not changing_verbs(last):  # as in `/reboot/status`
        return None
    verbs = [verb for words in wording.segments for verb in changing_verbs(words)]
    if command := next(filter(is_command, verbs), None):
        return command
    # `/jobs/{id}/run` is an order, but `/run/{id}` and `/latest-run` are things.
    is_order = not wording.ends_in_id and last[0] in changing_verbs(last)
    is_named_a_thing = len(last) > 1 and any(wording.name) and last[0] not in wording.name
    return last[0] if is_order and not is_named_a_thing else None
