"""Makes an error's reply from an exception."""

from ....schema.values import JsonObject, cut, strict_dumps, without_nulls
from ...contract.names import UNTRUSTED_FIELD
from ...contract.server import ServerInfo
from ...contract.tool import Tool
from ...handlers.reply import Reply
from ...support import limits
from ...support.errors import BUILT_IN, Refusal, StoreUnavailableError, ToolError, UpstreamError
from ...support.log import log_incident, log_outage
from ...support.secrets import mask


def error_reply(server: ServerInfo, tool: str, refusal: Refusal) -> Reply:
    info = server.error(refusal.code)
    # A library's message may be the whole output of a command.
    room = max(limits.MESSAGE_CHARS, server.max_result_chars // 2 if info.exceptions else 0)
    body = {
        "success": False,
        "error": refusal.code,
        "tool": cut(tool, 200),
        "message": cut(mask(refusal.message or info.when), room),
        "hint": info.hint,
        "retryable": info.retryable,
        "retry_after_ms": info.retry_after_ms,
    }
    body |= without_nulls(refusal.members)
    return Reply.of(strict_dumps(without_nulls(body)), refusal.code)


def refusal_for(tool: Tool | None, error: BaseException) -> Refusal:
    """What the caller is told of an exception. An unexpected one is logged, and never quoted."""
    if isinstance(error, StoreUnavailableError):
        log_outage(error)
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ToolError):
        code = getattr(error, "code", None)
        if code in BUILT_IN or (tool and code in tool.errors):
            members = upstream_members(error) | {"retry_after_ms": error.retry_after_ms}
            if tool and not members.get("hint"):
                members["hint"] = tool.hints.get(error.code)
            return Refusal(error.code, error.message, **members)
        error.add_note(f"{code} is not among this tool's errors in the spec")
    identifier = log_incident(tool.label if tool else "", error)
    message = f"The server failed unexpectedly (incident {identifier})."
    return Refusal("INTERNAL_ERROR", message, incident=identifier)


def upstream_members(error: BaseException) -> JsonObject:
    """The members of an error object that say what the upstream answered."""
    if not isinstance(error, UpstreamError):
        return {}
    return {
        "hint": error.hint,
        "upstream_status": error.status,
        "upstream_message": error.upstream_message,
        UNTRUSTED_FIELD: ["upstream_message"] if error.upstream_message else None,
    }
