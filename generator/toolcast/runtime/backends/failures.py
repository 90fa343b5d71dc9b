"""The failures that several back ends have, so that an agent is told of each in one way.

A `system` is what a message calls the upstream, such as "API". A `reason` ends a sentence whose
subject is that system or its answer, and holds none of its words.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...schema.projection import FieldError, TooManyValuesError
from ..handlers.invocation import Invocation
from ..support import limits
from ..support.errors import UpstreamError, upstream_error

UNREACHABLE = "cannot be reached"
DO_NOT_REPEAT = "Do not repeat the call. Read the record if you need to see it."
"""The hint for a write that has succeeded, and whose answer cannot be used."""


def no_answer(*, was_sent: bool, timeout: float | None) -> tuple[str, str]:
    """The reason, and the code where a repeat is safe. `timeout` is given if that has run out."""
    if timeout is not None:
        return f"gave no whole answer within {timeout:g} seconds", "TIMEOUT"
    return "gave no whole answer" if was_sent else UNREACHABLE, "SERVER_UNAVAILABLE"


def outcome_unknown(system: str, reason: str) -> UpstreamError:
    message = f"The request was sent, and the {system} {reason}. It may have taken effect."
    return upstream_error("OUTCOME_UNKNOWN", message, no_effect=False)


def no_longer_fits(system: str, why: str) -> UpstreamError:
    message = f"This tool no longer fits the {system}: {why}. Nothing was done."
    return upstream_error("UPSTREAM_CHANGED", message)


def with_wait(error: UpstreamError, asked_ms: int | None = None) -> UpstreamError:
    """Set `retry_after_ms`. RATE_LIMITED always gets one, since its hint says to wait for it."""
    usual = limits.UPSTREAM_WAIT_MS if error.code == "RATE_LIMITED" else None
    error.retry_after_ms = usual if asked_ms is None else asked_ms
    return error


def too_large(call: Invocation) -> tuple[str, str]:
    """The reason and the code for an answer whose result is over the budget."""
    return f"makes a result over the budget of {call.budget} characters", "RESULT_TOO_LARGE"


def too_slow(call: Invocation) -> tuple[str, str]:
    """The same for one that is still being worked on at the deadline."""
    return f"could not be read within {call.tool.timeout:g} seconds", "TIMEOUT"


@contextmanager
def projecting(call: Invocation, unusable: Callable[[str, str], UpstreamError]) -> Iterator[None]:
    """Turn the ways in which a projection fails into errors, made from a reason and a code."""
    try:
        yield
    except FieldError as error:
        raise unusable(f"does not fit this tool's output: {error}", "UPSTREAM_BAD_ANSWER") from None
    except TooManyValuesError:
        raise unusable(*too_large(call)) from None
    except TimeoutError:
        raise unusable(*too_slow(call)) from None
