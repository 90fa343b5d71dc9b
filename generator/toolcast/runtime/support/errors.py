"""Error codes: the built-in ones, and the exceptions that carry a code out of a handler."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar


@dataclass(frozen=True, kw_only=True)
class ErrorInfo:
    """What an error code means, and what a caller should do about it."""

    when: str
    hint: str
    retryable: bool = False
    status: int = 422
    """The HTTP status on a REST route."""
    retry_after_ms: int | None = None
    no_effect: bool = False
    """Whether it means that nothing happened, so that the call's idempotency key stays free."""
    exceptions: Sequence[str] = ()
    """The names of other people's exception classes that mean this error."""


BUILT_IN = {
    "INVALID_ARGUMENT": ErrorInfo(
        when="The arguments break the input schema.",
        hint="Correct the arguments as described and call again.",
        status=400,
    ),
    "NOT_FOUND": ErrorInfo(
        when="Nothing matches the given identifier.",
        hint="Check the identifier, or look it up again.",
        status=404,
    ),
    "UNKNOWN_TOOL": ErrorInfo(
        when="No tool has this name.",
        hint="List the tools and use one of their names.",
        status=404,
    ),
    "FORBIDDEN": ErrorInfo(
        when="The caller is not allowed to do this.",
        hint="Do not retry. Tell the user that other credentials are needed.",
        status=403,
    ),
    "RATE_LIMITED": ErrorInfo(
        when="The caller has used up this tool's rate limit.",
        hint="Wait for retry_after_ms, then send the same call again.",
        retryable=True,
        status=429,
    ),
    "TIMEOUT": ErrorInfo(
        when="The call did not finish in time.",
        hint="Retry only if retryable is true; otherwise check first whether it took effect.",
        retryable=True,
        status=504,
    ),
    "IDEMPOTENCY_CONFLICT": ErrorInfo(
        when="This idempotency_key was used before with other arguments.",
        hint="To retry, send the first arguments unchanged. For a new action, make a new key.",
        status=409,
    ),
    "IN_PROGRESS": ErrorInfo(
        when="An earlier call with this idempotency_key is still running.",
        hint="Wait for retry_after_ms, then send the same call with the same key.",
        retryable=True,
        status=409,
        retry_after_ms=1000,
    ),
    "OUTCOME_UNKNOWN": ErrorInfo(
        when="The action was started, but whether it took effect is not known.",
        hint="Check whether it took effect before doing it again with a new key.",
        status=500,
    ),
    "INVALID_CURSOR": ErrorInfo(
        when="The cursor has expired, was altered, or belongs to other arguments.",
        hint="Call again without cursor to start from the first page.",
        status=400,
    ),
    "RESULT_TOO_LARGE": ErrorInfo(
        when="The result is over the server's size budget.",
        hint="Ask for less, with a narrower filter or a lower limit.",
    ),
    "SERVER_UNAVAILABLE": ErrorInfo(
        when="The server is too busy, or cannot reach its store or API. A repeat is safe.",
        hint="Wait for retry_after_ms, then send the same call again.",
        retryable=True,
        status=503,
        retry_after_ms=1000,
    ),
    "DECLINED": ErrorInfo(
        when="The user was asked, and said no. Nothing was done.",
        hint="Do not call again unless the user asks you to.",
        no_effect=True,
    ),
    "CONFIRMATION_UNAVAILABLE": ErrorInfo(
        when="This call needs an answer from the user, who cannot be asked. Nothing was done.",
        hint="Do not retry. Tell the user that this needs a client that can show a question.",
        status=428,
        no_effect=True,
    ),
    "INVALID_REQUEST_STATE": ErrorInfo(
        when="The requestState has expired, was used or altered, or belongs to another call.",
        hint="Call again without requestState, and the user is asked again.",
        status=400,
    ),
    "UPSTREAM_REFUSED": ErrorInfo(
        when="The system behind this server refused the request.",
        hint="Do not send the same call again. upstream_message, if present, may say why.",
    ),
    "UPSTREAM_BAD_ANSWER": ErrorInfo(
        when="The system behind this server gave an answer that this tool cannot use.",
        hint="Do not send the same call again. Tell the user what the message says.",
        status=502,
    ),
    "UPSTREAM_CHANGED": ErrorInfo(
        when="The server behind this one has changed, and this tool no longer fits it.",
        hint="Do not retry. Tell the user that the operator should run `toolcast verify`.",
        status=502,
        no_effect=True,
    ),
    "NOT_IMPLEMENTED": ErrorInfo(
        when="This tool has no implementation on this server.",
        hint="Do not retry. Use another tool or tell the user.",
        status=501,
    ),
    "INTERNAL_ERROR": ErrorInfo(
        when="The server failed unexpectedly.",
        hint="Do not retry. Give the user the incident ID for the server's operator.",
        status=500,
    ),
}


