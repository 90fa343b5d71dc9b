"""`ctx.upstream`: one call's requests, and what they may have done.

| A request ends with            | A read, or a write that is safe to repeat | Any other write |
|--------------------------------|-------------------------------------------|-----------------|
| No connection                  | SERVER_UNAVAILABLE                        | The same        |
| A 4xx status                   | The code for that status                  | The same        |
| A 5xx status, or a lost answer | SERVER_UNAVAILABLE                        | OUTCOME_UNKNOWN |
| The deadline                   | TIMEOUT                                   | OUTCOME_UNKNOWN |
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, cast

from ...schema.values import ABSENT, dumps
from .. import limits
from ..errors import InvalidArgumentError, SetupError, UpstreamError
from ..log import log
from ..scrubbing import about
from ..shares import Owner
from ..workers import running_loop
from .answer import Answer
from .failures import REDIRECTS, failure, for_status, retry_after_ms, with_answer
from .pool import BodyError, NoAnswerError, Pool
from .request import FORM, JSON, PATH, PLACEHOLDER, READS, Request, all_pairs, encoded, fill_path

if TYPE_CHECKING:
    from ..contract import Tool

_AFTER_ACTING = (302, 303)
"""A server may send these once it has done a write. The others say that it has not."""


class Method(Protocol):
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
    ) -> Answer: ...


def _method(name: str) -> Method:
    def method(self: Upstream, path: str, /, **options: Any) -> Answer:
        return self.request(name, path, **options)

    return cast("Method", method)


@dataclass
class Upstream:
    """A request returns an Answer with a 2xx status, or raises an UpstreamError."""

    _pool: Pool
    _tool: Tool
    _loop: asyncio.AbstractEventLoop
    _deadline: float
    _may_send_again: bool
    _owner: Owner = None
    key: str | None = None
    """A hash of the caller, the tool and the call's idempotency key, if it has one."""
    _is_resumed: bool = False
    """Whether an earlier attempt with this key may have reached the upstream."""
    _unsettled_writes: int = 0
    _has_written: bool = False
    has_answered: bool = False
    """Whether any request has succeeded."""
    is_closed: bool = False
    """Once the handler has ended, its key is settled, and no later write could be accounted for."""
    pages: dict[bytes, Answer] = field(default_factory=dict, repr=False)
    """The pages read so far, so that making a result smaller asks for none of them again."""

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
        """`{name}` in the path is filled from `path_values`. A None in a mapping is not sent."""
        request = Request(method.upper(), self._target(method.upper(), path, path_values))
        request.query, request.errors = all_pairs(_given(query)), errors
        for name, value in _given(headers).items():
            request.set_header(name, value, name)
        if json is not None:
            request.set_body(dumps(json), JSON)
        elif form is not None:
            request.set_body(encoded(all_pairs(_given(form))).encode(), FORM)
        elif content is not None:
            request.set_body(content, "application/octet-stream")
        sending = self.send(request, is_write=self._is_write(request.method))
        running = running_loop()
        if running is self._loop:
            return cast("Answer", sending)
        future = asyncio.run_coroutine_threadsafe(sending, self._loop)
        return cast("Answer", asyncio.wrap_future(future)) if running else future.result()

    @property
    def may_have_written(self) -> bool:
        return self._has_written or self._is_resumed or self._unsettled_writes > 0

    def unusable(self, reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
        """The error for a successful answer that is of no use. `reason` ends a sentence."""
        if not self._has_written:
            return failure(code, f"The API's answer {reason}.")
        error = failure(code, f"It took effect, but the API's answer {reason}.", no_effect=False)
        error.hint = "Do not repeat the call. Read the record if you need to see it."
        return error

    def followed(self, link: str, base: str | None = None) -> str:
        """A link from the upstream as a whole URL. One to another origin is an error."""
        if url := self._pool.within_origin(link, base or self._pool.url + "/"):
            return url
        raise self.unusable("points to another origin, and this server does not follow it there")

    async def send(self, request: Request, *, is_write: bool) -> Answer:
        for _ in range(limits.REDIRECTS + 1):
            answer = await self._exchange(request, is_write)
            if answer.is_success:
                answer._unusable, self.has_answered = self.unusable, True
                return answer
            if is_write or answer.status not in REDIRECTS or "location" not in answer.headers:
                raise with_answer(
                    self._refusal(request, answer, is_write), answer, self._pool.message
                )
            target = self.followed(answer.headers["location"], answer.url)
            request = replace(request, target=target, query=[])
            if answer.status == 303:
                request = replace(request, method="GET", content=None)
        raise self.unusable(f"is a redirect, more than {limits.REDIRECTS} times in a row")

    async def _exchange(self, request: Request, is_write: bool) -> Answer:
        # A write counts as possibly done from now on, so a cancellation cannot hide it.
        writes = 1 if is_write else 0
        self._unsettled_writes += writes
        try:
            if is_write and self.is_closed:
                raise SetupError(f"a write by {self._tool.name} came after its handler had ended")
            answer = await self._pool.exchange(request, self._deadline, self._owner)
        except NoAnswerError as error:
            log(problem=f"no answer from the upstream: {about(error)}", tool=self._tool.name)
            if not error.was_sent:
                self._unsettled_writes -= writes
            raise self._lost(error, is_write) from None
        except BodyError as error:
            self._has_written |= is_write
            raise self.unusable(str(error), error.code) from None
        except (InvalidArgumentError, SetupError):
            self._unsettled_writes -= writes
            raise
        self._has_written |= is_write and answer.is_success
        if not self._leaves_doubt(request, answer):
            self._unsettled_writes -= writes
        return answer

    def _leaves_doubt(self, request: Request, answer: Answer) -> bool:
        code = request.errors.get(answer.status)
        if answer.status < 500:
            return answer.status in _AFTER_ACTING or code == "OUTCOME_UNKNOWN"
        return not (code and self._pool.contract.error(code).no_effect)

    def _lost(self, error: NoAnswerError, is_write: bool) -> UpstreamError:
        if error.timed_out:
            reason = f"gave no whole answer within {self._tool.timeout:g} seconds"
        else:
            reason = "gave no whole answer" if error.was_sent else "cannot be reached"
        if is_write and error.was_sent and not self._may_send_again:
            return _unknown(reason)
        return failure("TIMEOUT" if error.timed_out else "SERVER_UNAVAILABLE", f"The API {reason}.")

    def _refusal(self, request: Request, answer: Answer, is_write: bool) -> UpstreamError:
        status, own = answer.status, request.errors.get(answer.status)
        may_have_acted = is_write and self._leaves_doubt(request, answer)
        if may_have_acted and (status < 500 or not self._may_send_again):
            return _unknown(f"answered with status {status}")
        if not own and status == 409 and self._is_resumed:
            error = failure("IN_PROGRESS", None)  # how an API says that a key's first use runs
        else:
            error = for_status(answer, own)
            error.no_effect = not may_have_acted
        if self._pool.contract.error(error.code).retryable:
            error.retry_after_ms = retry_after_ms(answer)
        if error.code == "RATE_LIMITED" and error.retry_after_ms is None:
            error.retry_after_ms = limits.UPSTREAM_WAIT_MS
        return error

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
        """A read tool may POST, as many searches need. It is taken at its word."""
        tool = self._tool
        if tool.read_only and method not in (*READS, "POST"):
            raise SetupError(f"{tool.name} has `effect: read`, so it cannot send a {method}")
        is_write = not tool.read_only and method not in READS
        if is_write and tool.idempotency and tool.idempotency.transactional:
            raise SetupError(f"{tool.name} is transactional, and no rollback undoes a {method}")
        return is_write


def _unknown(reason: str) -> UpstreamError:
    message = f"The request was sent, and the API {reason}. It may have taken effect."
    return failure("OUTCOME_UNKNOWN", message, no_effect=False)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ABSENT)}
