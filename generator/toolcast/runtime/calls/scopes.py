"""`scopes`: the caller must have every scope that the tool names."""

from ..app import App
from ..contract import Tool
from ..errors import Refusal
from .call import Call


def applies(tool: Tool, app: App) -> bool:
    return bool(tool.scopes)


def check(call: Call) -> None:
    if missing := [scope for scope in call.tool.scopes if scope not in call.context.scopes]:
        raise Refusal("FORBIDDEN", f"This tool needs the scope {', '.join(missing)}.")
