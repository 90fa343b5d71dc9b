"""The error that a call gets when the upstream refuses it."""

import contextlib
import email.utils
import time
from functools import cache

from ...schema.projection import UNREADABLE
from ...schema.values import as_text, cut
from .. import limits
from ..errors import (
    ForbiddenError,
    InvalidArgumentError,
    NotFoundError,
    OutcomeUnknownError,
    UpstreamError,
)
from ..secrets import mask
from .answer import Answer
from .expressions import reader

USUAL_CODES = {
    **dict.fromkeys((400, 422), "INVALID_ARGUMENT"),
    **dict.fromkeys((401, 403), "FORBIDDEN"),
    **dict.fromkeys((404, 410), "NOT_FOUND"),
    429: "RATE_LIMITED",
}
_LONGEST_WAIT_SECONDS = 86_400


def failure(code: str, message: str | None, *, no_effect: bool = True) -> UpstreamError:
    error = _class_for(code)(message)
    error.no_effect = no_effect
    return error


def with_answer(error: UpstreamError, answer: Answer, where: str) -> UpstreamError:
    """Add what the upstream said. `where` is the JMESPath of the text in its error bodies."""
    error.status = answer.status
    if words := " ".join(mask(_words(answer, where)).split()):
        error.upstream_message = cut(words, limits.UPSTREAM_MESSAGE_CHARS)
    return error


def retry_after_ms(answer: Answer) -> int | None:
    """Retry-After is a number of seconds or a date."""
    text = answer.headers.get("retry-after", "")
    for read in (float, _seconds_until):
        with contextlib.suppress(ValueError, OverflowError):
            return round(min(max(read(text), 0), _LONGEST_WAIT_SECONDS) * 1000)
    return None


def _seconds_until(date: str) -> float:
    return email.utils.parsedate_to_datetime(date).timestamp() - time.time()


def _words(answer: Answer, where: str) -> str:
    try:
        body = answer.json()
    except ValueError:  # a web page, as from a gateway, says nothing that the status does not
        return answer.text if answer.media_type in ("text/plain", "") else ""
    found = body if isinstance(body, str) else reader(where)(body)
    return "" if found is None or found is UNREADABLE else as_text(found)


@cache
def _class_for(code: str) -> type[UpstreamError]:
    known = (InvalidArgumentError, ForbiddenError, NotFoundError, OutcomeUnknownError)
    bases = (UpstreamError, *(each for each in known if each.code == code))
    return type("UpstreamError", bases, {"code": code})
