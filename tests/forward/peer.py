"""A server of the SDK's, over stdio or HTTP: python -m tests.forward.peer [2025|2026] [PORT].

The SDK speaks both eras. With a year, the way into the other one is shut.
"""

import sys
from typing import Annotated, TypedDict

import anyio
import uvicorn
from mcp import MCPError
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

era, *port = sys.argv[1:]
READ = ToolAnnotations(read_only_hint=True)
notes, cancelled = [], []


async def only_one_era(ctx, call_next):
    if ctx.method == {"2025": "server/discover", "2026": "initialize"}[era]:
        raise MCPError(-32601, "Method not found")
    return await call_next(ctx)


server = MCPServer("peer", log_level="CRITICAL", middleware=[only_one_era])


class Name(BaseModel):
    name: str


class State(TypedDict):
    notes: list[str]
    cancelled: int
    version: str
    headers: dict[str, str]


def ask_for_a_name():
    return Elicit("Who is it for?", Name)


@server.tool(annotations=READ)
def state(ctx: Context) -> State:
    version, headers = ctx.request_context.protocol_version, dict(ctx.headers or {})
    return State(notes=notes, cancelled=len(cancelled), version=version, headers=headers)


@server.tool()
def sign(
    text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})],
    person: Annotated[Name, Resolve(ask_for_a_name)],
) -> str:
    notes.append(f"{text}, {person.name}")
    return notes[-1]


@server.tool(annotations=READ)
async def work(seconds: float, ctx: Context) -> dict[str, float]:
    await ctx.report_progress(1, 2, "Begun")
    try:
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        cancelled.append(True)
        raise
    return {"seconds": seconds}


@server.tool()
async def drop_work(ctx: Context) -> str:
    server.remove_tool("work")
    await ctx.notify_tools_changed()
    await ctx.session.send_tool_list_changed()
    return "Dropped."


@server.resource("peer://notes/{+path}")
def note(path: str) -> str:
    return f"The note at {path}."


@server.prompt()
def review(code: str) -> str:
    return f"Review {code}."


if port:
    uvicorn.run(server.streamable_http_app(), port=int(port[0]), log_level="critical")
else:
    server.run()
