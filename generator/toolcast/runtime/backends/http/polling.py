"""`http.poll`: after an API has only accepted a request, asks it until the work is done."""

import asyncio
import time
from functools import partial
from typing import Any

from ....schema.projection import UNREADABLE
from ...handlers.answer import Answer
from ...support import limits
from ...support.errors import InvalidArgumentError, UpstreamError, upstream_error
from ...support.workers import in_thread
from ..denials import is_true_of
from ..expressions import reader
from .client import Client
from .operation import Http, Poll
from .request import PLACEHOLDER, Request, fill_path
from .waits import retry_after_ms

_PASSING = ("SERVER_UNAVAILABLE", "RATE_LIMITED")


async def last_answer(http: Http, poll: Poll, request: Request, upstream: Client) -> Answer:
    """Send the request, unless an earlier run of the job has, and wait for the work to end."""
    call, pause = upstream.call, 0.0
    if (target := call.checkpoint) is None:
        first = await upstream.send(request, is_write=not call.tool.read_only)
        target = await upstream.process(first, partial(_where_to_ask, poll, first, upstream))
        pause = (retry_after_ms(first.headers) or 0) / 1000
        upstream.release(first)
        if call.save_checkpoint:
            await in_thread(call.save_checkpoint, target)
    usual, longest = limits.POLL_SECONDS
    while True:
        await _sleep(max(pause, usual), upstream)
        usual = min(usual * 1.5, longest)
        try:
            answer = await upstream.send(http.plain_request("GET", target), is_write=False)
        except UpstreamError as error:
            if error.code not in _PASSING:
                raise
            pause = (error.retry_after_ms or 0) / 1000  # the work goes on, whatever became of this
            continue
        if await upstream.process(answer, partial(_is_done, poll, answer, upstream)):
            return answer
        pause = (retry_after_ms(answer.headers) or 0) / 1000
        upstream.release(answer)


def _where_to_ask(poll: Poll, first: Answer, upstream: Client) -> str:
    """Any other error about a 2xx answer would say that the write took effect."""
    try:
        return _target(poll, first, upstream)
    except (ValueError, InvalidArgumentError, UpstreamError) as error:
        why = str(error) if isinstance(error, ValueError) else "leads to no place at this API"
        raise _unseen(upstream, "UPSTREAM_BAD_ANSWER", f"its answer {why}") from None


def _target(poll: Poll, first: Answer, upstream: Client) -> str:
    """A path below the API's URL, or a whole URL."""
    if poll.path is None:
        if "location" not in first.headers:
            raise ValueError("has no Location header")
        return upstream.url_of_link(first.headers["location"], first.url)
    body = first.json() if first.content.strip() else None
    names = [name for _, name in PLACEHOLDER.findall(poll.path)]
    values = {name: _value(name, body, upstream) for name in names}
    if not poll.path.startswith("/"):
        return upstream.url_of_link(str(values[names[0]]), first.url)
    return fill_path(poll.path, values)


def _value(name: str, body: Any, upstream: Client) -> Any:
    found = reader(name)(body)
    if found is None or found is UNREADABLE:
        found = upstream.call.values.get(name)
    if found is None or isinstance(found, dict | list):
        raise ValueError(f"has no {name}")
    return found


def _is_done(poll: Poll, answer: Answer, upstream: Client) -> bool:
    if answer.status == 202 and not answer.content.strip():
        return False
    try:
        body = answer.json()
    except UpstreamError:
        raise _unseen(upstream, "UPSTREAM_BAD_ANSWER", "a later answer is not JSON") from None
    has_failed = is_true_of(body, poll.failed) if poll.failed else False
    if has_failed is True:
        message = "The API accepted the request, and then reported that the work has failed."
        error = upstream_error("UPSTREAM_REFUSED", message, no_effect=False)
        error.upstream_message = upstream.words_of(answer)
        raise error
    is_done = is_true_of(body, poll.until)
    if UNREADABLE in (has_failed, is_done):
        raise _unseen(upstream, "UPSTREAM_BAD_ANSWER", "`poll` cannot read a later answer")
    return bool(is_done)


async def _sleep(seconds: float, upstream: Client) -> None:
    left = upstream.deadline - time.monotonic()
    await asyncio.sleep(min(seconds, left))
    if seconds >= left:
        late = f"was not done within {upstream.call.tool.timeout:g} seconds"
        raise _unseen(upstream, "TIMEOUT", late)


def _unseen(upstream: Client, code: str, why: str) -> UpstreamError:
    """The error for work whose end cannot be seen. `code` is for a read."""
    code = code if upstream.call.tool.read_only else "OUTCOME_UNKNOWN"
    return upstream_error(code, f"The API accepted the request, but {why}.", no_effect=False)
