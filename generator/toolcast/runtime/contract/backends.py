"""What generated code declares about a back end, in terms that hold for any of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar

from ...schema.values import JsonObject

USUAL = "default"
"""The name of the upstream that a spec writes as `upstream`."""


def usual_of(names: Collection[str]) -> str | None:
    """Of the upstreams of one kind, the one that is meant where none is named."""
    return next(iter(names)) if len(names) == 1 else USUAL if USUAL in names else None


class Action:
    """What a tool does in place of a handler, such as the request that it sends.

    A back end subclasses this as a frozen dataclass, whose fields the generator writes into the
    registry. Only that back end reads them. All other code asks the questions below.
    """

    upstream: str = USUAL
    """The name of the upstream that it reaches."""
    relays_questions = False
    """Whether the other system may ask the user something while the call runs."""
    cuts_text = False
    """Whether it may cut a long field of a result, as long text content is cut."""
    is_one_transaction = False
    """Whether all that it does is in a transaction that it gives to `call.work.join`."""
    keeps_long_fractions = True
    """Whether a fraction reaches the other system with all its digits. If not, it is refused."""

    @property
    def takes_keys(self) -> bool:
        """Whether the other system has idempotency keys too, so that a lost write may be resent."""
        return False

    @property
    def patched(self) -> Collection[str] | None:
        """If it replaces just the stored values that it is given: the inputs that hold those."""
        return None

    @property
    def is_edit(self) -> bool:
        """Whether it changes a record, so that a null argument may mean "clear this"."""
        return self.patched is not None

    @property
    def nulls(self) -> str | None:
        """The input in which a caller names the fields to clear, if there is one."""
        return None

    def changes_nothing(self, values: JsonObject, given: set[str], dropped: set[str]) -> bool:
        """Whether an edit is empty, with these inputs `given` and those `dropped` by repair."""
        return given.isdisjoint(self.patched or ())


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)  # only a base
class Actions:
    """The list of back ends that take an Action. Each has the name of its folder in `backends/`."""

    http: Action | None = None
    forward: Action | None = None
    sql: Action | None = None

    @cached_property
    def action_name(self) -> str | None:
        return next((each.name for each in fields(Actions) if getattr(self, each.name)), None)

    @cached_property
    def action(self) -> Action | None:
        """The one that is set, if any."""
        return getattr(self, self.action_name) if self.action_name else None


class UpstreamInfo:
    """One of a spec's upstreams, as far as code outside its back end depends on it."""

    kind: ClassVar[str]
    """`api`, `database` or `server`. Handlers have the first two in `ctx.upstreams`."""

    @property
    def settings(self) -> Collection[str]:
        """The names of all the settings that it uses."""
        raise NotImplementedError

    @property
    def settings_in_url(self) -> Sequence[str]:
        return ()

    def destinations(self, settings: JsonObject) -> list[Sequence[str]]:
        """For each URL to which its credentials go, the settings that make that URL."""
        return []

    def problems(self, settings: JsonObject) -> dict[str, str]:
        """The settings that fit their schema but cannot be used, each with why."""
        raise NotImplementedError

    def encoded_secrets(self, settings: JsonObject) -> list[str]:
        """Encoded forms of secrets that requests carry, which must be masked as well."""
        return []

    def carried(self, settings: JsonObject) -> object:
        """What every request carries, as JSON. A key does not outlive a change in it."""
        raise NotImplementedError

    def whose_account(self, secrets: Collection[str]) -> str:
        """A sentence for people. `secrets` names the secret settings."""
        raise NotImplementedError

    @property
    def caller_header(self) -> str | None:
        """The header, in lower case, in which each caller's own credential comes.

        It is "authorization" if the token with which they sign in is exchanged. It is None if all
        callers share the server's account.
        """
        return None

    @property
    def settings_sent_as_caller(self) -> Collection[str]:
        """The settings that requests still carry when they have a caller's own token."""
        return ()

    def token_in(self, value: str) -> str:
        """The token in a value of that header."""
        return value

    @property
    def has_tokens(self) -> bool:
        """Whether requests carry secrets that are no settings."""
        return False

    def is_file(self, path: str, settings: JsonObject) -> bool:
        """Whether it is the SQLite file at this path or URL."""
        return False

    def needs_store(self, settings: JsonObject) -> bool:
        return False

    def problem_over_http(self, settings: JsonObject, checks_tokens: bool) -> str | None:
        """Why no call over HTTP could use it, if that is so."""
        return None
