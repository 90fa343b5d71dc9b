"""Turns an upstream's error response into the UpstreamError that the call gets."""

import re
from dataclasses import dataclass

from ...contract.server import Contract
from ...handlers.answer import Answer
from ...handlers.invocation import Invocation
from ...support.errors import BUILT_IN, UpstreamError, upstream_error
from ..failures import outcome_unknown, with_wait
from . import waits
from .redirects import REDIRECT_STATUSES

REDIRECTS_AFTER_WRITE = (302, 303)
"""An API may send these after it has done a write. Other redirects mean that it has not."""
_USUAL_CODES = {
    **dict.fromkeys((400, 422), "INVALID_ARGUMENT"),
    **dict.fromkeys((401, 403), "FORBIDDEN"),
    **dict.fromkeys((404, 410), "NOT_FOUND"),
    **dict.fromkeys((408, 425), "SERVER_UNAVAILABLE"),
    429: "RATE_LIMITED",
}
_REPLAYED = re.compile(r"(x-)?idempoten(t|cy)-replay(ed)?")
_USE_A_NEW_KEY = (
    "The API repeats its first answer to this idempotency_key. Nothing was done. Once the cause is "
    "mended, call again with a new key."
)


@dataclass
class Failure:
    """An answer that is no success, and what it means for the call."""

    answer: Answer
    declared: str | None
    """The code that the spec gives its status, if any."""
    words: str | None
    contract: Contract

    @property
    def leaves_doubt(self) -> bool:
        """Whether it leaves it unknown if a write took effect."""
        status, code = self.answer.status, self.declared
        if status < 500:
            return status in REDIRECTS_AFTER_WRITE or code == "OUTCOME_UNKNOWN"
        return not (code and self.contract.error(code).no_effect)

    @property
    def is_replayed(self) -> bool:
        """Whether an API with idempotency keys gave the answer that it has stored for the key."""
        headers = self.answer.headers.items()
        return any(_REPLAYED.fullmatch(name) and text.lower() == "true" for name, text in headers)

    def error(self, call: Invocation, is_write: bool) -> UpstreamError:
        status, may_have_acted = self.answer.status, is_write and self.leaves_doubt
        if may_have_acted and (status < 500 or not call.may_run_again or self._is_last_word):
            error = outcome_unknown("API", f"answered with status {status}")
        elif not self.declared and status == 409 and call.effects.is_resumed:
            # This is how an API says that the first request with this key is still running.
            error = upstream_error("IN_PROGRESS", None)
        else:
            error = self._usual_error()
            if is_write and self.is_replayed:
                is_retryable = self.contract.error(error.code).retryable
                error = upstream_error("UPSTREAM_REFUSED", error.message) if is_retryable else error
                error.hint = _USE_A_NEW_KEY
            error.no_effect = not may_have_acted
        if self.contract.error(error.code).retryable:
            with_wait(error, waits.retry_after_ms(self.answer.headers))
        error.status, error.upstream_message = status, self.words
        return error

    @property
    def _is_last_word(self) -> bool:
        """Whether the same request would only get the same answer."""
        headers = self.answer.headers.items()
        advised = (text.lower() for name, text in headers if name.endswith("-should-retry"))
        return self.is_replayed or "false" in advised

    def _usual_error(self) -> UpstreamError:
        status, declared = self.answer.status, self.declared
        if declared and declared not in BUILT_IN:
            return upstream_error(declared, None)
        if status >= 500:
            message = f"The API failed with status {status}."
            return upstream_error(declared or "SERVER_UNAVAILABLE", message)
        if status in REDIRECT_STATUSES:
            message = f"The API redirected the request (status {status}), and nothing was done."
            return upstream_error("UPSTREAM_REFUSED", message)
        if status == 304 and not declared:
            message = "The record has not changed since the version that the call names (304)."
            return upstream_error("UPSTREAM_REFUSED", message)
        usual = _USUAL_CODES.get(status, "UPSTREAM_REFUSED")
        says_so = "rate limit" in (self.words or "").lower()
        if status == 403 and (says_so or waits.is_throttled(self.answer.headers)):  # as GitHub does
            usual = "RATE_LIMITED"
        return upstream_error(declared or usual, f"The API refused the request (status {status}).")
