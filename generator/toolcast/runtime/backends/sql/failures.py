"""Makes a call's error of a database's, whose text goes neither to the caller nor to the log."""

from collections.abc import Mapping, Sequence

from ...support.errors import StoreUnavailableError, UpstreamError, upstream_error
from ...support.log import log
from ...support.scrubbing import message_of
from ..failures import no_longer_fits, with_wait
from .arguments import Argument
from .driver import Fault

KINDS = {"23502": "not_null", "23503": "foreign_key", "23505": "unique", "23514": "check"}
"""In `sql.errors`, each of these words stands for all the constraints of its kind."""


def refusal(
    fault: Fault, errors: Mapping[str, str], arguments: Sequence[Argument], what: str
) -> UpstreamError:
    """`what` names the tool and the upstream, for the log."""
    known = (fault.constraint, *fault.other_names, KINDS.get(fault.code), fault.code)
    names = [each for each in known if each]
    if code := next((errors[name] for name in names if name in errors), None):
        return with_wait(upstream_error(code, None))
    log(problem=f"{what}: {fault.kind}", sqlstate=fault.code, constraint=fault.constraint or None)
    error = _usual_error(fault, arguments)
    error.constraints = names
    if error.code == "UPSTREAM_REFUSED":  # its usual hint speaks of the upstream's own words
        error.hint = "Do not send the same call again. Other arguments may work."
    return error


def _usual_error(fault: Fault, arguments: Sequence[Argument]) -> UpstreamError:
    if fault.argument is not None and fault.argument < len(arguments):
        name = arguments[fault.argument].name or "cursor"
        return upstream_error("INVALID_ARGUMENT", f"The database cannot read {name}: {fault.kind}.")
    if fault.code == "42501":
        return upstream_error("FORBIDDEN", "The database does not allow this.")
    if fault.code.startswith(("42", "3F")):
        return no_longer_fits("database", fault.kind)
    message = f"The database refused this, and nothing was changed: {fault.kind}."
    if fault.code == "25006":
        message = "The database refused to write, as it may only be read here."
    return upstream_error("UPSTREAM_REFUSED", message)


def outage(error: StoreUnavailableError, fault: Fault | None, what: str) -> UpstreamError:
    """With no fault, no statement has failed, and so the reason cannot quote a row."""
    reason = f"{fault.kind} ({fault.code})" if fault else message_of(error)
    log(problem=f"{what}: the database is unavailable", reason=reason)
    return upstream_error("SERVER_UNAVAILABLE", "The database is busy, or cannot be reached.")


def unusable(reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
    """The error for rows that cannot be used. `reason` is like "is empty"."""
    return upstream_error(code, f"The database's answer {reason}. Nothing was changed.")
