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
from ..failures import DO_NOT_REPEAT, no_answer, outcome_unknown, with_wait
from .declared import forward_of

SYSTEM = "other server"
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

    def __init__(
        self,
        why: str,
        *,
        status: int | None = None,
        wait_ms: int | None = None,
        how: Literal["late", "large", "nonsense"] | None = None,
    ) -> None:
        super().__init__(why)
        self.status, self.wait_ms, self.how = status, wait_ms, how


def lost(error: LostError, tool: Tool, *, was_sent: bool) -> UpstreamError:
    """`was_sent` is about the call itself, and not about a greeting before it."""
    timeout = tool.timeout if error.how == "late" else None
    reason, code = no_answer(was_sent=was_sent, timeout=timeout)
    if error.status:
        reason, code = f"answered with status {error.status}", BY_STATUS.get(error.status, code)
    elif error.how == "large" and was_sent:
        reason, code = "gave an answer that is far too large", "RESULT_TOO_LARGE"
    elif error.how == "nonsense" and was_sent:
        reason, code = "gave an answer that is not MCP", "UPSTREAM_BAD_ANSWER"
    if was_sent and not tool.read_only:
        found = outcome_unknown(SYSTEM, reason)
    else:
        found = upstream_error(code, f"The {SYSTEM} {reason}.")
        with_wait(found, error.wait_ms if BUILT_IN[code].retryable else None)
    found.status, found.upstream_message = error.status, _quoted(error.words)
    return found


def doubted(member: str, tool: Tool) -> UpstreamError:
    """The error for a success whose data says otherwise."""
    reason = f"answered with `{member}: false`"
    if tool.read_only:
        return upstream_error("UPSTREAM_REFUSED", f"The {SYSTEM} {reason}.")
    return outcome_unknown(SYSTEM, reason)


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
    message = f"The {SYSTEM} reports that the call failed." if code in BUILT_IN else None
    error = with_wait(upstream_error(code, message))
    if not (tool.read_only or contract.error(code).no_effect):
        error.no_effect = False
        has_crashed = rpc_code not in (None, jsonrpc.INVALID_PARAMS)
        if not declared and (has_crashed or _IN_DOUBT.search(words)):
            error = outcome_unknown(SYSTEM, "failed in a way that leaves the outcome open")
        elif not declared and tool.idempotency:
            error.hint = _KEY_IS_USED
    error.upstream_message = _quoted(words)
    return error


def unusable(tool: Tool, reason: str, code: str = "UPSTREAM_BAD_ANSWER") -> UpstreamError:
    """The error for a success whose answer cannot be used. `reason` is like "is empty"."""
    if tool.read_only:
        return upstream_error(code, f"The {SYSTEM}'s answer {reason}.")
    # Many servers report a failure as plain text, so this does not say that it took effect.
    message = f"The {SYSTEM} reports success, but its answer {reason}."
    error = upstream_error(code, message, no_effect=False)
    error.hint = DO_NOT_REPEAT
    return error


def _quoted(words: str) -> str | None:
    return masked_start(words, limits.FORWARD_MESSAGE_CHARS) or None
