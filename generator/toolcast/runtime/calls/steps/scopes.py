"""`scopes`: the caller must have every scope that the tool names."""

from ...support.errors import Refusal
from ..call import Call


def check(call: Call) -> None:
    if missing := [scope for scope in call.tool.scopes if scope not in call.caller.scopes]:
        call.request_info.on_missing_scopes(call.tool.scopes)
        raise Refusal("FORBIDDEN", f"This {call.tool.kind} needs the scope {', '.join(missing)}.")
