"""`scopes`: the caller must have every scope that the tool names."""

from ...contract.tool import Tool
from ...support.errors import Refusal
from ..call import Call


def check(call: Call) -> None:
    require_scopes(call, call.tool)


def require_scopes(call: Call, tool: Tool) -> None:
    if missing := [scope for scope in tool.scopes if scope not in call.caller.scopes]:
        call.request_info.on_missing_scopes(tool.scopes)
        raise Refusal("FORBIDDEN", f"This {tool.kind} needs the scope {', '.join(missing)}.")
