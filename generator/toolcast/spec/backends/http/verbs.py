"""Finds the verb in an operation's name, in its path and in its summary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ....schema.values import JsonObject, text
from ...words import DESTROYING, READING, snake


def _set(written: str) -> frozenset[str]:
    return frozenset(written.split())


ASKING = _set("check is has exists")
"""These ask a question, to which a status alone may be the answer."""
_GETTING = _set("get fetch retrieve show describe find")
"""These are never nouns, as `list` is in `list_clear`."""
_WATCHING = _set("download browse paginate scroll return wait watch tail")
LOOKING = (ASKING | _GETTING | _WATCHING | READING) - {"verify"}
"""The words by which a name or a summary says that it reads."""
ADDING = _set("create add insert append send place register invite upload clone fork copy enqueue")

_COMMANDS = DESTROYING | _set("""
    abort accept acknowledge activate add append apply approve assign attach authenticate authorize
    ban buy cancel clean cleanup clear close confirm connect consume create deactivate
    decline decommission del demote deny deprovision deregister detach disable discard disconnect
    dismiss eject empty enable enqueue enroll evict execute expire flush freeze halt hide initialize
    insert install invalidate invoke kick kill leave login logoff logon logout migrate modify move
    mute overwrite pause pay poweroff poweron promote prune publish reboot redeem refresh register
    reject reload rename renew replace reset resize restore resume retire retry revert revoke
    rollback rotate save send shutdown signin signoff signout signup start stop submit subscribe
    suspend swap terminate toggle update upsert
    acquire allocate anonymize compact cordon decrement dequeue downvote drain evacuate expunge
    hibernate impersonate obliterate pop redact reindex repair reserve shred upvote vacuum withdraw
""")
"""Verbs that seldom name a thing, so that `/servers/{id}/reboot` is an order."""
_ALSO_THINGS = _set("""
    archive backup block build change charge checkin checkout clone commit complete copy deploy
    dispatch edit end exchange exec finish follow fork generate grant import increment invite join
    launch like link lock mark merge open patch pin place play power provision pull push put recover
    refund release resolve run scale set star switch sync transfer trash trigger turn upgrade upload
    verify void vote write
    capture claim format mount ship skip warm
""")
"""Verbs that are nouns too, as in `runJob` and `getRun`."""
_REPORTS = _set("status info details history errors stats statistics notes progress list url")
_MODIFIERS = _set("backup build change commit deploy import login release run start sync upload")
"""One of these before one of `_REPORTS` names a thing, as `import_errors` does."""
_BEFORE_NOUNS = _set("latest last current next previous my")
_JOINING = ("and", "or", "then")

_TWO_WORDS = re.compile(
    r"(?<![a-z])(log|sign|check|shut|power|roll)_(in|out|on|off|up|down|back)(?![a-z])"
)
# These name a thing, though they start like an order.
_COMPOUND_NOUNS = re.compile(
    r"(?<![a-z])((pull|merge|leave|change|refund|join)_(request|policy|policie)|exchange_rate"
    r"|end_user|pay_(slip|stub|period)|(build|change|commit|deploy|login|run)_(log|history))"
    r"(?=s?(?![a-z]))"
)
_RUN_TOGETHER = re.compile(
    r"(?<![a-z])(get|delete|remove|purge|revoke|reboot|clear|reset|create|update)"
    r"(?!d_?at|d_?by|ance|ing|table|tlement|ter)(?=[a-z]{3})"
)


def words_of(name: str) -> list[str]:
    """The words of a name in any style. `logOut` has one, and `clearcache` two."""
    name = _COMPOUND_NOUNS.sub(lambda found: found[0].replace("_", ""), snake(name))
    return _RUN_TOGETHER.sub(r"\1_", _TWO_WORDS.sub(r"\1\2", name)).split("_")


def is_command(word: str) -> bool:
    """Whether the word is nearly always a verb that changes something, like `stop` or `unpin`."""
    stem = re.sub("^(un|re(?!turn))", "", word)
    return word in _COMMANDS or (stem != word and (stem in _COMMANDS or stem in _ALSO_THINGS))


def may_change(word: str) -> bool:
    return word in _ALSO_THINGS or is_command(word)


def names_a_report(words: Sequence[str]) -> bool:
    return words[-1] in _REPORTS


def is_plural(word: str) -> bool:
    return bool(re.search(r"[^su]s$", word))


def changing_verbs(words: Sequence[str]) -> list[str]:
    """The verbs by which a phrase says that it changes something.

    Its first verb decides, so `getRun` and `getDeleteStatus` have none. A verb after `and` or `or`
    counts too, as in `getOrCreate`.
    """
    nouns = {word for before, word in pairwise(words) if before in _BEFORE_NOUNS} & _ALSO_THINGS
    verbs = {
        n: word
        for n, word in enumerate(words)
        if word in LOOKING or (may_change(word) and word not in nouns)
    }
    first = next(iter(verbs.values()), "")
    is_noun = first in _ALSO_THINGS and bool(_GETTING.intersection(words))  # as in `run_retrieve`
    found = [] if is_noun or (first in _MODIFIERS and names_a_report(words)) else [first]
    for n, word in verbs.items():
        is_joined = n > 1 and words[n - 1] in _JOINING
        is_last = n == len(words) - 1 and first not in _GETTING | ASKING
        if (is_joined and words[n - 2] == first) or (is_command(word) and (is_joined or is_last)):
            found.append(word)
    return list(filter(may_change, found))


@dataclass(frozen=True)
class Wording:
    """The words of all that says what an operation does."""

    name: list[str]
    segments: list[list[str]]
    """The path's, without its placeholders. `/auth.revoke` and `/jobs:cancel` have two each."""
    ends_in_id: bool
    summary: list[str]
    """The verbs that it starts with, as in `Adds or replaces documents`."""

    @classmethod
    def of(cls, request: str, operation: JsonObject) -> "Wording":
        method, _, path = request.partition(" ")
        # FastAPI ends each ID with the path and the method, as in `logout_auth_logout_get`.
        generated = re.sub(r"\W", "_", f"{path}_{method.lower()}")
        name = text(operation.get("operationId")).removesuffix(generated)
        path = re.sub(r"\.(json|xml|php|aspx?|cgi|do|html?)\b", "", path).rstrip("/")
        path = re.sub(r"\{[^{}]*\}|(?<=/):\w+", "{}", path)
        pieces = re.split(r"[/.:?#=&]|\{\}", path)
        summary = text(operation.get("summary")) or text(operation.get("description"))
        segments = [words_of(piece) for piece in pieces if piece]
        # Where the path has `runs`, the `run` in a name is one of them.
        things = _ALSO_THINGS & {word[:-1] for each in segments for word in each if is_plural(word)}
        return cls(
            name=[f"{word}s" if word in things else word for word in words_of(name)],
            segments=segments,
            ends_in_id=path.endswith("{}"),
            summary=_opening_verbs(summary[:200]),
        )

    @property
    def last_segment(self) -> list[str]:
        return self.segments[-1] if self.segments else [""]


def _opening_verbs(summary: str) -> list[str]:
    words = words_of(re.split(r"[.\n]", summary.strip())[0].lower())
    if words[0] not in LOOKING and not may_change(words[0]):
        words[0] = re.sub("(?<=[hs])es$|s$", "", words[0])
    joined = (word for before, word in pairwise(words) if before in _JOINING)
    return [words[0], *(word.removesuffix("s") for word in joined)]
