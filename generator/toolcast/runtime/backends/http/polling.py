"""`http.poll`: after an API has only accepted a request, asks it until the work is done."""

import asyncio
import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from ....schema.projection import UNREADABLE
from ....schema.values import as_text, mapping
from ...handlers.answer import Answer
from ...support import limits
from ...support.errors import InvalidArgumentError, UpstreamError, upstream_error
from ...support.secrets import masked_start
from ...support.workers import in_thread
from ..denials import is_true_of
from ..expressions import members_read, reader
from .client import Client
from .operation import Http, Poll
from .request import PLACEHOLDER, Request, fill_path
from .waits import retry_after_ms

_PASSING = ("SERVER_UNAVAILABLE", "RATE_LIMITED", "TIMEOUT")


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
    last = None
    while await _has_slept(max(pause, usual), upstream):
        usual = min(usual * 1.5, longest)
        try:
            answer = await _ask(http.plain_request("GET", target), upstream)
        except UpstreamError as error:
            if error.code not in _PASSING:
                raise
            pause = (error.retry_after_ms or 0) / 1000  # the work goes on, whatever became of this
            continue
        pause = (retry_after_ms(answer.headers) or 0) / 1000
        if answer.status == 202 and not answer.content.strip():
            continue
        last = await upstream.process(answer, partial(_state, poll, target, answer, upstream))
        if last is None:
            await upstream.judge(answer, is_write=False)  # an earlier one may well say `ok: false`
            return answer
        upstream.release(answer)
    late = f"`poll.until` did not come true within {call.tool.timeout:g} seconds"
    raise _unseen(upstream, "TIMEOUT", late, last)


async def _ask(request: Request, upstream: Client) -> Answer:
    """One poll that hangs must not use up the time of all."""
    deadline = upstream.deadline
    upstream.deadline = min(deadline, time.monotonic() + limits.POLL_ANSWER_SECONDS)
    try:
        return await upstream.send(request, is_write=False, judges=False)
    finally:
        upstream.deadline = deadline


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


def _state(poll: Poll, target: str, answer: Answer, upstream: Client) -> str | None:
    """None once the work has succeeded. Until then, what an error could say of this answer."""
    try:
        body = answer.json()
    except UpstreamError:
        raise _unseen(upstream, "UPSTREAM_BAD_ANSWER", "a later answer is not JSON") from None
    tests = [poll.until, poll.failed or "`false`"]
    is_done, has_failed = (is_true_of(body, each) for each in tests)
    read = {name: mapping(body).get(name) for each in tests for name in members_read(each)}
    shown = {name: value for name, value in read.items() if not isinstance(value, dict | list)}
    state = f"GET {urlsplit(target).path} gave {as_text(shown)}"
    if has_failed is True:
        message = "The API accepted the request, and then reported that the work has failed."
        error = upstream_error("UPSTREAM_REFUSED", message, no_effect=False)
        error.upstream_message = _quoted(" ".join(filter(None, [upstream.words_of(answer), state])))
        raise error
    if UNREADABLE in (has_failed, is_done):
        raise _unseen(upstream, "UPSTREAM_BAD_ANSWER", "`poll` cannot read a later answer", state)
    return None if is_done else state


async def _has_slept(seconds: float, upstream: Client) -> bool:
    """False if the call's time ends first."""
    left = upstream.deadline - time.monotonic()
    await asyncio.sleep(min(seconds, left))
    return seconds < left


def _unseen(upstream: Client, code: str, why: str, state: str | None = None) -> UpstreamError:
    """The error for work whose end cannot be seen. `code` is for a read."""
    code = code if upstream.call.tool.read_only else "OUTCOME_UNKNOWN"
    error = upstream_error(code, f"The API accepted the request, but {why}.", no_effect=False)
    error.upstream_message = state and _quoted(state)
    return error


def _quoted(words: str) -> str:
    return masked_start(words, limits.UPSTREAM_MESSAGE_CHARS)
