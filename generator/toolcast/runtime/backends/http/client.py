"""Sends one call's requests, and reports to its effects whether a write may have happened.

| A request ends with            | A read, or a write that is safe to repeat | Any other write |
|--------------------------------|-------------------------------------------|-----------------|
| No connection                  | SERVER_UNAVAILABLE                        | The same        |
| A 4xx status                   | The code for that status                  | The same        |
| A 5xx status, or a lost answer | SERVER_UNAVAILABLE                        | OUTCOME_UNKNOWN |
| The deadline                   | TIMEOUT                                   | OUTCOME_UNKNOWN |

A 2xx whose body speaks against success is a `Doubt`, and a write is then OUTCOME_UNKNOWN too.
"""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ...handlers.answer import Answer
from ...handlers.invocation import Invocation
from ...support import limits
from ...support.errors import InvalidArgumentError, SetupError, UpstreamError, upstream_error
from ...support.log import log
from ...support.scrubbing import private_message_of
from ...support.workers import running_loop
from ..failures import DO_NOT_REPEAT, no_answer, outcome_unknown, too_slow
from .account import Account
from .credential import Credential
from .doubts import Doubt, judge, shows, tell_of
from .failures import Failure
from .memory import Hold
from .pool import NoAnswerError
from .reasons import reason_in
from .receiving import BodyError
from .redirects import REDIRECT_STATUSES, redirected
from .request import BareRequest, Request

T = TypeVar("T")


