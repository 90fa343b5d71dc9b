"""The errors of a forwarded call.

| The call ends with                 | A read             | A write                             |
|------------------------------------|--------------------|-------------------------------------|
| No connection, or a 4xx status     | The code for that  | The same, and its key is free       |
| The server's own error             | UPSTREAM_REFUSED   | The same, and its key stays used    |
| A crash, a 5xx status, or nonsense | SERVER_UNAVAILABLE | OUTCOME_UNKNOWN                     |
| The deadline                       | TIMEOUT            | OUTCOME_UNKNOWN                     |

MCP does not say that a tool which fails has done nothing, so only the spec can free such a key.
"""

import re
from typing import Literal

from ...contract.server import Contract
from ...contract.tool import Tool
from ...support import limits
from ...support.errors import BUILT_IN, UpstreamError, upstream_error
from ...support.secrets import masked_start
from ...wire import jsonrpc
from .declared import forward_of

BY_STATUS = {401: "FORBIDDEN", 403: "FORBIDDEN", 413: "INVALID_ARGUMENT", 429: "RATE_LIMITED"}
# With these words a server says that it does not know either, or that it failed after the work.
_IN_DOUBT = re.compile(
    r"(?i)timed? ?out|OUTCOME_UNKNOWN|ECONNRESET|socket hang up|connection (reset|closed|lost)"
    r"|output validation|structured content"
)
_KEY_IS_USED = "upstream_message may say why. Once the cause is mended, call again with a new key."


class LostError(Exception):
    """No usable response came. The text is for the operator, and may quote the server."""

    words = ""
    """What the server has said beside an HTTP status."""
    wait_ms: int | None = None

    def __init__(
        self,
        why: str,
        *,
        status: int | None = None,
        how: Literal["late", "large", "nonsense"] | None = None,
    ) -> None:
        super().__init__(why)
        self.status, self.how = status, how


def lost(error: LostError, tool: Tool, *, was_sent: bool) -> UpstreamError:
    """`was_sent` is about the call itself, and not about a greeting before it."""
    code, reason = "SERVER_UNAVAILABLE", "gave no answer" if was_sent else "cannot be reached"
    if error.how == "late":
        code, reason = "TIMEOUT", f"gave no answer within {tool.timeout:g} seconds"
    elif error.status:
        code, reason = BY_STATUS.get(error.status, code), f"answered with status {error.status}"
    elif error.how == "large" and was_sent:
        code, reason = "RESULT_TOO_LARGE", "gave an answer that is far too large"
    elif error.how == "nonsense" and was_sent:
        code, reason = "UPSTREAM_BAD_ANSWER", "gave an answer that is not MCP"
    if was_sent and not tool.read_only:
        found = _unknown(reason)
    else:
        found = upstream_error(code, f"The other server {reason}.")
        found.retry_after_ms = error.wait_ms if BUILT_IN[code].retryable else None
    if found.code == "RATE_LIMITED" and found.retry_after_ms is None:
        found.retry_after_ms = limits.UPSTREAM_WAIT_MS
    found.status, found.upstream_message = error.status, _quoted(error.words)
    return found


def doubted(member: str, tool: Tool) -> UpstreamError:
    """The error for a success whose data says otherwise."""
    reason = f"answered with `{member}: false`"
    return (
        upstream_error("UPSTREAM_REFUSED", f"The other server {reason}.")
        if tool.read_only
        else _unknown(reason)
    )


def refused(words: str, rpc_code: int | None, tool: Tool, contract: Contract) -> UpstreamError:
    """The error for the server's own: a result with `isError`, or else a JSON-RPC error."""
    texts = forward_of(tool).errors.items()
    declared = next((code for text, code in texts if text in words), None)
    is_missing = tool.kind == "resource" and rpc_code in (
        jsonrpc.RESOURCE_NOT_FOUND,
        jsonrpc.INVALID_PARAMS,
    )
    usual = {
        jsonrpc.INVALID_PARAMS: "INVALID_ARGUMENT",
        jsonrpc.METHOD_NOT_FOUND: "UPSTREAM_CHANGED",
        jsonrpc.PARSE_ERROR: "UPSTREAM_BAD_ANSWER",
    }.get(rpc_code or 0, "UPSTREAM_REFUSED")
    code = declared or ("NOT_FOUND" if is_missing else usual)
    message = "The other server reports that the call failed." if code in BUILT_IN else None
    error = upstream_error(code, message)
    if not (tool.read_only or contract.error(code).no_effect):
        error.no_effect = False
        has_crashed = rpc_code not in (None, jsonrpc.INVALID_PARAMS)
        if not declared and (has_crashed or _IN_DOUBT.search(words)):
            error = _unknown("failed in a way that leaves the outcome open")
        elif not declared and tool.idempotency:
            error.hint = _KEY_IS_USED
    error.upstream_message = _quoted(words)
    return error


def changed(why: str) -> UpstreamError:
    message = f"This tool no longer fits the server behind it: {why}. Nothing was sent."
    return upstream_error("UPSTREAM_CHANGED", message)


def unusable(reason: str, tool: Tool, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
    """The error for a success whose result cannot be used. `reason` is like "is empty"."""
    if tool.read_only:
        return upstream_error(code, f"The other server's result {reason}.")
    error = upstream_error(
        code, f"The other server reports success, but its result {reason}.", no_effect=False
    )
    error.hint = "Do not repeat the call."
    return error


def _quoted(words: str) -> str | None:
    return masked_start(words, limits.FORWARD_MESSAGE_CHARS) or None


def _unknown(reason: str) -> UpstreamError:
    message = f"The call was sent, and the other server {reason}. It may have taken effect."
    return upstream_error("OUTCOME_UNKNOWN", message, no_effect=False)
