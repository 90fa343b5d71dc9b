"""`ctx.upstream`: sends one call's requests, and tracks whether a write may have happened.

| A request ends with            | A read, or a write that is safe to repeat | Any other write |
|--------------------------------|-------------------------------------------|-----------------|
| No connection                  | SERVER_UNAVAILABLE                        | The same        |
| A 4xx status                   | The code for that status                  | The same        |
| A 5xx status, or a lost answer | SERVER_UNAVAILABLE                        | OUTCOME_UNKNOWN |
| The deadline                   | TIMEOUT                                   | OUTCOME_UNKNOWN |

A 2xx whose body speaks against success is a `Doubt`, and a write is then OUTCOME_UNKNOWN too.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from ....schema.values import ABSENT, dumps
from ...handlers.answer import Answer
from ...support import limits
from ...support.errors import InvalidArgumentError, SetupError, UpstreamError
from ...support.log import log
from ...support.scrubbing import private_message_of
from ...support.workers import running_loop
from .doubts import Doubt, judge, shows
from .failures import Failure, outcome_unknown, upstream_error
from .memory import Hold
from .pool import NoAnswerError, Pool
from .reasons import reason_in
from .receiving import BodyError
from .redirects import REDIRECT_STATUSES, Download, redirected
from .request import FORM, JSON, PATH, PLACEHOLDER, READS, Request, all_pairs, encoded, fill_path

if TYPE_CHECKING:
    from ...contract.tool import Tool

T = TypeVar("T")
A_co = TypeVar("A_co", covariant=True)


class _RequestMethod(Protocol[A_co]):
    def __call__(
        self,
        path: str,
        /,
        *,
        query: Mapping[str, Any] = ...,
        headers: Mapping[str, Any] = ...,
        json: Any = ...,
        form: Mapping[str, Any] | None = ...,
        content: bytes | None = ...,
        errors: Mapping[int, str] = ...,
        **path_values: Any,
    ) -> A_co: ...


class AsyncUpstream(Protocol):
    """`Upstream` as an async handler sees it, so that mypy finds a request that is not awaited."""

    get: _RequestMethod[Coroutine[Any, Any, Answer]]
    post: _RequestMethod[Coroutine[Any, Any, Answer]]
    put: _RequestMethod[Coroutine[Any, Any, Answer]]
    patch: _RequestMethod[Coroutine[Any, Any, Answer]]
    delete: _RequestMethod[Coroutine[Any, Any, Answer]]

    async def request(self, method: str, path: str, /, **options: Any) -> Answer: ...


def _method(name: str) -> _RequestMethod[Answer]:
    def method(self: Upstream, path: str, /, **options: Any) -> Answer:
        return self.request(name, path, **options)

    return cast("_RequestMethod[Answer]", method)


@dataclass
class Upstream:
    """What `ctx.upstream` is: a client for the spec's API, which adds its URL and credentials.

        user = ctx.upstream.get("/users/{name}", name=args.name).json()

    `get`, `post`, `put`, `patch` and `delete` take the arguments of `request`, after `method`. In
    an async handler, await them. Each returns an Answer with a 2xx status, or raises an
    UpstreamError. If the handler does not catch that, it becomes the call's error.
    """

    _pool: Pool
    _tool: Tool
    _loop: asyncio.AbstractEventLoop
    deadline: float
    """When the work of this call must end, by `time.monotonic`."""
    _may_send_again: bool
    _hold: Hold
    key: str | None = None
    """What the call's idempotency key becomes, for an API that has such keys too."""
    _is_resumed: bool = False
    """Whether an earlier attempt with this key may have reached the upstream."""
    _unsettled_writes: int = 0
    """How many writes are under way, or ended without showing whether they took effect."""
    has_written: bool = False
    has_answered: bool = False
    """Whether any request has succeeded."""
    _unfinished_writes: dict[int, Request] = field(default_factory=dict, repr=False)
    """The writes that the handler has asked for and that have not ended, by `id`."""
    is_closed: bool = False
    """Set when the handler ends. Later writes are refused, as its key cannot record them."""
    doubts: list[Doubt] = field(default_factory=list, repr=False)
    """What spoke against answers that were given to the handler all the same."""

    get = _method("GET")
    post = _method("POST")
    put = _method("PUT")
    patch = _method("PATCH")
    delete = _method("DELETE")

    def request(
        self,
        method: str,
        path: str,
        /,
        *,
        query: Mapping[str, Any] = {},
        headers: Mapping[str, Any] = {},
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        errors: Mapping[int, str] = {},
        **path_values: Any,
    ) -> Answer:
        """Send one request. It is never retried, and only a read follows redirects.

        - `path`: a path below the API's URL. Each `{name}` in it is filled from the keyword
          argument of that name, and encoded; `{+name}` keeps slashes. A GET or HEAD may instead
          take a whole URL that the API gave, if it has the same origin.
        - `query`, `headers`: added to those of the spec's `upstream`.
        - `json`, `form`, `content`: the body, as a JSON value, form fields or bytes. Give one.
        - `errors`: the error code to raise for an HTTP status, in place of the usual one.

        An entry of `query`, `headers` or `form` whose value is None or ABSENT is not sent.
        """
        request = Request(method.upper(), self._target(method.upper(), path, path_values))
        request.query, request.errors = all_pairs(_without_none(query)), errors
        for name, value in _without_none(headers).items():
            request.set_header(name, value, name)
        if json is not None:
            request.set_body(dumps(json), JSON)
        elif form is not None:
            request.set_body(encoded(all_pairs(_without_none(form))).encode(), FORM)
        elif content is not None:
            request.set_body(content, "application/octet-stream")
        if self._is_write(request.method):
            self._unfinished_writes[id(request)] = request
            sending = self._write(request)
        else:
            sending = self.send(request, is_write=False)
        running = running_loop()
        if running is self._loop:  # an async handler, which awaits the coroutine
            return cast("Answer", sending)
        future = asyncio.run_coroutine_threadsafe(sending, self._loop)
        return cast("Answer", asyncio.wrap_future(future)) if running else future.result()

    async def _write(self, request: Request) -> Answer:
        try:
            return await self.send(request, is_write=True)
        finally:
            del self._unfinished_writes[id(request)]

    def check_finished(self) -> None:
        """Raise an error if the handler has returned without waiting for one of its writes."""
        if self._unfinished_writes:
            raise SetupError(f"{self._tool.name} returned without awaiting a write to ctx.upstream")

    @property
    def may_have_written(self) -> bool:
        """Whether a write of this call, or of an earlier attempt, may have taken effect."""
        return self.has_written or self._is_resumed or self._unsettled_writes > 0

    @property
    def budget(self) -> int:
        """How many characters the call's result may have."""
        return self._pool.contract.budget(self._tool)

    def unusable(self, reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
        """The error for a 2xx answer that cannot be used. `reason` is like "is empty"."""
        if unsure := [each for each in self.doubts if each.is_write]:
            return unsure[0].error()
        if not self.has_written:
            error = upstream_error(code, f"The API's answer {reason}.")
            error.upstream_message = self.doubts[-1].words if self.doubts else None
            return error
        message = f"It took effect, but the API's answer {reason}."
        error = upstream_error(code, message, no_effect=False)
        error.hint = "Do not repeat the call. Read the record if you need to see it."
        return error

    def followed(self, link: str, base: str | None = None) -> str:
        """A link in an answer as a whole URL. Raises an error if it leads to another origin."""
        if url := self._pool.within_origin(link, base or self._pool.url + "/"):
            return url
        raise self.unusable("points to another origin, and this server does not follow it there")

    async def send(self, request: Request, *, is_write: bool) -> Answer:
        """Send a prepared request, and follow a read's redirects. Tools with `http` use this."""
        for _ in range(limits.REDIRECTS + 1):
            answer = await self._exchange(request, is_write)
            try:
                if answer.is_success and not isinstance(request, Download):
                    await self._judge(answer, is_write)
            finally:
                if self._pool.observer:
                    self._pool.observer(request, answer)
            if answer.is_success:
                answer._unusable, self.has_answered = self.unusable, True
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
            raise self.too_slow() from None

    def too_slow(self) -> UpstreamError:
        return self.unusable(f"could not be read within {self._tool.timeout:g} seconds", "TIMEOUT")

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

    async def _judge(self, answer: Answer, is_write: bool) -> None:
        """Look for evidence against a 2xx answer. A handler gets to see such an answer first."""
        tool, failed = self._tool, self._pool.api.failed
        doubt = await self.process(answer, partial(judge, answer, tool, failed, is_write=is_write))
        # A list's other fields are those of one page, so they show nothing of the pages after it.
        may_show = doubt and tool.http and not self.has_answered
        if doubt and not (may_show and doubt.member and shows(tool, doubt.member)):
            doubt.status = answer.status
            doubt.words = await self.process(answer, partial(self._words_of, answer))
            if tool.http and (is_write or not doubt.has_data):
                answer.is_success = False
                self.release(answer)
                raise doubt.error()
            self.doubts.append(doubt)
        if is_write and answer.is_success:
            self.has_written = True
            self._unsettled_writes -= 1

    def _words_of(self, answer: Answer) -> str | None:
        return reason_in(answer, self._pool.api.message, self._pool.sent_settings)

    def _refusal(self, request: Request, answer: Answer, is_write: bool) -> UpstreamError:
        declared = request.errors.get(answer.status)
        failure = Failure(answer, declared, self._words_of(answer), self._pool.contract)
        self.release(answer)
        if is_write and not failure.leaves_doubt:
            self._unsettled_writes -= 1
            if self._tool.http and failure.is_replayed:  # so the earlier attempt was refused
                self._is_resumed = False
        return failure.error(
            is_write=is_write, may_send_again=self._may_send_again, is_resumed=self._is_resumed
        )

    async def _exchange(self, request: Request, is_write: bool) -> Answer:
        # A write counts as possibly done from now on, so a cancellation cannot hide it.
        writes = 1 if is_write else 0
        self._unsettled_writes += writes
        try:
            if is_write and self.is_closed:
                raise SetupError(f"a write by {self._tool.name} came after its handler had ended")
            return await self._pool.exchange(request, self.deadline, self._hold)
        except NoAnswerError as error:
            reason = private_message_of(error)
            log(problem=f"no answer from the upstream: {reason}", tool=self._tool.name)
            if not error.was_sent:
                self._unsettled_writes -= writes
            raise self._no_answer_error(error, is_write) from None
        except BodyError as error:
            if is_write and self._pool.api.failed:  # it may have been a refusal
                raise outcome_unknown(f"gave an answer that {error}") from None
            self.has_written |= is_write
            raise self.unusable(str(error), error.code) from None
        except (InvalidArgumentError, SetupError):
            self._unsettled_writes -= writes
            raise

    def _no_answer_error(self, error: NoAnswerError, is_write: bool) -> UpstreamError:
        if error.timed_out:
            reason = f"gave no whole answer within {self._tool.timeout:g} seconds"
        else:
            reason = "gave no whole answer" if error.was_sent else "cannot be reached"
        if is_write and error.was_sent and not self._may_send_again:
            return outcome_unknown(reason)
        code = "TIMEOUT" if error.timed_out else "SERVER_UNAVAILABLE"
        return upstream_error(code, f"The API {reason}.")

    def _target(self, method: str, path: str, values: Mapping[str, Any]) -> str:
        if method in READS and path.startswith(("http://", "https://")):
            return self.followed(path)
        if not PATH.fullmatch(path):
            raise SetupError(
                "ctx.upstream takes a path such as /users/{name}, with name=... and query=... "
                "for the values, so that they are encoded"
            )
        if unused := values.keys() - {name for _, name in PLACEHOLDER.findall(path)}:
            options = "query, headers, json, form, content or errors"
            raise TypeError(f"{', '.join(sorted(unused))} is not in the path, nor one of {options}")
        return fill_path(path, values)

    def _is_write(self, method: str) -> bool:
        """Whether a request is a write. Raises a SetupError if the tool may not send it.

        A read-only tool may POST, as many searches need, and that counts as a read.
        """
        tool = self._tool
        if tool.read_only and method not in (*READS, "POST"):
            raise SetupError(f"{tool.name} has `effect: read`, so it cannot send a {method}")
        is_write = not tool.read_only and method not in READS
        if is_write and tool.is_transactional:
            raise SetupError(f"{tool.name} is transactional, and no rollback undoes a {method}")
        return is_write


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ABSENT)}