class ToolError(Exception):
    """A failure that the caller is told about. Keep other people's text out of `message`."""

    code: ClassVar[str]

    def __init__(self, message: str | None = None, *, retry_after_ms: int | None = None) -> None:
        super().__init__(message or self.code)
        self.message = message
        self.retry_after_ms = retry_after_ms


class InvalidArgumentError(ToolError):
    """For what a schema cannot say, such as an end date before the start."""

    code = "INVALID_ARGUMENT"


class NotFoundError(ToolError):
    """Nothing matches an identifier that the caller gave."""

    code = "NOT_FOUND"


class ForbiddenError(ToolError):
    """The caller is not allowed to do this."""

    code = "FORBIDDEN"


class UnimplementedError(ToolError):
    """For a handler that has not been written yet."""

    code = "NOT_IMPLEMENTED"


class OutcomeUnknownError(ToolError):
    """For an action that may or may not have happened. Its key never runs the handler again."""

    code = "OUTCOME_UNKNOWN"


class UpstreamError(ToolError):
    """A request through `ctx.upstream` failed. Left uncaught, it is the call's error.

    It is also an instance of the runtime's class for its code, such as NotFoundError.
    """

    status: int | None = None
    """The upstream's HTTP status, if it gave one."""
    upstream_message: str | None = None
    """The upstream's own words, cut short and without secrets."""
    no_effect = True
    """Whether it is certain that this request changed nothing."""
    hint: str | None = None
    constraints: Sequence[str] = ()
    """From a database: the names of the constraint that was broken, as `sql.errors` takes them."""


class Refusal(Exception):
    """The runtime ends a call with this error. `members` are added to the error object."""

    def __init__(self, code: str, message: str | None = None, **members: Any) -> None:
        super().__init__(message or code)
        self.code = code
        self.message = message
        self.members = members


class StoreUnavailableError(Refusal):
    """The store is down, locked or full. `reason` is for the operator, not the caller."""

    def __init__(self, reason: str) -> None:
        super().__init__("SERVER_UNAVAILABLE")
        self.args = (reason,)


def as_declared(
    error: Exception, errors: Mapping[str, ErrorInfo], tool_codes: Sequence[str]
) -> ToolError | None:
    """The declared error whose `exceptions` has this exception's class, or its nearest base."""
    if isinstance(error, ToolError | Refusal):
        return None
    allowed = [code for code in errors if code in tool_codes or code in BUILT_IN]
    named = [(_loaded(name), code) for code in allowed for name in errors[code].exceptions]
    for kind in type(error).__mro__:
        if code := next((code for each, code in named if each is kind), None):
            declared: ToolError = type(code, (ToolError,), {"code": code})(str(error))
            return declared
    return None


def _loaded(dotted_name: str) -> object:
    """The class of this name. A module that is not loaded cannot have raised, so is not needed."""
    module, _, name = dotted_name.rpartition(".")
    return getattr(sys.modules.get(module or "builtins"), name, None)


class SetupError(Exception):
    """The server is set up wrongly. The message tells its operator what to change."""


def upstream_error(code: str, message: str | None, *, no_effect: bool = True) -> UpstreamError:
    error = _class_for(code)(message)
    error.no_effect = no_effect
    return error


@cache
def _class_for(code: str) -> type[UpstreamError]:
    """A subclass of UpstreamError that `except NotFoundError` and the like also catch."""
    known = (InvalidArgumentError, ForbiddenError, NotFoundError, OutcomeUnknownError)
    bases = (UpstreamError, *(each for each in known if each.code == code))
    return type("UpstreamError", bases, {"code": code})