class Client:
    def __init__(self, account: Account, call: Invocation) -> None:
        self._account, self._pool, self.call = account, account.pool, call
        self._tool, self._loop, self._effects = call.tool, call.loop, call.effects
        self.deadline = call.upstream_deadline
        self._hold = Hold(account.pool.memory, call.owner, self.deadline)
        self._has_answered = False
        """Whether any request has succeeded."""
        self.is_closed = False
        """Set when the handler ends. Later writes are refused, as its key cannot record them."""
        self._doubts: list[Doubt] = []
        """What spoke against answers that were given to the handler all the same."""

    def check(self, result: Any) -> None:
        """Before a result goes on, raise or note all that the requests behind it leave open."""
        if self._doubts:
            tell_of(self._doubts, self._tool, result, self.call.notes)

    def unusable(self, reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
        """The error for a 2xx answer that cannot be used. `reason` is like "is empty"."""
        if unsure := [each for each in self._doubts if each.is_write]:
            return unsure[0].error()
        if not self._effects.has_happened:
            error = upstream_error(code, f"The API's answer {reason}.")
            error.upstream_message = self._doubts[-1].words if self._doubts else None
            return error
        message = f"It took effect, but the API's answer {reason}."
        error = upstream_error(code, message, no_effect=False)
        error.hint = DO_NOT_REPEAT
        return error

    def url_of_link(self, link: str, base: str | None = None) -> str:
        """A link in an answer as a whole URL. Raises an error if it leads to another origin."""
        if url := self._pool.within_origin(link, base or self._pool.url + "/"):
            return url
        raise self.unusable("points to another origin, and this server does not follow it there")

    async def send(self, request: Request, *, is_write: bool, judges: bool = True) -> Answer:
        """Send a prepared request, and follow a read's redirects. Tools with `http` use this."""
        for _ in range(limits.REDIRECTS + 1):
            answer = await self._answer_to(request, is_write)
            try:
                if judges and answer.is_success and not isinstance(request, BareRequest):
                    await self.judge(answer, is_write)
            finally:
                if self._pool.observer:
                    self._pool.observer(request, answer)
            if answer.is_success:
                answer._unusable, self._has_answered = self.unusable, True
                return answer
            is_redirect = answer.status in REDIRECT_STATUSES and "location" in answer.headers
            if is_write or not is_redirect:
                raise self._refusal(request, answer, is_write)
            try:
                request = redirected(request, answer, self._pool.url, self._pool.download_origins)
            except ValueError as error:
                raise self.unusable(str(error)) from None
        raise self.unusable(f"is a redirect, more than {limits.REDIRECTS} times in a row")

    async def process(self, answer: Answer, work: Callable[[], T]) -> T:
        """Do some work on an answer's body, such as parsing it: on a thread, if it is large."""
        if len(answer.content) <= limits.UNCOUNTED_BYTES:
            return work()
        try:
            return await self._hold.in_thread(work)
        except TimeoutError:
            raise self.unusable(*too_slow(self.call)) from None

    def release(self, answer: Answer) -> None:
        """Say that the call no longer holds an answer. When it ends, all of them are released."""
        if answer._memory:
            self._on_the_loop(partial(self._hold.give_back, answer._memory))
            answer._memory = 0

    def close(self) -> None:
        """The handler has ended. Any thread may call this."""
        self.is_closed = True
        if self._hold.is_used:
            self._on_the_loop(self._hold.close)

    def _on_the_loop(self, function: Callable[[], None]) -> None:
        if running_loop() is self._loop:
            return function()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function)

    async def judge(self, answer: Answer, is_write: bool) -> None:
        """Look for evidence against a 2xx answer. A handler gets to see such an answer first."""
        tool, failed = self._tool, self._pool.api.failed
        doubt = await self.process(answer, partial(judge, answer, tool, failed, is_write=is_write))
        # A list's other fields are those of one page, so they show nothing of the pages after it.
        may_show = doubt and tool.http and not self._has_answered
        if doubt and not (may_show and doubt.member and shows(tool, doubt.member)):
            doubt.status = answer.status
            doubt.words = await self.process(answer, partial(self.words_of, answer))
            if tool.http and (is_write or not doubt.has_data):
                answer.is_success = False
                self.release(answer)
                raise doubt.error()
            self._doubts.append(doubt)
        if is_write and answer.is_success:
            self._effects.happened()

    def words_of(self, answer: Answer) -> str | None:
        return reason_in(answer, self._pool.api.message, self._account.sent_settings)

    def _refusal(self, request: Request, answer: Answer, is_write: bool) -> UpstreamError:
        declared = request.errors.get(answer.status)
        failure = Failure(answer, declared, self.words_of(answer), self._pool.contract)
        self.release(answer)
        if is_write and not failure.leaves_doubt:
            self._effects.did_not_happen()
            if self._tool.http and failure.is_replayed:  # so the earlier attempt was refused
                self._effects.is_resumed = False
        return failure.error(self.call, is_write)

    async def _answer_to(self, request: Request, is_write: bool) -> Answer:
        """A 401 says that nothing was done. So with a new credential, it is sent once more."""
        credential = await self._account.credential(self.call, self.deadline)
        answer = await self._exchange(request, credential, is_write)
        is_refused = answer.status == 401 and request.errors.get(401) != "OUTCOME_UNKNOWN"
        if not is_refused or isinstance(request, BareRequest):
            return answer
        try:
            renewed = await self._account.renewed(credential, self.call, self.deadline)
        except BaseException:
            if is_write:
                self._effects.did_not_happen()
            raise
        if renewed is None or self.call.work.abandoned:
            return answer
        if is_write:
            self._effects.did_not_happen()
        answer = await self._exchange(request, renewed, is_write)
        if answer.status == 401 and renewed.token:  # so the token is not the cause
            renewed.token.kept_until = time.time() + limits.REFUSAL_PAUSE_SECONDS
        return answer

    async def _exchange(self, request: Request, credential: Credential, is_write: bool) -> Answer:
        # A write counts as possibly done from now on, so a cancellation cannot hide it.
        if is_write:
            self._effects.sending()
        try:
            if is_write and self.is_closed:
                raise SetupError(f"a write by {self._tool.name} came after its handler had ended")
            return await self._pool.exchange(request, credential, self.deadline, self._hold)
        except NoAnswerError as error:
            reason = private_message_of(error)
            log(problem=f"no answer from the upstream: {reason}", tool=self._tool.name)
            if is_write and not error.was_sent:
                self._effects.did_not_happen()
            raise self._no_answer_error(error, is_write) from None
        except BodyError as error:
            if is_write and self._pool.api.failed:  # it may have been a refusal
                raise outcome_unknown("API", f"gave an answer that {error}") from None
            if is_write:
                self._effects.happened()
            raise self.unusable(str(error), error.code) from None
        except (InvalidArgumentError, SetupError):
            if is_write:
                self._effects.did_not_happen()
            raise

    def _no_answer_error(self, error: NoAnswerError, is_write: bool) -> UpstreamError:
        timeout = self._tool.timeout if error.timed_out else None
        reason, code = no_answer(was_sent=error.was_sent, timeout=timeout)
        if is_write and error.was_sent and not self.call.may_run_again:
            return outcome_unknown("API", reason)
        return upstream_error(code, f"The API {reason}.")
